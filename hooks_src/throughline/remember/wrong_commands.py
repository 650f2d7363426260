"""The brief's list of commands that went wrong here, and what then worked."""

from __future__ import annotations

from itertools import islice

from ..history.episodes import Episodes, age
from ..project.section import Section
from ..session.hook import Hook

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..history.episodes import Episode

    #: Each time that one mistake was made, the latest first.
    Cases = list[tuple[Episode, dict[str, str]]]

_TITLE = "Commands that went wrong here (errors are quotations):"
_MOST_SHOWN = 5
#: A mistake ages out with time, or behind so many later turns that had one.
_MOST_EPISODES, _SECONDS_KEPT = 60, 30 * 86400
_WITHOUT_DIGITS = str.maketrans("", "", "0123456789")


def wrong_commands(hook: Hook) -> list[Section]:
    if not hook.project.keeps_transcript:
        return []
    episodes = Episodes(hook.project)
    # One error is one mistake, whatever the rest of the line was.
    by_error: dict[str, Cases] = {}
    for episode in islice(episodes.holding("wrong"), _MOST_EPISODES):
        for mistake in reversed(episode["mistakes"] if age(episode) < _SECONDS_KEPT else []):
            error = mistake["error"].translate(_WITHOUT_DIGITS)
            by_error.setdefault(error, []).append((episode, mistake))
    sure = [cases for cases in by_error.values() if _is_sure(cases)]
    ranked = sorted(sure, key=lambda cases: (-_sessions(cases), not _cured(cases)))
    lines = [_line(cases) for cases in ranked[:_MOST_SHOWN] if not _works_now(episodes, *cases[0])]
    return [Section(_TITLE, lines, rank=44, share=700)]


def _is_sure(cases: Cases) -> bool:
    return _sessions(cases) > 1 or any(not mistake["doubtful"] for _, mistake in cases)


def _sessions(cases: Cases) -> int:
    return len({episode["session"] for episode, _ in cases})


def _cured(cases: Cases) -> list[dict[str, str]]:
    return [mistake for _, mistake in cases if mistake["cure"]]


def _line(cases: Cases) -> str:
    cured = _cured(cases)[:_MOST_SHOWN]
    # The shortest has the least that is beside the point.
    mistake = min(cured, key=lambda each: len(each["cure"]), default=cases[0][1])
    count = f" in {_sessions(cases)} sessions" if _sessions(cases) > 1 else ""
    cure = f"; `{mistake['cure']}` worked" if mistake["cure"] else ""
    return f'- `{mistake["wrong"]}` failed{count} ("{mistake["error"]}"){cure}'


def _works_now(episodes: Episodes, episode: Episode, mistake: dict[str, str]) -> bool:
    """Whether the line has since succeeded. That says nothing of one that depends on the shell."""
    if mistake["wrong"].startswith("cd ") or "&& " in mistake["cure"]:
        return False
    success = next(episodes.holding(f"{mistake['wrong']} (ok)"), episode)
    return bool(success["n"] > episode["n"])
