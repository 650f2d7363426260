"""A broken rule, and how it is explained."""

from __future__ import annotations

from ..base.text import clip, size
from ..project.project import Project
from ..session.hook import Hook
from .index import Rule, RuleIndex, current, id_of
from .known import KnownRules

#: Bytes for one rule's explanation, and for two together, so that a reply keeps to its budget.
_ROOM_FOR_ONE, _ROOM_FOR_TWO = 620, 550


class Verdict:
    """`what` ends the sentence "It ...". `remedy` is what to do, if more than to leave it."""

    def __init__(self, rule: Rule, what: str, path: str = "", remedy: str = "") -> None:
        self.rule, self.what, self.path, self.remedy = rule, what, path, remedy
        self.key, self.rule_id = rule.key, id_of(rule.key)
        #: It is no breach if the user agrees.
        self.asks = rule.field == "ask command"

    def reason(self, rules: RuleIndex) -> str:
        """Where room is short, the why gives way to what is broken and what to do instead."""
        why, instead = rules.row(f"reason {self.key}")
        ending = f" It {self.what}." + (f" Instead: {instead}." if instead else "")
        return clip(why, _ROOM_FOR_ONE - size(ending)) + ending

    def way_forward(self, project: Project) -> str:
        return (
            f"If the user has changed their mind, record a decision that supersedes {self.rule_id};"
            " for an exception that they agree to, run "
            f"`{project.command} allow {self.rule_id} --why REASON`."
        )


def explain(verdicts: list[Verdict], rules: RuleIndex) -> str:
    """The reasons of as many rules as a reply has room for, and the ids of the rest."""
    keys = list(dict.fromkeys(verdict.key for verdict in verdicts))
    lines = [next(each for each in verdicts if each.key == key).reason(rules) for key in keys[:2]]
    if size("".join(lines)) >= _ROOM_FOR_TWO:
        lines = lines[:1]
    if others := keys[len(lines) :]:
        lines.append(clip(f"Also: {', '.join(others)}.", 80))
    return "\n".join(lines)


def cited(verdicts: list[Verdict]) -> list[str]:
    return list(dict.fromkeys(verdict.rule_id for verdict in verdicts))


def not_lifted(hook: Hook, verdicts: list[Verdict]) -> list[Verdict]:
    """Those that stand in this session. The user hears once of a rule that could not be applied."""
    known = hook.session.state(KnownRules)
    for pattern in set(current(hook).too_slow()).difference(known.told):
        known.told.append(pattern)
        hook.reply.tell_user(
            f"Throughline skipped the pattern `{pattern[:120]}`, which took too long or needs a "
            "newer Python. Its rule did not hold here; make the pattern simpler."
        )
    if not verdicts:
        return []
    from .allowances import note_lifted

    lifted = note_lifted(hook)
    return [verdict for verdict in verdicts if verdict.rule_id not in lifted]
