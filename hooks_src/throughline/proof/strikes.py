"""Three strikes: the same command failing in the same way, and trying it again blind."""

from __future__ import annotations

import time

from ..session.activity import fingerprint, head_log_size

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..clients import Event
    from ..project.project import Project
    from ..records.record import Record
    from ..session.hook import Hook
    from ..shell.effects import Effects
    from ..shell.programs import Call

_STRIKES = 3
_MOST_COMMANDS = 30
_MOST_OTHER_SESSIONS = 8
#: Of a long output, the characters that are read at its start and at its end.
_HEAD = 4000
_TAIL = 8000
#: A recorded failure matches if the output has this share of its symptom's or title's words.
_LIKENESS = 0.6

# Every tool event loads this module, so the lists of words are split only when one is needed.

#: These wait on the world outside, where the same try may rightly be made again.
_POLLS = """
sleep start-sleep curl wget http nc ping pg_isready redis-cli mysqladmin pgrep lsof ss wait-on
invoke-webrequest test-netconnection ps kill
"""
#: These do so too, if one of their first arguments is among `_POLLING_WORDS` or `_POLLS`.
_SERVICES = "gh kubectl docker systemctl aws gcloud az npx"
_POLLING_WORDS = "checks watch view wait get status ps inspect logs is-active"

_TIME_UNITS = "s ms us µs ns m min sec secs second seconds milliseconds"
#: A number after one of these differs from run to run.
_LABELS = "pid process thread goroutine seed time took duration duration_ms elapsed"
_TEMPORARY_FOLDERS = ("/tmp/", "/var/folders/", "\\temp\\")
#: A time, a date, two ports and a Node.js process, with 9 for any digit.
_VARYING_SHAPES = ("9:99:99", "9999-99-99", "9.9.9.9:9", "localhost:9", "node:9")
#: From these lengths on, a number is taken for a generated name.
_LONG_HEXADECIMAL = 8
_LONG_DECIMAL = 10
_PUNCTUATION = "()[]{}<>,;='\""


def check_retry(hook: Hook) -> None:
    """Before a command: deny it if it has struck out and nothing has changed since."""
    event, project, reply = hook.event, hook.project, hook.reply
    stuck = hook.session.context.stuck
    if not (stuck and event.command) or project.enforcement == "off":
        return
    if event.waits:
        # Waiting may mend things, and no later event will say that this command has run.
        stuck.clear()
        return
    struck = stuck.get(fingerprint(event.cwd, event.command))
    if reply.block or not struck:
        return
    stamp_then, when = struck
    if stamp_then != _stamp(project) or _has_changed_elsewhere(hook, when):
        return
    reason = (
        "this command has failed three times in the same way, and nothing has changed since. "
        f"Diagnose it, then change something, record it (`{project.command} add failure TITLE "
        "--symptom TEXT`) or ask the user. If you are waiting for something, put `sleep` before it."
    )
    if project.enforcement == "block":
        reply.deny(f"Blocked by three strikes: {reason}")
    else:
        reply.tell_agent(f"Warning, three strikes: {reason}")


def count_failure(hook: Hook) -> None:
    """After a tool: count a command's failure, and speak up at the third of a kind."""
    if not hook.event.command:
        allow_retries(hook)
    elif hook.started and hook.effects:
        if hook.effects.mends:
            allow_retries(hook)
        _count(hook, hook.started["cwd"], hook.effects)


def allow_retries(hook: Hook) -> None:
    """Something has happened that may mend a failing command, whichever agent runs it."""
    for context in hook.session.contexts.values():
        context.stuck.clear()


def signature(output: str) -> str:
    """A name for a failure, leaving out what differs between two runs of the same one."""
    spaces = str.maketrans(_PUNCTUATION, " " * len(_PUNCTUATION))
    words = ["", *_both_ends(output).lower().translate(spaces).split(), ""]
    kept = []
    for before, word, after in zip(words, words[1:], words[2:]):
        if word.isalpha() or not _varies(before.strip(":-"), word.strip(".:"), after.strip(".")):
            kept.append(word)
    return fingerprint(*kept)


def _count(hook: Hook, cwd: str, effects: Effects) -> None:
    event, project, context = hook.event, hook.project, hook.session.context
    if event.exit_code is None and not hook.failed_a_check:
        return
    key = fingerprint(cwd, event.command)
    last_failure, times = context.strikes.pop(key, ("", 0))
    if not _has_failed(hook, effects.calls):
        return
    failure = signature(event.output.replace(project.root, "")) + str(event.exit_code)
    times = times + 1 if failure == last_failure else 1
    context.strikes[key] = (failure, times)
    if len(context.strikes) > _MOST_COMMANDS:
        oldest = next(iter(context.strikes))
        del context.strikes[oldest]
    if times >= _STRIKES:
        context.stuck[key] = (_stamp(project), time.time())
        _ask_for_diagnosis(hook, times)


def _stamp(project: Project) -> str:
    """It changes when a failure is recorded or HEAD moves. Either earns the command another try."""
    from ..project.derived import stamp

    return f"{stamp(project, ('failure',))} {head_log_size(project)}"


def _has_changed_elsewhere(hook: Hook, since: float) -> bool:
    """Whether another session, or the user in an editor, has changed something since then."""
    from ..session.changes import Changes, is_project_work
    from ..session.state import recent

    project = hook.project
    for other in recent(project)[:_MOST_OTHER_SESSIONS]:
        if other.id != hook.session.id and other.peek().root == project.root:
            ends = [window["end"] for window in other.turn.windows if window["writes"]]
            if any(at > since for at in (*other.turn.edited.values(), *ends)):
                return True
    changes = Changes(hook)
    paths = [path for path in changes.paths() if is_project_work(project, path)]
    return any(changes.changed_at(path) > since for path in paths)


def _has_failed(hook: Hook, calls: list[Call]) -> bool:
    event = hook.event
    if not (event.exit_code or hook.failed_a_check):
        return False
    from .runs import INTERRUPTED

    if event.exit_code == INTERRUPTED or any(_polls(call) for call in calls):
        return False
    if hook.failed_a_check:
        return True
    if event.exit_code != 1:
        return True
    # Exit code 1 may only be the answer "no", as from `grep`. If anything was printed, only the
    # line's last program can have given that answer.
    suspects = calls[-1:] if event.output.strip() else calls
    return not any(_answers_by_exit_code(call) for call in suspects)


def _polls(call: Call) -> bool:
    if call.name in _SERVICES.split():
        polling = _POLLING_WORDS.split() + _POLLS.split()
        return any(arg in polling for arg in call.args[:5])
    return call.name in _POLLS.split()


def _answers_by_exit_code(call: Call) -> bool:
    from ..shell.effects import is_question

    return is_question(call) or call.words[:2] in (["git", "grep"], ["git", "diff"])


def _both_ends(output: str) -> str:
    if len(output) <= _HEAD + _TAIL:
        return output
    return f"{output[:_HEAD]} {output[-_TAIL:]}"


def _varies(before: str, word: str, after: str) -> bool:
    """Whether a word is a ruled line, a temporary path, a timing, an address or a made-up name."""
    if not word.strip("-_*─━"):
        return True
    if word.startswith("tmp") or any(folder in word for folder in _TEMPORARY_FOLDERS):
        return True
    shape = "".join("9" if char.isdigit() else char for char in word[:200])
    if "9" not in shape:
        return False
    return (
        _is_measurement(before, shape, after)
        or _is_generated(shape)
        or _is_address(word)
        or any(varying in shape for varying in _VARYING_SHAPES)
    )


def _is_measurement(before: str, shape: str, after: str) -> bool:
    """As in "0.3s", "1m2.5s", "12 ms" and "pid 4711"."""
    units = _TIME_UNITS.split()
    unit = shape.lstrip("9.:+").removeprefix("m9").lstrip("9.")
    if unit:
        return unit in units
    # Rust prints a thread's number before "panicked".
    return after in units or after == "panicked" or before in _LABELS.split()


def _is_generated(shape: str) -> bool:
    """Whether it holds a long number, such as a hash or a timestamp."""
    numbers = "".join(char if char in "9abcdef" else " " for char in shape).split()
    for number in numbers:
        long = _LONG_DECIMAL if number.isdecimal() else _LONG_HEXADECIMAL
        if "9" in number and len(number) >= long:
            return True
    return False


def _is_address(word: str) -> bool:
    """As in "0x7f3a", and Java's "Cart@1b6d3586"."""
    _, at_sign, rest = word.rpartition("@")
    return "0x" in word or (at_sign == "@" and not rest.strip("0123456789abcdef"))


def _ask_for_diagnosis(hook: Hook, times: int) -> None:
    from ..base.text import clip

    text = (
        f"Throughline, three strikes: this command has failed {times} times in the same way. "
        "Stop and diagnose: read the error, name the cause, and test that before you try again."
    )
    record = _likeliest_failure(hook.event, hook.project)
    if not record:
        command = f"{hook.project.command} add failure TITLE --symptom TEXT"
        hook.reply.tell_agent(f"{text} Record it with `{command}`.")
        return
    text += f" It looks like {record.id} ({clip(record.title, 120)}; {record.status})."
    if cause := record.get("cause"):
        text += f' Its recorded cause: "{clip(cause, 300)}"'
    hook.reply.tell_agent(text, ids=[record.id])


def _likeliest_failure(event: Event, project: Project) -> Record | None:
    """The recorded failure that shares most words with the output, or has this test command."""
    from ..base.words import terms
    from ..records import store

    printed = set(terms(_both_ends(event.output)))
    scores: dict[Record, int] = {}
    for record in store.load(project).of("failure"):
        if event.command.strip() in record.all("test"):
            scores[record] = 0
        for text in (record.get("symptom"), record.title):
            words = set(terms(text))
            shared = len(printed & words)
            # One word in common is chance, unless there is only one.
            needed = max(min(2, len(words)), len(words) * _LIKENESS)
            if words and shared >= needed:
                scores[record] = max(shared, scores.get(record, 0))
    return max(scores, key=lambda record: scores[record], default=None)
