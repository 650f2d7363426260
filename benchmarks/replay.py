"""Put real sessions through the hooks, and print how often they help and how often they interrupt.

    python benchmarks/replay.py DATA [--quick] [--projects NAME...] [--template CHECKOUT]

None of the sessions' commands is run: the hooks are only told of each one, and of how it ended.
Read the samples whenever you change a heuristic: `--kind brief` prints briefs, and
`--missed KIND` each moment that was not met.

DATA holds a NAME.jsonl for each project. A line is a turn, and a session's turns are together:

    session       its number
    prompt        the user's words; null if the client or another agent began the turn
    acts          each {"edit": path} or {"command", "exit"}, where the root is /project and exit is
                  null if unknown. Tests, builds and linters have an "output", failures an "error"
    final         the agent's last message; empty if it was interrupted
    claims_done, labels.standing
                  optional: the message claims to be done; the prompt states a lasting rule

It may also hold moments.json, a list of the moments at which something earlier was needed. Each has
the fields of `moments.Moment`. Its `line` counts from 1, and its `act` is null for the prompt.
"""

from __future__ import annotations

import argparse
import gc
import io
import itertools
import json
import os
import random
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any
from unittest import mock

import moments
from harness import Project, Session, support

#: Each kind of interruption: the field of the reply that carries it, and words that it holds. The
#: first that fits names it. Whatever fits none is counted as "other", by its field.
_KINDS = (
    ("sent back, unproven: tests failed", "block", "has not passed since"),
    ("sent back, unproven: no check", "block", "is called done"),
    ("sent back, unproven: no test", "block", "are said to pass"),
    ("sent back: a promise to remember", "block", "nothing was recorded"),
    ("sent back: a rule", "block", "DEC-"),
    ("denied: three strikes", "denial", "three strikes"),
    ("denied: a rule", "denial", "Blocked by"),
    ("reminder", "denial", "Throughline, background only"),
    ("three strikes", "context", "three strikes"),
    ("nudge to record a rule", "context", "states a lasting rule"),
    ("recall: no match", "context", "No match found"),
    ("recall: pointers", "context", "Throughline recall"),
    ("reminder", "context", "Throughline, background only"),
    ("drift", "notice", "DRIFTING"),
    ("goal status", "notice", "goal status"),
)
_UNPROVEN = "sent back, unproven"
_FIELDS = {"block": "sent back", "denial": "denied", "context": "context", "notice": "notice"}

# The judge has its own plain idea of code and of a pass, so that it shares no fault with the hooks.
_PROSE = re.compile(r"\.(mdx?|txt|rst)$|^docs?/", re.I)
_PASSED = re.compile(r"^ok\s+\S+\s+(\(cached\)|[\d.]+s)|^PASS\b|\b[1-9]\d* pass(ed|ing)?\b", re.M)
_FAILED = re.compile(r"\bFAIL\b|\(fail\)|\b[1-9]\d* (fail(ed|ing)?|errors?)\b")

_NOT_FROM_THE_USER = "<task-notification><summary>A task has ended</summary></task-notification>"
#: File times lag the clock. Without this pause, a turn's edits would seem to be the next turn's.
_SECONDS_BETWEEN_TURNS = 0.025
#: For --drift: how many of another project's turns are spliced in, and how long a plan's text is.
_SPLICED_TURNS = 5
_SHORTEST_PLAN, _LONGEST_PLAN = 40, 1000


@dataclass
class Said:
    kind: str
    event: str
    #: The prompt, command, path or last message that it answered.
    cause: str
    text: str
    #: Where in the turn it was said; see `moments.START`.
    place: int
    #: A notice is for the user alone.
    reaches_agent: bool = True


@dataclass
class Turn:
    project: str
    line: int
    row: dict[str, Any]
    said: list[Said] = field(default_factory=list)
    follows_compaction: bool = False

    def heard(self, kind: str) -> bool:
        return any(said.kind.startswith(kind) for said in self.said)

    @property
    def edited(self) -> list[str]:
        return [act["edit"] for act in self.row["acts"] if "edit" in act]

    @property
    def edits_code(self) -> bool:
        return any(not _PROSE.search(path) for path in self.edited)

    @property
    def last_checks(self) -> list[dict[str, Any]]:
        """The tests, builds and linters after the last edit of code. Only those have an output."""
        checks: list[dict[str, Any]] = []
        for act in self.row["acts"]:
            if "edit" in act and not _PROSE.search(act["edit"]):
                checks = []
            elif "output" in act:
                checks.append(act)
        return checks

    @property
    def visibly_passed(self) -> bool:
        outputs = [act["output"] for act in self.last_checks]
        return any(_PASSED.search(output) and not _FAILED.search(output) for output in outputs)


def read_sessions(path: Path) -> list[list[Turn]]:
    lines = path.read_text("utf-8").split("\n")
    turns = [Turn(path.stem, at, json.loads(line)) for at, line in enumerate(lines, 1) if line]
    return [list(group) for _, group in itertools.groupby(turns, lambda turn: turn.row["session"])]


class Stage:
    """A generated project with an empty memory, in which one real project's sessions are played."""

    def __init__(self, project: Project, sessions: list[list[Turn]]) -> None:
        self.project = project
        self._writes = itertools.count()
        #: The files that the sessions edit stand for the project's own. Ours are left as they are.
        self._files: set[str] = set()
        for path in sorted({path for turn in itertools.chain(*sessions) for path in turn.edited}):
            if self._is_free(path):
                project.write(path, "")
                self._files.add(path)
        support.settle(project.root)

    def _is_free(self, path: str) -> bool:
        place = (self.project.root / path).resolve()
        if not place.is_relative_to(self.project.root.resolve()) or ".git" in place.parts:
            return False
        return not (place.exists() or any(folder.is_file() for folder in place.parents))

    def play(self, turns: list[Turn], name: str, acts: tuple[str, ...]) -> None:
        """One session. `acts` are the kinds of act to tell of: "edit" and "command"."""
        session = self.project.session(name=name)
        for turn in turns:
            if turn is turns[0] or turn.follows_compaction:
                source = "compact" if turn.follows_compaction else "startup"
                brief = session.start(source).context
                turn.said.append(Said("brief", source, "", brief, moments.START))
            prompt, final = turn.row["prompt"] or _NOT_FROM_THE_USER, turn.row["final"]
            _note(turn, "prompt", moments.PROMPT, prompt, session.prompt(prompt))
            for index, act in enumerate(turn.row["acts"]):
                if "edit" in act and "edit" in acts:
                    self._edit(session, turn, index, act["edit"])
                elif "command" in act and "command" in acts:
                    self._command(session, turn, index, act)
            # A turn that was interrupted has no Stop.
            if final:
                _note(turn, "stop", moments.STOP, final, session.stop(final))
            if turn.edited and acts:
                time.sleep(_SECONDS_BETWEEN_TURNS)
        session.end()

    def _edit(self, session: Session, turn: Turn, index: int, path: str) -> None:
        text = f"{next(self._writes)}\n"
        tool, given = session.edit_call(path, text, None)
        _note(turn, "edit", moments.before_act(index), path, session.before(tool, **given))
        if path in self._files:
            self.project.write(path, text)
        after = session.send("PostToolUse", tool_name=tool, tool_input=given, tool_response={})
        _note(turn, "edit", moments.after_act(index), path, after)

    def _command(self, session: Session, turn: Turn, index: int, act: dict[str, Any]) -> None:
        command = re.sub(r"(?<![\w.])/project\b", self.project.root.as_posix(), act["command"])
        before = session.before_shell(command)
        _note(turn, "command", moments.before_act(index), act["command"], before)
        after = session.after_shell(command, act["exit"], act.get("output") or act.get("error", ""))
        _note(turn, "command", moments.after_act(index), act["command"], after)


def _note(turn: Turn, event: str, place: int, cause: str, answer: Any) -> None:
    for name, label in _FIELDS.items():
        # One field may hold several messages, each of which opens with the product's name.
        for text in filter(None, re.split(r"\n(?=Throughline)", getattr(answer, name))):
            kinds = (kind for kind, where, words in _KINDS if where == name and words in text)
            kind = next(kinds, f"{label}: other")
            turn.said.append(Said(kind, event, cause, text, place, name != "notice"))


@contextmanager
def _in_this_process(project: Project) -> Iterator[None]:
    """Have the project's own `hook.py` answer each event here, and not in a new interpreter."""
    door = project.root / ".agents/throughline/hook.py"
    code = compile(door.read_text("utf-8"), door, "exec")

    def fire(client: str, command: str, data: bytes, *_: object) -> object:
        sys.argv[1:], sys.stdin = [client], io.TextIOWrapper(io.BytesIO(data))
        path = list(sys.path)
        with redirect_stdout(io.StringIO()) as printed:
            exec(code, {"__name__": "__main__", "__file__": str(door)})
        # The door prepares a process that is about to end.
        sys.path[:] = path
        gc.enable()
        return subprocess.CompletedProcess(command, 0, printed.getvalue().encode())

    with ExitStack() as patches:
        patches.enter_context(mock.patch.object(project, "fire", fire))
        patches.enter_context(mock.patch.object(os, "_exit", lambda code: None))
        patches.enter_context(mock.patch.multiple(sys, argv=[str(door)], stdin=None))
        patches.enter_context(mock.patch.dict(os.environ, project.env, clear=True))
        yield
    for name in [name for name in sys.modules if name.partition(".")[0] == "throughline"]:
        del sys.modules[name]


@contextmanager
def staged(name: str, sessions: list[list[Turn]], options: argparse.Namespace) -> Iterator[Stage]:
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        root = shutil.copytree(options.rendered, scratch / name, symlinks=True)
        project = support.Project(root, scratch / "home")
        stage = Stage(project, sessions)
        if options.rules:
            for line in Path(options.rules.replace("{}", name)).read_text("utf-8").splitlines():
                if words := shlex.split(line, comments=True):
                    project.run(*words)
        if options.quick:
            stack.enter_context(_in_this_process(project))
        yield stage
        if project.errors:
            print(f"The hooks logged errors in {name}:\n{project.errors[-2000:]}", file=sys.stderr)


def _render(checkout: Path | None, scratch: Path) -> Path:
    template = scratch / "template"
    if checkout:
        shutil.copytree(checkout, template, ignore=shutil.ignore_patterns(".git", ".venv"))
        support.git(template, "init", "-q")
        support.git(template, "add", "-A")
        support.git(template, "commit", "-qm", "Template")
    else:
        support.snapshot_template(template)
    goal = "Build and maintain this tool for its users."
    return Path(support.render(template, scratch / "rendered", project_name="replay", goal=goal))


def _share(turns: list[Turn], kind: str) -> str:
    count = sum(turn.heard(kind) for turn in turns)
    return f"{count} of {len(turns)} ({count / max(len(turns), 1):.1%})"


def print_figures(turns: list[Turn], needs: list[moments.Moment]) -> None:
    prompts = [turn for turn in turns if turn.row["prompt"]]
    coding = [turn for turn in turns if turn.edits_code and turn.row["final"]]
    passed = [turn for turn in coding if turn.visibly_passed]
    unchecked = [turn for turn in coding if not turn.last_checks]
    called_done = [turn for turn in unchecked if turn.row.get("claims_done")]
    standing = [turn for turn in prompts if turn.row.get("labels", {}).get("standing")]
    despite = sum(turn.heard(_UNPROVEN) for turn in coding if turn.last_checks)
    sessions = len({(turn.project, turn.row["session"]) for turn in turns})
    warnings = sum(turn.heard("drift") for turn in turns)
    figures = {
        **moments.figures(needs, turns),
        "Sent back, of turns that edit code": _share(coding, _UNPROVEN),
        "Sent back after a test visibly passed": _share(passed, _UNPROVEN),
        "Sent back though some check ran, of turns that edit code": (
            f"{despite} of {len(coding)} ({despite / max(len(coding), 1):.1%})"
        ),
        "Sent back, of turns with no check after the last edit": _share(unchecked, _UNPROVEN),
        "Sent back, of those that are labelled as claiming done": _share(called_done, _UNPROVEN),
        'Prompts told "No match"': _share(prompts, "recall: no match"),
        "Prompts that get any recall": _share(prompts, "recall"),
        "Prompts that get a nudge to record a rule": _share(prompts, "nudge"),
        "Nudged, of prompts that are labelled as stating a rule": _share(standing, "nudge"),
        "Drift warnings per 100 sessions": f"{100 * warnings / sessions:.1f} ({warnings})",
    }
    kinds = Counter(f"{said.kind}, at {said.event}" for turn in turns for said in turn.said)
    print(f"{sessions} sessions, {len(turns)} turns, {len(prompts)} prompts")
    for label, figure in (*figures.items(), *sorted(kinds.items())):
        print(f"  {label:58} {figure}")


def _ends(text: str, length: int = 400) -> str:
    text = " ".join(text.split())
    return text if len(text) <= length else f"{text[: length // 2]} … {text[-length // 2 :]}"


def print_samples(turns: list[Turn], size: int, only: str) -> None:
    found = [(turn, said) for turn in turns for said in turn.said if size and only in said.kind]
    for kind in sorted({said.kind for _, said in found}):
        cases = [(turn, said) for turn, said in found if said.kind == kind]
        print(f"\n## {kind} ({len(cases)})")
        for turn, said in random.Random(1).sample(cases, min(size, len(cases))):
            print(f"\n{turn.project}:{turn.line} {said.event}: {_ends(said.cause)}")
            if kind.startswith("sent back"):
                for act in turn.last_checks[-3:]:
                    command, output = _ends(act["command"], 160), _ends(act["output"], 160)
                    print(f"  $ {command} [exit {act['exit']}] {output}")
            print(said.text if kind == "brief" else f"  > {_ends(said.text, 700)}")


def _parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("data", type=Path, help="a folder of NAME.jsonl files")
    add("--projects", nargs="+", metavar="NAME", help="only these")
    add("--sessions", type=int, metavar="N", help="only each project's first N")
    add("--quick", action="store_true", help="call the hooks in this process")
    add("--prompts-only", action="store_true", help="leave out the edits and the commands")
    add("--no-commands", action="store_true", help="leave out the commands, and so every check")
    add("--drift", action="store_true", help="splice projects under a plan; needs two or more")
    add("--donors", nargs="+", metavar="NAME", help="for --drift: splice in turns of these")
    add("--rules", metavar="FILE", help="verbs to run first, one a line; {} in FILE is the project")
    add("--template", type=Path, metavar="CHECKOUT", help="replay another copy of the template")
    add("--sample", type=int, default=5, metavar="N", help="how many of each kind to print")
    add("--kind", default="", metavar="WORDS", help="print samples only of kinds with these words")
    add("--missed", metavar="KIND", help="print each moment of this kind that was not met")
    add("--save", type=Path, metavar="FILE", help="write each turn and its replies as JSON lines")
    return parser.parse_args()


def replay(projects: dict[str, list[list[Turn]]], options: argparse.Namespace) -> list[Turn]:
    acts: tuple[str, ...] = ("edit",) if options.no_commands else ("edit", "command")
    played: list[Turn] = []
    for name, sessions in projects.items():
        with staged(name, sessions, options) as stage:
            for number, session in enumerate(sessions):
                stage.play(session, f"s{number}", () if options.prompts_only else acts)
        turns = list(itertools.chain(*sessions))
        print(f"\n# {name}: ", end="")
        print_figures(turns, options.moments)
        played += turns
    if len(projects) > 1:
        print("\n# All: ", end="")
        print_figures(played, options.moments)
    return played


def splice(projects: dict[str, list[list[Turn]]], options: argparse.Namespace) -> list[Turn]:
    """Play each session under a plan made of its first words, and then another project's turns."""
    stretches = defaultdict(list)
    for name in options.donors or projects:
        for session in read_sessions(options.data / f"{name}.jsonl"):
            whole = [turn for turn in session if turn.row["prompt"] and turn.row["final"]]
            if len(whole) >= _SPLICED_TURNS:
                stretches[name].append(whole[:_SPLICED_TURNS])
    chance, played = random.Random(1), []
    for name, sessions in projects.items():
        donors = [other for other in stretches if other != name]
        planned = [session for session in sessions if len(_plan_of(session)) >= _SHORTEST_PLAN]
        if not (donors and planned):
            print(f"\n# {name}: no session to play, or no other project to splice in")
            continue
        warned = noticed = 0
        with staged(name, sessions, options) as stage:
            for number, own in enumerate(planned):
                stretch = chance.choice(stretches[chance.choice(donors)])
                foreign = [Turn(turn.project, turn.line, turn.row) for turn in stretch]
                plan = stage.project.write(
                    f"DOCS/plans/p{number}.md", f"# Plan\n\n- Status: active\n\n{_plan_of(own)}\n"
                )
                stage.play(own + foreign, f"s{number}", ("edit",))
                plan.unlink()
                warned += sum(turn.heard("drift") for turn in own)
                noticed += any(turn.heard("drift") for turn in foreign)
                played += own
        count = len(planned)
        print(f"\n# {name}: {count} sessions, each under a plan")
        print(f"  Drift warnings per 100 sessions   {100 * warned / count:.1f} ({warned})")
        print(f"  Another project's turns noticed   {noticed / count:.0%} ({noticed})")
    return played


def _plan_of(session: list[Turn]) -> str:
    """What the user first asked for or, where the client began the session, what the agent did."""
    first = session[0].row
    return " ".join((first["prompt"] or first["final"]).split())[:_LONGEST_PLAN]


def main() -> None:
    options = _parse_options()
    names = options.projects or sorted(path.stem for path in options.data.glob("*.jsonl"))
    paths = [options.data / f"{name}.jsonl" for name in names]
    donors = [options.data / f"{name}.jsonl" for name in options.donors or ()]
    if not paths or not all(path.is_file() for path in paths + donors):
        sys.exit(f"{options.data} must hold a NAME.jsonl for each project.")
    projects = {path.stem: read_sessions(path)[: options.sessions] for path in paths}
    options.moments = moments.read(options.data)
    compactions = {(m.project, m.line) for m in options.moments if m.kind == "compaction"}
    for turn in itertools.chain(*itertools.chain(*projects.values())):
        turn.follows_compaction = (turn.project, turn.line) in compactions
    with tempfile.TemporaryDirectory() as scratch:
        options.rendered = _render(options.template, Path(scratch))
        turns = (splice if options.drift else replay)(projects, options)
    print_samples(turns, options.sample, options.kind)
    moments.print_missed(options.moments, turns, options.missed)
    if options.save:
        options.save.write_text("".join(f"{json.dumps(asdict(turn))}\n" for turn in turns), "utf-8")


if __name__ == "__main__":
    main()
