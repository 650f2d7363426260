"""All of a project's records, loaded kind by kind, with what follows from their links."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress

from ..base import Refusal, files
from ..base.text import clip, slug
from ..project.kinds import KINDS, NUMBERED, PACKS, PERSONAL, RULE_KINDS, Kind
from ..project.project import Project
from . import adr, checklist, reader, until
from .codebase import mentions
from .markdown import conflict_line, conflict_sides
from .record import (
    ANY_ID,
    ID,
    LINKS,
    NOTHING,
    PERSONAL_OWNER,
    Finding,
    Outage,
    Record,
    canonical_id,
)

STATE, TRACKER = "CURRENT_STATE.md", "BUILD_TRACKER.md"
_SUPERSEDING_FIELDS = frozenset(("supersedes", "superseded by", "restores"))
_TIME_OF_DAY = r"\b\d\d:\d\d\b(?! ?[AaPp][Mm])"


def load(project: Project) -> Records:
    """The project's records, parsed once. That is too slow for most hooks: see `derived`."""
    if project.parsed is None:
        project.parsed = Records(project)
    records: Records = project.parsed
    return records


class Edge:
    """A link from a record to an id, a path pattern or a name."""

    def __init__(
        self, source: Record, link: str, target: str, kind: str, record: Record | None = None
    ) -> None:
        self.source, self.link, self.target = source, link.replace(" ", "-"), target
        #: What the target is: a kind of record, "file" or "entity"; and the record, if it is one.
        self.kind, self.record = kind, record


class Records:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._loaded: dict[str, list[Record]] = {}
        self._problems: dict[str, list[Finding]] = {name: [] for name in KINDS}
        #: Filled at the first search, as most readers make none.
        self._indexes: dict[Callable[[Record], set[str]], dict[str, list[Record]]] = {}
        #: The text from which each file's records were read, by its path.
        self.texts: dict[str, str] = {}

    def of(self, *kinds: str) -> list[Record]:
        """The records of these kinds, or of all; oldest first within each kind."""
        self._require(*kinds)
        return [record for kind in kinds or KINDS for record in self._loaded[kind]]

    def own(self, *kinds: str) -> list[Record]:
        """As `of`, without personal records and those of packs."""
        return [record for record in self.of(*kinds) if not (record.personal or record.pack)]

    def rules(self) -> list[Record]:
        return [record for record in self.of(*RULE_KINDS) if record.is_rule]

    def problems(self, *kinds: str) -> list[Finding]:
        """What could not be read, or was read only in part."""
        self._require(*kinds)
        return [finding for kind in kinds or KINDS for finding in self._problems[kind]]

    def named(self, name: str) -> list[Record]:
        """The records that answer to an id, a uid, a name, a title or `kind:name`."""
        kind, colon, rest = name.partition(":")
        if colon and kind in KINDS:
            self._require(kind)
            return self._among_loaded(rest, (kind,))
        self._require(*(NUMBERED if ID.fullmatch(name.strip()) else KINDS))
        return self._among_loaded(name, tuple(KINDS))

    def get(self, name: str) -> Record:
        """The one record with this name, or a refusal that says why there is not one."""
        found = self.named(name)
        if not found:
            raise Refusal(f'No record is called "{name}". `list --all` shows every record.')
        if len(found) > 1:
            choices = (f"{r.uid or f'{r.kind}:{r.id}'} ({r.path}:{r.line})" for r in found)
            raise Refusal(f'"{name}" names {len(found)} records. Say which: {", ".join(choices)}.')
        return found[0]

    def unique_name(self, record: Record) -> str:
        """Its id or, where two records share that, its uid."""
        return record.id if len(self.named(record.id)) == 1 else record.uid or record.id

    def targets(self, record: Record, field: str) -> list[Record]:
        """The records that a link field of `record` resolves to."""
        found = []
        for name in record.links(field):
            found += self._meant(record, name, self.named(name))
        return [target for target in found if record.personal or not target.personal]

    def edges(self) -> list[Edge]:
        """Every link from a record: to another record, to a file, or to a name that is neither."""
        found = []
        for source in self.of():
            for link in [link for link in LINKS if link in source.fields]:
                found += [Edge(source, link, r.id, r.kind, r) for r in self.targets(source, link)]
                unknown = [name for name in source.links(link) if not self.named(name)]
                found += [Edge(source, link, name, "entity") for name in unknown]
            paths = [path for path in source.globs() if " " not in path]
            if source.kind == "flow":
                paths += [path for path, function, _ in mentions(source) if function or "/" in path]
            found += [Edge(source, "relates to", path, "file") for path in dict.fromkeys(paths)]
            found += [Edge(source, "relates to", name, "entity") for name in source.items("entity")]
        return found

    def _among_loaded(self, name: str, kinds: tuple[str, ...]) -> list[Record]:
        found = [record for record in self._find(_names_of, _id_key(name)) if record.kind in kinds]
        return found or [r for r in self._find(_title_of, slug(name)) if r.kind in kinds]

    def _find(self, keys_of: Callable[[Record], set[str]], key: str) -> list[Record]:
        if keys_of not in self._indexes:
            index = self._indexes[keys_of] = {}
            for record in self.of(*self._loaded):
                for own in keys_of(record) - {""}:
                    index.setdefault(own, []).append(record)
        return self._indexes[keys_of].get(key, [])

    def _meant(self, record: Record, name: str, candidates: list[Record]) -> list[Record]:
        """Of the records that have an id, or had it, those that `record` was written about."""
        referred = [found for uid in record.refs for found in self._find(_names_of, uid)]
        return [r for r in referred if r in candidates or name in r.links("formerly")] or candidates

    def _require(self, *kinds: str) -> None:
        for kind in kinds or KINDS:
            if kind not in self._loaded:
                # One numbered kind may be typed in another's ledger, or supersede another.
                self._load(NUMBERED if kind in NUMBERED else (kind,))

    def _load(self, kinds: tuple[str, ...]) -> None:
        records = [record for name in kinds for record in self._read_kind(KINDS[name])]
        if kinds == NUMBERED:
            adrs, unreadable = adr.read_all(self._project)
            self._problems["decision"] += unreadable
            records += adrs + self._read_owned(PERSONAL, "")
            for name in self._listed(PACKS, "decision"):
                records += self._read_owned(name, name[len(PACKS) + 1 : -len(".md")])
        # Of one day's records the lowest in a file is the oldest, as new ones go on top.
        records.sort(key=lambda record: (record.date, record.number, record.path, -record.line))
        for page in (STATE, TRACKER) if kinds == ("plan",) else ():
            # Whoever reads these two says if they cannot be read at all.
            with suppress(OSError):
                self._check_encoding(page, files.read_text(self._project.path(page)), "plan")
        if kinds == ("journal",):
            records.sort(key=_moment)
        for name in kinds:
            self._loaded[name] = [record for record in records if record.kind == name]
        self._indexes.clear()
        if kinds == NUMBERED:
            self._mark_superseded(records)
            for rule in [r for r in records if "until" in r.fields and r.is_rule]:
                self._mark_expired(rule)

    def _read_kind(self, kind: Kind) -> list[Record]:
        records = self._read(kind.ledger, kind) if kind.ledger else []
        for name in self._listed(kind.folder, kind.name) if kind.folder else []:
            # A folder of numbered records may have an index or a template, as one of ADRs does.
            path = f"{self._project.memory_dir}/{name}"
            if not kind.prefix or adr.holds_a_record(self._project, path):
                records += self._read(name, kind)
        return records

    def _read_owned(self, name: str, pack: str) -> list[Record]:
        """A pack's rules or, with no pack, the personal ones. Each id starts with its owner."""
        owner = f"{pack.upper()}-" if pack else PERSONAL_OWNER
        rules = [r for r in self._read(name, KINDS["decision"]) if r.kind in RULE_KINDS]
        for rule in rules:
            rule.id, rule.pack, rule.personal = owner + rule.id.removeprefix(owner), pack, not pack
        return rules

    def _listed(self, folder: str, kind: str) -> list[str]:
        try:
            names = files.names(self._project.path(folder), ".md")
        except OSError as error:
            self._unreadable(folder, kind, error)
            return []
        return [f"{folder}/{name}" for name in names if name != "README.md"]

    def _unreadable(self, name: str, kind: str, error: OSError) -> None:
        remedy = "Make it a readable file within the limit, and not a link to elsewhere"
        self._report(kind, name, 1, f"cannot be read ({error.strerror or error})", remedy)

    def _check_encoding(self, name: str, text: str, kind: str) -> None:
        if line := line_not_utf8(text):
            self._report(kind, name, line, "the text is not UTF-8", "Save it as UTF-8")

    def _report(self, kind: str, name: str, line: int, problem: str, remedy: str) -> None:
        path = f"{self._project.memory_dir}/{name}"
        self._problems[kind].append(Outage(path, line, problem, remedy))

    def _read(self, name: str, kind: Kind) -> list[Record]:
        """The records in a file of the memory."""
        project, problems = self._project, self._problems[kind.name]
        path = f"{project.memory_dir}/{name}"
        try:
            text = files.read_text(project.shared(name) if name == PERSONAL else project.path(name))
        except OSError as error:
            self._unreadable(name, kind.name, error)
            return []
        self.texts[path] = text
        self._check_encoding(name, text, kind.name)
        if line := conflict_line(text):
            problems.append(Finding(path, line, "a merge conflict", "Run `check --fix`"))
            # Each side is read by itself, as git keeps only one copy of the lines that both share.
            sides = conflict_sides(text, "<!-- -->\n")
            ours, theirs = (read_text(side, kind, name, path)[0] for side in sides)
            known = {(record.digest, record.is_rule) for record in ours}
            return ours + [r for r in theirs if r.is_rule and (r.digest, True) not in known]
        records, findings = read_text(text, kind, name, path)
        problems += findings
        return records

    def _mark_superseded(self, records: list[Record]) -> None:
        linked = [r for r in records if not _SUPERSEDING_FIELDS.isdisjoint(r.fields)]
        standing = [r for r in linked if r.written_status not in ("proposed", "rejected")]
        for record in standing:
            for old in self._peers(record, "supersedes"):
                old.successors = list(dict.fromkeys([*old.successors, record]))
            later = self._peers(record, "superseded by")
            record.successors = list(dict.fromkeys(record.successors + later))
            # It has ended even if its successor is on another branch, or was mistyped.
            if not later and any(re.match(ANY_ID, x) for x in record.links("superseded by")[:1]):
                record.implied = "superseded"
        # A rollback brings back what the decisions that it undid had replaced.
        for record in standing:
            for old in self._peers(record, "restores"):
                undone = self._peers(record, "supersedes")
                old.successors = [later for later in old.successors if later not in undone]

    def _peers(self, record: Record, field: str) -> list[Record]:
        """The targets of a link that are of a kind which `record` can replace."""
        kinds = RULE_KINDS if record.kind in RULE_KINDS else (record.kind,)
        found = []
        for name in record.links(field):
            found += self._meant(record, name, self._among_loaded(name, kinds))
        # What one person keeps to themselves ends no rule of the team's, and the reverse.
        return [r for r in found if r is not record and r.personal == record.personal]

    def _mark_expired(self, rule: Record) -> None:
        """An `Until` that cannot be judged ends nothing, and is named."""
        name, day = until.of(rule)
        plans = self.named(f"plan:{name}") if name else []
        if day and until.has_passed(day):
            rule.expired = f"its last day was {day}"
        elif plans and all(checklist.finished(p) or p.status == "dropped" for p in plans):
            how = "dropped" if plans[0].status == "dropped" else "done"
            rule.expired = f"the plan {plans[0].id} is {how}"
        elif not (day or plans) and rule.get("until").lower() not in NOTHING:
            problem = f'never ends, as "{clip(rule.get("until"), 60)}" is no plan and no day'
            self._problems[rule.kind].append(rule.finding(problem, f"Give {until.USAGE}", "until"))


def read_text(text: str, kind: Kind, name: str, path: str) -> tuple[list[Record], list[Finding]]:
    """Read the file `name` of the memory as an ADR, as a ledger, or as one record."""
    if kind.name == "decision" and name.removeprefix("decisions/")[:3].isdecimal():
        return [adr.read(text, path)], []
    if not text.strip():
        return [], []
    if kind.ledger:
        records, findings = reader.read_ledger(text, kind, path)
        if records or not (kind.prefix and name.startswith(f"{kind.folder}/")):
            return records, findings
    return reader.read_file(text, kind, path)


def line_not_utf8(text: str) -> int:
    """The number of the first line that has bytes of another encoding, or 0."""
    # Encoding drops the bytes that could not be decoded, and is far quicker than a search.
    is_sound = "\0" not in text and text.encode("utf-8", "ignore").decode() == text
    stray = None if is_sound else re.search("[\0\udc80-\udcff]", text)
    return text.count("\n", 0, stray.start()) + 1 if stray else 0


def _moment(entry: Record) -> tuple[str, bool, list[str]]:
    """Within a day: typed entries by the time in their heading, and then the writer's."""
    heading = entry.text.partition("\n")[0]
    return entry.date, bool(entry.uid), [] if entry.uid else re.findall(_TIME_OF_DAY, heading)


def _names_of(record: Record) -> set[str]:
    if record.kind in NUMBERED and record.number and not record.foreign:
        return {record.id.lower(), record.uid}
    other = _id_key(adr.file_stem(record.path)) if record.foreign else record.uid
    # Links to `## ADR-077: One binary` may use the slug of that whole heading.
    heading = slug(f"{record.id} {record.title}") if record.kind in RULE_KINDS else ""
    return {_id_key(record.id), other, heading}


def _title_of(record: Record) -> set[str]:
    return {slug(record.title)}


def _id_key(name: str) -> str:
    """Equal for every spelling of one id, such as `ADR-7` and `adr-007`."""
    return re.sub(r"^adr-0+(?=\d+$)", "adr-", canonical_id(name.upper()).lower())
