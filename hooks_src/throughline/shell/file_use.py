"""The files that a call names to print, write or remove."""

from __future__ import annotations

import os

from .programs import Call, path_from

_PRINTING = """
cat tac head tail less more bat nl cut sort uniq paste fold rev xxd od hexdump strings base64 diff
zcat type get-content gc grep rg sed awk select-string sls findstr
""".split()
#: The first operand of these is a script or a pattern, unless an option gives that.
_SCRIPT_FIRST = ("grep", "rg", "sed", "perl", "awk", "select-string", "sls", "findstr")
#: The script of these, such as `.env`, may look like a file and follow other operands.
_PRINTING_THE_LAST = ("jq", "yq")
_GIT_PRINTING = ("show", "diff", "blame", "cat-file")
#: With one of these options, a program shows nothing of what the file holds.
_QUIET = {
    "grep rg": "-q -l -L -c --quiet --count --files --files-with-matches",
    "sed": "--in-place",
    "diff": "-q --brief",
    "git": "--stat --numstat --shortstat --name-only --name-status --quiet",
}
_COPYING = ("cp", "ln", "rsync", "copy", "copy-item")
_MOVING = ("mv", "move", "move-item", "rename-item")
_REMOVING = ("rm", "unlink", "shred", "trash", "rimraf", "del", "rd", "rmdir", "remove-item")
_WRITING_THE_FIRST = ("set-content", "add-content", "clear-content", "out-file")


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
    # A search that names no file goes through the folder that it runs in.
    named = _files(call) + call.reads or (["."] if searches_folders(call) else [])
    return named if is_printing else []


def searches_folders(call: Call) -> bool:
    is_grep = call.main == "grep" and call.given.has("--recursive")
    return is_grep or (call.name == "rg" and not call.piped)


def written(call: Call) -> list[str]:
    """The operands that name a file which the program writes, moves or removes."""
    name, operands = _as_plain_program(call)
    if name in (*_COPYING, *_MOVING) and len(operands) > 1:
        *sources, target = operands
        if not (target.endswith("/") or os.path.isdir(path_from(call.folder, target))):
            return [target, *removed(call)]
        inside = [f"{target}/{source.rstrip('/').rpartition('/')[2]}" for source in sources]
        return [*map(type(target), inside), *removed(call)]
    if name == "curl":
        return [word for word in call.given.values("-o", "--output") if word != "/dev/null"]
    if name in _WRITING_THE_FIRST:
        return operands[:1]
    is_writing = name in ("tee", "touch", "truncate") or edits_in_place(call)
    return operands if is_writing else removed(call)


def removed(call: Call) -> list[str]:
    """Those of them that are gone afterwards, with all that they hold."""
    name, operands = _as_plain_program(call)
    return operands[:-1] if name in _MOVING else operands if name in _REMOVING else []


def _as_plain_program(call: Call) -> tuple[str, list[str]]:
    """`git rm` as `rm`. With some options, it leaves the files alone."""
    is_like_plain = call.name == "git" and call.given.subcommand in ("rm", "mv")
    name, *operands = _files(call) if is_like_plain else [call.name, *_files(call)]
    # `cp -t FOLDER FILE` names its target first.
    operands += call.given.values("-t") if name in ("cp", "mv") else []
    return name, [] if call.given.has("--dry-run", "--cached", "--help", "-whatif") else operands


def edits_in_place(call: Call) -> bool:
    return call.main in ("sed", "perl") and call.given.has("--in-place")


def _files(call: Call) -> list[str]:
    # BSD's `sed -i` is given an empty word.
    operands = [word for word in call.given.operands if word]
    is_script_first = call.main in _SCRIPT_FIRST and not call.given.has(
        "-e", "--regexp", "-pattern"
    )
    return operands[1:] if is_script_first else operands
