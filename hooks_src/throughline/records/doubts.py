"""What is typed in or near a record, and may not be read as it was meant."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from ..base.text import clip
from ..project.kinds import BLOCKING, KINDS, RULE_FIELDS, RULE_KINDS
from .dates import split_date
from .labels import EXACT, KNOWN, field_in
from .markdown import visible
from .record import Finding, Outage, Record
from .status import ENDING, IN_FORCE, RETIRED_WORDS, status_in_title

#: A rule's label before a colon or in a table, or opening a line with no colon at all.
_RULE_LABEL = (
    r"(?i)(?:forbid(?:s|den)?[ _-](?:command|path|file|text|pattern|message|read|edit)(?:s|\(s\))?"
    r"(?: pattern)?|ask[ _-]command|protect[ _-]branch|require[ _-]message|also[ _-]change)"
    r"[*_`]{0,2} ?[:\uff1a=|]|^[\W\d_]{0,9}(?:forbid[ _-](?:command|path|text|pattern|message|read)"
    r"|ask[ _-]command|protect[ _-]branch) "
)
#: Labels that try to forbid something, and are no field's.
_FORBIDDING_LABEL = (
    r"forbid|(?:never|do not) (?:run|edit)$|(?:ban|block|den[yi]|disallow|prohibit|protect)"
    r"(?:n?ed)?[ _-](?:command|cmd|path|file|text|string|pattern)"
)
#: A slip in one of these turns a rule off, or leaves it on.
_VITAL = [name for name in RULE_FIELDS if " " in name]
_VITAL += ["status", "until", "supersedes", "superseded by"]
#: These are near to everyday words, so a slip is looked for only beside a field that needs them.
_VITAL_BESIDE = {"forbid text": "affects", "forbid pattern": "affects", "before": "require"}
_LIKENESS_OF_A_SLIP = 0.8
#: No formatter breaks a line that would have been shorter than this.
_NARROWEST_PAGE = 60
_LIST_GOES_ON = r"(?:[,\\]| or| and)\n|\n(?:[-(\u2014]|or |and )"

_PERHAPS = "|".join([ENDING, *RETIRED_WORDS, "replaced|overridden|no longer|draft|paused"])
#: In a line of a record, what may say that it has ended and may as well mean something else.
_PERHAPS_ENDED = (
    rf"(?im)^(?:#.*|\W*status\b.*)(?:[\u274c\u2717\u2718]|(?:\u2192|->)\W*[A-Z]+-\d|\(until )"
    r"|^\W*(?:active|enabled|enforced)\W+(?:no|false|off)\b"  # Enabled: false
    rf"|(?:[(\[]|<!--\W*)(?:{_PERHAPS})\b"  # (removed in May)
    rf"|^\W*(?:{_PERHAPS})(?: on| in)?[\W\d]*$"  # Dropped on 2026-03-01.
    rf"|\b(?:{_PERHAPS})(?: by| with)?\W{{1,4}}[A-Z]+-\d"  # ended by DEC-002
)


def in_record(record: Record, lines: list[str]) -> Iterator[Finding]:
    """`lines` are those of its file."""
    statuses = KINDS[record.kind].statuses
    has_status = (record.implied or "status" in record.fields) and len(statuses) > 1
    if has_status and record.written_status not in statuses:
        problem = f'has the unknown status "{clip(record.get("status") or record.implied, 40)}"'
        blocks = not record.fields.keys().isdisjoint(BLOCKING)
        yield record.finding(problem, f"Use one of: {', '.join(statuses)}", "status", blocks)
    if len(record.all("recorded")) > 1 and KINDS[record.kind].ledger:
        yield record.finding("runs into another record", "Give each of the two its own heading")
    dated = not record.date and (record.all("recorded") or record.all("date"))
    if dated and split_date(dated[0])[0] is None:
        yield bad_date(record)
    is_as_written = record.uid and not record.body and record.fields.keys() <= KNOWN
    if record.kind in RULE_KINDS and not is_as_written:
        yield from (misspelt := _misspelt(record))
        if not misspelt and _speaks_of_rules(record.text):
            yield from stray_rules(record.path, lines, _unread(record, lines))
            yield from _run_together(record, lines)


def bad_date(record: Record) -> Finding:
    return record.finding("has a missing, impossible or ambiguous date", "Write it as 2026-12-31")


def stray_rules(path: str, lines: list[str], indexes: Iterable[int]) -> list[Finding]:
    """Each of these lines that looks like a rule's field, given that none is read as one."""
    problem = "this looks like a part of a rule, and blocks nothing"
    remedy = "Give it a line of its own in a decision, such as `- Forbid command: npm install`"
    found = [at for at in indexes if _speaks_of_rules(lines[at])]
    found = [at for at in found if re.search(_RULE_LABEL, lines[at])]
    return [Outage(path, at + 1, problem, remedy) for at in found]


def _speaks_of_rules(text: str) -> bool:
    """Most text has no word of a rule's label, and this is far quicker than a pattern."""
    text = text.lower()
    return any(map(text.__contains__, ("forbid", "command", "protect", "require", "also")))


def _unread(record: Record, lines: list[str]) -> list[int]:
    """The indexes of the typed lines in a record that may hold a label besides their own."""
    # What the writer stored as a value or as prose is never a slip, whatever it says.
    names = KNOWN if record.uid else EXACT
    read = {at - 1 for name in names for at in record.lines.get(name, ())}
    own = [at for at in range(record.line, record.end) if at not in read]
    stamp = record.lines["recorded"][0] if record.uid else 0
    return [at for at in own if not (at < stamp and lines[at].startswith(">"))]


def _misspelt(record: Record) -> list[Finding]:
    """The record's own fields that are probably meant for one that a rule depends on."""
    found = []
    for name in sorted(record.fields.keys() - KNOWN):
        # Imported here, as it is slow to load and few records have a field of their own.
        from difflib import get_close_matches

        needed = {_VITAL_BESIDE.get(field, "unless") for field in record.fields}
        vital = [*_VITAL, *(needed - record.fields.keys())]
        near = get_close_matches(name, vital, 1, _LIKENESS_OF_A_SLIP)
        # "Stats" is a word in its own right, and "Superseded" has been read as a note.
        is_no_slip = re.fullmatch(rf"stats|states|{ENDING}", name)
        if (near or re.match(_FORBIDDING_LABEL, name)) and not is_no_slip:
            meant = f"`{near[0].capitalize()}`" if near else "`Forbid command`, `path` or `text`"
            problem = f"has `{name.capitalize()}`, which is no field and has no effect"
            found.append(record.finding(problem, f"Write {meant}", name, is_off=True))
    return found


def _run_together(record: Record, lines: list[str]) -> Iterator[Finding]:
    """Commands or texts on two lines that were read as one, though one line had room for both."""
    for name in () if record.uid else ("forbid command", "ask command", "forbid text"):
        for number in record.lines.get(name, ())[1:]:
            above, rest = lines[number - 2].rstrip(), lines[number - 1].strip()
            joined = [value for value in record.all(name) if value.endswith(f" {rest}")]
            had_room = len(f"{above} {rest.partition(' ')[0]}") < _NARROWEST_PAGE
            if joined and had_room and not re.search(_LIST_GOES_ON, f"{above}\n{rest}"):
                problem = f'takes all of "{clip(joined[0], 60)}" for one `{name.capitalize()}`'
                yield record.finding(problem, "Give each value its own label", name, is_off=True)


def perhaps_ended(record: Record) -> str:
    """The line that suggests that a typed rule has ended, and is too unsure to act on; or ""."""
    # What `add` was given may say anything, and so may the value of a field of prose.
    if record.uid or record.all("status")[-1:] == [IN_FORCE]:
        return ""
    lines = (line for line in visible(record.text) if field_in(line) in ("", "status"))
    return next((line for line in lines if re.search(_PERHAPS_ENDED, line)), "")


def tagged_titles(records: list[Record]) -> Iterator[Finding]:
    """Blocking rules that `add` wrote, with a title such as "v1 (deprecated)" and no status."""
    for rule in records:
        is_open = rule.uid and not (rule.all("status") or rule.successors or rule.expired)
        if is_open and not rule.fields.keys().isdisjoint(BLOCKING) and status_in_title(rule.title):
            effect = "still blocks" if rule.is_rule else "does not block"
            remedy = f"Say which with `set {rule.id} --status active`, or `--status retired`"
            yield rule.finding(f"{effect}, and its title may say that it has ended", remedy)
