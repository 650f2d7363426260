"""All of a project's records, loaded kind by kind, with what follows from their links."""

from __future__ import annotations

import re

from ..base import Refusal, files
from ..base.text import slug
from ..project.kinds import KINDS, PACKS, PERSONAL, RULE_KINDS, Kind
from . import adr, reader
from .record import ANY_ID, ID, LINKS, PERSONAL_OWNER, Finding, Record, canonical_id

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ..project.project import Project

#: These are loaded together, as one may be typed in another's ledger, or supersede another.
_NUMBERED = tuple(name for name, kind in KINDS.items() if kind.prefix)
_SUPERSEDING_FIELDS = frozenset(("supersedes", "superseded by", "restores"))
_TIME_OF_DAY = r"\b\d\d:\d\d\b(?! ?[AaPp][Mm])"


class Edge:
    """A link from a record. `target` is an id, a path pattern or a name, as `kind` says."""

    def __init__(
        self, source: Record, link: str, target: str, kind: str, record: Record | None = None
    ) -> None:
        self.source = source
        self.link = link
        self.target = target
        #: A kind of record, "file" or "entity".
        self.kind = kind
        #: The target, if it is a record.
        self.record = record


class Records:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._loaded: dict[str, list[Record]] = {}
        self._problems: dict[str, list[Finding]] = {}
        self._texts: dict[str, str] = {}
        self._lines: dict[str, list[str]] = {}
        self._by_id = _Lookup(_names_of)
        self._by_title = _Lookup(lambda record: {slug(record.title)})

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
            return [record for record in self.named(rest) if record.kind == kind]
        if ID.fullmatch(name.strip()):
            self._require(*_NUMBERED)
        else:
            self._require(*KINDS)
        return self._among_loaded(name)

    def get(self, name: str) -> Record:
        """The one record with this name, or a refusal that says why there is not one."""
        found = self.named(name)
        if not found:
            raise Refusal(f'No record is called "{name}". `list --all` shows every record.')
        if len(found) > 1:
            choices = ", ".join(_as_choice(record) for record in found)
            raise Refusal(f'"{name}" names {len(found)} records. Say which: {choices}.')
        return found[0]

    def unique_name(self, record: Record) -> str:
        """Its id or, where two records share that, its uid."""
        if len(self.named(record.id)) == 1:
            return record.id
        return record.uid or record.id

    def targets(self, record: Record, field: str) -> list[Record]:
        """The records that a link field of `record` resolves to."""
        found = []
        for name in record.links(field):
            found += meant(record, self.named(name))
        return [target for target in found if record.personal or not target.personal]

    def is_current(self, record: Record, text: str) -> bool:
        """Whether `record` was read from this very text of its file, so that its lines hold."""
        is_ours = record in self._loaded.get(record.kind, ())
        return is_ours and self._texts.get(record.path) == text

    def comments(self, record: Record) -> list[str]:
        """The lines of comment in a record and right below it, which its `text` leaves out."""
        if record.path not in self._lines:
            self._lines[record.path] = self._texts.get(record.path, "").split("\n")
        lines = self._lines[record.path][record.line : record.end + 1]
        return [line.strip() for line in lines if line.lstrip().startswith("<!--")]

    def edges(self) -> list[Edge]:
        """Every link from a record: to another record, to a file, or to a name that is neither."""
        found = []
        for source in self.of():
            for field in LINKS:
                if field in source.fields:
                    found += self._link_edges(source, field)
            found += [Edge(source, "relates-to", path, "file") for path in _files_of(source)]
            found += [Edge(source, "relates-to", name, "entity") for name in source.items("entity")]
        return found

    def _link_edges(self, source: Record, field: str) -> list[Edge]:
        link = field.replace(" ", "-")
        found = [Edge(source, link, to.id, to.kind, to) for to in self.targets(source, field)]
        for name in source.links(field):
            if not self.named(name):
                found.append(Edge(source, link, name, "entity"))
        return found

    def _among_loaded(self, name: str) -> list[Record]:
        return self._by_id.get(_id_key(name)) or self._by_title.get(slug(name))

    def _require(self, *kinds: str) -> None:
        for kind in kinds or KINDS:
            if kind not in self._loaded:
                self._load(_NUMBERED if kind in _NUMBERED else (kind,))

    def _load(self, kinds: tuple[str, ...]) -> None:
        records: list[Record] = []
        for name in kinds:
            self._problems[name] = []
            records += self._read_kind(KINDS[name])
        if "decision" in kinds:
            adrs, unreadable = adr.read_all(self._project)
            records += adrs
            self._problems["decision"] += unreadable
            records += self._read_personal() + self._read_packs()
        if kinds == ("journal",) and _grows_downward(records):
            records.sort(key=_age_in_downward_journal)
        else:
            records.sort(key=_age)
        for name in kinds:
            self._loaded[name] = [record for record in records if record.kind == name]
        self._by_id.add(records)
        self._by_title.add(records)
        if kinds == _NUMBERED:
            self._mark_superseded(records)

    def _read_kind(self, kind: Kind) -> list[Record]:
        records: list[Record] = []
        problems = self._problems[kind.name]
        for name in self._file_names(kind):
            path = f"{self._project.memory_dir}/{name}"
            try:
                text = files.read_text(self._project.path(name))
            except OSError as error:
                problems.append(_unreadable(path, error))
                continue
            self._texts[path] = text
            found, findings = _read_text(text, kind, name, path)
            records += found
            problems += findings
        return records

    def _file_names(self, kind: Kind) -> list[str]:
        """The files that may hold this kind, relative to the memory folder."""
        names = [kind.ledger] if kind.ledger else []
        if not kind.folder:
            return names
        for name in self._listed(kind.folder, kind.name):
            # A folder of numbered records may have an index or a template, as one of ADRs does.
            path = f"{self._project.memory_dir}/{kind.folder}/{name}"
            if not kind.prefix or adr.holds_a_record(self._project, path):
                names.append(f"{kind.folder}/{name}")
        return names

    def _listed(self, folder: str, kind_name: str) -> list[str]:
        try:
            names = files.names(self._project.path(folder), ".md")
        except OSError as error:
            path = f"{self._project.memory_dir}/{folder}"
            self._problems[kind_name].append(_unreadable(path, error))
            return []
        return [name for name in names if name != "README.md"]

    def _read_personal(self) -> list[Record]:
        records = self._read_owned(PERSONAL, PERSONAL_OWNER, self._project.shared)
        for record in records:
            record.personal = True
        return records

    def _read_packs(self) -> list[Record]:
        records = []
        for name in self._listed(PACKS, "decision"):
            pack = name[: -len(".md")]
            for record in self._read_owned(
                f"{PACKS}/{name}", f"{pack.upper()}-", self._project.path
            ):
                record.pack = pack
                records.append(record)
        return records

    def _read_owned(self, name: str, owner: str, locate: Callable[[str], str]) -> list[Record]:
        """The rules in a file whose ids all start with `owner`, even if they are typed without."""
        path, problems = f"{self._project.memory_dir}/{name}", self._problems["decision"]
        try:
            text = files.read_text(locate(name))
        except OSError as error:
            problems.append(_unreadable(path, error))
            return []
        if not text:
            return []
        self._texts[path] = text
        records, findings = reader.read_ledger(text, KINDS["decision"], path)
        problems += findings
        for record in records:
            record.id = owner + record.id.removeprefix(owner)
        return [record for record in records if record.kind in RULE_KINDS]

    def _mark_superseded(self, records: list[Record]) -> None:
        standing = [
            record
            for record in records
            if not _SUPERSEDING_FIELDS.isdisjoint(record.fields)
            and record.written_status not in ("proposed", "rejected")
        ]
        for record in standing:
            for old in self._linked_peers(record, "supersedes"):
                if record not in old.successors:
                    old.successors.append(record)
            later = self._linked_peers(record, "superseded by")
            record.successors += [one for one in later if one not in record.successors]
            # It has ended even if its successor is on another branch, or was mistyped.
            if not later and re.match(ANY_ID, "".join(record.links("superseded by")[:1])):
                record.implied = "superseded"
        # A rollback brings back what the decisions that it undid had replaced.
        for record in standing:
            for old in self._linked_peers(record, "restores"):
                undone = self._linked_peers(record, "supersedes")
                old.successors = [later for later in old.successors if later not in undone]

    def _linked_peers(self, record: Record, field: str) -> list[Record]:
        """The targets of a link that are of a kind which `record` can replace."""
        peers = RULE_KINDS if record.kind in RULE_KINDS else (record.kind,)
        found = []
        for name in record.links(field):
            found += meant(record, self._among_loaded(name))
        # What one person keeps to themselves ends no rule of the team's, and the reverse.
        found = [target for target in found if target.personal == record.personal]
        return [target for target in found if target is not record and target.kind in peers]


def meant(record: Record, candidates: list[Record]) -> list[Record]:
    """Of several records with one id, those that `record` was written about."""
    return [found for found in candidates if found.uid in record.refs] or candidates


class _Lookup:
    """Records by key. The keys are worked out at the first search, as most readers make none."""

    def __init__(self, keys_of: Callable[[Record], set[str]]) -> None:
        self._keys_of = keys_of
        self._waiting: list[Record] = []
        self._by_key: dict[str, list[Record]] = {}

    def add(self, records: list[Record]) -> None:
        self._waiting += records

    def get(self, key: str) -> list[Record]:
        for record in self._waiting:
            for own_key in self._keys_of(record):
                self._by_key.setdefault(own_key, []).append(record)
        self._waiting.clear()
        return self._by_key.get(key, []) if key else []


def _read_text(text: str, kind: Kind, name: str, path: str) -> tuple[list[Record], list[Finding]]:
    """Read the file `name` of the memory as an ADR, as a ledger, or as one record."""
    if kind.name == "decision" and name.removeprefix("decisions/")[:3].isdecimal():
        return [adr.read(text, path)], []
    if not text.strip():
        return [], []
    if kind.ledger:
        records, findings = reader.read_ledger(text, kind, path)
        if records or name == kind.ledger or kind.name == "journal":
            return records, findings
    return reader.read_file(text, kind, path)


def _age(record: Record) -> tuple[str, int, str, int]:
    """A key that sorts the oldest first. Of one day's records, the lowest in a file is that."""
    return record.date, record.number, record.path, -record.line


def _age_in_downward_journal(entry: Record) -> tuple[str, int, str, bool, int]:
    # The writer's entries, which have a uid, still go on top, and count as the day's latest.
    if entry.uid:
        return entry.date, entry.number, entry.path, True, -entry.line
    return entry.date, entry.number, entry.path, False, entry.line


def _grows_downward(entries: list[Record]) -> bool:
    """Whether people add to a journal at its bottom, which decides the order within a day."""
    typed = [
        entry for entry in entries if entry.date and not entry.uid and entry.path == entries[0].path
    ]
    return bool(typed) and _moment(typed[0]) < _moment(typed[-1])


def _moment(entry: Record) -> str:
    heading = entry.text.partition("\n")[0]
    clock = re.search(_TIME_OF_DAY, heading)
    return f"{entry.date} {clock[0]}" if clock else entry.date


def _names_of(record: Record) -> set[str]:
    """An ADR also answers to its file's name."""
    other = _id_key(adr.file_stem(record.path)) if record.foreign else record.uid
    if record.number or record.kind not in RULE_KINDS:
        return {_id_key(record.id), other}
    # Links to `## ADR-077: One binary` may use the slug of that whole heading.
    return {_id_key(record.id), other, slug(f"{record.id} {record.title}")}


def _id_key(name: str) -> str:
    """Equal for every spelling of one id, such as `ADR-7` and `adr-007`."""
    key = canonical_id(name.upper()).lower()
    if key.startswith("adr-") and (number := key.removeprefix("adr-")).isdecimal():
        return f"adr-{int(number)}"
    return key


def _files_of(record: Record) -> list[str]:
    paths = [path for path in record.globs() if " " not in path]
    if record.kind == "flow":
        # Imported here, as it brings in git and the glob matcher, which reading does not need.
        from .codebase import mentions

        paths += [path for path, function, _ in mentions(record) if function or "/" in path]
    return list(dict.fromkeys(paths))


def _as_choice(record: Record) -> str:
    name = record.uid or f"{record.kind}:{record.id}"
    return f"{name} ({record.path}:{record.line})"


def _unreadable(path: str, error: OSError) -> Finding:
    remedy = "Make it a readable file within the limit, and not a link to elsewhere"
    return Finding(path, 1, f"cannot be read ({error.strerror or error})", remedy)


def load(project: Project) -> Records:
    """The project's records, parsed once. That is too slow for most hooks: see `derived`."""
    if project.parsed is None:
        project.parsed = Records(project)
    records: Records = project.parsed
    return records
