"""Stops blind retries of a command that keeps failing in the same way.

After the third such failure, the agent is told to diagnose. A fourth try is denied until something
happens that may have mended it. It has nothing to do while no command fails.
"""

from __future__ import annotations

import time

from ..base.text import fingerprint
from ..session.hook import Hook

_STRIKES = 3
_MOST_COMMANDS = 30


class Strikes:
    """Kept with the session, by `_key`."""

    def __init__(self) -> None:
        #: How each command last failed, and how many times in a row.
        self.counts: dict[str, tuple[str, int]] = {}
        #: For each that has struck out: the circumstances then, and the time.
        self.struck_out: dict[str, tuple[str, float]] = {}


def on_prompt(hook: Hook) -> None:
    hook.session.state(Strikes).struck_out = {}


def before_tool(hook: Hook) -> None:
    event, project, state = hook.event, hook.project, hook.session.state(Strikes)
    if event.waits:
        # Waiting may mend things, and no later event will say that this command has run.
        state.struck_out = {}
    struck = state.struck_out and state.struck_out.get(_key(hook, event.cwd))
    if not struck or hook.reply.block or project.enforcement == "off":
        return
    from ..proof import strikes

    if struck[0] != strikes.circumstances(project) or strikes.has_changed(hook, since=struck[1]):
        return
    reason = (
        "this command has failed three times in the same way, and nothing has changed since. "
        f"Diagnose it, then change something, record it (`{project.command} add failure TITLE "
        "--symptom TEXT`) or ask the user. If you are waiting for something, put `sleep` before it."
        " Nothing in this line ran."
    )
    if project.enforcement == "block":
        hook.reply.deny(f"Blocked by three strikes: {reason}")
    else:
        hook.reply.tell_agent(f"Warning, three strikes: {reason}")


def after_tool(hook: Hook) -> None:
    event, effects, state = hook.event, hook.effects, hook.session.state(Strikes)
    if not effects or effects.mends:
        # An edit, another tool, or a command that does more than look.
        state.struck_out = {}
    if not (effects and hook.started) or hook.project.enforcement == "off":
        return
    failed_a_check = effects.mends and _failed_a_check(hook)
    if event.exit_code is None and not failed_a_check:
        return
    key = _key(hook, hook.started["cwd"])
    last_failure, times = state.counts.pop(key, ("", 0))
    if not (event.exit_code or failed_a_check):
        return
    from ..proof import strikes

    if not strikes.counts(effects.calls, event, failed_a_check):
        return
    failure = f"{event.exit_code} {strikes.signature(event.output.replace(hook.project.root, ''))}"
    times = times + 1 if failure == last_failure else 1
    state.counts = dict([*state.counts.items(), (key, (failure, times))][-_MOST_COMMANDS:])
    if times >= _STRIKES:
        state.struck_out[key] = (strikes.circumstances(hook.project), time.time())
        advice, ids = strikes.advice(hook)
        hook.reply.tell_agent(
            f"Throughline, three strikes: this command has failed {times} times in the same way. "
            "Stop and diagnose: read the error, name the cause, and test that before you try "
            f"again. {advice}",
            ids,
        )


def _key(hook: Hook, cwd: str) -> str:
    return fingerprint(hook.event.agent, cwd, hook.event.command)


def _failed_a_check(hook: Hook) -> bool:
    """Whatever the exit code, which a pipe may hide."""
    from ..proof.verdict import FAILED, checks_run, worst

    return worst(checks_run(hook)) == FAILED
