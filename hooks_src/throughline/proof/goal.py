"""Goal status: an early warning from blockers, and from words that the work and the goal share."""

from __future__ import annotations

from ..base import files, jsonio
from ..base.text import clip, fingerprint
from ..base.words import EVERYDAY, distinct_terms, likeness
from ..history.transcript import Transcript
from ..project.derived import stamp
from ..project.project import STATE, Project
from ..project.table import Derived
from ..session.hook import Hook
from . import runs

NAME = "GOAL_STATUS.md"
CAVEAT = "This is an early warning from open blockers and shared words, not a verdict."
_DRIFT_FILE = f"{STATE}/goal.json"

#: Drift sets in after three turns of edits that are unlike the aims, or four of talk.
_POINTS_FOR_EDITING, _POINTS_FOR_TALKING, _DRIFTING_POINTS = 4, 3, 12
#: Two texts are on one subject from this likeness on. Unrelated turns stay well below it.
_ALIKE, _PLAINLY_ALIKE = 0.12, 0.3
#: A turn with fewer subject words, such as "yes, go on", does not stand for the work's subject.
_FEWEST_WORDS = 5
_MOST_FILES, _MOST_REQUIREMENTS, _MOST_NAMED = 100, 100, 3


class Drift:
    """How far the work has strayed from one `aim`. The records cannot give this back."""

    def __init__(self, aim: str) -> None:
        self.aim = aim
        self.points = 0
        #: The files that were edited for the aim, and hashes of the last such turn's words.
        self.files: list[str] = []
        self.hashes: list[str] = []
        #: The user has been warned, and the work has not plainly come back since.
        self.warned = False


class Progress:
    def __init__(self, project: Project) -> None:
        watched = ("CURRENT_STATE.md", runs.FAILED, runs.FOLDER)
        sources = stamp(project, ("requirement", "failure", "plan"), watched)
        self._aims = Derived(project, "goal", sources, _build_aims)
        self._file = project.path(_DRIFT_FILE)
        #: The plans, the focus and the requirements that are being worked on, in words.
        self.under_way: str = self._aims.get("under way")
        self.drift = Drift(self._aims.get("aim"))
        self._saved = jsonio.loads_object(files.read_text(self._file))
        # A new goal or plan starts the count afresh.
        if self._saved.get("aim") == self.drift.aim:
            vars(self.drift).update(self._saved)

    def save(self) -> None:
        if vars(self.drift) != self._saved:
            files.overwrite(self._file, jsonio.dumps(self.drift))

    def status(self) -> tuple[str, str]:
        """The status, and its reason."""
        aim, tally = self.under_way or "the ROOT goal", self._aims.get("tally")
        if blockers := self._aims.get("blockers"):
            return "BLOCKED", f"{blockers}.{tally}"
        if not self._aims.get("words"):
            return "ON-TRACK", "No blocker is open. There is no ROOT goal to compare the work with."
        if self.drift.points >= _DRIFTING_POINTS:
            return "DRIFTING", f"The last turns have little to do with {aim}.{tally}"
        return "ON-TRACK", f"No blocker is open, and recent work has not strayed from {aim}.{tally}"

    def count_turn(self, hook: Hook) -> None:
        project, turn, drift = hook.project, hook.turn, self.drift
        messages = Transcript(project).latest(hook.session.id) if turn.message else []
        edits = [path for path in turn.edited if not project.in_memory(path)]
        asked = _subjects("".join(message.text for message in messages)[:2000])
        words = asked | _subjects(" ".join(edits[:50])) | _subjects(hook.event.text[:1000])
        # Hashes this short cannot be turned back into the user's words.
        hashes = {fingerprint(word)[-4:] for word in words}
        aims = [set(aim.split()) for aim in self._aims.get("words")]
        # A turn that is mostly in a plan's words is like it, however long the plan.
        scores = [1 if 2 * len(words & aim) > len(words) else likeness(words, aim) for aim in aims]
        to_aims = max(scores, default=0)
        # Work on a plan moves on to words that the plan never had, one turn leading to the next.
        leads_on = likeness(hashes, set(drift.hashes)) >= _ALIKE or set(edits) & set(drift.files)
        # "ok" and "run the tests" have no subject, and count neither way.
        has_subject = edits or len(asked if messages else words) >= 2
        if to_aims >= _ALIKE or leads_on:
            drift.points = 0
            drift.files = list(dict.fromkeys(drift.files + edits))[-_MOST_FILES:]
            drift.warned = drift.warned and to_aims < _PLAINLY_ALIKE
            drift.hashes = sorted(hashes) if len(hashes) >= _FEWEST_WORDS else drift.hashes
        elif turn.from_user and has_subject:
            drift.points += _POINTS_FOR_EDITING if edits else _POINTS_FOR_TALKING


def assess(project: Project) -> tuple[str, str]:
    """The status, and its reason."""
    return Progress(project).status()


def _subjects(text: str) -> set[str]:
    return {word for word in distinct_terms(text) if word not in EVERYDAY and not word.isdigit()}


def _build_aims(project: Project) -> dict[str, object]:
    """What the records say of the goal. Each of its texts is kept as its subject words."""
    from ..records import store
    from ..records.checklist import finished
    from ..records.plans import State
    from .evidence import failing

    records, state = store.load(project), State(project)
    wanted = [record for record in records.of("requirement") if record.status != "superseded"]
    plans = [plan for plan in records.of("plan") if plan.status == "active"]
    texts = [state.goal, state.focus, *(f"{plan.title} {plan.body}" for plan in plans)]
    texts += [
        f"{r.title} {r.get('accept')} {r.get('affects')}" for r in wanted[-_MOST_REQUIREMENTS:]
    ]
    aims = [" ".join(_subjects(text[:5000])) for text in texts]

    satisfied = sum(record.status == "satisfied" for record in wanted)
    under_way = [f'the plan "{clip(plan.title, 80)}"' for plan in plans if not finished(plan)]
    under_way += ["the focus"] if _subjects(state.focus) else []
    under_way += ["the open requirements"] if satisfied < len(wanted) else []
    broken = [record.id for record in wanted if failing(project, record)]
    tally = f" {satisfied - len(broken)} of {len(wanted)} requirements are satisfied."
    tally += f" Failing: {clip(', '.join(broken), 100)}." if broken else ""
    blockers = [
        clip(f"{failure.id} ({clip(failure.title, 80)}) blocks {failure.get('blocks')}", 200)
        for failure in records.of("failure")
        if failure.status == "open" and failure.links("blocks")
    ]
    if len(blockers) > _MOST_NAMED:
        blockers[_MOST_NAMED:] = [f"{len(blockers) - _MOST_NAMED} more"]
    return {
        "words": list(filter(None, aims)),
        "aim": fingerprint(state.goal, state.focus, *(plan.id for plan in plans)),
        "under way": " or ".join(under_way[:_MOST_NAMED]),
        "blockers": "; ".join(blockers),
        "tally": tally if wanted else "",
    }
