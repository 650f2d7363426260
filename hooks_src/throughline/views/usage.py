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
from ..rules import index, language

#: What stood in an agent's way without citing a rule, by the step that did it.
_OWN_CHECKS = {
    "require_tests": '"done" without a passing check',
    "three_strikes": "a retry after three failures",
    "detect_stated_rule": "a promise to remember, with no record",
}
_COLUMNS = (*DEEDS, "lifted")
#: A rule that is lifted this often, and in this share of the sessions where it stopped an agent,
#: is probably too wide.
_OFTEN, _OFTEN_SHARE = 2, 1 / 3
_MOST_NAMED = 20


class Usage:
    def __init__(self, project: Project, since: float = 0) -> None:
        kept = receipts.since(project)
        self._receipts = [receipt for receipt in kept if receipt["at"] >= since]
        self._first = _day(kept[0]["at"]) if kept else ""
        self._rules = {rule.id: rule for rule in store.load(project).rules()}
        self._titles = {record.id: record.title for record in store.load(project).of()}
        #: By record, a count for each of `receipts.DEEDS`, and "lifted".
        self.counts = receipts.tally(self._receipts)
        lifts = _lifts(project, since)
        for record_id in {*self.counts, *lifts}:
            counts = self.counts.setdefault(record_id, dict.fromkeys(DEEDS, 0))
            counts["lifted"] = lifts[record_id]
        ever = {name for name, each in receipts.tally(kept).items() if receipts.has_mattered(each)}
        ever.update(lifts)
        self.never_mattered = [name for name in self._rules if name not in ever]
        self.often_lifted = [
            name
            for name, lifted in lifts.most_common()
            if lifted >= max(_OFTEN, _OFTEN_SHARE * self._sessions_stopped_by(name))
        ]

    def stops(self, record_id: str) -> int:
        """How often a rule stood in an agent's way."""
        return sum(self.counts.get(record_id, {}).get(deed, 0) for deed in STOPS)

    def as_json(self) -> dict[str, Any]:
        acts = [act for receipt in self._receipts for act in receipt["acts"]]
        done = Counter(act["did"] for act in acts)
        unruled = Counter(act["step"] for act in acts if act["step"] in _OWN_CHECKS)
        return {
            "sessions": len({receipt["session"] for receipt in self._receipts}),
            "injected_bytes": sum(receipt["bytes"] for receipt in self._receipts),
            "totals": {deed: done[deed] for deed in DEEDS},
            "rules": [
                {
                    "id": name,
                    "title": self._titles.get(name, ""),
                    "blocks": name in self._rules and language.blocks(self._rules[name]),
                    **self.counts[name],
                    "injected": self.counts[name]["briefed"] + self.counts[name]["reminded"],
                }
                for name in self._most_active_first()
            ],
            "checks": {_OWN_CHECKS[step]: count for step, count in unruled.most_common()},
            "often_lifted": self.often_lifted,
            "never_mattered": self.never_mattered,
            "receipts_since": self._first or None,
        }

    def as_text(self, days: int) -> str:
        data = self.as_json()
        totals = ", ".join(f"{count:,} {_label(deed)}" for deed, count in data["totals"].items())
        lines = [
            f"Sessions in this clone in the last {days:,} days: {data['sessions']:,}.",
            f"In all: {totals}; {data['injected_bytes']:,} bytes injected.",
        ]
        active = [row for row in data["rules"] if receipts.has_mattered(self.counts[row["id"]])]
        if active:
            lines += ["", *_table(active)]
        if data["checks"]:
            lines += ["", "Stopped by no rule:"]
            lines += [f"  {count:,} for {what}" for what, count in data["checks"].items()]
        if self.often_lifted:
            lines += ["", "Often lifted, so perhaps too wide:", *self._named(self.often_lifted)]
        if self.never_mattered and self._first:
            heading = f"Never mattered since {self._first}: not broken, recalled or reminded of."
            lines += ["", heading, *self._named(self.never_mattered)]
        return "\n".join(lines)

    def _most_active_first(self) -> list[str]:
        def activity(name: str) -> tuple[int, int]:
            return -self.stops(name), -sum(self.counts[name].values())

        return sorted(sorted(self.counts), key=activity)

    def _sessions_stopped_by(self, record_id: str) -> int:
        sessions = set()
        for receipt in self._receipts:
            if any(act["did"] in STOPS and record_id in act["ids"] for act in receipt["acts"]):
                sessions.add(receipt["session"])
        return len(sessions)

    def _named(self, ids: list[str]) -> list[str]:
        lines = [f"  {name} {clip(self._titles.get(name, ''), 90)}" for name in ids[:_MOST_NAMED]]
        if len(ids) > _MOST_NAMED:
            lines.append(f"  and {len(ids) - _MOST_NAMED:,} more, which --json lists")
        return lines


def _lifts(project: Project, since: float) -> Counter[str]:
    """By rule. The tracked file also has the lifts of teammates."""
    paths = (project.path(index.ALLOWANCES), project.shared(index.PRIVATE_ALLOWANCES))
    lines = [line for path in paths for line in files.read_text(path).splitlines()]
    recent = [line for line in lines if line.lstrip("-*+ ") >= _day(since)]
    return Counter(each["rule"] for each in index.read_allowances("\n".join(recent)))


def _table(rows: list[dict[str, Any]]) -> list[str]:
    width = max(len(row["id"]) for row in rows)
    lines = ["  ".join([" " * width, *map(_label, _COLUMNS)])]
    for row in rows:
        cells = [str(row[column] or "-").rjust(len(column)) for column in _COLUMNS]
        lines.append("  ".join([row["id"].ljust(width), *cells, clip(row["title"], 50)]))
    return lines


def _label(deed: str) -> str:
    return deed.replace("_", " ")


def _day(moment: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(max(moment, 86400)))
