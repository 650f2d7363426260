"""One record, whatever its kind, and a finding about one."""

from __future__ import annotations

import re
import zlib

from ..project.kinds import RULE_KINDS
from .status import ENDED, IN_FORCE, status_word

_LINKS = "parent, supersedes, restores, implements, depends on, relates to, caused by, blocks"
LINKS = tuple(_LINKS.split(", "))
_BEFORE_NUMBER = r"[-_ \u2010\u2011\u2013\u2014]?"
#: An id from this project's own sequence.
ID = re.compile(rf"(?i)(?<!(?-i:[A-Z0-9])-)\b(DEC|REQ|FAIL|LES){_BEFORE_NUMBER}(\d{{1,9}})\b")
#: Also that of an ADR, or one with an owner in front: `MY-DEC-001`, or `ACME-DEC-004` of a pack.
ANY_ID = rf"\b([A-Z][A-Z0-9-]{{0,39}}-)?(?i:(DEC|REQ|FAIL|LES|ADR)){_BEFORE_NUMBER}(\d{{1,9}})\b"
PERSONAL_OWNER = "MY-"
#: The values of each field, by its lower-case name.
Fields = dict[str, list[str]]

_REQUIRED_FIELD = {"decision": "why", "requirement": "accept", "failure": "symptom"}
_JSON_KEYS = "id kind title status path line date msg commit uid pinned personal pack fields body"
_YES = ("yes", "y", "true", "1", "on", "pinned")
NOTHING = ("", "-", "\u2014", "none", "n/a", "na", "nothing", "root", "(none)", "null")
#: As in "none; see DEC-002".
_NONE_WITH_REMARK = r"(?i)[\W_]*(?:none|nothing|n/a)(?: yet)? ?(?:[;,.(\u2014\u2013)*_]|$)"
#: The comma in `*.{ts,tsx}` is a part of the pattern.
_SEPARATOR = re.compile(r";|,(?![^{}]{0,200}\})")
#: Alone, one of these means the files that end with it. `.env` is a file's whole name.
_SUFFIXES = frozenset(
    """.c .cpp .cs .css .go .h .html .java .js .json .jsx .kt .lock .md .php .py .rb .rs .scss .sh
    .sql .swift .tf .toml .ts .tsx .vue .yaml .yml""".split()
)
_WINDOWS_SEPARATOR = r"(?<=\w)\\(?=[\w*]|$)|(?<=^\.)\\|(?<=\*\*)\\"


class Finding:
    """Something wrong, with where it is and what to do about it."""

    def __init__(self, path: str, line: int, problem: str, remedy: str) -> None:
        self.path, self.line, self.problem, self.remedy = path, line, problem, remedy

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.problem}. {self.remedy}."


class Outage(Finding):
    """A finding that may mean that a rule is not enforced. The user hears of it at each start."""


class Record:
    #: The free prose, and the whole record as it is written but for its comments.
    body = text = ""
    #: From the `Recorded` line. `clone` is the tag of the transcript that holds message `msg`.
    date = commit = uid = clone = ""
    msg: int | None = None
    #: Its `format`. From 2 on, words in its title give no status, and a bare value reads as a typed
    #: one does. A record from before then keeps the meaning that it was stored with.
    format = ""
    #: The uids of the records that its links meant, which tell apart two with one id.
    refs: tuple[str, ...] = ()
    #: The status that its heading, the heading above or a note in it gives.
    implied = ""
    #: How its `Until` has ended it, such as "plan checkout is done"; "" if it has not.
    expired = ""
    #: Whether it is an ADR, which is read in place and never changed.
    foreign = False
    #: Whether it is this person's alone. Nothing that is tracked or sent round may show it.
    personal = False
    #: The name of the pack that it was copied in with.
    pack = ""

    def __init__(self, kind: str, record_id: str, title: str, path: str, line: int) -> None:
        self.kind, self.id, self.title = kind, record_id, title
        #: Its file, relative to the project's root, and its first and last line, counted from 1.
        self.path, self.line, self.end = path, line, line
        self.fields: Fields = {}
        #: For each field, the numbers of the lines that it takes up.
        self.lines: dict[str, list[int]] = {}
        #: The records that supersede it.
        self.successors: list[Record] = []

    def get(self, name: str) -> str:
        return "; ".join(self.fields.get(name, ()))

    def all(self, name: str) -> list[str]:
        return self.fields.get(name, [])

    @property
    def number(self) -> int:
        """The number in its id; 0 if the id is a name."""
        match = ID.fullmatch(self.id)
        return int(match[2]) if match else 0

    @property
    def written_status(self) -> str:
        """The status in the record's own text, in the kind's words if it is one of them."""
        typed = self.fields.get("status")
        said = typed[-1] if typed and not self.is_overruled else self.implied
        return status_word(self.kind, said)

    @property
    def is_marked_as_ended(self) -> bool:
        """Whether it is a rule whose heading, or a note in it, says that it has ended."""
        return self.kind in RULE_KINDS and status_word(self.kind, self.implied) in ENDED

    @property
    def is_overruled(self) -> bool:
        """Who strikes out a rule often leaves its `Status: active` standing."""
        typed = self.fields.get("status")
        if not (typed and self.is_marked_as_ended):
            return False
        return typed[-1] != IN_FORCE and status_word(self.kind, typed[-1]) == "active"

    @property
    def status(self) -> str:
        if self.successors:
            return "superseded"
        return "retired" if self.expired else self.written_status

    @property
    def is_rule(self) -> bool:
        return self.kind in RULE_KINDS and self.status == "active"

    @property
    def pinned(self) -> bool:
        return "pin" in self.fields and self.get("pin").lower().strip("*`. ") in _YES

    @property
    def is_quoted_from_user(self) -> bool:
        """Whether `add` found its `Quote` among the user's messages."""
        return any(source.startswith("user") for source in self.all("source"))

    @property
    def missing_field(self) -> str:
        """The field that a record of its kind needs and it lacks, or ""."""
        needed = _REQUIRED_FIELD.get(self.kind, "")
        # That the user said so, in a message or in a rulebook, is reason enough.
        is_told = needed == "why" and (self.is_quoted_from_user or self.all("imported from"))
        return "" if is_told or self.get(needed).strip() else needed

    @property
    def digest(self) -> str:
        """The id, with a checksum that changes when the content does."""
        content = repr((self.title, sorted(self.fields.items()), self.body))
        return f"{self.id}#{zlib.crc32(content.encode()):x}"

    def items(self, name: str) -> list[str]:
        """A field that is separated by commas or semicolons, item by item."""
        parts = (part.strip(" `") for value in self.all(name) for part in _SEPARATOR.split(value))
        return [part for part in parts if part.lower() not in NOTHING]

    def globs(self, name: str = "affects") -> list[str]:
        """The patterns in a field. Of prose, only the words that look like paths count."""
        found = []
        for item in self.items(name):
            found += _paths_in_prose(item) if " " in item else [item.strip("'\"")]
        found = [f"*{glob}" if glob in _SUFFIXES else glob for glob in found]
        return [re.sub(_WINDOWS_SEPARATOR, "/", glob) if "\\" in glob else glob for glob in found]

    def links(self, name: str) -> list[str]:
        """The ids and names that a link field points to."""
        items = self.items(name) if name in self.fields else []
        if items and name.startswith("supersede") and re.match(_NONE_WITH_REMARK, self.get(name)):
            return []
        found = []
        for item in items:
            # Or `acme-dec-001` would be taken for this project's DEC-001.
            spelled = item.upper() if re.fullmatch(ANY_ID, item.upper()) else item
            found += [canonical_id(match[0]) for match in re.finditer(ANY_ID, spelled)] or [item]
        return list(dict.fromkeys(found))

    def finding(self, problem: str, remedy: str, field: str = "", is_off: bool = False) -> Finding:
        """A finding at the line of `field`, or at the record's first."""
        line = self.lines.get(field, [self.line])[0]
        return (Outage if is_off else Finding)(self.path, line, f"{self.id} {problem}", remedy)

    def as_json(self) -> dict[str, object]:
        data = {name: getattr(self, name) for name in _JSON_KEYS.split()}
        return {**data, "superseded_by": [record.id for record in self.successors]}


def unsaved(kind: str, fields: Fields, title: str = "") -> Record:
    """A record that is in no file yet, for reading the links and patterns in `fields`."""
    record = Record(kind, "", title, "", 0)
    record.fields = fields
    return record


def canonical_id(name: str) -> str:
    """`dec 4` as `DEC-004`, and `MY-dec-4` as `MY-DEC-004`; any other name as it is."""
    match = re.fullmatch(ANY_ID, name.strip())
    if not match:
        return name.strip()
    owner, prefix, digits = match[1] or "", match[2].upper(), match[3]
    # An ADR keeps the width that its project gives to numbers.
    return f"{owner}{prefix}-{digits}" if prefix == "ADR" else f"{owner}{prefix}-{int(digits):03}"


def _paths_in_prose(item: str) -> list[str]:
    words = [word.strip("`'\"():").rstrip(".") for word in item.split()]
    paths = [word for word in words if re.search(r"[/*]|\.[A-Za-z]\w", word)]
    # The whole item is kept too, as it may be one path with a space in it.
    return [item, *(path for path in paths if path.strip("*/"))] if paths else []
