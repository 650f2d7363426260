"""`import`: the verb that brings in what was written elsewhere.

A rulebook's rules and past sessions are brought in here, a pack in `packs.py`, and a project of
the PowerShell template in `legacy.py`.
"""

from __future__ import annotations

import argparse
import os
from collections import Counter
from collections.abc import Callable
from datetime import datetime
from typing import Any

from ..base import Refusal, UsageError, files
from ..base.secrets import redact
from ..base.text import clip
from ..history.transcript import FORGOTTEN, Transcript, within_limit
from ..project.kinds import RULE_FIELDS, RULE_KINDS
from ..project.project import Project
from ..records import store, writer
from ..records.record import Record, unsaved
from ..rules import language, phrases, prose, rulebooks
from ..rules.prose import MAX_RULES
from ..rules.rulebooks import CITATION, CITED_TEXT, Passage, Rulebook
from ..session import state as sessions
from . import ProgressBar, Result, Verb

_MOST_UNCLEAR_SHOWN = 60
_MOST_UNREAD_SHOWN = 10
_LONGEST_FIELD_SHOWN = 160


class ImportVerb(Verb):
    """Bring in what was written elsewhere. A second run adds nothing.

    rules [FILE]...     the plain rules in AGENTS.md and the project's other rulebooks, or in each
                        FILE; a preview, until you add --apply
    pack SOURCE         another repository's or folder's rules, copied in and pinned; again to
                        refresh them
    transcripts [PATH]  the user's own words from the clients' logs, or from those under PATH
    legacy [PATH]       this project's DOCS/, or the PowerShell-template project at PATH
    """

    example = "import rules --apply"

    def configure(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("source", choices=("rules", "pack", "transcripts", "legacy"))
        parser.add_argument("paths", nargs="*", metavar="PATH")
        parser.add_argument("--apply", action="store_true", help="record the rules")
        parser.add_argument("--name", default="", help="the pack's name, if not from its source")

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        if args.name and args.source != "pack":
            raise UsageError("Only `import pack` takes --name.")
        if args.source != "rules" and (args.apply or len(args.paths) > 1):
            raise UsageError(f"`import {args.source}` takes one PATH at most, and no --apply.")
        path = args.paths[0] if args.paths else None
        if args.source == "pack":
            from .packs import import_pack

            return import_pack(project, path, args.name)
        for given in args.paths:
            if not os.path.exists(given):
                raise Refusal(f"{given} does not exist.")
        if args.source == "rules":
            return _import_rules(project, args.paths, args.apply)
        if args.source == "legacy":
            return _import_legacy(project, path)
        return _import_transcripts(project, path)


# Rules


def _import_rules(project: Project, paths: list[str], apply: bool) -> Result:
    books = [_named_rulebook(project, path) for path in dict.fromkeys(paths)]
    skipped: list[str] = []
    if not paths:
        books, skipped = rulebooks.find(project)
    if apply:
        # Two runs at once must not both find a rule new.
        with writer.all_or_none(project):
            plan = _RulesPlan(project, books, whole=not paths)
            plan.apply()
    else:
        plan = _RulesPlan(project, books, whole=not paths)
    data = {
        "files": [book.path for book in books],
        "rules": [
            _where(rule.passage, rule.title) | {"fields": rule.fields, "id": plan.ids.get(rule, "")}
            for rule in plan.rules
        ],
        "new": len(plan.new),
        "retired": [record.id for record in plan.gone],
        "unclear": [_where(passage, text) for passage, text in plan.unclear],
        "skipped": skipped,
        "applied": apply,
    }
    return Result(redact("\n".join([*skipped, *plan.lines(apply)])), data)


def _named_rulebook(project: Project, path: str) -> Rulebook:
    if not os.path.isfile(path):
        raise Refusal(f"{path} is not a file. Name each rulebook, or none to read them all.")
    folder, name = os.path.split(os.path.abspath(path))
    inside = os.path.relpath(os.path.realpath(folder), os.path.realpath(project.root))
    return rulebooks.load(
        project, os.path.normpath(os.path.join(inside, name)).replace(os.sep, "/")
    )


def _where(passage: Passage, text: str) -> dict[str, object]:
    return {"path": passage.book.path, "line": passage.line, "text": redact(text)}


def _effect(fields: dict[str, list[str]]) -> str:
    """The same text for two rules that block the same things."""
    record = unsaved("decision", fields)
    return repr([*map(record.all, RULE_FIELDS), record.globs()])


def _abridged(fields: dict[str, list[str]]) -> dict[str, list[str]]:
    """Without the list of prose files, which nearly every rule on code spares."""
    prose_files = [f"!{pattern}" for pattern in phrases.DOCUMENTS]
    affects = [each for each in fields.get("affects", ()) if each not in prose_files]
    return fields | {"affects": affects}


class _RulesPlan:
    """What it takes for the records to say what the rulebooks say."""

    def __init__(self, project: Project, books: list[Rulebook], whole: bool) -> None:
        """With `whole`, these are all the rulebooks that the project has."""
        self._project, self._books = project, books
        self.rules: list[prose.Rule] = []
        self.new: list[prose.Rule] = []
        self.unclear: list[tuple[Passage, str]] = []
        #: The record that has each rule, once there is one.
        self.ids: dict[prose.Rule, str] = {}
        #: The passage of each imported record, and the active ones that no longer have one.
        self._passages: dict[Record, Passage] = {}
        self.gone: list[Record] = []

        # A rule that the user has ended still cites its line, and so is not imported again.
        records = store.load(project).of(*RULE_KINDS)
        standing = [each for each in records if each.is_rule or each.get(CITED_TEXT)]
        read = [book.path for book in books]
        for record, passage in rulebooks.traced(project, standing, books):
            if passage:
                self._passages[record] = passage
            elif record.is_rule and (whole or rulebooks.cited_path(record) in read):
                self.gone.append(record)
        self._by_effect = {_effect(each.fields): each for each in standing if language.blocks(each)}
        self._effects_seen: set[str] = set()
        for book in books:
            self._add(prose.Reading(book))
        if len(self.new) > MAX_RULES:
            remedy = "Name fewer files, as in `import rules AGENTS.md`"
            raise Refusal(f"{len(self.new):,} rules is over the limit of {MAX_RULES}. {remedy}.")

    def _add(self, reading: prose.Reading) -> None:
        citing: dict[Passage, list[Record]] = {}
        for record, passage in self._passages.items():
            citing.setdefault(passage, []).append(record)
        unclear = list(reading.unclear)
        for rule in reading.rules:
            effect = _effect(rule.fields)
            if language.flaws(unsaved("decision", rule.fields)):
                unclear.append((rule.passage, rule.title))
            elif effect not in self._effects_seen:
                self._effects_seen.add(effect)
                self._add_rule(rule, self._by_effect.get(effect), citing.get(rule.passage, []))
        # The records that are left were compiled by the agent, each from one unclear sentence.
        listed = {text for _, text in self.unclear}
        for passage, text in unclear:
            if citing.get(passage):
                citing[passage].pop()
            elif text not in listed:
                self.unclear.append((passage, text))

    def _add_rule(self, rule: prose.Rule, twin: Record | None, citing: list[Record]) -> None:
        """`twin` blocks the same things. The rule's own record is taken out of `citing`."""
        self.rules.append(rule)
        # The user may have narrowed a rule's fields since, and its title then tells it.
        titled = [each for each in citing if each.title == redact(rule.title)]
        record = twin or next(iter(titled), None)
        if record is None:
            self.new.append(rule)
            return
        self.ids[rule] = record.id
        if record in citing:
            citing.remove(record)
        if record in self.gone:
            # The line was reworded, and means what it did.
            self.gone.remove(record)
            self._passages[record] = rule.passage

    def apply(self) -> None:
        for rule in self.new:
            source = {CITATION: [rule.passage.citation], CITED_TEXT: [rule.passage.text]}
            fields = rule.fields | source
            if "affects" in fields:
                fields["affects"] = [", ".join(fields["affects"])]
            self.ids[rule] = writer.add(self._project, "decision", rule.title, fields).id
        for record, passage in self._passages.items():
            if record.is_rule:
                rulebooks.cite(self._project, record, passage)
        for record in self.gone:
            # Without its text it claims no line, so the rule is new again if the line comes back.
            writer.update(self._project, record, {"status": ["retired"], CITED_TEXT: []})

    def lines(self, applied: bool) -> list[str]:
        lines = []
        for rule in self.new:
            lines.append(f"{rule.passage.citation}  {rule.title}")
            name = f"{self.ids[rule]} " if applied else ""
            for phrase in language.phrases(unsaved("decision", _abridged(rule.fields))):
                lines.append(f"    {name}{clip(phrase, _LONGEST_FIELD_SHOWN)}")
        for record in self.gone:
            lines.append(f"{record.get(CITATION)}  has changed or gone")
            lines.append(
                f"    {record.id} {'is' if applied else 'would be'} retired: {record.title}"
            )
        if self.unclear:
            lines += [
                "",
                "Not plain enough. Ask your agent to use the import-rules skill on these:",
            ]
            shown = self.unclear[:_MOST_UNCLEAR_SHOWN]
            lines += [f"{passage.citation}  {text}" for passage, text in shown]
            if more := len(self.unclear) - len(shown):
                lines.append(f"And {more:,} more: --json lists them all.")
        if lines:
            lines.append("")
        return [*lines, self._summary(applied)]

    def _summary(self, applied: bool) -> str:
        if not self._books and not self.gone:
            return "No rulebook was found. Name one, as in `import rules CONTRIBUTING.md`."
        count = f"{len(self.new)} new rule{'' if len(self.new) == 1 else 's'}"
        known = len(self.rules) - len(self.new)
        others = f", and {known} recorded already" if known else ""
        if applied:
            return f"Recorded {count}{others}."
        advice = " Nothing was changed: add --apply." if self.new or self.gone else ""
        return f"Found {count}{others}.{advice}"


# Transcripts


def _import_transcripts(project: Project, path: str | None) -> Result:
    data = _import_sessions(project, path, ProgressBar("Reading sessions"))
    lines = [f"Imported {data['added']} messages from {data['sessions']} sessions."]
    if causes := [f"  {name}: {cause}" for name, cause in data["causes"].items()]:
        lines.append(f"{len(causes)} file{'' if len(causes) == 1 else 's'} could not be read:")
        lines += causes[:_MOST_UNREAD_SHOWN]
        if len(causes) > _MOST_UNREAD_SHOWN:
            lines.append(f"And {len(causes) - _MOST_UNREAD_SHOWN:,} more: --json lists them all.")
    return Result("\n".join(lines), data)


class _PastMessage:
    """It may have several sessions, as a resumed or forked one repeats the earlier messages."""

    def __init__(self, when: str, session_ids: list[str], text: str) -> None:
        self.when, self.session_ids = when, session_ids
        self.text = redact(within_limit(text))


def _import_sessions(
    project: Project, path: str | None, progress: Callable[[int, int], None]
) -> dict[str, Any]:
    """Add to the transcript from a session file or a folder of them, or else the clients' own."""
    from ..clients import history

    if not project.keeps_transcript:
        raise Refusal("This project keeps no transcript (`transcript: off`), so none is imported.")
    roots = [os.path.realpath(root) for root in project.roots()]

    def is_ours(folder: str) -> bool:
        return any(files.within(root, folder) for root in roots)

    logs = history.logs(path)
    sessions_of: dict[tuple[str, str], list[str]] = {}
    unreadable: dict[str, str] = {}
    for done, log in enumerate(logs, 1):
        try:
            for stamp, session, text in history.read(log, is_ours):
                sessions_of.setdefault((stamp, text), []).append(sessions.safe_id(session))
        except OSError as error:
            unreadable[log] = error.strerror or str(error)
        progress(done, len(logs))
    if path and not (sessions_of or unreadable):
        raise Refusal(f"{path} holds no agent's session that began in {project.root}.")
    said = [
        _PastMessage(when, sessions_of[stamp, text], text)
        for stamp, text in sorted(sessions_of, key=lambda stamp_and_text: stamp_and_text[0])
        if (when := _local_time(stamp))
    ]
    transcript = Transcript(project)
    with files.Locked(project.shared("_raw/.import.lock"), 60):
        new = _not_yet_logged(transcript, said)
        if new:
            transcript.extend([(past.when, past.session_ids[0], past.text) for past in new])
    return {
        "added": len(new),
        "sessions": len({past.session_ids[0] for past in new}),
        "known": len(said) - len(new),
        "unreadable": list(unreadable),
        "causes": unreadable,
    }


def _local_time(stamp: str) -> str:
    try:
        moment = datetime.fromisoformat(stamp.replace("Z", "+00:00")).astimezone()
    except (ValueError, OverflowError):
        return ""
    return moment.strftime("%Y-%m-%d %H:%M:%S")


def _not_yet_logged(transcript: Transcript, said: list[_PastMessage]) -> list[_PastMessage]:
    """A message is known by its session and text; a forgotten one by its session and time."""
    unmatched: Counter[tuple[str, str]] = Counter()
    forgotten = []
    for message in transcript.messages():
        unmatched[message.session, _comparable(message.text)] += 1
        if message.text == FORGOTTEN:
            forgotten.append(message)
    new = []
    for past in said:
        keys = [(session, _comparable(past.text)) for session in past.session_ids]
        logged_as = max(keys, key=lambda key: unmatched[key])
        if unmatched[logged_as] > 0:
            unmatched[logged_as] -= 1
        else:
            new.append(past)
    for message in forgotten:
        at = datetime.fromisoformat(message.when)
        same_session = (past for past in new if message.session in past.session_ids)
        apart = {past: abs(datetime.fromisoformat(past.when) - at) for past in same_session}
        # Several messages within one second cannot be told apart, so none of them comes back.
        nearest = min(apart.values(), default=None)
        new = [past for past in new if past not in apart or apart[past] != nearest]
    return new


def _comparable(text: str) -> str:
    return " ".join(text[:10_000].split())


# The PowerShell template


def _import_legacy(project: Project, path: str | None) -> Result:
    from .. import legacy

    folders = [os.path.join(path or project.root, "DOCS"), path or project.path()]
    source = next((f for f in folders if os.path.isfile(os.path.join(f, "DECISIONS.md"))), None)
    if source is None:
        raise Refusal(f"{path or project.root} holds no DOCS/DECISIONS.md to import.")
    done = [] if os.path.samefile(source, project.path()) else legacy.copy_in(project, source)
    done += legacy.number_messages(project)
    done += legacy.merge_decisions(project, source)
    done += legacy.retire_hooks(project)
    left = legacy.left_to_do(project)
    return Result(
        "\n".join((done or ["Nothing new to import."]) + left), {"done": done, "left": left}
    )
