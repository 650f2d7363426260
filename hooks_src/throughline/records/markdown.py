"""The little Markdown that records need: headings, code spans, and which lines are only examples.

Here and in the modules beside it, a pattern that only typed text needs is left as a string, so
that `re` compiles it on use: compiling them all takes longer than reading most memories.
"""

from __future__ import annotations

import re

#: The second alternative lets `##DEC-001` count, though Markdown wants a space there.
HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t\xa0]+|(?=[A-Za-z]{3,4}-\d))(\S.*)")
BULLET = r"[ \t]*(?:[-*+\u2022\u2013]|\d{1,4}[.)])[ \t\xa0]+"
#: What `mask` calls a line in a code fence, and one in a comment.
FENCE = "fence"
COMMENT = "comment"
#: The start of every file that the writer creates. Records follow no project's Markdown style.
LINT_OFF = "<!-- markdownlint-disable-file -->\n\n"
#: Round the prose that `add` was given: a formatter leaves it alone, and it ends no rule.
PROSE_START = "<!-- prettier-ignore-start -->"
PROSE_END = "<!-- prettier-ignore-end -->"
#: Earlier versions wrote a record's uid between the lines of its code fences.
_OLD_UID_IN_FENCE = "<!-- merge mark "

_OPENER = r"<!--|`{3,}(?=[^`]*$)|~{3,}"
_CODE_SPAN = r"(?<!`)(`{1,20})(?!`)(.+?)(?<!`)\1(?!`)"
#: What may stand between two code spans of a list, and what may follow the last.
_BETWEEN_SPANS = r"[,;]?(?: (?:or |and |/ )?)?"
_REMARK = r"\.?(?: +(?:\(.*\)\.?|(?:[-\u2014\u2013#]|--) .*))?"
#: GitHub also strikes out text between single tildes.
_STRUCK = r"~~[^~]{1,300}~~|(?<!\S)~[^\W\d][^~]{0,300}(?<=\w)~(?!\S)|<(del|s|strike)>.{0,300}?</\1>"


def mask(lines: list[str]) -> tuple[list[str], int]:
    """For each line "", FENCE or COMMENT; and the number of a line that opens one for ever, or 0.

    An opener that is never closed hides nothing, so one slip cannot swallow the records below it.
    """
    hidden = [""] * len(lines)
    never_closed: dict[str, int] = {}
    # Testing for one character is the quickest way to pass over most lines.
    for at in [at for at, line in enumerate(lines) if "<" in line or "`" in line or "~" in line]:
        line = lines[at].lstrip()
        if hidden[at] or line[0] == "-":
            continue
        is_one_line_comment = line.startswith("<!--") and "-->" in line
        if is_one_line_comment or line.lstrip("> ").startswith(_OLD_UID_IN_FENCE):
            hidden[at] = COMMENT
        elif (opener := re.match(_OPENER, line)) and opener[0] not in never_closed:
            below = range(at + 1, len(lines))
            if end := next((n + 1 for n in below if _closes(opener[0], lines[n])), 0):
                hidden[at:end] = [COMMENT if opener[0] == "<!--" else FENCE] * (end - at)
            else:
                never_closed[opener[0]] = at + 1
    return hidden, min(never_closed.values(), default=0)


def _closes(opener: str, line: str) -> bool:
    if opener == "<!--":
        return "-->" in line
    return opener in line and not line.strip().strip(opener[0])


def visible(text: str) -> list[str]:
    """The lines of `text`, with those in fences and comments blanked."""
    lines = text.split("\n")
    return ["" if hidden else line for line, hidden in zip(lines, mask(lines)[0])]


def sections(text: str) -> dict[str, str]:
    """The text under each heading, by its lower-case title, without comments."""
    lines = text.split("\n")
    found: dict[str, list[str]] = {}
    current: list[str] = []
    for line, hidden in zip(lines, mask(lines)[0]):
        if not hidden and (heading := HEADING.match(line)):
            current = found.setdefault(heading[2].strip("#*_: \t").lower(), [])
        elif hidden != COMMENT:
            current.append(line)
    return {title: "\n".join(below).strip() for title, below in found.items()}


def paragraphs(*groups: list[str]) -> str:
    """The lines of the groups that have any, with a blank line between each two."""
    return "\n\n".join("\n".join(group) for group in groups if group)


def conflict_line(text: str) -> int:
    """The number of the line at which git has opened a conflict, or 0."""
    lines = visible(text) if "<<<<<<< " in text else []
    return next((at for at, line in enumerate(lines, 1) if line.startswith("<<<<<<< ")), 0)


def conflict_sides(text: str, filler: str) -> tuple[str, str]:
    """A conflicted file as our side and as theirs has it, with `filler` for each other line."""
    following = {"<<<<<<<": "ours", "|||||||": "base", "=======": "theirs", ">>>>>>>": "both"}
    side, ours, theirs = "both", [], []
    for line in text.split("\n"):
        marker = line.partition(" ")[0]
        # Outside a conflict, a row of `=` underlines a heading.
        is_marker = marker in following and (side != "both" or marker == "<<<<<<<")
        if is_marker:
            side = following[marker]
        ours.append(f"{line}\n" if side in ("ours", "both") and not is_marker else filler)
        theirs.append(f"{line}\n" if side in ("theirs", "both") and not is_marker else filler)
    return "".join(ours), "".join(theirs)


def as_code(text: str) -> str:
    """`text` as a code span, the only form that formatters leave as it is."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    # Markdown takes a space off each end of a span that has one at both.
    if "`" in text or (text.startswith(" ") and text.endswith(" ")):
        text = f" {text} "
    return fence + text + fence


def code_spans(value: str) -> list[str]:
    """The text of the spans that a value consists of, but for a closing remark; else nothing."""
    if not value.startswith("`"):
        return []
    if value.count("`") == 2 and value.endswith("`"):
        return [_unpadded("`", value[1:-1])]
    if value.startswith("`` ") and value.endswith(" ``"):
        return [value[3:-3]]
    found, end = [], 0
    for span in re.finditer(_CODE_SPAN, value):
        if not re.fullmatch(_BETWEEN_SPANS, value[end : span.start()]):
            break
        found.append(_unpadded(span[1], span[2]))
        end = span.end()
    return found if re.fullmatch(_REMARK, value[end:]) else []


def _unpadded(fence: str, text: str) -> str:
    # Typed in single backticks, one space at each end is meant.
    pad = "  " if fence == "`" and "`" not in text else " "
    return text[1:-1] if text.startswith(pad) and text.endswith(pad) else text


def unformatted(value: str) -> str:
    """What `value` was, if Prettier or mdformat has taken it for Markdown and restyled it."""
    value = re.sub(r"\*\*(\w+)\*\*", r"__\1__", value)
    value = re.sub(r"(?<![\w\\])_(?![_ ])(.{0,300}?[^\s\\*_])_(?![\w*])", r"*\1*", value)
    # Older versions of Prettier did it to stars that stand alone, too.
    value = re.sub(r"(?<![\w\\])_( .{0,300}? )_(?!\w)", r"*\1*", value)
    return re.sub(r"\\([*_\\])", r"\1", value)


def without_struck(text: str) -> str:
    return re.sub(_STRUCK, "", text) if "~" in text or "</" in text else text
