"""Notices rules that were added, edited, ended or lifted during the session.

It tells the user of a rule that has stopped blocking, and leaves new and edited rules for the next
prompt to announce. It has nothing to do while the files that hold the rules are as they were.
"""

from __future__ import annotations

from ..rules import index
from ..rules.known import KnownRules
from ..session.hook import Hook


def notice_edits(hook: Hook) -> None:
    rules, known = index.current(hook), hook.session.state(KnownRules)
    if known.stamp != rules.stamp:
        from ..rules.tracking import catch_up

        catch_up(hook, rules, known)


def notice_edits_and_allowances(hook: Hook) -> None:
    from ..rules.allowances import note_lifted

    notice_edits(hook)
    note_lifted(hook)


# Before a tool, `enforce_rules` reads the allowances itself if it is about to deny.
before_tool = notice_edits
on_start = on_prompt = after_tool = on_stop = notice_edits_and_allowances
