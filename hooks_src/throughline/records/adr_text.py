"""One decision record (ADR) as people write them: its title, its status and what it chose."""

from __future__ import annotations

import re

from ..base.text import one_line
from ..base.words import terms
from ..project.kinds import KINDS
from .dates import split_date
from .markdown import HEADING, sections, visible
from .record import Record
from .status import status_word

#: The status of an ADR that is not plainly in force, undecided or ended. It is no rule.
UNKNOWN = "unknown"

# Most projects have no ADRs, so the patterns are left for `re` to compile on use.
#: The number that a name starts with, unless that is the year of a date.
NUMBER = r"(?i)(?:adr[-_ ]?)?(\d{1,5})(?![-.]\d\d[-.]|\d)"
#: As in `ACME-ADR-Billing-0007`.
OWN_ID = r"(?i)(?:\w+-)?adr-(?:[a-z]+-)?\d{1,5}(?!\d)"
_ID_IN_NAME = rf"{OWN_ID}|^(?:adr)?[\W\d]+"
#: The heading of a part of a record, or of the form that it was copied from.
NO_TITLE = (
    r"(?i)[\W\d]*(?:status|context|decision|consequences|rationale|alternatives|summary|background"
    r"|context and .*|(?:.*[-:] )?architecture decision record(?: template)?)\W*$"
)
#: A title's own id opens it, or follows the project's name. Elsewhere an id is another record's.
_ID_BEFORE_TITLE = r"(?i)(?:^\[?|(?<=- ))(?:(?:\w+-)?adr-(?:[a-z]+-)?|adr ?)\d+[]:. -]*|^\d+[.:]"
#: A line that holds a status, and at most a date beside it.
_STATUS_LINE = (
    r"(?im)^[\W\d]*(accepted|approved|proposed|draft|pending|rejected|withdrawn|declined|abandoned"
    r"|deprecated|obsolete|super[sc]eded)\b(?:[\W\d]|on\b)*$"
)
#: The label of the status in several languages. Were it missed, a rejected ADR would be in force.
_STATUS = (
    r"(?:status|estado|estatus|statut|stato|[e\xe9]tat|durum|\u72b6[\u6001\u614b]|\uc0c1\ud0dc"
    r"|\u30b9\u30c6\u30fc\u30bf\u30b9|\u0441\u0442\u0430\u0442\u0443\u0441)"
)
#: Statuses of ADRs, beside those that all decisions have.
_STATUSES = {
    "active": r"implemented|agreed|ratified|final|done|amended"
    r"|(?:aceptad|aprobad|aceit|aprovad|accettat)[ao]|accept\xe9e?|akzeptiert|angenommen",
    "proposed": r"(?:\w+ )?(?:review|discussion)|awaiting|parked|deferred|open|wip|rfc|tbc|to be",
    "rejected": r"not (?:accepted|approved|adopted)|won\W?t|will not",
}
#: What may stand before "supersedes" or "superseded by". After "partly", neither ends a record.
_CLAUSE = r"(?im)(?:^|[.,;(|]|\s-\s|[\u2013\u2014]|\b(?:and|but|accepted)\b)"
_CLAUSE += r"[\W_]{0,9}(?:(?:now|later|it|this(?: \w+)?) )?"
_RELATIONS = {
    "superseded by": "(?:super[sc]eded|replaced)[ _-]by",
    "supersedes": "(?:super[sc]edes|replaces)",
}
_COLUMNS = r"(?i)\b(?:status|date|authors?|owners?|deciders?|id)\b"
#: How far down a file its date and status are looked for.
_HEADER_LINES = 30


def read(text: str, path: str, name: str) -> Record:
    """`text` is Markdown. The id comes from the file's `name`, as headings are often misnumbered.

    `Status` is left out if the record gives none. The links hold text, and not yet ids.
    """
    lines = visible(text)
    start = _after_front_matter(lines)
    record = Record("decision", id_in(name), _title(lines[:start], lines[start:], name), path, 1)
    record.foreign, record.end, record.text = True, len(lines), text.strip()
    record.body = re.sub(r"(?s)<!--.{0,2000}?-->", "", "\n".join(text.split("\n")[start:])).strip()
    record.date = split_date(_labelled(lines, "(?:rev)?date"))[0] or ""
    parts = sections(text)
    part = next((parts[title] for title in parts if re.fullmatch(_STATUS, title)), "")
    typed = _labelled(lines[:start], _STATUS) or part or _labelled(lines, _STATUS)
    status = re.sub(r"(?i)~~[^~]*~~|^\W*status\b\W*", "", typed)
    for field, verb in _RELATIONS.items():
        said = re.findall(rf"{_CLAUSE}{verb}\b\W*(.*)", f"{status}\n{parts.get('links', '')}")
        record.fields[field] = [*said, _labelled(lines, verb)]
    if len(record.fields["superseded by"]) > 1:
        record.fields["status"] = ["superseded"]
    elif typed:
        record.fields["status"] = [_status(status)]
    if chosen := parts.get("decision") or parts.get("decision outcome"):
        record.fields["chosen"] = [_first_statement(chosen)]
    return record


def id_in(name: str) -> str:
    if number := re.match(NUMBER, name):
        return f"ADR-{number[1]}"
    own = re.match(OWN_ID, name)
    return own[0] if own else name


def as_markdown(text: str, path: str) -> str:
    """The same lines, with the headings of AsciiDoc, reStructuredText and Setext made `#` ones."""
    text = text.replace("\xa0", " ")
    if path.lower().endswith((".adoc", ".asciidoc")):
        return re.sub(r"(?m)^={1,6}(?= )", lambda marks: "#" * len(marks[0]), text)
    is_rst, lines = path.lower().endswith(".rst"), text.split("\n")
    shown, styles = (lines[:], []) if is_rst else (visible(text), ["=", "-"])
    for at in range(_after_front_matter(lines) + 1, len(lines)):
        rule, title = shown[at].rstrip(), shown[at - 1].strip()
        above = lines[at - 2].strip() if at > 1 else ""
        is_rule = re.fullmatch(r"([-=~^*#])\1\1+" if is_rst else r"([-=])\1\1+", rule)
        if is_rule and title and title[0] not in "#-|" and above in ("", "---", rule):
            # In reStructuredText, each new way of underlining is the next level.
            style = rule[: 2 if is_rst and above == rule else 1]
            styles += [] if style in styles else [style]
            lines[at - 1 : at + 1] = [f"{'#' * min(6, styles.index(style) + 1)} {title}", ""]
            if len(style) == 2:
                lines[at - 2] = ""
    return "\n".join(lines)


def _after_front_matter(lines: list[str]) -> int:
    """YAML stands between dashes, and TOML between plus signs."""
    if lines[0] in ("---", "+++") and lines[0] in lines[1:]:
        return lines.index(lines[0], 1) + 1
    return 0


def _title(front_matter: list[str], body: list[str], name: str) -> str:
    """From the front matter or the first heading or, where that is none, from the file's name."""
    in_name = re.sub("[-_]+", " ", re.sub(_ID_IN_NAME, "", name)).strip()
    heads = [(len(head[1]), head[2]) for head in map(HEADING.match, body) if head]
    level, heading = heads[0] if heads else (1, "")
    # One of several lower headings opens a part, unless it is in the words of the name.
    is_a_part = level > 1 and any(other <= level for other, _ in heads[1:])
    if is_a_part and in_name and set(terms(heading)).isdisjoint(terms(name)):
        heading = ""
    heading = (_labelled(front_matter, "title") or heading).strip("# \t\"'")
    title = re.sub(_ID_BEFORE_TITLE, "", heading, count=1).strip(" -\u2013\u2014")
    if title and not re.match(NO_TITLE, title):
        return title
    return in_name[:1].upper() + in_name[1:] or name


def _first_statement(text: str) -> str:
    """The first paragraph, with the list that it leads into: "Chosen option: X, because"."""
    first, *rest = re.split(r"\n\s*\n", text)
    for paragraph in rest:
        leads_on = first.rstrip(" ,*_").endswith((":", "because"))
        if not (leads_on or re.match(r"\s*(?:[-*+]|\d+\.) ", paragraph)):
            break
        first += f"\n{paragraph}"
    return one_line(first)


def _status(typed: str) -> str:
    history = list(re.finditer(_STATUS_LINE, typed))
    if len(history) > 1:
        # The latest entry counts, whether the history runs up or down.
        history.sort(key=lambda line: re.findall(r"\d{4}-[\d-]+", line[0]))
        typed = history[-1][1]
    for status, spellings in _STATUSES.items():
        if re.match(rf"(?i)[\W\d_]*(?:{spellings})(?![a-z])", typed):
            typed = re.sub(rf"(?i){spellings}", status, typed, count=1)
    word = status_word("decision", typed) if re.search("[A-Za-z]", typed) else ""
    # A form offers a choice, as in "proposed | accepted".
    is_choice = re.match(r"(?i)\W*\w+\W*[|/]\W*(?:accepted|proposed|rejected|draft)", typed)
    return word if word in KINDS["decision"].statuses and not is_choice else UNKNOWN


def _labelled(lines: list[str], label: str) -> str:
    """A value from the front matter, or from the list or the table under the title."""
    header = lines[:_HEADER_LINES]
    for line in [*_columns_as_labels(header), *header]:
        if match := re.match(rf"(?i)[-*_|#:\s]*{label}[*_ ]*[:|=][*_\s\"':|]*(.*)", line):
            return match[1]
    return ""


def _columns_as_labels(lines: list[str]) -> list[str]:
    """`Status: Rejected`, from a table of one row that has its labels at the top."""
    for at in range(1, len(lines) - 1):
        if "|" in lines[at] and "-" in lines[at] and not lines[at].strip("|-: "):
            labels, values = (row.strip("| ").split("|") for row in (lines[at - 1], lines[at + 1]))
            # Two of these in the first row show that the labels run across, and not down.
            named = re.findall(_COLUMNS, lines[at - 1])
            if len(named) > 1 and "|" not in "".join(lines[at + 2 : at + 3]):
                return [f"{label}: {value.strip()}" for label, value in zip(labels, values)]
    return []
