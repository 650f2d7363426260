"""All of a project's records, loaded kind by kind, with what follows from their links."""

from __future__ import annotations

import os
import re
from collections import Counter

from ..base import Refusal, files
from ..base.files import within
from ..base.text import slug
from . import adr, reader
from .codebase import mentions
from .kinds import KINDS, RULE_KINDS, Kind, adr_folders
from .project import Project
from .record import ID, LINKS, Finding, Record, canonical_id

_NUMBERED = tuple(name for name, kind in KINDS.items() if kind.prefix)


class Records:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._loaded: dict[str, list[Record]] = {}
        self._problems: dict[str, list[Finding]] = {}
        self._names: dict[str, list[Record]] = {}

    def of(self, *kinds: str) -> list[Record]:
        """The records of these kinds, or of all; oldest first within each kind."""
        self._need(*kinds)
        return [record for kind in kinds or KINDS for record in self._loaded[kind]]

    def _need(self, *kinds: str) -> None:
        for kind in kinds or KINDS:
            if kind not in self._loaded:
                self._load(_NUMBERED if kind in _NUMBERED else (kind,))

    def rules(self) -> list[Record]:
        return [record for record in self.of(*RULE_KINDS) if record.is_rule]

    def problems(self, *kinds: str) -> list[Finding]:
        """What could not be read, or was read only in part."""
        self._need(*kinds)
        return [found for kind in kinds or KINDS for found in self._problems[kind]]

    def named(self, name: str) -> list[Record]:
        """The records that answer to an id, a uid, a name, a title or `kind:name`."""
        kind, colon, rest = name.partition(":")
        if colon and kind in KINDS:
            return [record for record in self.named(rest) if record.kind == kind]
        self._need(*(_NUMBERED if ID.fullmatch(name.strip()) else ()))
        return self._indexed(name)

    def _indexed(self, name: str) -> list[Record]:
        return self._names.get(_key(name)) or self._names.get("title " + slug(name), [])

    def get(self, name: str) -> Record:
        found = self.named(name)
        if not found:
            raise Refusal(f'No record is called "{name}". `list --all` shows every record.')
        if len(found) > 1:
            choices = [f"{r.uid or r.kind + ':' + r.id} ({r.path}:{r.line})" for r in found]
            raise Refusal(f'"{name}" names {len(found)} records. Say which: {", ".join(choices)}.')
        return found[0]

    def unique_name(self, record: Record) -> str:
        """Its id or, where two records share that, its uid."""
        return record.id if len(self.named(record.id)) == 1 else record.uid or record.id

    def targets(self, record: Record, field: str) -> list[Record]:
        """The records that a link field of `record` resolves to."""
        return [t for name in record.links(field) for t in meant(record, self.named(name))]

    def _load(self, kinds: tuple[str, ...]) -> None:
        found: list[Record] = []
        for name in kinds:
            self._problems[name] = []
            found += self._read_kind(KINDS[name])
        if "decision" in kinds:
            found += self._read_adrs()
        rising = kinds == ("journal",) and _oldest_first(found)

        def place(record: Record) -> tuple[bool, int]:
            # What the writer adds always goes on top.
            written = rising and bool(record.uid)
            return written, record.line if rising and not written else -record.line

        found.sort(key=lambda r: (r.date, r.number, r.path, place(r)))
        for name in kinds:
            self._loaded[name] = [record for record in found if record.kind == name]
        for record in found:
            keys = {_key(record.id), record.uid, "title " + slug(record.title)}
            for key in keys - {"", "title "}:
                self._names.setdefault(key, []).append(record)
        if kinds == _NUMBERED:
            self._supersede(found)

    def _read_kind(self, kind: Kind) -> list[Record]:
        project, problems = self._project, self._problems[kind.name]
        records: list[Record] = []
        names = [kind.ledger] if kind.ledger else []
        try:
            listed = files.names(project.path(kind.folder), ".md") if kind.folder else []
            names += [
                f"{kind.folder}/{name}"
                for name in listed
                if name != "README.md" and (adr.is_adr(name) or not kind.prefix)
            ]
        except OSError as error:
            problems.append(_unreadable(f"{project.memory_dir}/{kind.folder}", error))
        for name in names:
            path = f"{project.memory_dir}/{name}"
            try:
                text = files.read_text(project.path(name))
            except OSError as error:
                problems.append(_unreadable(path, error))
                continue
            if kind.name == "decision" and name.removeprefix("decisions/")[:3].isdecimal():
                records.append(adr.read(text, path))
                continue
            found, trouble = reader.read_ledger(text, kind, path) if kind.ledger else ([], [])
            if not found and name != kind.ledger and kind.name != "journal" and text.strip():
                found, trouble = reader.read_file(text, kind, path)
            records += found
            problems += trouble
        return records

    def _read_adrs(self) -> list[Record]:
        root = os.path.realpath(self._project.root)
        own = os.path.join(root, self._project.memory_dir, "decisions")
        records = []
        for folder in adr_folders(self._project):
            place = os.path.join(root, folder)
            if not os.path.isdir(place) or (os.path.isdir(own) and os.path.samefile(own, place)):
                continue
            for name in filter(adr.is_adr, files.names(place, ".md")):
                try:
                    if not within(root, os.path.join(place, name)):
                        raise PermissionError("it leads out of the project")
                    text = files.read_text(os.path.join(place, name))
                    if text.strip():
                        records.append(adr.read(text, f"{folder}/{name}"))
                except OSError as error:
                    self._problems["decision"].append(_unreadable(f"{folder}/{name}", error))
        uses = Counter(record.id for record in records)
        for record in records:
            if uses[record.id] > 1:
                record.id = record.path.rpartition("/")[2][:-3]
        return records

    def _supersede(self, records: list[Record]) -> None:
        def linked(record: Record, field: str) -> list[Record]:
            found = (t for name in record.links(field) for t in meant(record, self._indexed(name)))
            family = RULE_KINDS if record.kind in RULE_KINDS else (record.kind,)
            return [target for target in found if target is not record and target.kind in family]

        standing = [r for r in records if r.written_status not in ("proposed", "rejected")]
        for record in standing:
            for old in linked(record, "supersedes"):
                old.successors.append(record)
            record.successors += linked(record, "superseded by")
        # A rollback brings back what the decisions that it undid had replaced.
        for record in standing:
            undone = linked(record, "supersedes")
            for old in linked(record, "restores"):
                old.successors = [later for later in old.successors if later not in undone]


def _oldest_first(entries: list[Record]) -> bool:
    """Whether a journal grows at the bottom, which decides the order of one day's entries."""
    dated = [e for e in entries if e.date and not e.uid and e.path == entries[0].path]
    clocks = (re.search(r"\b\d\d:\d\d\b(?! ?[AaPp][Mm])", e.text.partition("\n")[0]) for e in dated)
    times = [(entry.date, clock[0] if clock else "") for entry, clock in zip(dated, clocks)]
    return bool(times) and times[0] < times[-1]


def meant(record: Record, candidates: list[Record]) -> list[Record]:
    """Of several records with one id, those that `record` was written about."""
    named = [found for found in candidates if found.uid in record.refs] if record.refs else []
    return named or candidates


def _key(name: str) -> str:
    name = canonical_id(name).lower()
    number = name.removeprefix("adr-")
    return f"adr-{int(number)}" if number != name and number.isdecimal() else name


def _unreadable(path: str, error: OSError) -> Finding:
    remedy = "Make it a readable file within the limit, and not a link to elsewhere"
    return Finding(path, 1, f"cannot be read ({error.strerror or error})", remedy)


class Edge:
    """`target` is a record's id, a path pattern or a name; `record` is set if it is a record."""

    def __init__(
        self, source: Record, link: str, target: str, kind: str, record: Record | None = None
    ) -> None:
        self.source, self.link, self.target, self.kind, self.record = (
            source,
            link,
            target,
            kind,
            record,
        )


def edges(project: Project) -> list[Edge]:
    found = []
    for source in project.records.of():
        for field in LINKS:
            link = field.replace(" ", "-")
            for record in project.records.targets(source, field):
                found.append(Edge(source, link, record.id, record.kind, record))
            loose = (name for name in source.links(field) if not project.records.named(name))
            found += [Edge(source, link, name, "entity") for name in loose]
        paths = [path for path in source.globs() if " " not in path]
        if source.kind == "flow":
            paths += [path for path, function, _ in mentions(source) if function or "/" in path]
        found += [Edge(source, "relates-to", path, "file") for path in dict.fromkeys(paths)]
        found += [Edge(source, "relates-to", name, "entity") for name in source.items("entity")]
    return found
