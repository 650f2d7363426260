"""The brief's note on the last session, with a line on each of the two before it."""

from __future__ import annotations

import itertools
import time

from ..base import files, git
from ..base.text import both_ends, clip, one_line, size
from ..base.words import sentences
from ..history.episodes import Episodes, age
from ..history.transcript import Transcript
from ..project.project import Project
from ..project.section import Section
from ..session.hook import Hook
from ..session.state import Session
from . import talk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..history.episodes import Episode

_TITLE = "Earlier sessions (background, not a task: do only what the user asks now):"
#: How many sessions are told of, and how many of the latest episodes are looked through for them.
_MOST_TOLD, _MOST_EPISODES = 3, 150
_MOST_REFS = 3
#: A session that has not ended may be at work for so many seconds after its last event.
_STILL_AT_WORK = 15 * 60
#: Bytes of each part of the note, and of a line on an earlier session.
_BYTES = {"asked": 150, "later": 80, "files": 180, "closing": 120, "left": 200, "line": 70}
_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60))


class Past:
    """An earlier session. Its words are quoted only while the transcript still has them."""

    def __init__(self, project: Project, turns: list[Episode]) -> None:
        self._project, self.last = project, turns[-1]
        self.turns = [turn for turn in turns if not turn["looked_back"]]
        self.files = edited(self.turns)
        self.asked = [turn for turn in self.turns if talk.has_subject(turn["request"])]
        self.may_quote = project.keeps_transcript and all(map(self._is_kept, self._quoted()))

    def _quoted(self) -> list[Episode]:
        later = [t for t in self.asked[1:] if t["files"] or t["commands"] or t["unfinished"]]
        return self.asked[:1] + later[-1:]

    def _is_kept(self, turn: Episode) -> bool:
        message = Transcript(self._project).get(next(iter(turn["msgs"]), 0))
        return bool(message and turn["request"].startswith(one_line(message.text[:1000])[:70]))

    @property
    def requests(self) -> list[str]:
        """The first that has a subject, and the last that led to any work."""
        plan = "Implement the following plan: "
        return [turn["request"].removeprefix(plan) for turn in self._quoted() if self.may_quote]

    def note(self) -> list[str]:
        facts = [*self._facts(), self.last["client"], _commits_since(self._project, self.last)]
        labels = (("Asked", _BYTES["asked"]), ("Later", _BYTES["later"]))
        parts = [f'{name}: "{clip(text, n)}"' for (name, n), text in zip(labels, self.requests)]
        if self.files:
            parts.append(f"Edited: {listed(self.files, _BYTES['files'])}")
        if self.last["check"]:
            parts.append(f"Last check: {self.last['check']}")
        parts += self._last_words() if self.may_quote else []
        return [f"- Last session: {', '.join(filter(None, facts))}", *map(one_line, parts)]

    def line(self, known_branch: str) -> str:
        names = [path.rpartition("/")[2] for path in self.files]
        parts = [f'"{clip(text, _BYTES["line"])}"' for text in self.requests[:1]]
        parts += [listed(names, _BYTES["line"])] if names else []
        facts = ", ".join(filter(None, self._facts(known_branch)))
        return one_line(f"- Another, {facts}: {'; '.join(parts)}")

    def _facts(self, known_branch: str = "") -> list[str]:
        last, state = self.last, Session(self._project, self.last["session"]).peek()
        is_live = not state.ended and time.time() - state.last_at < _STILL_AT_WORK
        refs = dict.fromkeys(ref for turn in reversed(self.turns) for ref in turn["refs"])
        branch = f"branch {clip(last['branch'], 80)}" if last["branch"] else ""
        return [
            _ago(age(last)),
            branch if last["branch"] != known_branch else "",
            "in another worktree" if last["root"] not in ("", self._project.root) else "",
            *[ref for ref in refs if ref != branch][:_MOST_REFS],
            "in the middle of a turn" if last["unfinished"] else "",
            "not closed: may still be at work" if is_live else "",
        ]

    def _last_words(self) -> list[str]:
        """Of the last turn that edited, and the last that did or was asked anything. No goodbye."""
        busy = [t for t in self.turns if t["files"] or t["commands"] or t in self.asked]
        telling = [turn for turn in busy[:-1] if turn["files"] and not busy[-1]["files"]][-1:]
        telling += busy[-1:]
        # The user has answered what the earlier of the two asked.
        earlier = sentences(" ".join(turn["loose_ends"] for turn in telling[:-1]))
        left = " ".join(sentence for sentence in earlier if not sentence.endswith("?"))
        left = " ".join([left, *(turn["loose_ends"] for turn in telling[-1:])]).strip()
        said = " ".join(turn["closing"].removesuffix(turn["loose_ends"]) for turn in telling)
        prose = talk.without_markup(said)
        # What is left to do is most often said last, in whatever words.
        ends = both_ends(prose, _BYTES["closing"], _BYTES["closing"] // 2)
        ends = clip(ends.replace("\n", " \u2026 "), _BYTES["closing"] * 2)
        lines = [f'Agent said: "{ends}"'] if not talk.is_bare(ends) else []
        return lines + ([f'Loose ends: "{clip(left, _BYTES["left"])}"'] if left not in ends else [])


def last_session(hook: Hook) -> list[Section]:
    if hook.event.agent or hook.event.source == "compact":
        return []
    told = list(itertools.islice(_sessions(hook.project, hook.session.id), _MOST_TOLD))
    lines = ["\n  ".join(past.note()) for past in told[:1]]
    lines += [past.line(told[0].last["branch"]) for past in told[1:]]
    return [Section(_TITLE, lines, rank=18, share=1150)]


def edited(turns: list[Episode]) -> list[str]:
    """The files, the last edited first."""
    return list(dict.fromkeys(path for turn in reversed(turns) for path in turn["files"]))


def listed(paths: list[str], room: int) -> str:
    """As many as fit. Once half of the room is used, only their names."""
    shown: list[str] = []
    for path in paths:
        used = size(", ".join(shown))
        name = path if used < room / 2 else path.rpartition("/")[2]
        if used + size(name) > room:
            break
        shown.append(name)
    more = len(paths) - len(shown)
    return ", ".join(shown) + (f" (+{more})" if more else "")


def _sessions(project: Project, own: str) -> Iterator[Past]:
    """Those with something to tell: this branch's last, this worktree's last, then the latest."""
    episodes, seen = Episodes(project), {own}
    branch = project.checkout.branch() if project.checkout else ""
    for key, value in (("branch", branch), ("root", project.root), ("kind", "episode")):
        found = itertools.islice(episodes.holding(value), _MOST_EPISODES if value else 0)
        for name in (episode["session"] for episode in found if episode[key] == value):
            if name in seen:
                continue
            seen.add(name)
            past = Past(project, episodes.of_session(name))
            if past.requests or past.files:
                yield past
                if key != "kind":
                    break


def _ago(seconds: float) -> str:
    if seconds == float("inf"):
        return ""
    for unit, length in _UNITS:
        if (count := int(seconds // length)) > 0:
            return f"{count} {unit}{'s' * (count > 1)} ago"
    return "just now"


def _commits_since(project: Project, last: Episode) -> str:
    head = last["head"]
    if not (project.checkout and head.isalnum()):
        return ""
    try:
        # Starting git would double the cost of a start, and its log of HEAD usually tells.
        log = files.read_from(project.checkout.head_log(), -8000).decode("ascii", "replace")
        _, found, rest = log.rpartition(f" {head} ")
        moves = rest.splitlines()[1:]
        if found and all("\tcommit: " in move for move in moves):
            count = str(len(moves))
        else:
            count = git.ask(project.root, "rev-list", "--count", f"{head}..HEAD", "--")
    except git.GitError:
        return ""
    return f"{count} commit{'s' * (count != '1')} since" if count else ""
