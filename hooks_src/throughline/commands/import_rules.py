"""`import rules`: record a rulebook's plainest rules, and list the others for the agent."""

from __future__ import annotations

import os
from contextlib import nullcontext
from pathlib import Path

from ..base import Refusal
from ..base.secrets import redact
from ..base.text import clip
from ..project.project import Project
from ..records import writer
from ..records.record import Record, unsaved
from ..rules import language, rulebooks
from ..rules.forms import Rule
from ..rules.importing import Plan
from ..rules.passages import Passage
from ..rules.rulebooks import CITATION, Rulebook
from ..rules.trial import Outcome
from . import Result

_MOST_LISTED = 200
_LONGEST_LISTED = 400


def import_rules(project: Project, paths: list[str], apply: bool, skip: bool) -> Result:
    named = [_named_rulebook(project, path) for path in dict.fromkeys(paths)]
    books, skipped = (named, []) if named else rulebooks.find(project)
    # Two runs at once must not both find a rule new.
    with writer.all_or_none(project) if apply else nullcontext():
        plan = Plan(project, books, whole=not paths)
        vetted = plan.vetted()
        if apply:
            plan.apply(vetted)
    if skip:
        plan.skip_listed()
    doubts = {rule: outcome.doubts for rule, (_, outcome) in vetted.items()}
    data = {
        "files": [book.path for book in books],
        "rules": [
            _where(rule.passage, rule.title)
            | {"fields": rule.fields, "id": record_id, "doubts": doubts.get(rule, [])}
            for rule, record_id in plan.rules.items()
        ],
        "new": len(plan.new),
        "retired": [record.id for record in plan.gone],
        "unclear": [
            _where(passage, passage.text) | {"scope": book.scope}
            for book, passage in plan.listed.values()
        ],
        "skipped": skipped,
        "applied": apply,
    }
    listing = [f"Skipped {len(plan.listed)} of the lines, for good."] if skip else _listing(plan)
    parts = [skipped, _changes(plan, vetted, apply), listing, [_summary(plan, books, apply)]]
    return Result(redact("\n\n".join("\n".join(lines) for lines in parts if lines)), data)


def _named_rulebook(project: Project, path: str) -> Rulebook:
    file = Path(path).absolute()
    if not file.is_file():
        raise Refusal(f"{path} is not a file. Name each rulebook, or none to read them all.")
    inside = os.path.relpath(file.parent.resolve() / file.name, Path(project.root).resolve())
    return rulebooks.load(project, Path(inside).as_posix())


def _where(passage: Passage, text: str) -> dict[str, object]:
    place = {"path": passage.path, "line": passage.line}
    return place | {"text": redact(text), "heading": redact(passage.heading)}


def _changes(plan: Plan, vetted: dict[Rule, tuple[Record, Outcome]], applied: bool) -> list[str]:
    lines = []
    for rule, (_, outcome) in vetted.items():
        lines.append(f"{rule.passage.citation}  {rule.title}")
        for phrase in language.phrases(unsaved("decision", rule.fields)):
            lines.append("    " + f"{plan.rules[rule]} {phrase}".lstrip())
        lines += [f"    {line}" for line in outcome.lines(plan.rules[rule] or "ID")]
    lines += [f"{record.id} is only proposed: {record.title}" for record in plan.proposed]
    for record in plan.gone:
        lines.append(f"{record.get(CITATION)}  has changed or gone")
        lines.append(f"    {record.id} {'is' if applied else 'would be'} retired: {record.title}")
    return lines


def _listing(plan: Plan) -> list[str]:
    lines, last_heading = [], ""
    for book, passage in list(plan.listed.values())[:_MOST_LISTED]:
        scope = f" (only in {', '.join(book.scope)})" if book.scope else ""
        heading = f"# {passage.heading or book.path}{scope}"
        if heading != last_heading:
            lines.append(last_heading := heading)
        lines.append(f"{passage.citation}  {clip(redact(passage.text), _LONGEST_LISTED)}")
    if len(plan.listed) > _MOST_LISTED:
        lines.append(f"And {len(plan.listed) - _MOST_LISTED:,} more: --json lists them all.")
    advice = "These may be rules too. Ask your agent to use the import-rules skill on them:"
    return [advice, *lines] if lines else []


def _summary(plan: Plan, books: list[Rulebook], applied: bool) -> str:
    if not books and not plan.gone:
        return "No rulebook was found. Name one, as in `import rules CONTRIBUTING.md`."
    count = f"{len(plan.new)} new rule{'' if len(plan.new) == 1 else 's'}"
    if known := len(plan.rules) - len(plan.new):
        count += f", and {known} recorded already"
    advice = " Nothing was changed: add --apply." if plan.new or plan.gone else ""
    return f"Recorded {count}." if applied else f"Found {count}.{advice}"
