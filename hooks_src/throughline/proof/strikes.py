"""For three strikes: which failures count, when two are the same, and what may have mended one."""

from __future__ import annotations

import re

from ..base.text import both_ends, clip, fingerprint
from ..clients import Event
from ..project.derived import stamp
from ..project.project import Project
from ..session.hook import Hook, head_log_size
from ..shell.effects import is_question
from ..shell.programs import Call
from .verdict import INTERRUPTED

#: Of a long output, the characters that are read at its start and at its end.
_HEAD, _TAIL = 4000, 8000
#: A recorded failure matches if the output has this share of its symptom's or title's words.
_SHARE = 0.6
#: These wait on the world outside, where the same try may rightly be made again.
_POLLING = re.compile(
    r"(npx )?((start-)?sleep|curl|wget|http|nc|ping|pg_isready|redis-cli|mysqladmin|pgrep|lsof|ss"
    r"|wait-on|invoke-webrequest|test-netconnection|ps|kill) "
    r"|(gh|kubectl|docker|systemctl|aws|gcloud|az) (\S+ ){0,4}"
    r"(checks|watch|view|wait|get|status|ps|inspect|logs|is-active|curl|pg_isready|redis-cli) "
)
#: What differs between two runs of the same failure.
_VARYING = (
    # Temporary paths, and ruled lines, whose length follows from a timing.
    r"(/tmp/|/var/folders/|\\temp\\|\btmp)\S*|[-=_*\u2500\u2501]{2,}",
    # Timings, times and dates.
    r"\b(\d+m)?\d[\d.:]{0,20} ?([mun\xb5]?s|m|min|secs?|(milli)?seconds?)\b",
    r"\b(\d{4}-\d\d-\d\d|\d\d?:\d\d:\d\d)\S*",
    # Processes, threads and ports.
    r"\b(pid|process|thread|goroutine|seed|time|took|duration(_ms)?|elapsed)\W{1,3}\d[\d.:]*",
    r"\(\d+\) panicked|(localhost|node|\.\d+\.\d+):\d+",
    # Addresses, hashes and other made-up names.
    r"0x[\da-f]+|@[\da-f]+\b|\d{10,}|\b(?!\d+\b)[\da-f]{8}[\da-f-]*|\b\d{8}-[\da-f-]+",
)


def counts(calls: list[Call], event: Event, failed_a_check: bool) -> bool:
    """Whether a failure is a strike. Polling is none, and nor is "no" from `grep` or `diff`."""
    lines = [" ".join([call.name, *call.args[:5], ""]) for call in calls]
    if event.exit_code == INTERRUPTED or any(map(_POLLING.match, lines)):
        return False
    # If anything was printed, only the line's last program can have given that answer.
    suspects = calls[-1:] if event.output.strip() else calls
    asks = [is_question(c) or c.words[:2] in (["git", "grep"], ["git", "diff"]) for c in suspects]
    return failed_a_check or event.exit_code != 1 or not any(asks)


def signature(output: str) -> str:
    """A name for a failure, which is the same when it happens again."""
    return fingerprint(re.sub("|".join(_VARYING), " ", both_ends(output, _HEAD, _TAIL).lower()))


def circumstances(project: Project) -> str:
    """It changes when a failure is recorded or HEAD moves. Either earns a command another try."""
    return f"{stamp(project, ('failure',))} {head_log_size(project)}"


def has_changed(hook: Hook, since: float) -> bool:
    """Whether another session, or the user in an editor, has changed something since then."""
    from ..project.sources import is_project_work
    from ..session.changes import changes_of, other_sessions

    for other in other_sessions(hook):
        ends = [span["end"] for span in other.turn.spans if span["writes"]]
        if any(at > since for at in (*other.turn.edited.values(), *ends)):
            return True
    changes = changes_of(hook)
    paths = [path for path in changes.paths() if is_project_work(hook.project, path)]
    return any(changes.changed_at(path) > since for path in paths)


def advice(hook: Hook) -> tuple[str, list[str]]:
    """What the memory knows of the failure, and the id of the record that it is from."""
    from ..base.words import terms
    from ..records import store

    printed, scores = set(terms(both_ends(hook.event.output, _HEAD, _TAIL))), {}
    for record in store.load(hook.project).of("failure"):
        if hook.event.command.strip() in record.all("test"):
            scores[record] = 0
        for words in (set(terms(record.title)), set(terms(record.get("symptom")))):
            # One word in common is chance, unless there is only one.
            if words and len(printed & words) >= max(min(2, len(words)), len(words) * _SHARE):
                scores[record] = max(len(printed & words), scores.get(record, 0))
    if not scores:
        return f"Record it with `{hook.project.command} add failure TITLE --symptom TEXT`.", []
    record = max(scores, key=lambda record: scores[record])
    cause = record.get("cause") and f' Its recorded cause: "{clip(record.get("cause"), 300)}"'
    title = clip(record.title, 120)
    return f"It looks like {record.id} ({title}; {record.status}).{cause}", [record.id]
