"""Gets the working agreement, and our git rules, into files that the project already had."""

from __future__ import annotations

import re
from collections.abc import Iterator

from . import text
from .answers import clients_of
from .blocks import RulebookBlock
from .layout import RULEBOOKS, SHARED_RULEBOOK
from .plan import Plan
from .reconcile import label_for
from .source import Answers, Files, Template
from .vendored import CLIENTS, guest

#: In a file of the project's own, this line would switch the linter off for its text too.
_LINTER_OFF = b"\n<!-- markdownlint-disable-file -->\n"


def add_blocks(plan: Plan, answers: Answers, files: Files) -> None:
    for name, body in bodies(plan, answers, files).items():
        block = RulebookBlock(name, plan.read(name))
        if block.body is None:
            _append(plan, name, block.with_block(body))


def origins(plan: Plan, recorded: Files, past: Iterator[Files]) -> Files:
    """The text that each block came from. `copier update` moves the revision and no block."""
    blocks = {name: RulebookBlock(name, plan.read(name)).body for name in recorded}
    found = dict(recorded)
    while any(blocks[name] not in (None, found[name]) for name in found):
        older = next(past, None)
        if older is None:
            break
        for name in found.keys() & older.keys():
            found[name] = text.nearest(blocks[name] or found[name], [found[name], older[name]])
    return found


def refresh_blocks(plan: Plan, earlier: Files, wanted: Files) -> None:
    """A block that the user took out stays out; one for a newly chosen agent is added."""
    for name, body in wanted.items():
        block = RulebookBlock(name, plan.read(name))
        if block.body is not None:
            merged = text.merge(block.body, earlier.get(name, block.body), body)
            plan.write(name, block.with_block(merged), label_for(merged))
        elif name not in earlier:
            _append(plan, name, block.with_block(body))
    # A rulebook's block goes once its import of the shared one brings the agreement.
    for name in earlier.keys() - wanted.keys():
        block = RulebookBlock(name, plan.read(name))
        if block.body == earlier[name] and not plan.same_file(name, SHARED_RULEBOOK):
            plan.write(name, block.without_block(), "trim")


def _append(plan: Plan, name: str, content: bytes) -> None:
    plan.write(name, content, "append")
    for client in CLIENTS.values():
        limit = client["rulebook_bytes"]
        if client["rulebook"] == name and limit and len(content) > limit:
            plan.notes.append(
                f"{client['label']} reads only {limit // 1024} KiB of {name}: move our block higher"
            )


def drop_second_copy(plan: Plan) -> None:
    """A client pays for all that it loads, so its rule file is not added where a block serves."""
    for client in CLIENTS.values():
        if not client["rule_file"] or plan.read(client["rule_file"]) is not None:
            continue
        loaded = [client["rulebook"]]
        if _imports_shared(plan, client["rulebook"]):
            loaded.append(SHARED_RULEBOOK)
        if any(RulebookBlock(name, plan.outcome(name)).body is not None for name in loaded):
            plan.changes.pop(client["rule_file"], None)


def add_git_rules(plan: Plan, template: Template, answers: Answers) -> None:
    """Where the memory folder has its own .gitignore or .gitattributes, add what it lacks."""
    for name in (".gitignore", ".gitattributes"):
        if name in answers["own_files"]:
            (source,) = template.folder.glob(f"template/*memory_dir*/{name}.jinja")
            path = f"{answers['memory_dir']}/{name}"
            marked = guest.Marked(path, plan.read(path) or b"")
            plan.write(path, marked.with_block(text.lf(source.read_bytes())), "append")


def bodies(plan: Plan, answers: Answers, files: Files) -> Files:
    """Each own rulebook's block: the whole agreement, or an import where its client expands one."""
    ours = [name for name in RULEBOOKS if name in files]
    own = [name for name in RULEBOOKS if name in answers["own_files"] and _takes_block(plan, name)]
    # A link to a rulebook that we wrote needs nothing.
    own = [name for name in own if not any(plan.same_file(name, other) for other in ours)]
    clients = [client for client in clients_of(answers) if client["rulebook"] in own]
    agreement = files.get(f"{answers['memory_dir']}/RULEBOOK.md")
    found = {}
    for client in clients:
        if agreement and not client["rule_file"]:
            found[client["rulebook"]] = agreement
    for client in clients:
        served = SHARED_RULEBOOK in found and _imports_shared(plan, client["rulebook"])
        if client["rule_file"] in files and not served:
            found[client["rulebook"]] = files[client["rule_file"]].replace(b"@../../", b"@")
    return {name: body.replace(_LINTER_OFF, b"") for name, body in found.items()}


def _takes_block(plan: Plan, name: str) -> bool:
    """Not one shared with other projects, nor UTF-16: the rule file and the brief serve those."""
    return plan.is_inside(name) and b"\0" not in (plan.read(name) or b"")


def _imports_shared(plan: Plan, rulebook: str) -> bool:
    content = plan.read(rulebook)
    if content is None:
        return True  # the one that we write will
    imported = re.search(rb"(?<![\w`])@(\./)?AGENTS\.md\b", content)
    return bool(imported) or plan.same_file(rulebook, SHARED_RULEBOOK)
