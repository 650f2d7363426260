"""The judge of the files that a shell line is about to print, write or remove."""

from __future__ import annotations

import os
from itertools import takewhile

from ..base import git, globs
from ..base.text import clip
from ..project.sources import is_leftover
from ..shell.file_use import printed, removed, searches_folders, written
from ..shell.programs import Call, launched, locate, path_from
from ..shell.syntax import Command
from .index import Rule, RuleIndex, has_any
from .repositories import work_folder
from .verdict import Verdict

#: With these, a shell line edits a file by hand.
_EDITING = ("sed", "perl", "echo", "printf", "cat", "tee", "set-content", "add-content")
#: How many of a folder's files are looked at, the shallowest first.
_MOST_LOOKED_AT = 3000
#: The same before a removal, which is rare, cannot be undone, and takes longer than the look.
_MOST_BEFORE_REMOVAL = 300_000


def broken_by_file_use(rules: RuleIndex, line: list[Call]) -> list[Verdict]:
    # `export $(cat .env)` prints no more than `source .env` does.
    loads_settings = any(call.words == ["export", "$"] for call in line)
    verdicts = []
    for at, typed in enumerate(line):
        call = launched(typed)[-1] if typed.name == "npx" else typed
        if call.words[:2] == ["git", "grep"]:
            call = locate([Call(["grep", "-r", *call.args[1:]], call)], call.folder)[0]
        if rules.row("forbid read") and not (loads_settings and call.subshells):
            # In `cat $ROOT/.env`, the file's own name is known.
            for place in _places(work_folder(call), [str(word) for word in printed(call)]):
                verdicts += _broken_by_printing(rules, call, place)
        if rules.row("guards files"):
            xargs = [word for each in line[at + 1 : at + 2] if each.piped for word in each.words]
            verdicts += _broken_by_writing(rules, call, xargs[:1] == ["xargs"] and "rm" in xargs)
    return verdicts


def broken_by_search(rules: RuleIndex, words: list[str], cwd: str) -> list[Verdict]:
    """A client's search tool, as the words of the call that does the same."""
    return broken_by_file_use(rules, locate([Call(words, Command())], cwd))


def _broken_by_printing(rules: RuleIndex, call: Call, place: str) -> list[Verdict]:
    from .on_files import broken_by_read

    verdicts = broken_by_read(rules, place)
    if not verdicts and searches_folders(call) and (held := _held(rules, "forbid read", place)):
        from ..shell.searches import printed_from

        for path in held.keys() & printed_from(call, place, list(held))[:1]:
            what = f"forbids reading {clip(path, 120)}, from which this search would print"
            verdicts.append(Verdict(held[path], what, remedy="Exclude it, or name what to search."))
    return verdicts


def _broken_by_writing(rules: RuleIndex, call: Call, feeds_rm: bool) -> list[Verdict]:
    folder = work_folder(call)
    changed = _places(folder, written(call)) + _places(call.folder, call.writes)
    if call.name == "find" and (feeds_rm or {"-delete", "rm"}.intersection(call.args)):
        # Which files it takes is not known, so only a protected starting point counts.
        changed += _places(folder, list(takewhile(lambda word: word[:1] != "-", call.args)))
    for place in _places(folder, removed(call) or _cleaned(call, folder)):
        held = {rule.key: path for path, rule in _held(rules, "forbid path", place).items()}
        changed += [place, *(os.path.join(place, path) for path in held.values())]
    places = {rules.name_of(each): each for each in [*changed, *map(os.path.realpath, changed)]}
    paths, verdicts = sorted(filter(None, places)), []
    for path in paths:
        # What is no file is a folder, or may become one, and stands for what it holds.
        rules_of = [] if os.path.isfile(places[path]) else rules.on_file(f"{path}/\0")
        rules_of += [] if os.path.isdir(places[path]) else rules.on_file(path)
        what = f"forbids changing {clip(path, 120)}"
        verdicts += [Verdict(rule, what, path) for rule in rules_of if not rule.text]
    # What comes down a pipe may be the generator's output.
    if paths and call.main in _EDITING and (call.stdin or not call.piped):
        from .on_files import edited_by_hand

        verdicts += edited_by_hand(rules, paths)
    return verdicts


def _cleaned(call: Call, folder: str) -> list[str]:
    """What `git clean` would remove, by git's own account."""
    given = call.given
    if not folder or (call.name, given.subcommand) != ("git", "clean") or given.has("--dry-run"):
        return []
    options = [name + value for name, value in given.options if name in ("-d", "-x", "-X", "-e")]
    said = git.ask(folder, "clean", "--dry-run", *options, "--", *given.operands[1:])
    return [line.removeprefix("Would remove ") for line in said.splitlines()]


def _held(rules: RuleIndex, field: str, folder: str) -> dict[str, Rule]:
    """The paths in a folder, starting there, that a field's rules cover, each with its rule."""
    inside = not os.path.isfile(folder) and rules.name_of(os.path.join(folder, "*"))
    if not inside:
        return {}
    start, covering = inside.removesuffix("*"), rules.of(field)
    included = [each for rule in covering for each in rule.patterns if each[0] not in "!~"]
    literals, tops = list(map(globs.literal, included)), set(map(globs.top, included))
    # A pattern such as `data/raw/**` says where to look, however large the rest may be. One such
    # as `*.lock` may match anywhere, but does not mean a dependency's file in `node_modules`.
    queue = [top[len(start) :] for top in tops if top and f"{top}/".startswith(start)]
    if any(start.startswith(f"{top}/") if top else not is_leftover(start) for top in tops):
        queue.append("")
    found: dict[str, Rule] = {}
    most = _MOST_BEFORE_REMOVAL if field == "forbid path" else _MOST_LOOKED_AT
    for name in queue:
        place = os.path.join(folder, name)
        if len(queue) < most and not os.path.islink(place) and os.path.isdir(place):
            entries = (f"{name}/{each}".lstrip("/") for each in _names_in(place) if each != ".git")
            queue += [each for each in entries if not is_leftover(each[len(name) :] + "/")]
        elif has_any(path := start + name, literals):
            # One that is missing here stands for what it would hold.
            path += "" if os.path.lexists(place) else "/*"
            found.update((name, rule) for rule in covering if globs.covers(rule.patterns, path))
    return found


def _places(folder: str, words: list[str]) -> list[str]:
    """The absolute paths that words name, with braces and wildcards expanded."""
    paths = [path_from(folder, type(word)(each)) for word in words for each in globs.expand(word)]
    return [place for path in paths if path for place in _expanded(path) or [path]]


def _expanded(path: str) -> list[str]:
    parent, pattern = os.path.split(path)
    if "*" not in path and "?" not in path:
        return [path]
    return [
        os.path.join(folder, name)
        for folder in _expanded(parent)[:_MOST_LOOKED_AT]
        for name in _names_in(folder)
        if (name[0] != "." or pattern[0] == ".") and globs.covers([pattern], name)
    ]


def _names_in(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []
