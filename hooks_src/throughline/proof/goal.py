"""Goal status: an early warning from blockers, and from words that the work and the goal share."""

from __future__ import annotations

from ..base import files, jsonio
from ..base.text import clip
from ..base.words import EVERYDAY, distinct_terms
from ..history.transcript import Transcript
from ..project.derived import Derived, stamp
from . import runs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypedDict

    from ..project.project import Project
    from ..records.record import Record
    from ..session.hook import Hook

    class Drift(TypedDict):
        """How far the work has strayed. It is state: the records cannot give it back."""

        #: The goal, the focus and the plans that it was counted against.
        aim: list[str]
        #: The points, and the number of turns, since the work last touched the goal.
        away: int
        turns: int
        #: The files that were edited for the goal, and the `_mark`s of the last such turn's words.
        files: list[str]
        marks: list[int]
        #: The user has been warned, and the work has not plainly come back since.
        told: bool


NAME = "GOAL_STATUS.md"
CAVEAT = "This is an early warning from open blockers and shared words, not a verdict."
_DRIFT_FILE = ".cache/goal.json"
#: Drift sets in after three turns of edits that are unlike the aims, or four of talk.
_POINTS_FOR_EDITING = 4
_POINTS_FOR_TALKING = 3
_DRIFTING_POINTS = 12
#: Two texts are on one subject from this `_likeness` on. Unrelated turns stay well below it.
_ALIKE = 0.12
_PLAINLY_ALIKE = 0.3
#: A turn with fewer subject words, such as "yes, go on", does not stand for the work's subject.
_FEWEST_REMEMBERED = 5
_MARKS = 65_521
_MOST_FILES = 100
_MOST_BLOCKERS = 3
_MOST_AIMS_NAMED = 3


def assess(project: Project) -> tuple[str, str]:
    """The status, and its reason."""
    aims = _aims(project)
    return _judge(aims, _read_drift(project, aims))


def weigh_turn(hook: Hook) -> None:
    """At Stop: count the turn once, write the status, and tell the user what is news."""
    project, turn = hook.project, hook.session.turn
    aims = _aims(project)
    before = _read_drift(project, aims)
    drift = before.copy() if turn.weighed else _after_turn(hook, aims, before)
    turn.weighed = True
    status, reason = _judge(aims, drift)
    hook.goal_status = status
    # Work strays from a goal of one sentence all the time, and rightly.
    if status == "DRIFTING" and aims.get("set to work") and turn.from_user:
        drift["told"] = True
    if drift != before:
        files.overwrite(project.path(_DRIFT_FILE), jsonio.dumps(drift))

    old_page = files.read_text(project.path(NAME))
    page = f"# Goal status: {status}\n\n{reason}\n\n{CAVEAT}\n"
    if not old_page:
        files.write(project.path(NAME), page)
    elif page != old_page:
        files.overwrite(project.path(NAME), page)
    was_blocked, is_blocked = "BLOCKED" in old_page.partition("\n")[0], status == "BLOCKED"
    if project.enforcement == "off":
        return
    if drift["told"] != before["told"] or is_blocked != was_blocked:
        if status == "DRIFTING" and not drift["told"]:
            status, reason = "unblocked", "No blocker is open."
        hook.reply.tell_user(f"Throughline goal status, an early warning: {status}. {reason}")


def _after_turn(hook: Hook, aims: Derived, drift: Drift) -> Drift:
    project, turn = hook.project, hook.session.turn
    messages = Transcript(project).latest(hook.session.id) if turn.message else []
    request = "".join(message.text for message in messages)
    edits = [path for path in turn.edited if not project.in_memory(path)]
    asked = _subjects(request[:2000])
    words = {*asked, *_subjects(" ".join(edits[:50])), *_subjects(hook.event.text[:1000])}
    marks = {_mark(word) for word in words}
    to_aims = _likeness_to_aims(aims, words)
    # Work on a plan moves on to words that the plan never had, one turn leading to the next.
    to_last = _likeness(len(marks.intersection(drift["marks"])), len(marks), len(drift["marks"]))

    updated = drift.copy()
    if max(to_aims, to_last) >= _ALIKE or any(path in drift["files"] for path in edits):
        updated["away"] = updated["turns"] = 0
        updated["files"] = list(dict.fromkeys(drift["files"] + edits))[-_MOST_FILES:]
        updated["told"] = drift["told"] and to_aims < _PLAINLY_ALIKE
        if len(marks) >= _FEWEST_REMEMBERED:
            updated["marks"] = sorted(marks)
        return updated
    # "ok" and "run the tests" have no subject, and count neither way.
    has_subject = edits or len(asked if request else words) >= 2
    if turn.from_user and has_subject and aims.get("sizes"):
        updated["away"] += _POINTS_FOR_EDITING if edits else _POINTS_FOR_TALKING
        updated["turns"] += 1
    return updated


def _mark(word: str) -> int:
    """A number that many words share, so that what the user wrote is not kept here."""
    return int.from_bytes(word.encode("utf-8", "replace"), "big") % _MARKS


def _likeness(shared: int, one: int, other: int) -> float:
    """The cosine of two sets of words, from their sizes and the number that they share."""
    return float(shared / (one * other) ** 0.5) if shared else 0.0


def _likeness_to_aims(aims: Derived, words: set[str]) -> float:
    """To the likest of them. A turn that is mostly in a plan's words is like it, however long."""
    shared: dict[int, int] = {}
    for word in words:
        for aim in aims.get(f"word {word}", ()):
            shared[aim] = shared.get(aim, 0) + 1
    if 2 * max(shared.values(), default=0) > len(words):
        return 1
    sizes = aims.get("sizes")
    return max((_likeness(n, len(words), sizes[aim]) for aim, n in shared.items()), default=0)


def _judge(aims: Derived, drift: Drift) -> tuple[str, str]:
    progress = aims.get("progress", "")
    if blockers := aims.get("blockers"):
        return "BLOCKED", blockers + progress
    if not aims.get("sizes"):
        return "ON-TRACK", "No blocker is open. There is no ROOT goal to compare the work with."
    aim = aims.get("set to work") or "the ROOT goal"
    if drift["away"] >= _DRIFTING_POINTS:
        return (
            "DRIFTING",
            f"The last {drift['turns']} turns have little to do with {aim}.{progress}",
        )
    return "ON-TRACK", f"No blocker is open, and recent work has not strayed from {aim}.{progress}"


def _read_drift(project: Project, aims: Derived) -> Drift:
    """A new goal or plan starts the count afresh."""
    fresh: Drift = {
        "aim": aims.get("aim"),
        "away": 0,
        "turns": 0,
        "files": [],
        "marks": [],
        "told": False,
    }
    try:
        kept: Drift = jsonio.loads(files.read_text(project.path(_DRIFT_FILE)))
        is_whole = all(type(kept.get(key)) is type(value) for key, value in fresh.items())
    except (ValueError, AttributeError):
        return fresh
    return kept if is_whole and kept["aim"] == fresh["aim"] else fresh


def _subjects(text: str) -> list[str]:
    return [word for word in distinct_terms(text) if word not in EVERYDAY and not word.isdigit()]


def _aims(project: Project) -> Derived:
    watched = ("CURRENT_STATE.md", runs.FAILED, runs.FOLDER)
    sources = stamp(project, ("requirement", "failure", "plan"), watched)
    return Derived(project, "goal", sources, _build_aims)


def _build_aims(project: Project) -> dict[str, Any]:
    from ..records import store
    from ..records.plans import State, finished

    records, state = store.load(project), State(project)
    wanted = [record for record in records.of("requirement") if record.status != "superseded"]
    unmet = [record for record in wanted if record.status != "satisfied"]
    plans = [plan for plan in records.of("plan") if plan.status == "active"]
    texts = [state.goal, state.focus]
    texts += [f"{plan.title} {plan.body}" for plan in plans]
    texts += [f"{record.title} {record.get('accept')} {record.get('affects')}" for record in wanted]

    table: dict[str, Any] = {"sizes": []}
    for words in filter(None, (_subjects(text[:5000]) for text in texts)):
        for word in words:
            table.setdefault(f"word {word}", []).append(len(table["sizes"]))
        table["sizes"].append(len(words))
    under_way = [f'the plan "{clip(plan.title, 80)}"' for plan in plans if not finished(plan)]
    under_way += ["the focus"] if _subjects(state.focus) else []
    under_way += ["the open requirements"] if unmet else []
    table["set to work"] = " or ".join(under_way[:_MOST_AIMS_NAMED])
    table["aim"] = [state.goal[:300], state.focus[:300], *(plan.id for plan in plans)]
    table["blockers"] = _describe_blockers(project)
    if wanted:
        table["progress"] = _describe_progress(project, wanted)
    return table


def _describe_progress(project: Project, wanted: list[Record]) -> str:
    from .evidence import failing

    broken = [record.id for record in wanted if failing(project, record)]
    count = sum(record.status == "satisfied" for record in wanted) - len(broken)
    progress = f" {count} of {len(wanted)} requirements are satisfied."
    return f"{progress} Failing: {clip(', '.join(broken), 100)}." if broken else progress


def _describe_blockers(project: Project) -> str:
    from ..records import store

    blockers = [
        clip(f"{failure.id} ({clip(failure.title, 80)}) blocks {failure.get('blocks')}", 200)
        for failure in store.load(project).of("failure")
        if failure.status == "open" and failure.links("blocks")
    ]
    if not blockers:
        return ""
    shown = blockers[:_MOST_BLOCKERS]
    if len(blockers) > _MOST_BLOCKERS:
        shown.append(f"{len(blockers) - _MOST_BLOCKERS} more")
    return "; ".join(shown) + "."
