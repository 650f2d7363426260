"""The words with which people give a status: in its field, in a title, in a note or a heading."""

from __future__ import annotations

import re

from ..project.kinds import KINDS, RULE_KINDS
from .markdown import without_struck

#: The statuses of a rule that once held, or never will.
ENDED = ("superseded", "retired", "rejected")
#: The status that keeps a rule in force though its heading, or a note, says that it has ended.
IN_FORCE = "active (in force)"
#: Words that say so even outside a `Status` field.
ENDING = r"super[sc]eded|deprecated|obsolete|retired|revoked|rescinded|withdrawn|reverted"
NOT_IN_FORCE = rf"({ENDING}|rejected|proposed|inactive|cancell?ed|replaced(?= by))"
RETIRED_WORDS = """revoked rescinded reverted reversed repealed inactive ended expired disabled
removed dropped cancelled canceled archived outdated lifted""".split()

_COMMON_WORDS = {
    **dict.fromkeys(("accepted", "approved", "adopted", "decided", "in progress"), "active"),
    **dict.fromkeys(("deprecated", "replaced", "superceded", "obsolete"), "superseded"),
    **dict.fromkeys(("draft", "pending"), "proposed"),
}
_RULE_WORDS = {
    **dict.fromkeys(RETIRED_WORDS, "retired"),
    **dict.fromkeys(("withdrawn", "declined", "abandoned"), "rejected"),
    **dict.fromkeys(("on hold", "tbd"), "proposed"),
    "in force": "active",
}
PLAN_WORDS = {
    **dict.fromkeys(("in progress", "in-progress", "doing", "wip"), "active"),
    **dict.fromkeys(("blocked", "on hold", "parked"), "paused"),
    **dict.fromkeys(("todo", "to do", "not started", "queued", "backlog"), "planned"),
    **dict.fromkeys(("cancelled", "abandoned"), "dropped"),
    **dict.fromkeys(("complete", "completed", "finished", "shipped"), "done"),
}
_WORDS_BY_KIND = {"decision": _RULE_WORDS, "lesson": _RULE_WORDS, "plan": PLAN_WORDS}
_DONE_WORDS = ("done", "complete", "completed", "finished", "resolved", "closed")
_PHRASE = r"in progress|in force|on hold|to do|not started|[^\W\d_]+"
#: What stands before the present status, where the earlier one is told too.
_BECAME = r"[\u2192\u21d2\u27f6]|[-=]>|[,;] (?:but |and )?(?:now|then|later) "
#: As in "accepted; superseded by DEC-002", but not "partly superseded" or "deprecated npm".
_ENDED_SINCE = (
    rf"(?:[,;.(\[/|\u2014\u2013]| -| but|^active)[ *_]*({ENDING}|replaced)"
    r"(?: (?:by|on|in|since) |[\W\d_]*$)"
)
_NO_LONGER = r"\W*(?:no longer|not (?:active|in force|in effect|enforced)\b)"
_TAG = rf"[(\[]{NOT_IN_FORCE}(?:(?: by| on| in| \u2192| ->|[,;:] see|:? \d) ?[^)\]]{{0,60}})?[)\]]"
#: With no brackets, a word in a title may be about something else, as in "Deprecated: moment.js",
#: unless it is in capitals or can only be about a record.
_IN_TITLE = (
    rf"(?i:^[*_]*{_TAG}|{_TAG}[\W_]*$)"
    rf"|(?:^[\W_]*|[-\u2014\u2013|:] [\W_]*)({ENDING.upper()}|REJECTED|[Ss]uper[sc]eded)[*_]*"
    r"(?: (?i:by) \S+[\W_]*$|[\W\d_]*$|:| [-\u2014\u2013] )"
)
#: A status stands at one end of a title, and the middle of a very long one is slow to search.
_END_OF_TITLE = 150
_GROUP = (
    rf"(?i)\W*({NOT_IN_FORCE}|archived|no longer (?:active|in force))"
    r"(?: decisions| lessons| requirements| rules)?\W*$"
)
#: What may open a note: marks, a date, "Update:", "This decision was".
_NOTE = (
    r"(?i)[\W\d_]{0,30}(?:(?:note|update|edit|warning|important|caution|state|status)[\W\d_]{1,30})?"
    r"(?:this (?:\w+ )?(?:is |was |has been )?(?:now )?)?[*_]{0,2}"
)
SUCCESSION_NOTE = (
    rf"{_NOTE}(?:(?P<by>super[sc]eded|replaced|overridden|obsoleted|reversed)[*_]{{0,2}}"
    r"(?: on [\d-]+)?(?: by| with|(?=:\W*[A-Z]+-\d))|supersedes)\W{1,4}(?P<rest>.*)"
)
#: "Deprecated: moment.js" may be a part of a rule, so the word must stand alone, or by a date.
ENDING_NOTE = (
    rf"{_NOTE}(?:(?P<word>{ENDING})|no longer (?:applies|active|valid|in force|in effect))"
    r"[*_\])]{0,3}(?:$|[.!]| [\u2014\u2013]|[:,;]? \(?see "
    r"|:?[*_]{0,2} \(?(?:(?:on |in |since |as of )?\d{4}(?! ?[a-z])|yes\b|true\b))"
)


def status_word(kind: str, typed: str) -> str:
    """`**Accepted** (2026)` as `active`. A word that the kind does not know comes back as it is."""
    statuses = KINDS[kind].statuses
    if not typed or typed in statuses:
        return typed or statuses[0]
    match = re.search(_PHRASE, _present_status(typed.lower(), kind).replace("-", " "))
    word = match[0] if match else "active"
    word = _WORDS_BY_KIND.get(kind, {}).get(word) or _COMMON_WORDS.get(word, word)
    if word in _DONE_WORDS:
        return next((own for own in statuses if own in ("satisfied", "fixed", "done")), word)
    return statuses[0] if word in ("active", "open") else word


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
    first_word = "".join(re.findall(_PHRASE, present)[:1])
    known = (*KINDS[kind].statuses, *_COMMON_WORDS, *_RULE_WORDS, *_DONE_WORDS, *PLAN_WORDS)
    return present if first_word in known else standing


def status_in_title(title: str) -> str:
    """The word with which a title is tagged, as in "[SUPERSEDED] Use npm", or ""."""
    if title.replace(" ", "").isalnum():
        return ""
    if len(title) > 2 * _END_OF_TITLE:
        title = f"{title[:_END_OF_TITLE]} {title[-_END_OF_TITLE:]}"
    tagged = re.search(_IN_TITLE, title)
    return next(filter(None, tagged.groups())) if tagged else ""


def status_of_group(title: str) -> str:
    """The status that a heading such as `## Superseded` gives the records below it, or ""."""
    group = re.match(_GROUP, title)
    return group[1] if group else ""
