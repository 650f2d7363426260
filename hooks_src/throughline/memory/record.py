"""One record, whatever its kind, and a finding about one."""

from __future__ import annotations

import re
import zlib

from .kinds import KINDS, RULE_KINDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LINKS = (
    "parent",
    "supersedes",
    "restores",
    "implements",
    "depends on",
    "relates to",
    "caused by",
    "blocks",
)
ID = re.compile(r"\b(DEC|REQ|FAIL|LES)[-_ ‐‑–—]?(\d{1,9})\b", re.IGNORECASE)
#: Other words for a plan's status.
PLAN_WORDS = {
    **dict.fromkeys(("in progress", "in-progress", "doing", "wip"), "active"),
    **dict.fromkeys(("blocked", "on hold", "parked"), "paused"),
    **dict.fromkeys(("todo", "to do", "not started", "queued", "backlog"), "planned"),
    **dict.fromkeys(("cancelled", "abandoned"), "dropped"),
    **dict.fromkeys(("complete", "completed", "finished", "shipped"), "done"),
}

_STATUS_WORDS = {
    **dict.fromkeys(("accepted", "approved", "adopted", "decided", "in progress"), "active"),
    **dict.fromkeys(("deprecated", "replaced", "superceded", "obsolete"), "superseded"),
    **dict.fromkeys(("draft", "pending"), "proposed"),
}
_DONE_WORDS = ("done", "complete", "completed", "finished", "resolved", "closed")
_YES = ("yes", "y", "true", "1", "on", "pinned")
_NOTHING = ("", "-", "—", "none", "n/a", "na", "nothing", "root", "(none)", "null")
_STATUS_PHRASE = r"in progress|on hold|to do|not started|[^\W\d_]+"
#: As in "none; see DEC-002".
_NONE_WITH_REMARK = r"(?i)\W*(?:none|nothing|n/a) ?[;,.(—–]"
#: The comma in `*.{ts,tsx}` is a part of the pattern.
_BETWEEN_ITEMS = r";|,(?![^{}]{0,200}\})"
_LOOKS_LIKE_PATH = r"[/*]|\.[A-Za-z]\w"
_WINDOWS_SEPARATOR = r"(?<=\w)\\(?=[\w*])"


class Finding:
    """Something wrong, with where it is and what to do about it."""

    def __init__(self, path: str, line: int, problem: str, remedy: str) -> None:
        self.path = path
        self.line = line
        self.problem = problem
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.problem}. {self.remedy}."


class Record:
    def __init__(self, kind: str, record_id: str, title: str, path: str, line: int) -> None:
        self.kind = kind
        self.id = record_id
        self.title = title
        #: Its file, relative to the project's root, and its first and last line, counted from 1.
        self.path = path
        self.line = line
        self.end = line
        #: The values of each field, by its lower-case name.
        self.fields: dict[str, list[str]] = {}
        #: For each field, the numbers of the lines that it takes up.
        self.lines: dict[str, list[int]] = {}
        #: The free prose, and the whole record as it is written.
        self.body = ""
        self.text = ""
        #: From the `Recorded` line. `clone` is the tag of the transcript that holds message `msg`.
        self.date = ""
        self.commit = ""
        self.uid = ""
        self.msg: int | None = None
        self.clone = ""
        #: The uids of the records that its links meant, which tell apart two with one id.
        self.refs: list[str] = []
        #: The records that supersede it.
        self.successors: list[Record] = []
        #: The status that its heading, or the heading above, gives a record with no such field.
        self.implied = ""
        #: Whether it is an ADR, which is read in place and never changed.
        self.foreign = False
        #: Whether it is this person's alone. Nothing that is tracked or sent round may show it.
        self.personal = False
        #: The name of the pack that it was copied in with, or "".
        self.pack = ""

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
        return status_word(self.kind, typed[-1] if typed else self.implied)

    @property
    def status(self) -> str:
        return "superseded" if self.successors else self.written_status

    @property
    def is_rule(self) -> bool:
        return self.kind in RULE_KINDS and self.status == "active"

    @property
    def pinned(self) -> bool:
        return "pin" in self.fields and self.get("pin").lower().strip("*`. ") in _YES

    @property
    def digest(self) -> str:
        """The id, with a checksum that changes when the content does."""
        content = repr((self.title, sorted(self.fields.items()), self.body))
        return f"{self.id}#{zlib.crc32(content.encode()):x}"

    def items(self, name: str) -> list[str]:
        """A field that is separated by commas or semicolons, item by item."""
        found = []
        for value in self.fields.get(name, ()):
            for part in re.split(_BETWEEN_ITEMS, value):
                item = part.strip(" `")
                if item.lower() not in _NOTHING:
                    found.append(item)
        return found

    def globs(self, name: str = "affects") -> list[str]:
        """The patterns in a field. Of prose, only the words that look like paths count."""
        found = []
        for item in self.items(name):
            if " " in item:
                found += _paths_in_prose(item)
            else:
                found.append(item.strip("'\""))
        return [_with_forward_slashes(pattern) for pattern in found]

    def links(self, name: str) -> list[str]:
        """The ids and names that a link field points to."""
        if name not in self.fields:
            return []
        if name == "supersedes" and re.match(_NONE_WITH_REMARK, self.get(name)):
            return []
        found = []
        for item in self.items(name):
            ids = [canonical_id(match[0]) for match in ID.finditer(item)]
            found += ids or [item]
        return list(dict.fromkeys(found))

    def finding(self, problem: str, remedy: str, field: str = "") -> Finding:
        """A finding at the line of `field`, or at the record's first."""
        line = self.lines.get(field, [self.line])[0]
        return Finding(self.path, line, f"{self.id} {problem}", remedy)

    def as_json(self) -> dict[str, Any]:
        names = ("id", "kind", "title", "status", "path", "line", "date", "msg", "commit", "uid")
        return {
            **{name: getattr(self, name) for name in names},
            "pinned": self.pinned,
            "superseded_by": [record.id for record in self.successors],
            "fields": self.fields,
            "body": self.body,
        }


def unsaved(kind: str, fields: dict[str, list[str]], title: str = "") -> Record:
    """A record that is in no file yet, for reading the links and patterns in `fields`."""
    record = Record(kind, "", title, "", 0)
    record.fields = fields
    return record


def canonical_id(name: str) -> str:
    """`dec 4` as `DEC-004`; any other name as it is."""
    match = ID.fullmatch(name.strip())
    return f"{match[1].upper()}-{int(match[2]):03}" if match else name.strip()


def status_word(kind: str, typed: str) -> str:
    """`**Accepted** (2026)` as `active`. A word that the kind does not know comes back as it is."""
    statuses = KINDS[kind].statuses
    if typed in statuses:
        return typed
    match = re.search(_STATUS_PHRASE, typed.lower().replace("-", " ")) if typed else None
    if not match:
        return statuses[0]
    word = _STATUS_WORDS.get(match[0], match[0])
    if kind == "plan":
        word = PLAN_WORDS.get(match[0], word)
    if word in _DONE_WORDS:
        return next((own for own in statuses if own in ("satisfied", "fixed", "done")), word)
    if word in ("active", "open"):
        return statuses[0]
    return word


def _paths_in_prose(item: str) -> list[str]:
    words = [word.strip("`'\"():").rstrip(".") for word in item.split()]
    paths = [word for word in words if re.search(_LOOKS_LIKE_PATH, word)]
    if not paths:
        return []
    # The whole item is kept too, as it may be one path with a space in it.
    return [item, *(path for path in paths if path.strip("*/"))]


def _with_forward_slashes(pattern: str) -> str:
    return re.sub(_WINDOWS_SEPARATOR, "/", pattern) if "\\" in pattern else pattern
