"""Gets the working agreement, and our git rules, into files that the project already had."""

from __future__ import annotations

import re
from collections.abc import Iterator

from . import text
from .answers import uses
from .blocks import Marked
from .layout import CLAUDE_RULE, RULEBOOKS
from .plan import Plan
from .reconcile import label_for
from .source import Answers, Files, Template

CODEX_READS_BYTES = 32768


def add_blocks(plan: Plan, answers: Answers, files: Files) -> None:
    for name, body in bodies(plan, answers, files).items():
        marked = Marked(name, plan.read(name) or b"")
        if marked.body is None:
            _append(plan, name, marked.with_block(body))


def origins(plan: Plan, recorded: Files, past: Iterator[Files]) -> Files:
    """The text that each block came from. `copier update` moves the revision and no block."""
    blocks = {name: Marked(name, plan.read(name) or b"").body for name in recorded}
    found = dict(recorded)
    while any(blocks[name] not in (None, found[name]) for name in found):
        if (older := next(past, None)) is None:
            break
        for name in found.keys() & older.keys():
            found[name] = text.nearest(blocks[name] or found[name], [found[name], older[name]])
    return found


def refresh_blocks(plan: Plan, earlier: Files, wanted: Files) -> None:
    """A block that the user took out stays out; one for a newly chosen agent is added."""
    for name, body in wanted.items():
        marked = Marked(name, plan.read(name) or b"")
        if marked.body is not None:
            merged = text.merge(marked.body, earlier.get(name, marked.body), body)
            plan.write(name, marked.with_block(merged), label_for(merged))
        elif name not in earlier:
            _append(plan, name, marked.with_block(body))
    # CLAUDE.md's block goes once its import of AGENTS.md brings the agreement.
    for name in () if plan.same_file(*RULEBOOKS) else earlier.keys() - wanted.keys():
        marked = Marked(name, plan.read(name) or b"")
        if marked.body == earlier[name]:
            plan.write(name, marked.without_block(), "trim")


def _append(plan: Plan, name: str, content: bytes) -> None:
    plan.write(name, content, "append")
    if name == "AGENTS.md" and len(content) > CODEX_READS_BYTES:
        plan.notes.append("Codex reads only 32 KiB of AGENTS.md: move our block higher")


def drop_second_copy(plan: Plan) -> None:
    """Claude Code pays for all that it loads, so the rule file goes where a block does its job."""
    for name in RULEBOOKS if _claude_reads_agents(plan) else ("CLAUDE.md",):
        content = plan.changes[name][1] if name in plan.changes else plan.read(name)
        if Marked(name, content or b"").body is not None and plan.read(CLAUDE_RULE) is None:
            plan.changes.pop(CLAUDE_RULE, None)


def add_git_rules(plan: Plan, template: Template, answers: Answers) -> None:
    """Where the memory folder has its own .gitignore or .gitattributes, add what it lacks."""
    for name in (".gitignore", ".gitattributes"):
        if name in answers["own_files"]:
            (source,) = template.folder.glob(f"template/*memory_dir*/{name}.jinja")
            path = f"{answers['memory_dir']}/{name}"
            marked = Marked(path, plan.read(path) or b"")
            plan.write(path, marked.with_block(text.lf(source.read_bytes())), "append")


def bodies(plan: Plan, answers: Answers, files: Files) -> Files:
    """Codex expands no imports, so its block is the whole agreement; Claude's is an import."""
    own = [name for name in RULEBOOKS if name in answers["own_files"] and _takes_block(plan, name)]
    if plan.same_file(*RULEBOOKS) and any(name in files for name in RULEBOOKS):
        return {}  # another name for the rulebook that we wrote
    agreement = files.get(f"{answers['memory_dir']}/RULEBOOK.md")
    found = {}
    if "AGENTS.md" in own and uses(answers, "codex") and agreement:
        found["AGENTS.md"] = agreement
    if "CLAUDE.md" in own and CLAUDE_RULE in files and not (found and _claude_reads_agents(plan)):
        found["CLAUDE.md"] = files[CLAUDE_RULE].replace(b"@../../", b"@")
    return found


def _takes_block(plan: Plan, name: str) -> bool:
    """Not one shared with other projects, nor UTF-16: the rule file and the brief serve those."""
    return plan.is_inside(name) and b"\0" not in (plan.read(name) or b"")


def _claude_reads_agents(plan: Plan) -> bool:
    claude = plan.read("CLAUDE.md")
    return (
        claude is None  # ours will import it
        or plan.same_file(*RULEBOOKS)
        or bool(re.search(rb"(?<![\w`])@(\./)?AGENTS\.md\b", claude))
    )
