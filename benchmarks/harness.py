"""What the benchmarks share: a generated project full of made-up memory, and a fair stopwatch."""

from __future__ import annotations

import importlib
import json
import os
import random
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
support = importlib.import_module("support.project")

#: A `support.project.Project` or `Session`; the tests' helpers carry no annotations.
Project = Any
Session = Any

_SUBJECTS = """billing checkout invoice cart search login session cache queue webhook export import
report email upload thumbnail audit tenant refund coupon inventory shipping review catalog payout
ledger profile feed alert backup sitemap locale currency tax fraud wishlist rating""".split()
_ASPECTS = """retries pagination validation logging timeouts storage indexing batching encoding
permissions throttling migrations rollout naming metrics ordering expiry locking""".split()
_TOOLS = """redis postgres sqlite kafka celery grpc graphql protobuf nginx stripe sentry vite
webpack pydantic alembic terraform docker rabbitmq memcached elasticsearch""".split()
_REQUESTS = (
    "add {aspect} to the {subject} page",
    "the {subject} tests are red, please look at the {aspect}",
    "refactor the {subject} module so that {aspect} is in one place",
    "try {tool} for {subject} {aspect} and tell me how it goes",
    "write a short note on {subject} and {other} for the release",
)


def _words(chance: random.Random) -> dict[str, str]:
    subject, other = chance.sample(_SUBJECTS, 2)
    tool, rival = chance.sample(_TOOLS, 2)
    aspect = chance.choice(_ASPECTS)
    return {"subject": subject, "other": other, "tool": tool, "rival": rival, "aspect": aspect}


def decisions_text(count: int, blocking: int = 0) -> str:
    """A ledger in which the first `blocking` decisions forbid something, and five are pinned."""
    chance, records = random.Random(1), []
    for n in range(1, count + 1):
        lines = [
            f"## DEC-{n:03} — {{subject}} {{aspect}} through {{tool}}\n",
            "- Why: {rival} made {aspect} hard to reason about once {other} grew.",
            "- Chosen: {tool}",
            "- Rejected: {rival} — one more thing to run",
            f"- Affects: src/{{subject}}/part{n % 50}/**",
        ]
        if n <= blocking:
            forbidden = (f"command: tool{n} install", f"path: vendor{n}/**", f"text: legacy{n}(")
            lines.append(f"- Forbid {forbidden[n % 3]}")
        if n > 5 and n % 4 == 0:
            lines.append(f"- Parent: DEC-{chance.randrange(1, n):03}")
        if n <= 5:
            lines.append("- Pin: yes")
        lines.append(f"- Recorded: 2026-{1 + n * 11 // count:02}-15 · msg {n * 20} · uid u{n:05}\n")
        records.append("\n".join(lines).format(**_words(chance)))
    return "# Decisions\n\n" + "\n".join(reversed(records))


def typed_decisions_text(count: int) -> str:
    """The same ledger as a person would type it, with no line that `add` writes."""
    lines = decisions_text(count).split("\n")
    return "\n".join(line for line in lines if not line.startswith("- Recorded: "))


def transcript_text(count: int) -> str:
    chance, entries = random.Random(2), []
    for n in range(1, count + 1):
        text = ". Then ".join(chance.choice(_REQUESTS).format(**_words(chance)) for _ in range(2))
        entries.append(
            f"===== [2026-06-01 10:00:00] session=old{n // 40} msg={n} =====\n{text}\n\n"
        )
    return "".join(entries)


@contextmanager
def generated(
    decisions: int = 0, messages: int = 0, blocking: int = 0, commit: str = "", **answers: object
) -> Iterator[Project]:
    """A committed project in a temporary folder, made from the working tree or from `commit`."""
    with tempfile.TemporaryDirectory() as scratch:
        template = Path(scratch, "template")
        if commit:
            support.git(scratch, "clone", "-q", "--no-tags", support.REPO, template)
            support.git(template, "checkout", "-q", commit)
        else:
            support.snapshot_template(template)
        root = support.render(template, Path(scratch, "project"), **answers)
        # The hooks' `python3` and the yardstick must be one interpreter, with no shim before it.
        folder = Path(scratch, "bin")
        folder.mkdir()
        (folder / "python3").symlink_to(os.path.realpath(sys.executable))
        project = support.Project(root, Path(scratch, "home"), folder / "python3")
        if decisions:
            project.write("DOCS/DECISIONS.md", decisions_text(decisions, blocking))
        if messages:
            project.write("DOCS/_raw/user_messages.txt", transcript_text(messages))
        project.git("init", "-qb", "main")
        project.commit()
        yield project


@dataclass
class Case:
    """A command to time. `prepare` runs before each round, off the clock."""

    argv: list[str]
    cwd: Path
    env: dict[str, str]
    stdin: bytes = b""
    prepare: Callable[[], object] = lambda: None
    seconds: list[float] = field(default_factory=list)
    cpu_seconds: list[float] = field(default_factory=list)
    output: bytes = b""

    def once(self, prefix: tuple[str, ...] = ()) -> subprocess.CompletedProcess[bytes]:
        self.prepare()
        started, cpu_before = time.perf_counter(), _children_cpu()
        done = subprocess.run(
            [*prefix, *self.argv], input=self.stdin, cwd=self.cwd, env=self.env, capture_output=True
        )
        self.seconds.append(time.perf_counter() - started)
        self.cpu_seconds.append(_children_cpu() - cpu_before)
        self.output = done.stdout
        return done

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)

    @property
    def cpu(self) -> float:
        """The median of user and system time, the shell's and git's included."""
        return statistics.median(self.cpu_seconds)

    def megabytes(self) -> float:
        return self.peak()[0]

    def peak(self) -> tuple[float, float]:
        """One more run's peak resident megabytes and its CPU seconds.

        It is started from a small parent, since a child inherits its parent's peak.
        """
        watch = (
            "import os, sys; child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ);"
            "print(os.wait4(child, 0)[2].ru_maxrss, file=sys.stderr)"
        )
        done = self.once((sys.executable, "-I", "-S", "-c", watch))
        self.seconds.pop()
        units_in_megabyte = 2**20 if sys.platform == "darwin" else 2**10
        return int(done.stderr.split()[-1]) / units_in_megabyte, self.cpu_seconds.pop()


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def bare(project: Project) -> Case:
    return Case([project.python, "-I", "-S", "-c", "pass"], project.root, project.env)


def verb(project: Project, *args: str) -> Case:
    return Case([project.python, ".agents/throughline", *args], project.root, project.env)


def hook(session: Session, event: str, **fields: object) -> Case:
    """An event, through the command that the session's client has registered for it."""
    command = session.launcher(event, "")
    return _event(session, command, json.dumps(session.payload(event, **fields)).encode())


def last_sent(session: Session) -> Case:
    """The event that the session has just sent, to be sent again."""
    return _event(session, *session.sent)


def _event(session: Session, command: str, payload: bytes) -> Case:
    project = session.project
    shell = str(shutil.which("sh" if session.client in ("claude", "opencode") else "bash"))
    return Case([shell, "-c", command], project.root, project.hook_env(session.client), payload)


def race(cases: list[Case], rounds: int = 60, warm_up: int = 3) -> None:
    """Time the cases in turns, so that a busy moment slows all alike."""
    for _ in range(warm_up + rounds):
        for case in cases:
            case.once()
    for case in cases:
        del case.seconds[:warm_up]
        del case.cpu_seconds[:warm_up]
