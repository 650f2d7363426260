"""The one offer, in a first brief, to have the rules of the project's rulebooks enforced."""

from __future__ import annotations

from .. import clients
from ..base import files
from ..project.project import STATE
from ..project.section import Section
from ..session.hook import Hook

#: It holds `_MADE`, or else the state of the rulebooks when they last had nothing to offer.
_OFFER, _MADE = f"{STATE}/import-offer", "made"
_TEXT = (
    "Lines in {where} that may be rules, and that no hook enforces: {count}. Offer once, in a "
    "sentence, to enforce them. If the user agrees, use the import-rules skill (`import rules`)."
)


def import_rules(hook: Hook) -> list[Section]:
    project, event = hook.project, hook.event
    is_first_brief = hook.client.name and not event.agent and event.source != "compact"
    last = files.read_text(project.shared(_OFFER))
    if not is_first_brief or last == _MADE or project.enforcement == "off":
        return []
    names = {name for row in clients.facts().values() for read in row["reads"] for name in read}
    state = str(files.state_of([f"{project.root}/{name}" for name in sorted(names)]))
    if state == last:
        return []
    # Noted first, so that a rulebook which cannot be read is tried only once.
    files.write(project.shared(_OFFER), state)
    from ..rules import importing, rulebooks

    plan = importing.Plan(project, rulebooks.find(project)[0], whole=True)
    lines = [passage for _, passage in plan.listed.values()] + [rule.passage for rule in plan.new]
    if not lines:
        return []
    files.write(project.shared(_OFFER), _MADE)
    where = ", ".join(list(dict.fromkeys(passage.path for passage in lines))[:3])
    text = _TEXT.format(where=where[:200], count=len(lines))
    return [Section("Rulebooks:", [text], rank=8, share=500)]
