"""One record, whatever its kind, and a finding about one."""

from __future__ import annotations

import re
import zlib

from .kinds import KINDS, RULE_KINDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


LINKS = (
    *("parent", "supersedes", "restores", "implements", "depends on", "relates to", "caused by"),
    "blocks",
)
FORBIDS = ("forbid command", "forbid path", "forbid text")
ID = re.compile(r"\b(DEC|REQ|FAIL|LES)[-_ ‐‑–—]?(\d{1,9})\b", re.IGNORECASE)
_NOTHING = ("", "-", "—", "none", "n/a", "na", "nothing", "root", "(none)", "null")
_STATUS_WORDS = {
    **dict.fromkeys(("accepted", "approved", "adopted", "decided", "in progress"), "active"),
    **dict.fromkeys(("deprecated", "replaced", "superceded", "obsolete"), "superseded"),
    **dict.fromkeys(("draft", "pending"), "proposed"),
}
#: Other words for a plan's status.
PLAN_WORDS = {
    **dict.fromkeys(("in progress", "in-progress", "doing", "wip"), "active"),
    **dict.fromkeys(("blocked", "on hold", "parked"), "paused"),
    **dict.fromkeys(("todo", "to do", "not started", "queued", "backlog"), "planned"),
    **dict.fromkeys(("cancelled", "abandoned"), "dropped"),
    **dict.fromkeys(("complete", "completed", "finished", "shipped"), "done"),
}


class Finding:
    """Something wrong, with where it is and what to do about it."""

    def __init__(self, path: str, line: int, problem: str, remedy: str) -> None:
        self.path, self.line, self.problem, self.remedy = path, line, problem, remedy

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.problem}. {self.remedy}."


class Record:
    """`fields` maps lower-case names to their values. `path` is relative to the project's root."""

    def __init__(self, kind: str, record_id: str, title: str, path: str, line: int) -> None:
        self.kind, self.id, self.title, self.path = kind, record_id, title, path
        #: The first and the last line, counted from 1.
        self.line = self.end = line
        self.fields: dict[str, list[str]] = {}
        #: For each field, the numbers of the lines that it takes up.
        self.lines: dict[str, list[int]] = {}
        #: The free prose, and the whole record as it is written.
        self.body = self.text = ""
        #: From the `Recorded` line: an ISO date, a message number and its transcript's tag, and
        #: the uids of the records that the links meant, which tell apart two with one id.
        self.date = self.commit = self.uid = self.clone = ""
        self.msg: int | None = None
        self.refs: list[str] = []
        self.successors: list[Record] = []
        #: The status that its heading, or the heading above, gives a record with no such field.
        self.implied = ""
        #: An ADR is read in place and never changed.
        self.foreign = False

    def get(self, name: str) -> str:
        return "; ".join(self.all(name))

    def all(self, name: str) -> list[str]:
        return self.fields.get(name, [])

    @property
    def number(self) -> int:
        match = ID.fullmatch(self.id)
        return int(match[2]) if match else 0

    @property
    def written_status(self) -> str:
        """The status in the record's own text, in the kind's words if it is one of them."""
        return status_word(self.kind, (self.all("status") or [self.implied])[-1])

    @property
    def status(self) -> str:
        return "superseded" if self.successors else self.written_status

    @property
    def is_rule(self) -> bool:
        return self.kind in RULE_KINDS and self.status == "active"

    @property
    def pinned(self) -> bool:
        return self.get("pin").lower().strip("*`. ") in ("yes", "y", "true", "1", "on", "pinned")

    @property
    def digest(self) -> str:
        """The id, with a mark that changes when the content does."""
        content = repr((self.title, sorted(self.fields.items()), self.body))
        return f"{self.id}#{zlib.crc32(content.encode()):x}"

    def items(self, name: str) -> list[str]:
        """A comma-separated field, item by item."""
        parts = (part.strip(" `") for value in self.all(name) for part in re.split("[,;]", value))
        return [part for part in parts if part.lower() not in _NOTHING]

    def globs(self, name: str = "affects") -> list[str]:
        """The patterns in a field. Of prose, only the words that look like paths count."""
        found = []
        for item in self.items(name):
            words = [word.strip("`'\"():").rstrip(".") for word in item.split()]
            paths = [word for word in words if re.search(r"[/*]|\.[A-Za-z]\w", word)]
            if " " not in item:
                found.append(item.strip("'\""))
            elif paths:
                # The item may also be one path with a space in it.
                found += [item, *(path for path in paths if path.strip("*/"))]
        return [re.sub(r"(?<=\w)\\(?=[\w*])", "/", pattern) for pattern in found]

    def links(self, name: str) -> list[str]:
        """The ids and names that a link field points to."""
        found = []
        # "none; see DEC-002" replaces nothing.
        if name == "supersedes" and re.match(
            r"(?i)\W*(?:none|nothing|n/a) ?[;,.(—–]", self.get(name)
        ):
            return []
        for item in self.items(name):
            found += [canonical_id(match[0]) for match in ID.finditer(item)] or [item]
        return list(dict.fromkeys(found))

    def finding(self, problem: str, remedy: str, field: str = "") -> Finding:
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


def canonical_id(name: str) -> str:
    """`dec 4` as `DEC-004`; any other name as it is."""
    match = ID.fullmatch(name.strip())
    return f"{match[1].upper()}-{int(match[2]):03}" if match else name.strip()


def status_word(kind: str, typed: str) -> str:
    """`**Accepted** (2026)` as `active`. A word that the kind does not know comes back as it is."""
    statuses = KINDS[kind].statuses
    others = {**_STATUS_WORDS, **PLAN_WORDS} if kind == "plan" else _STATUS_WORDS
    phrase = r"in progress|on hold|to do|not started|[^\W\d_]+"
    match = re.search(phrase, typed.lower().replace("-", " "))
    word = others.get(match[0], match[0]) if match else statuses[0]
    if word in ("done", "complete", "completed", "finished", "resolved", "closed"):
        return next((s for s in statuses if s in ("satisfied", "fixed", "done")), word)
    return statuses[0] if word in ("active", "open") else word
