"""Stops a blind retry of a command that has failed three times alike."""

from __future__ import annotations

from ..session.hook import Hook


def on_prompt(hook: Hook) -> None:
    if hook.session.is_stuck:
        from ..proof import strikes

        strikes.allow_retries(hook)


def before_tool(hook: Hook) -> None:
    if hook.session.is_stuck:
        from ..proof import strikes

        strikes.check_retry(hook)


def after_tool(hook: Hook) -> None:
    if hook.bears_on_strikes:
        from ..proof import strikes

        strikes.count_failure(hook)
