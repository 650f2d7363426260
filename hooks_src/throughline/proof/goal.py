"""Goal status: an early warning from blockers, and from words that the work and the goal share."""

from __future__ import annotations

from ..base import files, jsonio
from ..base.text import clip
from ..base.words import EVERYDAY, distinct_terms
from ..memory.derived import Derived, stamp
from ..memory.transcript import Transcript

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypedDict

    from ..memory.project import Project
    from ..step import Hook

    class Drift(TypedDict):
        """How far the work has strayed. It is state: the records cannot give it back."""

        #: The goal and the plans that it was counted against.
        aim: list[str]
        #: The points, and the number of turns, since the work last touched the goal.
        away: int
        turns: int
        #: The files that were edited for the goal.
        files: list[str]


NAME = "GOAL_STATUS.md"
CAVEAT = "This is an early warning from open blockers and shared words, not a verdict."
_DRIFT_FILE = ".cache/goal.json"
#: Drift sets in after three turns of edits that share nothing with the goal, or four of talk.
_POINTS_FOR_EDITING = 4
_POINTS_FOR_TALKING = 3
_DRIFTING_POINTS = 12
_MOST_FILES = 100
_MOST_BLOCKERS = 3


def assess(project: Project) -> tuple[str, str]:
    """The status, and its reason."""
    aims = _aims(project)
    return _judge(aims, _read_drift(project, aims))


def weigh_turn(hook: Hook) -> None:
    """At Stop: count the turn once, write the status, and tell the user if it has changed."""
    project, turn = hook.project, hook.session.turn
    aims = _aims(project)
    drift = _read_drift(project, aims)
    if not turn.weighed:
        before, drift = drift, _after_turn(hook, aims, drift)
        if drift != before:
            files.write(project.path(_DRIFT_FILE), jsonio.dumps(drift))
        turn.weighed = True
    status, reason = _judge(aims, drift)
    hook.goal_status = status

    old_page = files.read_text(project.path(NAME))
    page = f"# Goal status: {status}\n\n{reason}\n\n{CAVEAT}\n"
    if page != old_page:
        files.write(project.path(NAME), page)
    if status != _status_in(old_page) and project.enforcement != "off":
        hook.reply.tell_user(f"Throughline goal status, an early warning: {status}. {reason}")


def _status_in(page: str) -> str:
    heading = page.partition("\n")[0]
    return next((word for word in ("DRIFTING", "BLOCKED") if word in heading), "ON-TRACK")


def _after_turn(hook: Hook, aims: Derived, drift: Drift) -> Drift:
    project, turn = hook.project, hook.session.turn
    messages = Transcript(project).latest(hook.session.id) if turn.message else []
    request = "".join(message.text for message in messages)
    edits = [path for path in turn.edited if not project.in_memory(path)]
    asked = _subjects(request[:2000])
    named = _subjects(" ".join(edits[:50]))
    answered = _subjects(hook.event.text[:1000])

    updated = drift.copy()
    # An answer may touch on the goal in passing, so beside a request it needs two words.
    needed_in_answer = 2 if request else 1
    if (
        _count_shared(aims, asked + named) > 0
        or _count_shared(aims, answered) >= needed_in_answer
        or any(path in drift["files"] for path in edits)
    ):
        updated["away"] = updated["turns"] = 0
        updated["files"] = list(dict.fromkeys(drift["files"] + edits))[-_MOST_FILES:]
        return updated
    # "ok" and "run the tests" have no subject, and count neither way.
    subjects = asked if request else answered
    if aims.get("known") and (edits or len(subjects) >= 2):
        updated["away"] += _POINTS_FOR_EDITING if edits else _POINTS_FOR_TALKING
        updated["turns"] += 1
    return updated


def _count_shared(aims: Derived, words: list[str]) -> int:
    return len([word for word in words if aims.raw(f"word {word}")])


def _judge(aims: Derived, drift: Drift) -> tuple[str, str]:
    progress = aims.get("progress", "")
    if blockers := aims.get("blockers"):
        return "BLOCKED", blockers + progress
    if not aims.get("known"):
        return "ON-TRACK", "No blocker is open. There is no ROOT goal to compare the work with."
    aim = "the ROOT goal, the active plan or the requirements"
    if drift["away"] >= _DRIFTING_POINTS:
        return "DRIFTING", f"The last {drift['turns']} turns share no subject with {aim}.{progress}"
    return "ON-TRACK", f"No blocker is open, and recent work has not strayed from {aim}.{progress}"


def _read_drift(project: Project, aims: Derived) -> Drift:
    """A new goal or plan starts the count afresh."""
    aim = aims.get("aim")
    try:
        kept = jsonio.loads(files.read_text(project.path(_DRIFT_FILE)))
        if kept["aim"] == aim:
            return {
                "aim": aim,
                "away": kept["away"],
                "turns": kept["turns"],
                "files": kept["files"],
            }
    except (ValueError, TypeError, KeyError):
        pass
    return {"aim": aim, "away": 0, "turns": 0, "files": []}


def _subjects(text: str) -> list[str]:
    return [word for word in distinct_terms(text) if word not in EVERYDAY and not word.isdigit()]


def _aims(project: Project) -> Derived:
    sources = stamp(project, ("requirement", "failure", "plan"), ("CURRENT_STATE.md",))
    return Derived(project, "goal", sources, _build_aims)


def _build_aims(project: Project) -> dict[str, Any]:
    from ..memory.plans import State

    records, state = project.records, State(project)
    wanted = [record for record in records.of("requirement") if record.status != "superseded"]
    satisfied = [record for record in wanted if record.status == "satisfied"]
    plans = [plan for plan in records.of("plan") if plan.status == "active"]
    texts = [state.goal, state.focus]
    texts += [f"{plan.title} {plan.body}" for plan in plans]
    texts += [f"{record.title} {record.get('accept')} {record.get('affects')}" for record in wanted]
    words = _subjects(" ".join(text[:5000] for text in texts))

    table: dict[str, Any] = {f"word {word}": 1 for word in words}
    table["known"] = bool(words)
    table["aim"] = [state.goal[:300], *(plan.id for plan in plans)]
    table["blockers"] = _describe_blockers(project)
    if wanted:
        table["progress"] = f" {len(satisfied)} of {len(wanted)} requirements are satisfied."
    return table


def _describe_blockers(project: Project) -> str:
    blockers = [
        clip(f"{failure.id} ({clip(failure.title, 80)}) blocks {failure.get('blocks')}", 200)
        for failure in project.records.of("failure")
        if failure.status == "open" and failure.links("blocks")
    ]
    if not blockers:
        return ""
    shown = blockers[:_MOST_BLOCKERS]
    if len(blockers) > _MOST_BLOCKERS:
        shown.append(f"{len(blockers) - _MOST_BLOCKERS} more")
    return "; ".join(shown) + "."
