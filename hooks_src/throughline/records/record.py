"""One record, whatever its kind, and a finding about one."""

from __future__ import annotations

import re
import zlib

from ..project.kinds import KINDS, RULE_KINDS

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
#: An id from this project's own sequence.
ID = re.compile(r"(?i)(?<!(?-i:[A-Z0-9])-)\b(DEC|REQ|FAIL|LES)[-_ ‐‑–—]?(\d{1,9})\b")
#: Also that of an ADR, or one with an owner in front: `MY-DEC-001`, or `ACME-DEC-004` of a pack.
ANY_ID = r"\b([A-Z][A-Z0-9-]{0,39}-)?(?i:(DEC|REQ|FAIL|LES|ADR))[-_ ‐‑–—]?(\d{1,9})\b"
PERSONAL_OWNER = "MY-"
#: The statuses of a rule that once held, or never will.
ENDED = ("superseded", "retired", "rejected")
#: The status that keeps a rule in force though its heading, or a note, says that it has ended.
IN_FORCE = "active (in force)"
#: Words that say so even outside a `Status` field.
ENDING = r"super[sc]eded|deprecated|obsolete|retired|revoked|rescinded|withdrawn|reverted"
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
RETIRED_WORDS = """revoked rescinded reverted reversed repealed inactive ended expired disabled
removed dropped cancelled canceled archived outdated lifted""".split()
_RULE_WORDS = {
    **dict.fromkeys(RETIRED_WORDS, "retired"),
    **dict.fromkeys(("withdrawn", "declined", "abandoned"), "rejected"),
    **dict.fromkeys(("on hold", "tbd"), "proposed"),
    "in force": "active",
}
#: GitHub also strikes out text between single tildes.
_STRUCK = r"~~[^~]{1,300}~~|(?<!\S)~[^\W\d][^~]{0,300}(?<=\w)~(?!\S)|<(del|s|strike)>.{0,300}?</\1>"
#: What stands before the present status, where the earlier one is told too.
_BECAME = r"→|⇒|⟶|[-=]>|[,;] (?:but |and )?(?:now|then|later) "
#: As in "accepted; superseded by DEC-002", but not "partly superseded" or "deprecated npm".
_ENDED_SINCE = (
    rf"(?:[,;.(\[/|—–]| -| but|^active)[ *_]*({ENDING}|replaced)(?: (?:by|on|in|since) |[\W\d_]*$)"
)
_NO_LONGER = r"\W*(?:no longer|not (?:active|in force|in effect|enforced)\b)"
_REQUIRED_FIELD = {"decision": "why", "requirement": "accept", "failure": "symptom"}
_DONE_WORDS = ("done", "complete", "completed", "finished", "resolved", "closed")
_YES = ("yes", "y", "true", "1", "on", "pinned")
_NOTHING = ("", "-", "—", "none", "n/a", "na", "nothing", "root", "(none)", "null")
_STATUS_PHRASE = r"in progress|in force|on hold|to do|not started|[^\W\d_]+"
#: As in "none; see DEC-002".
_NONE_WITH_REMARK = r"(?i)[\W_]*(?:none|nothing|n/a)(?: yet)? ?(?:[;,.(—–)*_]|$)"
#: The comma in `*.{ts,tsx}` is a part of the pattern.
_BETWEEN_ITEMS = r";|,(?![^{}]{0,200}\})"
_LOOKS_LIKE_PATH = r"[/*]|\.[A-Za-z]\w"
#: Alone, one of these means the files that end with it. `.env` is a file's whole name.
_SUFFIXES = frozenset(
    """.c .cpp .cs .css .go .h .html .java .js .json .jsx .kt .lock .md .php .py .rb .rs .scss .sh
    .sql .swift .tf .toml .ts .tsx .vue .yaml .yml""".split()
)
_WINDOWS_SEPARATOR = r"(?<=\w)\\(?=[\w*]|$)|(?<=^\.)\\|(?<=\*\*)\\"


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
        #: The status that its heading, the heading above or a note in it gives.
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
        if not typed or self.is_overruled:
            return status_word(self.kind, self.implied)
        return status_word(self.kind, typed[-1])

    @property
    def is_marked_as_ended(self) -> bool:
        """Whether it is a rule whose heading, or a note in it, says that it has ended."""
        return self.kind in RULE_KINDS and status_word(self.kind, self.implied) in ENDED

    @property
    def is_overruled(self) -> bool:
        """Who strikes out a rule often leaves its `Status: active` standing."""
        typed = self.fields.get("status")
        if not (self.implied and typed and self.is_marked_as_ended):
            return False
        return typed[-1] != IN_FORCE and status_word(self.kind, typed[-1]) == "active"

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
    def is_quoted_from_user(self) -> bool:
        """Whether `add` found its `Quote` among the user's messages."""
        return any(source.startswith("user") for source in self.all("source"))

    @property
    def missing_field(self) -> str:
        """The field that a record of its kind needs and it lacks, or ""."""
        needed = _REQUIRED_FIELD.get(self.kind, "")
        # That the user said so, in a message or in a rulebook, is reason enough.
        is_told = self.is_quoted_from_user or self.all("imported from")
        if self.get(needed).strip() or (needed == "why" and is_told):
            return ""
        return needed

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
        found = [f"*{pattern}" if pattern in _SUFFIXES else pattern for pattern in found]
        return [_with_forward_slashes(pattern) for pattern in found]

    def links(self, name: str) -> list[str]:
        """The ids and names that a link field points to."""
        if name not in self.fields:
            return []
        if name.startswith("supersede") and re.match(_NONE_WITH_REMARK, self.get(name)):
            return []
        found = []
        for item in self.items(name):
            # Or `acme-dec-001` would be taken for this project's DEC-001.
            spelled = item.upper() if re.fullmatch(ANY_ID, item.upper()) else item
            ids = [canonical_id(match[0]) for match in re.finditer(ANY_ID, spelled)]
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
            "personal": self.personal,
            "pack": self.pack,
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
    """`dec 4` as `DEC-004`, and `MY-dec-4` as `MY-DEC-004`; any other name as it is."""
    match = re.fullmatch(ANY_ID, name.strip())
    if not match:
        return name.strip()
    owner, prefix, digits = match[1] or "", match[2].upper(), match[3]
    # An ADR keeps the width that its project gives to numbers.
    return f"{owner}{prefix}-{digits}" if prefix == "ADR" else f"{owner}{prefix}-{int(digits):03}"


def status_word(kind: str, typed: str) -> str:
    """`**Accepted** (2026)` as `active`. A word that the kind does not know comes back as it is."""
    statuses = KINDS[kind].statuses
    if typed in statuses:
        return typed
    if typed:
        typed = _present_status(typed.lower(), kind)
    match = re.search(_STATUS_PHRASE, typed.replace("-", " ")) if typed else None
    if not match:
        return statuses[0]
    word = _STATUS_WORDS.get(match[0], match[0])
    if kind in RULE_KINDS:
        word = _RULE_WORDS.get(word, word)
    if kind == "plan":
        word = PLAN_WORDS.get(match[0], word)
    if word in _DONE_WORDS:
        return next((own for own in statuses if own in ("satisfied", "fixed", "done")), word)
    if word in ("active", "open"):
        return statuses[0]
    return word


def without_struck(text: str) -> str:
    return re.sub(_STRUCK, "", text) if "~" in text or "</" in text else text


def _present_status(typed: str, kind: str) -> str:
    """Of a status that tells its history, such as `~~active~~ superseded`, what holds today."""
    # `set` writes the reason for retiring a rule behind the word, and that may say anything.
    if typed.isalpha() or typed.startswith("retired on "):
        return typed
    standing = without_struck(typed)
    present = re.split(_BECAME, standing)[-1]
    if kind in RULE_KINDS:
        if ended := re.search(_ENDED_SINCE, standing):
            return ended[1]
        is_only_struck = standing != typed and not re.search(r"[a-z]", standing)
        if is_only_struck or re.match(_NO_LONGER, present):
            return "retired"
    # An arrow may also point at a successor, or at a remark.
    first_word = "".join(re.findall(_STATUS_PHRASE, present)[:1])
    known = (*KINDS[kind].statuses, *_STATUS_WORDS, *_RULE_WORDS, *_DONE_WORDS, *PLAN_WORDS)
    return present if first_word in known else standing


def _paths_in_prose(item: str) -> list[str]:
    words = [word.strip("`'\"():").rstrip(".") for word in item.split()]
    paths = [word for word in words if re.search(_LOOKS_LIKE_PATH, word)]
    if not paths:
        return []
    # The whole item is kept too, as it may be one path with a space in it.
    return [item, *(path for path in paths if path.strip("*/"))]


def _with_forward_slashes(pattern: str) -> str:
    return re.sub(_WINDOWS_SEPARATOR, "/", pattern) if "\\" in pattern else pattern
