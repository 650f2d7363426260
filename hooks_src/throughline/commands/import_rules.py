"""`import rules`: record a rulebook's plainest rules, and list the others for the agent."""

from __future__ import annotations

import os
from contextlib import nullcontext
from pathlib import Path

from ..base import Refusal
from ..base.secrets import redact
from ..base.text import clip
from ..project.kinds import RULE_FIELDS, RULE_KINDS
from ..project.project import Project
from ..records import store, writer
from ..records.record import Record, unsaved
from ..rules import forms, language, rulebooks
from ..rules.flaws import flaws
from ..rules.forms import Fields, Rule
from ..rules.passages import Passage
from ..rules.rulebooks import CITATION, CITED_TEXT, Rulebook
from . import Result

MAX_RULES = 500
_MOST_LISTED = 200
_LONGEST_LISTED = 400


def import_rules(project: Project, paths: list[str], apply: bool) -> Result:
    named = [_named_rulebook(project, path) for path in dict.fromkeys(paths)]
    books, skipped = (named, []) if named else rulebooks.find(project)
    # Two runs at once must not both find a rule new.
    with writer.all_or_none(project) if apply else nullcontext():
        plan = Plan(project, books, whole=not paths)
        if apply:
            plan.apply()
    data = {
        "files": [book.path for book in books],
        "rules": [
            _where(rule.passage, rule.title) | {"fields": rule.fields, "id": record_id}
            for rule, record_id in plan.rules.items()
        ],
        "new": len(plan.new),
        "retired": [record.id for record in plan.gone],
        "unclear": [
            _where(passage, passage.text) | {"scope": book.scope} for book, passage in plan.listed
        ],
        "skipped": skipped,
        "applied": apply,
    }
    parts = [skipped, _changes(plan, apply), _listing(plan), [_summary(plan, books, apply)]]
    return Result(redact("\n\n".join("\n".join(lines) for lines in parts if lines)), data)


def _named_rulebook(project: Project, path: str) -> Rulebook:
    file = Path(path).absolute()
    if not file.is_file():
        raise Refusal(f"{path} is not a file. Name each rulebook, or none to read them all.")
    inside = os.path.relpath(file.parent.resolve() / file.name, Path(project.root).resolve())
    return rulebooks.load(project, Path(inside).as_posix())


class Plan:
    """What it takes for the records to say what the rulebooks say."""

    def __init__(self, project: Project, books: list[Rulebook], whole: bool) -> None:
        """With `whole`, these are all the rulebooks that the project has."""
        self._project = project
        #: Each rule that compiles, with the id of its record once there is one.
        self.rules: dict[Rule, str] = {}
        #: The lines that may be rules, and have no record.
        self.listed: list[tuple[Rulebook, Passage]] = []
        # A rule that the user has ended still cites its line, and so is not imported again.
        records = [r for r in store.load(project).of(*RULE_KINDS) if r.is_rule or r.get(CITED_TEXT)]
        traced = rulebooks.traced(project, records, books)
        self._cited = {record: passage for record, passage in traced if passage}
        read = [book.path for book in books]
        #: The rules in force whose lines have changed or gone.
        self.gone = [
            record
            for record, passage in traced
            if record.is_rule and not passage and (whole or rulebooks.cited_path(record) in read)
        ]
        self._by_effect = {_effect(record.fields): record for record in records}
        self._read(books)
        self.new = [rule for rule, record_id in self.rules.items() if not record_id]
        if len(self.new) > MAX_RULES:
            remedy = "Name fewer or shorter files, as in `import rules AGENTS.md`"
            raise Refusal(f"{len(self.new):,} rules is over the limit of {MAX_RULES}. {remedy}.")

    def _read(self, books: list[Rulebook]) -> None:
        """A line or a rule that stands in several rulebooks counts once."""
        scopes = {book.path: book.scope for book in books}

        def identity(passage: Passage) -> str:
            return f"{scopes.get(passage.path)} {rulebooks.wording(passage.text)}"

        recorded = {identity(passage): record for record, passage in self._cited.items()}
        seen = set()
        for book in books:
            rules = forms.compiled(book)
            for passage in book.passages:
                rule, record = rules.get(passage), recorded.get(identity(passage))
                key = _effect(rule.fields) if rule else identity(passage)
                if key in seen:
                    continue
                if rule and not flaws(unsaved("decision", rule.fields)):
                    seen.add(key)
                    self._take(rule, record or self._by_effect.get(key))
                elif not record and forms.may_be_rule(passage):
                    seen.add(key)
                    self.listed.append((book, passage))

    def _take(self, rule: Rule, record: Record | None) -> None:
        self.rules[rule] = record.id if record else ""
        if record and record in self.gone:
            # The line was reworded, and means what it did.
            self.gone.remove(record)
            self._cited[record] = rule.passage

    def apply(self) -> None:
        for rule in self.new:
            source = {CITATION: [rule.passage.citation], CITED_TEXT: [rule.passage.text]}
            record = writer.add(self._project, "decision", rule.title, rule.fields | source)
            self.rules[rule] = record.id
        for record, passage in self._cited.items():
            if record.is_rule:
                rulebooks.cite(self._project, record, passage)
        for record in self.gone:
            # Without its text it claims no line, so the rule is new again if the line comes back.
            writer.update(self._project, record, {"status": ["retired"], CITED_TEXT: []})


def _effect(fields: Fields) -> str:
    """The same text for two rules that block the same things."""
    return repr([fields.get(name) for name in (*RULE_FIELDS, "affects")])


def _where(passage: Passage, text: str) -> dict[str, object]:
    place = {"path": passage.path, "line": passage.line}
    return place | {"text": redact(text), "heading": redact(passage.heading)}


def _changes(plan: Plan, applied: bool) -> list[str]:
    lines = []
    for rule in plan.new:
        lines.append(f"{rule.passage.citation}  {rule.title}")
        for phrase in language.phrases(unsaved("decision", rule.fields)):
            lines.append("    " + f"{plan.rules[rule]} {phrase}".lstrip())
    for record in plan.gone:
        lines.append(f"{record.get(CITATION)}  has changed or gone")
        lines.append(f"    {record.id} {'is' if applied else 'would be'} retired: {record.title}")
    return lines


def _listing(plan: Plan) -> list[str]:
    lines, last_heading = [], ""
    for book, passage in plan.listed[:_MOST_LISTED]:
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
