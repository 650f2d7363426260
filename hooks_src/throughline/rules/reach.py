"""What a rule would have hit, so that one that is too wide shows at once."""

from __future__ import annotations

from ..base import files, git, globs
from ..base.text import clip, one_line
from ..project.project import Project
from ..records.record import Record
from ..session import state
from . import language
from .examples import broken_by_line
from .index import RuleIndex
from .required import in_scope
from .texts import content, places_of

#: How much is looked at, so that `add` stays quick.
_MOST_FILES_READ, _LARGEST_FILE_READ, _MOST_COMMANDS = 2000, 200_000, 500
_MOST_EXAMPLES = 3
_ON_FILES = {*language.PATH_FIELDS, "forbid text", "forbid pattern"}


def reach(project: Project, record: Record) -> tuple[str, dict[str, object]]:
    """In a sentence, and as data."""
    fields = set(language.fields_of(record) if record.is_rule else ())
    rules, tried = RuleIndex(project, [record]), []
    if project.checkout and fields & _ON_FILES:
        tried.append(("tracked", "file", *_files_hit(rules)))
    if fields - _ON_FILES or "forbid read" in fields:
        recent = _recent_commands(project)
        hit = [line for line in recent if broken_by_line(rules, line)]
        tried.append(("recent", "command", hit, len(recent)))
    parts = []
    data: dict[str, object] = {}
    for which, kind, hit, total in tried:
        data.update({f"{kind}s": len(hit), f"{kind}s_looked_at": total})
        data[f"{kind}_examples"] = hit[:_MOST_EXAMPLES]
        named = ", ".join(
            [clip(one_line(each), 50) for each in dict.fromkeys(hit)][:_MOST_EXAMPLES]
        )
        if total:
            parts.append(f"{len(hit):,} of {total:,} {which} {kind}s" + (named and f" ({named})"))
    return (f"It would have hit {' and '.join(parts)}." if parts else ""), data


def _files_hit(rules: RuleIndex) -> tuple[list[str], int]:
    """The tracked files that a rule guards or that hold its text, and how many were looked at."""
    project = rules.project
    try:
        tracked = git.rows(project.root, "ls-files", "-z")
    except git.GitError:
        return [], 0
    hit = {path for rule in rules.of("also change") for path in in_scope(project, rule, tracked)}
    for rule in rules.of("forbid read") + rules.of("forbid edit"):
        hit.update(path for path in tracked if globs.covers(rule.patterns, path))
    covering = {path: found for path in tracked if (found := rules.on_file(path))}
    hit.update(path for path, found in covering.items() if not all(rule.text for rule in found))
    doubtful = [path for path in covering if path not in hit]
    for path in doubtful[:_MOST_FILES_READ]:
        text = content(f"{project.root}/{path}", _LARGEST_FILE_READ)
        if "\0" not in text and any(places_of(rule, text, rules) for rule in covering[path]):
            hit.add(path)
    return sorted(hit), len(tracked) - len(doubtful[_MOST_FILES_READ:])


def _recent_commands(project: Project) -> list[str]:
    """The newest first, as `activity.note_work` left them."""
    found: list[str] = []
    for each in state.recent(project):
        found += reversed(files.read_text(each.file("commands")).split("\0")[:-1])
        if len(found) >= _MOST_COMMANDS:
            break
    return found[:_MOST_COMMANDS]
