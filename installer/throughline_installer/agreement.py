"""Gets the working agreement, and our git rules, into files that the project already had."""

from __future__ import annotations

import re
from collections.abc import Iterator

from . import text
from .answers import DEFAULT, clients_of
from .blocks import RulebookBlock
from .layout import OVERRIDES, RULEBOOKS, SHARED_RULEBOOK, VENDORED, generators
from .plan import Plan
from .reconcile import label_for
from .source import Answers, Files, Template
from .vendored import Marked

#: In a file of the project's own, this line would switch the linter off for its text too.
_LINTER_OFF = b"\n<!-- markdownlint-disable-file -->\n"


def add_blocks(plan: Plan, answers: Answers, files: Files) -> None:
    for name, body in bodies(plan, answers, files).items():
        block = RulebookBlock(name, plan.read(name))
        if block.body is None:
            plan.write(name, block.with_block(body), "append")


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


def refresh_blocks(plan: Plan, earlier: Files, wanted: Files, restore: set[str]) -> None:
    """A block that was taken out stays out, but for `restore`. A newly chosen agent's is added."""
    for name, body in wanted.items():
        block = RulebookBlock(name, plan.read(name))
        if block.body is not None:
            merged = text.merge(block.body, earlier.get(name, block.body), body)
            plan.write(name, block.with_block(merged), label_for(merged))
        elif name not in earlier or name in (*OVERRIDES, *restore):
            plan.write(name, block.with_block(body), "append")
    # A rulebook's block goes once its import of the shared one brings the agreement.
    for name in earlier.keys() - wanted.keys():
        block = RulebookBlock(name, plan.read(name))
        if block.body == earlier[name] and not plan.same_file(name, SHARED_RULEBOOK):
            plan.write(name, block.without_block(), "trim")


def keep_own_lines(plan: Plan, base: Files, new: Files) -> None:
    """Where the agreement moves out of a rulebook that we wrote, what the user added stays."""
    for name in RULEBOOKS:
        mine = plan.read(name)
        moved = VENDORED.encode() in base.get(name, b"") and VENDORED.encode() not in new.get(
            name, b""
        )
        if mine and moved and name in new and not plan.same_file(name, SHARED_RULEBOOK):
            own = text.added_lines(mine, base[name]).lstrip(b"\r\n")
            plan.write(name, text.ending_like(mine, new[name] + b"\n" * bool(own)) + own, "merge")


def add_git_rules(plan: Plan, template: Template, answers: Answers) -> None:
    """Where the memory folder has its own .gitignore or .gitattributes, add what it lacks."""
    own = [name for name in answers["own_files"] if name in (".gitignore", ".gitattributes")]
    others = [name for name in answers["own_files"] if name not in own]
    ours = template.render(DEFAULT, {**answers, "own_files": others}) if own else {}
    for name in own:
        path = f"{answers['memory_dir']}/{name}"
        content = plan.read(path) or b""
        # git cannot read UTF-16, so the transcript would not be ignored.
        if b"\0" in content:
            text.require_utf8(path, content)
        plan.write(path, Marked(path, content).with_block(ours[path]), "append")


def bodies(plan: Plan, answers: Answers, files: Files) -> Files:
    """Each own rulebook's block: the whole agreement, or an import where its client expands one."""
    ours = [name for name in RULEBOOKS if name in files]
    own = [name for name in RULEBOOKS if name in answers["own_files"] and takes_block(plan, name)]
    # A link to a rulebook that we wrote needs nothing.
    own = [name for name in own if not any(plan.same_file(name, other) for other in ours)]
    clients = [client for client in clients_of(answers) if client["rulebook"] in own]
    agreement = files.get(f"{answers['memory_dir']}/RULEBOOK.md")
    found = {}
    for client in clients:
        if agreement and not client["rule_file"]:
            found[client["rulebook"]] = agreement
    for client in clients:
        served = SHARED_RULEBOOK in found and imports_shared(plan, client["rulebook"])
        if client["rule_file"] in files and not (served or is_elsewhere(plan, client["rulebook"])):
            found[client["rulebook"]] = files[client["rule_file"]].replace(b"@../../", b"@")
    for client in clients_of(answers):
        name = client["reads"][0][0]
        if name in OVERRIDES and plan.read(name) is not None and takes_block(plan, name):
            if not plan.same_file(name, client["rulebook"]):
                found[name] = agreement or files.get(client["rulebook"], b"")
    return {name: body.replace(_LINTER_OFF, b"") for name, body in found.items()}


def takes_block(plan: Plan, name: str) -> bool:
    """The rule file and the brief serve one that is generated, not UTF-8 or other projects' too."""
    content = plan.read(name) or b""
    is_open = text.is_utf8(content) and not generators(plan.root)
    return plan.is_inside(name) and (is_open or b"throughline:begin" in content)


def is_elsewhere(plan: Plan, name: str) -> bool:
    """A link to another folder, from which a client starts the file's imports."""
    return (plan.root / name).resolve().parent != plan.root


def imports_shared(plan: Plan, rulebook: str) -> bool:
    content = plan.read(rulebook)
    if content is None:
        return True  # the one that we write will
    folder = (plan.root / rulebook).resolve().parent
    imports = re.findall(rb"(?<![\w`])@([./]*AGENTS\.md)\b", content)
    names = [rulebook, *(str(folder / name.decode()) for name in imports)]
    return any(plan.same_file(name, SHARED_RULEBOOK) for name in names)
