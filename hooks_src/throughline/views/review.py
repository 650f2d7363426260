"""What `review` found, as Markdown in which a record's text is never a link, an image or HTML."""

from __future__ import annotations

import re
from html import escape
from typing import Any

from .text import plain

Row = dict[str, Any]

_MOST_LISTED = 100
#: Code with none of these signs in it can stay code. Anything else is escaped.
_SAFE_CODE = r"(`[^`<>&]+`)"
#: GitHub also makes a link of a bare address.
_MARKUP = r"[\\`*_\[\]|~#$!]|:(?=//)|(?<=[Ww]{3})\."


def markdown(data: Row) -> str:
    sections = {
        "Rules": list(map(_rule, data["rules"])),
        "Warnings": [f"- {_text(warning)}" for warning in data["warnings"]],
        "Decisions": list(map(_decision, data["decisions"])),
        "Requirements and failures": list(map(_claim, data["requirements"])),
        "The changed part of the tree": list(map(_node, data["tree"])),
    }
    parts = [f"**{_text(notice)}**" for notice in data["notices"]]
    for title, lines in sections.items():
        if len(lines) > _MOST_LISTED:
            lines[_MOST_LISTED:] = [f"- {len(lines) - _MOST_LISTED:,} more, which --json lists"]
        parts += [f"### {title}", "\n".join(lines)] if lines else []
    heading = f"## The project's memory since {_text(data['ref'])}"
    return "\n\n".join([heading, *(parts or ["Nothing in it has changed."])])


def _rule(row: Row) -> str:
    detail = row["detail"] and f": {_text(row['detail'].removesuffix('.'))}"
    if row["change"] in ("ended", "weakened") and row["blocks"] and not row["superseded_by"]:
        detail += ". **It blocked, and no decision supersedes it**"
    return f"- **{row['change'].capitalize()}:** {_title(row)}{detail}."


def _decision(row: Row) -> str:
    who = f" by {row['author']} in {row['commit']}" if row["commit"] else ""
    source = (
        f"The user said so: {row['quote']}" if row["user_said"] else "It does not quote the user"
    )
    facts = [row["change"].capitalize() + who]
    facts.append("" if row["status"] == "active" else f"It is {row['status']}")
    facts.append(f"It is from the pack {row['pack']}" if row["pack"] else source)
    facts.append(row["why"] and f"Why: {row['why'].removesuffix('.')}")
    return "\n  - ".join([f"- {_title(row)}", *map(_text, filter(None, facts))])


def _claim(row: Row) -> str:
    facts = []
    if row["failing"]:
        facts.append(f"**Failing:** {_text(row['failing'])}")
    elif row["lacks"]:
        facts.append(f"**It has {_text(row['lacks'])}**")
    for run in row["evidence"][:1]:
        outcome = "passed" if run["exit"] == 0 else "failed"
        stale = ", and its files have changed since" if run["stale"] else ""
        facts.append(_text(f"The latest run {outcome} at {run['level']}{stale}: {run['command']}"))
    return "\n  - ".join([f"- {_title(row)}: {_text(row['status'])}", *facts])


def _node(row: Row) -> str:
    notes = ", ".join(filter(None, (row["change"], row["state"])))
    return f"{'  ' * row['depth']}- {_title(row)}" + (notes and f" (**{_text(notes)}**)")


def _title(row: Row) -> str:
    return _text(f"{row['id']} {row['title']}")


def _text(text: str) -> str:
    parts = re.split(_SAFE_CODE, plain(text, 800))
    parts[::2] = [escape(re.sub(_MARKUP, r"\\\g<0>", part), quote=False) for part in parts[::2]]
    return "".join(parts)
