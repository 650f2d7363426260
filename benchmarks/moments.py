"""Scoring a replay: was the needed thing in front of the agent at each moment of forgetting?"""

from __future__ import annotations

import itertools
import json
import re
import statistics
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from replay import Said, Turn

#: The events of a turn, in order. Its acts come between the prompt and the Stop.
START, PROMPT, STOP = -2, -1, 10**6


def before_act(index: int) -> int:
    return 2 * index


def after_act(index: int) -> int:
    return 2 * index + 1


@dataclass
class Moment:
    project: str
    line: int
    kind: str
    #: A regular expression for what the agent needed.
    need: str
    act: int | None = None
    family: str | None = None
    is_met: bool = False

    def is_in_time(self, line: int, said: Said) -> bool:
        if self.kind == "compaction":
            return (line, said.place) == (self.line, START)
        if self.act is None:
            # An instruction must be there before the user has to repeat it.
            latest = START if self.kind == "repeats" else PROMPT
        else:
            # What is said as a command starts is read only with its failure.
            latest = before_act(self.act) - (self.kind == "command")
        return (line, said.place) <= (self.line, latest)


def read(folder: Path) -> list[Moment]:
    path = folder / "moments.json"
    rows = json.loads(path.read_text("utf-8")) if path.exists() else []
    fields = ("project", "line", "kind", "need", "act", "family")
    return [Moment(**{name: row[name] for name in fields if name in row}) for row in rows]


def sessions_of(turns: list[Turn]) -> list[list[Turn]]:
    groups = itertools.groupby(turns, lambda turn: (turn.project, turn.row["session"]))
    return [list(group) for _, group in groups]


def given(session: list[Turn], moment: Moment) -> str:
    """All that the hooks had given the agent in time."""
    return "\n".join(
        said.text
        for turn in session
        for said in turn.said
        if said.reaches_agent and moment.is_in_time(turn.line, said)
    )


def judge(moments: list[Moment], turns: list[Turn]) -> list[tuple[Moment, list[Turn]]]:
    """Mark each moment of these turns as met or not, and return it with its session."""
    homes = {(t.project, t.line): session for session in sessions_of(turns) for t in session}
    played = [(m, homes[m.project, m.line]) for m in moments if (m.project, m.line) in homes]
    for moment, session in played:
        moment.is_met = bool(re.search(moment.need, given(session, moment)))
    return played


def figures(moments: list[Moment], turns: list[Turn]) -> dict[str, str]:
    kinds: dict[str, list[Moment]] = defaultdict(list)
    for moment, _ in judge(moments, turns):
        kinds[moment.kind].append(moment)
    met = {f"Moments met: {kind}": _score(kinds[kind]) for kind in sorted(kinds)}
    totals = [
        sum(_size(said) for turn in session for said in turn.said) for session in sessions_of(turns)
    ]
    briefs = [_size(said) for turn in turns for said in turn.said if said.place == START]
    return {**met, "Bytes in a session": _spread(totals), "Bytes in a brief": _spread(briefs)}


def _score(moments: list[Moment]) -> str:
    """A mistake that is made sixty times is one family, and so weighs as one in the average."""
    families = defaultdict(list)
    for moment in moments:
        families[moment.project, moment.family or moment.line].append(moment.is_met)
    met = sum(moment.is_met for moment in moments)
    average = statistics.mean(map(statistics.mean, families.values()))
    share = f"{met} of {len(moments)} ({met / len(moments):.0%})"
    return f"{share}; {average:.0%} over {len(families)} families"


def _size(said: Said) -> int:
    return len(said.text.encode()) if said.reaches_agent else 0


def _spread(sizes: list[int]) -> str:
    ordered = sorted(sizes) or [0]
    usual = ordered[len(ordered) * 95 // 100]
    return f"mean {statistics.mean(ordered):.0f}, 95% within {usual}, most {ordered[-1]}"


def print_missed(moments: list[Moment], turns: list[Turn], kind: str) -> None:
    for moment, session in judge(moments, turns):
        if moment.kind == kind and not moment.is_met:
            row = next(turn.row for turn in session if turn.line == moment.line)
            cause = row["prompt"] if moment.act is None else row["acts"][moment.act]
            print(f"\n## Missed at {moment.project}:{moment.line}: {moment.need}")
            print(f"At: {str(cause)[:300]}\n{given(session, moment)}")
