"""The judge of the files that a shell line is about to print, write or remove."""

from __future__ import annotations

import os
from itertools import takewhile

from ..base import git, globs
from ..base.text import clip
from ..project.sources import is_leftover
from ..shell.file_use import printed, removed, searches_folders, written
from ..shell.programs import Call, launched, locate, path_from
from ..shell.syntax import Command, Vague
from .index import Rule, RuleIndex, has_any
from .repositories import work_folder
from .verdict import Verdict

#: With these, a shell line edits a file by hand.
_EDITING = ("sed", "perl", "echo", "printf", "cat", "tee", "set-content", "add-content")
#: How many of a folder's files are looked at, the shallowest first, and searched.
_MOST_LOOKED_AT, _MOST_SEARCHED = 3000, 20


def broken_by_file_use(rules: RuleIndex, line: list[Call]) -> list[Verdict]:
    # `export $(cat .env)` prints no more than `source .env` does.
    loads_settings = any(call.words == ["export", "$"] for call in line)
    verdicts = []
    for typed in line:
        call = launched(typed)[-1] if typed.name == "npx" else typed
        if call.words[:2] == ["git", "grep"]:
            call = locate([Call(["grep", "-r", *call.args[1:]], call)], call.folder)[0]
        if rules.row("forbid read") and not (loads_settings and call.subshells):
            # In `cat $ROOT/.env`, the file's own name is known.
            for place in _places(work_folder(call), [str(word) for word in printed(call)]):
                verdicts += _broken_by_printing(rules, call, place)
        if rules.row("guards files"):
            verdicts += _broken_by_writing(rules, call)
    return verdicts


def broken_by_search(rules: RuleIndex, words: list[str], cwd: str) -> list[Verdict]:
    """A client's search tool, as the words of the call that does the same."""
    return broken_by_file_use(rules, locate([Call(words, Command())], cwd))


def _broken_by_printing(rules: RuleIndex, call: Call, place: str) -> list[Verdict]:
    from .on_files import broken_by_read

    verdicts = broken_by_read(rules, place)
    for rule in rules.of("forbid read") if searches_folders(call) and not verdicts else ():
        held = [each[len(place) + 1 :].replace(os.sep, "/") for each in _held(rules, rule, place)]
        opened = [path for path in held if _is_opened(call, place, path)][:_MOST_SEARCHED]
        for path in opened and _matching(call, place, opened)[:1]:
            what = f"forbids reading {clip(path, 120)}, from which this search would print"
            verdicts.append(Verdict(rule, what, remedy="Exclude it, or name what to search."))
    return verdicts


def _is_opened(call: Call, folder: str, path: str) -> bool:
    """Whether `grep -r` or `rg` opens a file in the folder that it is given."""
    given = call.given
    chosen = given.values("--include", "--glob") + [f"*.{each}" for each in given.values("--type")]
    chosen += [f"!{each}" for each in given.values("--exclude", "--exclude-dir")]
    if any(each[:1] != "!" for each in chosen):
        return globs.covers(chosen, path)
    # ripgrep passes over what is hidden or ignored. Each `-u` takes back one of the two.
    sees_hidden = call.name != "rg" or given.has("--hidden") or given.values("-u")[1:]
    sees_ignored = given.has("-u", "--no-ignore") or (
        call.name != "rg" and "git" not in call.surroundings
    )
    if "/." in f"/{path}" and not sees_hidden:
        return False
    if not sees_ignored and git.ask(folder, "check-ignore", "--", path):
        return False
    return globs.covers(["*", *chosen], path)


def _matching(call: Call, folder: str, paths: list[str]) -> list[str]:
    """Those in which a search finds something; all, where that is not known."""
    given = call.given
    patterns = given.values("-e", "--regexp") or given.operands[:1]
    if Vague in map(type, patterns) or given.has("-v", "--invert-match", "-f"):
        return paths
    # git has each of the three kinds of pattern.
    is_extended = call.name in ("rg", "egrep") or given.has("-E", "-P")
    syntax = "-F" if given.has("-F") else "-P" if is_extended else "-G"
    options = ["--no-index", "-lzi", syntax, *(f"-e{each}" for each in patterns if each)]
    try:
        return git.rows(folder, "grep", *options, "--", *paths) if all(patterns) else paths
    except git.GitError as error:
        return [] if isinstance(error, git.GitSaidNo) else paths


def _broken_by_writing(rules: RuleIndex, call: Call) -> list[Verdict]:
    folder = work_folder(call)
    changed = _places(folder, written(call)) + _places(call.folder, call.writes)
    if call.name == "find" and {"-delete", "rm"}.intersection(call.args):
        # Which files it takes is not known, so only a protected starting point counts.
        changed += _places(folder, list(takewhile(lambda word: word[:1] != "-", call.args)))
    for place in _places(folder, removed(call) or _cleaned(call, folder)):
        changed += [place] + [
            each for r in rules.of("forbid path") for each in _held(rules, r, place)[:1]
        ]
    verdicts, names = [], {}
    for place in {*changed, *map(os.path.realpath, changed)}:
        if path := rules.name_of(place):
            # What is no file is a folder, or may become one, and stands for what it holds.
            inner = [] if os.path.isfile(place) else [f"{path}/\0"]
            names[path] = inner if os.path.isdir(place) else [path, *inner]
    for path, probes in sorted(names.items()):
        covering = [rule for probe in probes for rule in rules.on_file(probe) if not rule.text]
        verdicts += [
            Verdict(rule, f"forbids changing {clip(path, 120)}", path) for rule in covering
        ]
    # What comes down a pipe may be the generator's output.
    if names and call.main in _EDITING and (call.stdin or not call.piped):
        from .on_files import edited_by_hand

        verdicts += edited_by_hand(rules, sorted(names))
    return verdicts


def _cleaned(call: Call, folder: str) -> list[str]:
    """What `git clean` would remove, by git's own account."""
    given = call.given
    if not folder or (call.name, given.subcommand) != ("git", "clean") or given.has("--dry-run"):
        return []
    options = [name + value for name, value in given.options if name in ("-d", "-x", "-X", "-e")]
    said = git.ask(folder, "clean", "--dry-run", *options, "--", *given.operands[1:])
    return [line.removeprefix("Would remove ") for line in said.splitlines()]


def _held(rules: RuleIndex, rule: Rule, folder: str) -> list[str]:
    """The absolute paths in a folder that a rule covers."""
    start = rules.name_of(folder)
    if not (os.path.isdir(folder) and (start or rules.name_of(os.path.join(folder, "any")))):
        return []
    start += "/" if start else ""
    included = [pattern for pattern in rule.patterns if not pattern.startswith(("!", "~"))]
    literals = list(map(globs.literal, included))
    # A pattern such as `data/raw/**` says where to look, however large the rest may be.
    tops = {globs.top(pattern) for pattern in included}
    queue = [top[len(start) :] for top in tops if f"{top}/".startswith(start)]
    # One such as `*.lock` does not mean the files of a dependency in `node_modules`.
    above = [top for top in tops if start.startswith(f"{top}/") or not (top or is_leftover(start))]
    queue += [""] if above else []
    found, queue = [], list(dict.fromkeys(queue))
    for name in queue:
        place = os.path.join(folder, name)
        if os.path.isdir(place) and not os.path.islink(place) and len(queue) < _MOST_LOOKED_AT:
            entries = [
                each for each in _names_in(place) if not (each == ".git" or is_leftover(f"{each}/"))
            ]
            queue += [f"{name}/{each}".lstrip("/") for each in entries]
        elif has_any(start + name, literals) and globs.covers(rule.patterns, start + name):
            found.append(os.path.normpath(place))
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
        for folder in _expanded(parent)[:_MOST_SEARCHED]
        for name in _names_in(folder)
        if (name[0] != "." or pattern[0] == ".") and globs.covers([pattern], name)
    ]


def _names_in(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []
