"""Denies what a rule forbids."""

from __future__ import annotations

from ..session.hook import Hook


def on_prompt(hook: Hook) -> None:
    if hook.session.asked or hook.session.answered:
        from ..rules import deny

        deny.hear_user(hook)
    if hook.may_meet_a_requirement:
        from ..rules import deny

        deny.note_passes(hook)


def before_tool(hook: Hook) -> None:
    from ..rules import deny

    deny.hold_to_rules(hook)


def after_tool(hook: Hook) -> None:
    if hook.event.given:
        from ..rules import deny

        deny.note_spelled(hook)
    if hook.session.asked or hook.session.answered:
        from ..rules import deny

        deny.hear_user(hook)
    if hook.may_meet_a_requirement:
        from ..rules import deny

        deny.note_passes(hook)


def on_stop(hook: Hook) -> None:
    from ..rules import deny

    deny.review_changes(hook)
