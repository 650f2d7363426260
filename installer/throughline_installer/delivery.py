"""Sees that each client loads the whole agreement, and only one copy of it."""

from __future__ import annotations

import json
import re

from .agreement import imports_shared, is_elsewhere, takes_block
from .answers import clients_of
from .blocks import RulebookBlock
from .layout import OVERRIDES, RULEBOOKS, SHARED_RULEBOOK
from .plan import Plan
from .source import Answers, Files
from .vendored import CLIENTS, Client, Marked


def settle(plan: Plan, answers: Answers, files: Files) -> None:
    """Call this once the blocks are planned."""
    for client in clients_of(answers):
        if client["rule_file"]:
            _settle_rule_file(plan, client, files)
        if client["rulebook_bytes"]:
            _fit_within_limit(plan, client)
        reads_both = [SHARED_RULEBOOK] in client["reads"] and client["expands_imports"]
        for name in RULEBOOKS:
            if reads_both and re.search(rb"(?m)^@(\./)?AGENTS\.md\s*$", plan.outcome(name) or b""):
                plan.notes.append(
                    f"{client['label']} reads {SHARED_RULEBOOK} twice, as {name} imports it: "
                    f"write that line as @{SHARED_RULEBOOK}#claude-only"
                )


def less_needless_setting(plan: Plan, answers: Answers, files: Files) -> Files:
    """A client whose own file imports the shared rulebook is not told to read that again."""
    files = dict(files)
    for client in clients_of(answers):
        own = client["reads"][0][0]
        has_setting = "reads_setting" in client and client["settings"] in files
        if has_setting and plan.read(own) and imports_shared(plan, own):
            settings = json.loads(files[client["settings"]])
            del settings[client["reads_setting"][0]]
            files[client["settings"]] = json.dumps(settings, indent=2).encode() + b"\n"
    return files


def remove_extras(plan: Plan) -> None:
    """Our blocks in overriding rulebooks, and the limits that we raised."""
    for name in OVERRIDES:
        block = RulebookBlock(name, plan.read(name))
        if block.body is not None and not plan.same_file(name, SHARED_RULEBOOK):
            plan.write(name, block.without_block(), "trim")
    for client in CLIENTS.values():
        for name in client.get("bytes_setting", [])[:1]:
            marked = Marked(name, plan.read(name) or b"")
            if marked.body is not None:
                plan.write_or_remove(name, marked.without_block() or None, "trim")


def _fit_within_limit(plan: Plan, client: Client) -> None:
    """Our block goes first in a long rulebook, and the limit rises so that nothing is lost."""
    limit, longest = client["rulebook_bytes"], 0
    for name in client["reads"][0]:
        content = plan.outcome(name) or b""
        if len(content) <= limit or not takes_block(plan, name):
            continue
        longest = max(longest, len(content))
        block = RulebookBlock(name, content)
        if block.body is not None and b"throughline:end -->" not in content[:limit]:
            plan.write(name, block.with_block_first(block.body), "insert")
    if not longest:
        return
    config, key = client["bytes_setting"]
    marked = Marked(config, plan.read(config) or b"")
    if key.encode() not in marked.without_block() and plan.is_inside(config):
        raised = limit * (longest // limit + 1)
        plan.write(config, marked.with_block_first(f"{key} = {raised}\n".encode()), "insert")
        if config in plan.changes:
            plan.notes.append(
                f"{client['label']} read only {limit:,} bytes, so {config} raises that"
            )


def _settle_rule_file(plan: Plan, client: Client, files: Files) -> None:
    """A client pays for all that it loads, so its rule file is not added where a block serves."""
    rulebook, rule_file = client["rulebook"], client["rule_file"]
    if rule_file not in files or plan.read(rule_file) is not None:
        return
    block = RulebookBlock(rulebook, plan.outcome(rulebook))
    if is_elsewhere(plan, rulebook) and (block.body or b"").startswith(b"@"):
        # This import was written for the root, and leads nowhere from the link's target.
        plan.write(rulebook, block.without_block(), "trim")
        plan.write(rule_file, files[rule_file])
        return
    loaded = [rulebook, SHARED_RULEBOOK] if imports_shared(plan, rulebook) else [rulebook]
    if any(RulebookBlock(name, plan.outcome(name)).body is not None for name in loaded):
        plan.changes.pop(rule_file, None)
