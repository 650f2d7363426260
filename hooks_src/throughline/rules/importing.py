"""Keeps the records in step with the rulebooks, and vets each rule that comes from one."""

from __future__ import annotations

import re

from ..base import Refusal, files
from ..base.text import fingerprint
from ..project.kinds import RULE_FIELDS, RULE_KINDS
from ..project.project import STATE, Project
from ..records import store, writer
from ..records.record import Fields, Record, unsaved
from . import forms, language, rulebooks, trial
from .flaws import flaws
from .forms import Rule
from .passages import Passage
from .rulebooks import CITATION, CITED_TEXT, Rulebook

MAX_RULES = 500
#: A fingerprint of each line that the agent has read and left as it is.
_SKIPPED = f"{STATE}/skipped-lines"
#: A step is not due for a plan, a document or a version bump, unless it is for such files.
_NOT_CODE = ["!*.{md,mdx,rst,txt,json,toml,yaml,yml,lock}", "!.*", "!VERSION"]
_CHECKS_PROSE = r"markdown|\bmd|docs?\b|spell|prettier|pre-commit"


def vet(project: Project, drafts: list[Record]) -> list[trial.Outcome]:
    """Try rules on the repository. One from a rulebook becomes proposed if it is in doubt."""
    outcomes = trial.run(project, drafts)
    for draft, outcome in zip(drafts, outcomes):
        if not (draft.get(CITATION) and language.blocks(draft)):
            outcome.doubts.clear()
            continue
        path = rulebooks.cited_path(draft)
        if draft.all("require") and rulebooks.is_for_other_clients(project, path):
            outcome.doubts.append(f"none of this project's clients loads {path}")
        scope = rulebooks.cached(project, path).scope
        if scope and not {*language.SCOPED, *language.PATH_FIELDS} >= {*language.fields_of(draft)}:
            outcome.doubts.append(f"{path} is only for {', '.join(scope)}, and this holds anywhere")
        if outcome.doubts:
            draft.fields["status"] = ["proposed"]
    return outcomes


def tie(project: Project, draft: Record) -> None:
    """Give a rule the words of the line that it cites, and the files that this line is about."""
    book = rulebooks.cached(project, rulebooks.cited_path(draft))
    if passage := rulebooks.cited_passage(draft, book):
        draft.fields |= {CITATION: [passage.citation], CITED_TEXT: [passage.text]}
    limited = set(language.fields_of(draft)).intersection(language.SCOPED)
    is_code_step = limited == {"require"} and not re.search(_CHECKS_PROSE, draft.get("require"))
    scope = book.scope + (_NOT_CODE if is_code_step else [])
    if limited and scope and not draft.all("affects"):
        draft.fields["affects"] = [", ".join(scope)]


class Plan:
    """What it takes for the records to say what the rulebooks say."""

    def __init__(self, project: Project, books: list[Rulebook], whole: bool) -> None:
        """With `whole`, these are all the rulebooks that the project has."""
        self._project = project
        #: Each rule that compiles, with the id of its record once there is one.
        self.rules: dict[Rule, str] = {}
        #: The lines that may be rules, and have no record, by their fingerprints.
        self.listed: dict[str, tuple[Rulebook, Passage]] = {}
        # A rule that the user has ended still cites its line, and so is not imported again.
        records = [r for r in store.load(project).of(*RULE_KINDS) if r.is_rule or r.get(CITED_TEXT)]
        traced = rulebooks.traced(project, records, books)
        self._cited = {record: passage for record, passage in traced if passage}
        read = [book.path for book in books]
        #: The rules that wait for the user's word, and those whose lines have changed or gone.
        self.proposed = [record for record in self._cited if record.status == "proposed"]
        self.gone = [
            record
            for record, passage in traced
            if record.status in ("active", "proposed")
            if not passage and (whole or rulebooks.cited_path(record) in read)
        ]
        self._by_effect = {_effect(record.fields): record for record in records}
        # Naming a file lists its skipped lines again.
        self._skipped = set(files.read_text(project.shared(_SKIPPED)).split() if whole else ())
        self._read(books)
        self.new = [rule for rule, record_id in self.rules.items() if not record_id]
        if len(self.new) > MAX_RULES:
            remedy = "Name fewer or shorter files, as in `import rules AGENTS.md`"
            raise Refusal(f"{len(self.new):,} rules is over the limit of {MAX_RULES}. {remedy}.")

    def _read(self, books: list[Rulebook]) -> None:
        """A line or a rule that stands in several rulebooks counts once."""
        scopes = {book.path: book.scope for book in books}

        def identity(passage: Passage) -> str:
            return fingerprint(f"{scopes.get(passage.path)} {rulebooks.wording(passage.text)}")

        recorded = {identity(passage): record for record, passage in self._cited.items()}
        seen = set()
        for book in books:
            rules = forms.compiled(book)
            for passage in book.passages:
                rule, record = rules.get(passage), recorded.get(identity(passage))
                key = _effect(rule.fields) if rule else identity(passage)
                if key in seen or key in self.listed:
                    continue
                if rule and not flaws(unsaved("decision", rule.fields)):
                    seen.add(key)
                    self._take(rule, record or self._by_effect.get(key))
                elif not record and key not in self._skipped and forms.may_be_rule(passage):
                    self.listed[key] = (book, passage)

    def _take(self, rule: Rule, record: Record | None) -> None:
        self.rules[rule] = record.id if record else ""
        if record and record in self.gone:
            # The line was reworded, and means what it did.
            self.gone.remove(record)
            self._cited[record] = rule.passage

    def vetted(self) -> dict[Rule, tuple[Record, trial.Outcome]]:
        """Each new rule as it would be recorded, and how it fared on the repository."""
        drafts = []
        for rule in self.new:
            drafts.append(unsaved("decision", rule.fields | {CITATION: [rule.passage.citation]}))
            tie(self._project, drafts[-1])
        return dict(zip(self.new, zip(drafts, vet(self._project, drafts))))

    def skip_listed(self) -> None:
        files.append(
            self._project.shared(_SKIPPED), "".join(f"{k}\n" for k in self.listed).encode()
        )

    def apply(self, vetted: dict[Rule, tuple[Record, trial.Outcome]]) -> None:
        for rule, (draft, _) in vetted.items():
            self.rules[rule] = writer.add(self._project, "decision", rule.title, draft.fields).id
        for record, passage in self._cited.items():
            if record.is_rule:
                rulebooks.cite(self._project, record, passage)
        for record in self.gone:
            # Without its text it claims no line, so the rule is new again if the line comes back.
            writer.update(self._project, record, {"status": ["retired"], CITED_TEXT: []})


def _effect(fields: Fields) -> str:
    """The same text for two rules that block the same things, in whichever files."""
    return repr([fields.get(name) for name in RULE_FIELDS])
