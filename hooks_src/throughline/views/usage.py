"""What each rule has done in this clone, from the receipts and the allowances."""

from __future__ import annotations

import time
from collections import Counter
from typing import Any

from ..base import files
from ..base.text import clip
from ..history import receipts
from ..history.receipts import DEEDS, STOPS
from ..project.project import Project
from ..records import store
from ..rules import allowances, language

#: `stats` and the report count so many days, unless told otherwise.
DAYS = 30
#: A warning stops nothing.
_BLOCKS = [deed for deed in STOPS if deed != "warned"]
_COLUMNS = {column: column.replace("_", " ") for column in (*DEEDS, "lifted")}
#: A rule that is lifted this often, and in this share of the sessions where it stopped an agent,
#: is probably too wide.
_OFTEN, _OFTEN_SHARE = 2, 1 / 3


class Usage:
    def __init__(self, project: Project, days: int = DAYS) -> None:
        since = time.time() - days * 86400
        self._records, self._all = store.load(project), receipts.since(project)
        self._receipts = [receipt for receipt in self._all if receipt["at"] >= since]
        self._titles = {record.id: record.title for record in self._records.of()}
        self._lifts, deeds = _lifts(project, since), receipts.tally(self._receipts)
        #: By record, a count for each of `_COLUMNS`.
        self.counts = {
            name: {**dict.fromkeys(DEEDS, 0), **deeds.get(name, {}), "lifted": self._lifts[name]}
            for name in sorted({*deeds, *self._lifts})
        }

    def stops(self, record_id: str) -> int:
        """How often a rule stood in an agent's way."""
        return sum(self.counts.get(record_id, {}).get(deed, 0) for deed in _BLOCKS)

    def all_stops(self) -> int:
        """One that cites two rules counts once, and so does that of a rule which has ended."""
        acts = (act for receipt in self._receipts for act in receipt["acts"])
        return sum(act["did"] in _BLOCKS and bool(act["ids"]) for act in acts)

    def as_json(self) -> dict[str, Any]:
        acts = [(r["session"], act) for r in self._receipts for act in r["acts"]]
        stops = [(session, act) for session, act in acts if act["did"] in STOPS]
        sessions = Counter(name for _, name in {(s, n) for s, act in stops for n in act["ids"]})
        done = Counter(act["did"] for _, act in acts)
        blocks = {rule.id: language.blocks(rule) for rule in self._records.rules()}
        ever = {
            n for n, counts in receipts.tally(self._all).items() if receipts.has_mattered(counts)
        }
        rules: list[dict[str, Any]] = []
        for name, counts in self.counts.items():
            about = {
                "id": name,
                "title": self._titles.get(name, ""),
                "blocks": bool(blocks.get(name)),
            }
            rules.append({**about, **counts, "injected": counts["briefed"] + counts["reminded"]})
        rules.sort(key=lambda row: -self.stops(row["id"]))
        lifts = self._lifts.most_common()
        return {
            "sessions": len({receipt["session"] for receipt in self._receipts}),
            "injected_bytes": sum(receipt["bytes"] for receipt in self._receipts),
            "totals": {deed: done[deed] for deed in DEEDS},
            "rules": rules,
            "checks": dict(Counter(act["step"] for _, act in stops if not act["ids"])),
            "often_lifted": [n for n, k in lifts if k >= max(_OFTEN, _OFTEN_SHARE * sessions[n])],
            "never_mattered": [name for name in blocks if name not in ever | self._lifts.keys()],
            "receipts_since": _day(self._all[0]["at"]) if self._all else None,
        }

    def as_text(self, days: int) -> str:
        data = self.as_json()
        totals = ", ".join(f"{count:,} {_COLUMNS[deed]}" for deed, count in data["totals"].items())
        lines = [f"Sessions in this clone in the last {days:,} days: {data['sessions']:,}."]
        lines.append(f"In all: {totals}; {data['injected_bytes']:,} bytes injected.")
        active = [row for row in data["rules"] if receipts.has_mattered(self.counts[row["id"]])]
        width = max((len(row["id"]) for row in active), default=0)
        never = (
            f"Never mattered since {data['receipts_since']}: not broken, recalled or reminded of."
        )
        parts = {
            "  ".join([" " * width, *_COLUMNS.values()]): [_row(row, width) for row in active],
            "Often lifted, so perhaps too wide:": self._named(data["often_lifted"]),
            never: self._named(data["never_mattered"] if self._all else []),
        }
        for heading, listed in parts.items():
            lines += ["", heading, *listed] if listed else []
        return "\n".join(lines)

    def _named(self, ids: list[str]) -> list[str]:
        return [f"  {name} {clip(self._titles.get(name, ''), 90)}" for name in ids]


def _lifts(project: Project, since: float) -> Counter[str]:
    """By rule. The tracked file also has the lifts of teammates."""
    paths = (project.path(allowances.ALLOWANCES), project.shared(allowances.PRIVATE_ALLOWANCES))
    lines = [line for path in paths for line in files.read_text(path).splitlines()]
    recent = [line for line in lines if line.lstrip("-*+ ") >= _day(since)]
    return Counter(each["rule"] for each in allowances.read_allowances("\n".join(recent)))


def _row(row: dict[str, Any], width: int) -> str:
    cells = [str(row[column] or "-").rjust(len(column)) for column in _COLUMNS]
    return "  ".join([row["id"].ljust(width), *cells, clip(row["title"], 50)])


def _day(moment: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(max(moment, 86400)))
