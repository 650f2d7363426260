"""Three strikes: the same command failing in the same way, and trying it again blind."""

from __future__ import annotations

from ..base.text import clip, terms
from ..memory.derived import stamp
from ..shell.effects import ASKS
from ..work.activity import fingerprint

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..clients import Event, Reply
    from ..memory.project import Project
    from ..memory.session import Session
    from ..shell.effects import Effects
    from ..shell.programs import Call
    from ..step import Hook


_STRIKES = 3
#: These wait on the world outside, where the same try may rightly be made again.
_POLLS = """
sleep start-sleep curl wget http nc ping pg_isready redis-cli mysqladmin pgrep lsof ss wait-on
invoke-webrequest test-netconnection ps kill
"""
_SERVICES = ("gh", "kubectl", "docker", "systemctl", "aws", "gcloud", "az", "npx")
_POLLING = "checks watch view wait get status ps inspect logs is-active"
_TEMPORARY = ("/tmp/", "/var/folders/", "\\temp\\")
_UNITS = (
    "s",
    "ms",
    "us",
    "µs",
    "ns",
    "m",
    "min",
    "sec",
    "secs",
    "second",
    "seconds",
    "milliseconds",
)
_LABELS = "pid process thread goroutine seed time took duration duration_ms elapsed"
_SIGNS = str.maketrans(dict.fromkeys("()[]{}<>,;='\"", " "))


def count(
    event: Event, cwd: str, effects: Effects, project: Project, session: Session, reply: Reply
) -> None:
    key, strikes = fingerprint(cwd, event.command), session.context.strikes
    if event.exit_code is None:
        return
    failure, times = strikes.pop(key, ("", 0))
    if event.exit_code in (0, 130) or _is_no_failure(event, effects.calls):
        return
    seen = signature(event.output.replace(project.root, "")) + str(event.exit_code)
    strikes[key] = (seen, times := times + 1 if seen == failure else 1)
    if len(strikes) > 30:
        del strikes[next(iter(strikes))]
    if times >= _STRIKES:
        session.context.stuck[key] = stamp(project, ("failure",))
        reply.tell_agent(
            f"Throughline, three strikes: this command has failed {times} times in the same way. "
            "Stop and diagnose: read the error, name the cause, and test that before you try again."
            f" {_known(event, project)}"
        )


def check_retry(hook: Hook) -> None:
    event, project, reply = hook.event, hook.project, hook.reply
    stuck = hook.session.context.stuck
    if event.waits:
        # It waits on something, and no event follows it.
        stuck.clear()
    if reply.block or stuck.get(fingerprint(event.cwd, event.command)) != stamp(
        project, ("failure",)
    ):
        return
    said = (
        "this command has failed three times in the same way, and nothing has changed since. "
        f"Diagnose it, then change something, record it (`{project.command} add failure TITLE "
        "--symptom TEXT`) or ask the user. If you are waiting for something, put `sleep` before it."
    )
    if project.enforcement == "block":
        reply.block = f"Blocked by three strikes: {said}"
    else:
        reply.tell_agent(f"Warning, three strikes: {said}")


def _is_no_failure(event: Event, calls: list[Call]) -> bool:
    polls = _POLLS.split()
    polling = {*_POLLING.split(), *polls}
    if any(c.name in polls or (c.name in _SERVICES and polling & set(c.args[:5])) for c in calls):
        return True
    asks = [
        c.name in ASKS.split() or c.words[:2] in (["git", "grep"], ["git", "diff"]) for c in calls
    ]
    return event.exit_code == 1 and any(asks[-1:] if event.output.strip() else asks)


def signature(output: str) -> str:
    """A mark for a failure, leaving out what differs between two runs of the same one."""
    text = output if len(output) < 12_000 else output[:4000] + output[-8000:]
    words = ["", *text.lower().translate(_SIGNS).split(), ""]
    kept = (
        word
        for before, word, after in zip(words, words[1:], words[2:])
        if word.isalpha() or not _varies(before.strip(":-"), word.strip(".:"), after.strip("."))
    )
    return fingerprint(*kept)


def _varies(before: str, word: str, after: str) -> bool:
    """Whether a word is a timing, a time, an address, a temporary path or a generated name."""
    if not word.strip("-_*─━") or word.startswith("tmp") or any(p in word for p in _TEMPORARY):
        return True
    shape = "".join("9" if char.isdigit() else char for char in word[:200])
    if "9" not in shape:
        return False
    unit = shape.lstrip("9.:+").removeprefix("m9").lstrip("9.")
    labelled = after in (*_UNITS, "panicked") or before in _LABELS.split()
    timing = unit in _UNITS or (not unit and labelled)
    hexes = "".join(char if char in "9abcdef" else " " for char in shape).split()
    generated = any("9" in run and len(run) >= (8 if run.strip("9") else 10) for run in hexes)
    places = ("9:99:99", "9999-99-99", "9.9.9.9:9", "localhost:9", "node:9")
    address = "0x" in word or (
        "@" in word and not word.rpartition("@")[2].strip("0123456789abcdef")
    )
    return timing or generated or address or any(place in shape for place in places)


def _known(event: Event, project: Project) -> str:
    """The recorded failure that this looks most like, or how to record it."""
    seen = set(terms(f"{event.output[:4000]} {event.output[-8000:]}"))
    scored = []
    for record in project.records.of("failure"):
        for words in map(terms, (record.get("symptom"), record.title)):
            shared = len(seen.intersection(words))
            if shared >= max(min(2, len(words)), len(words) * 0.6, 1):
                scored.append((shared, record))
        if event.command.strip() in record.all("test"):
            scored.append((0, record))
    if not scored:
        return f"Record it with `{project.command} add failure TITLE --symptom TEXT`."
    record = max(scored, key=lambda pair: pair[0])[1]
    cause = f' Its recorded cause: "{clip(record.get("cause"), 300)}"' * bool(record.get("cause"))
    return f"It looks like {record.id} ({clip(record.title, 120)}; {record.status}).{cause}"
