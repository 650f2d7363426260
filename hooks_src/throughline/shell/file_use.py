"""The files that a call names to print or to write."""

from __future__ import annotations

from .programs import Call

_PRINTING = """
cat tac head tail less more bat nl cut sort uniq paste fold rev xxd od hexdump strings base64 diff
zcat get-content gc grep egrep fgrep rg sed awk select-string
""".split()
#: The first operand of these is a script or a pattern, unless an option gives that.
_SCRIPT_FIRST = ("grep", "egrep", "fgrep", "rg", "sed", "perl", "awk", "select-string")
#: The script of these, such as `.env`, may look like a file and follow other operands.
_PRINTING_THE_LAST = ("jq", "yq")
_GIT_PRINTING = ("show", "diff", "blame", "cat-file")
#: With one of these options, a program shows nothing of what the file holds.
_QUIET = {
    "grep egrep fgrep rg": "-q -l -L -c --quiet --count --files --files-with-matches",
    "sed": "--in-place",
    "diff": "-q --brief",
    "git": "--stat --numstat --shortstat --name-only --name-status --quiet",
}
_COPYING = ("cp", "ln", "copy-item")
_MOVING = ("mv", "move-item")
_WRITING_THE_FIRST = ("set-content", "add-content", "out-file")
_WRITING_ALL = ("rm", "tee", "touch", "truncate", "unlink", "remove-item")


def printed(call: Call) -> list[str]:
    """The words that name a file whose content the call prints."""
    given = call.given
    quiet = next((row.split() for names, row in _QUIET.items() if call.main in names.split()), [])
    if given.has("--help", *quiet):
        return []
    if call.name == "git" and given.subcommand in _GIT_PRINTING:
        named = [word for word in given.operands[1:] if not word.startswith((":!", ":^", ":(ex"))]
        return [word.rpartition(":")[2] for word in named]
    if call.name in _PRINTING_THE_LAST:
        return call.reads or ([] if call.piped else given.operands[1:][-1:])
    is_printing = call.main in _PRINTING or (call.name == "read" and "rtk" in call.surroundings)
    return _files(call) + call.reads if is_printing else []


def written(call: Call) -> list[str]:
    """The operands that name a file which the program writes, moves or removes."""
    name, operands = call.name, _files(call)
    if name == "git" and call.given.subcommand in ("mv", "rm"):
        name, *operands = operands
    if name in (*_COPYING, *_MOVING) and len(operands) > 1:
        *sources, destination = operands
        # The destination may be a file or a folder.
        inside = [f"{destination}/{source.rpartition('/')[2]}" for source in sources]
        found = [destination, *map(type(destination), inside)]
        return found + sources if name in _MOVING else found
    if name in _WRITING_THE_FIRST:
        return operands[:1]
    is_writing = name in _WRITING_ALL or edits_in_place(call)
    return operands if is_writing else []


def edits_in_place(call: Call) -> bool:
    return call.main in ("sed", "perl") and call.given.has("--in-place")


def _files(call: Call) -> list[str]:
    # BSD's `sed -i` is given an empty word.
    operands = [word for word in call.given.operands if word]
    is_script_first = call.main in _SCRIPT_FIRST and not call.given.has("-e", "--regexp")
    return operands[1:] if is_script_first else operands
