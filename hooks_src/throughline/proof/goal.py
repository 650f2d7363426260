"""Goal status: an early warning from blockers, and from words that the work and the goal share."""

from __future__ import annotations

from ..base import files, jsonio
from ..base.text import clip, terms
from ..memory.derived import Derived, stamp
from ..memory.transcript import Transcript

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..memory.project import Project
    from ..step import Hook


NAME = "GOAL_STATUS.md"
CAVEAT = "This is an early warning from open blockers and shared words, not a verdict."
_HISTORY = ".cache/goal.json"
#: Drift sets in after three turns of edits that share nothing with the goal, or four of talk.
_EDITING, _TALKING, _DRIFT = 4, 3, 12
#: Words of any programming request, which say nothing of its subject.
_EVERYDAY = """
add again ahead app build change check code commit continue create error fail file fine finish fix
good great help implement js json keep lib look main make md new next pass project push py run show
src step sure test thank thing try ts tsx update work write
"""


def assess(project: Project) -> tuple[str, str]:
    """The status, and its reason."""
    aims = _aims(project)
    return _judge(aims, _history(project, aims))


def note_turn(project: Project, request: str, answer: str, edits: list[str] | None) -> str:
    """Weigh a turn, unless `edits` is None, and write the status. Return it if it has changed."""
    aims = _aims(project)
    before = _history(project, aims)
    history = before if edits is None else _weighed(aims, before, request, answer, edits)
    if history != before:
        files.write(project.path(_HISTORY), jsonio.dumps(history))
    status, reason = _judge(aims, history)
    old = files.read_text(project.path(NAME))
    new = f"# Goal status: {status}\n\n{reason}\n\n{CAVEAT}\n"
    if new != old:
        files.write(project.path(NAME), new)
    was = next((word for word in ("DRIFTING", "BLOCKED") if word in old[:30]), "ON-TRACK")
    return f"{status}. {reason}" if status != was else ""


def _weighed(
    aims: Derived, history: dict[str, Any], request: str, answer: str, edits: list[str]
) -> dict[str, Any]:
    def shared(words: list[str]) -> int:
        return sum(bool(aims.raw("word " + word)) for word in words)

    asked, named = _subjects(request[:2000]), _subjects(" ".join(edits[:50]))
    told = _subjects(answer[:1000])
    if (
        shared(asked + named)
        or shared(told) > bool(request)
        or any(p in history["files"] for p in edits)
    ):
        kept = list(dict.fromkeys(history["files"] + edits))[-100:]
        return {**history, "away": 0, "turns": 0, "files": kept}
    # "ok" and "run the tests" have no subject, and count neither way.
    if not aims.get("known") or (len(asked if request else told) < 2 and not edits):
        return history
    away = history["away"] + (_EDITING if edits else _TALKING)
    return {**history, "away": away, "turns": history["turns"] + 1}


def _judge(aims: Derived, history: dict[str, Any]) -> tuple[str, str]:
    progress = aims.get("progress", "")
    if blockers := aims.get("blockers"):
        return "BLOCKED", blockers + progress
    if not aims.get("known"):
        return "ON-TRACK", "No blocker is open. There is no ROOT goal to compare the work with."
    aim = "the ROOT goal, the active plan or the requirements"
    if history["away"] >= _DRIFT:
        return (
            "DRIFTING",
            f"The last {history['turns']} turns share no subject with {aim}.{progress}",
        )
    return "ON-TRACK", f"No blocker is open, and recent work has not strayed from {aim}.{progress}"


def _history(project: Project, aims: Derived) -> dict[str, Any]:
    """How far the work has strayed. A new goal or plan starts the count afresh."""
    fresh = {"aim": aims.get("aim"), "away": 0, "turns": 0, "files": []}
    try:
        stored = dict(jsonio.loads(files.read_text(project.path(_HISTORY))))
    except (ValueError, TypeError):
        return fresh
    return {**fresh, **stored} if stored.get("aim") == fresh["aim"] else fresh


def _subjects(text: str) -> list[str]:
    everyday = terms(_EVERYDAY)
    return [word for word in terms(text) if word not in everyday and not word.isdigit()]


def _aims(project: Project) -> Derived:
    mark = stamp(project, ("requirement", "failure", "plan"), ("CURRENT_STATE.md",))
    return Derived(project, "goal", mark, _build)


def _build(project: Project) -> dict[str, Any]:
    from ..memory.plans import State

    records, state = project.records, State(project)
    wanted = [r for r in records.of("requirement") if r.status != "superseded"]
    plans = [plan for plan in records.of("plan") if plan.status == "active"]
    texts = [state.goal, state.focus, *(f"{plan.title} {plan.body}" for plan in plans)]
    texts += [f"{r.title} {r.get('accept')} {r.get('affects')}" for r in wanted]
    words = _subjects(" ".join(text[:5000] for text in texts))
    blockers = [
        clip(f"{failure.id} ({clip(failure.title, 80)}) blocks {failure.get('blocks')}", 200)
        for failure in records.of("failure")
        if failure.status == "open" and failure.links("blocks")
    ]
    more = [f"{len(blockers) - 3} more"] * (len(blockers) > 3)
    done = sum(record.status == "satisfied" for record in wanted)
    return {
        **dict.fromkeys(("word " + word for word in words), 1),
        "known": bool(words),
        "aim": [state.goal[:300], *(plan.id for plan in plans)],
        "blockers": "; ".join(blockers[:3] + more) + "." * bool(blockers),
        "progress": f" {done} of {len(wanted)} requirements are satisfied." if wanted else "",
    }


def weigh_turn(hook: Hook) -> None:
    project = hook.project
    turn = hook.session.turn
    asked = [m.text for m in Transcript(project).latest(hook.session.id)] if turn.message else []
    edits = [path for path in turn.edited if not project.in_memory(path)]
    news = note_turn(project, "".join(asked), hook.event.text, None if turn.weighed else edits)
    turn.weighed = True
    if news and project.enforcement != "off":
        hook.reply.tell_user(f"Throughline goal status, an early warning: {news}")
