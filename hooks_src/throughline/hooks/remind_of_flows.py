"""Names the flow that an edited file is in."""

from __future__ import annotations

from ..session.hook import Hook


def after_tool(hook: Hook) -> None:
    if hook.event.edits:
        from ..brief import notices

        notices.remind_of_flows(hook)
