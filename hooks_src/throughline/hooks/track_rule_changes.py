"""Notices rules that were added, edited, ended or lifted during the session.

It tells the user of a rule that has stopped blocking, and leaves new and edited rules for the next
prompt to announce. It runs first at every event but the session's end, and has nothing to do while
the files that hold the rules are as they were.
"""

from __future__ import annotations

from ..session.hook import Hook


def before_tool(hook: Hook) -> None:
    from ..rules import index
    from ..rules.known import KnownRules

    rules, known = index.current(hook), hook.session.state(KnownRules)
    if known.stamp != rules.stamp:
        from ..rules.tracking import catch_up

        catch_up(hook, rules, known)


def on_start(hook: Hook) -> None:
    from ..rules.allowances import note_lifted

    before_tool(hook)
    note_lifted(hook)


on_prompt = on_stop = on_start


def after_tool(hook: Hook) -> None:
    """Only a verb of ours, or an edit in the memory folder, is likely to have changed a rule."""
    edited = [hook.project.relative(edit.moved_to or edit.path) for edit in hook.event.edits]
    if hook.verbs or any(map(hook.project.in_memory, edited)):
        on_start(hook)
