"""`throughline uninstall`: take out our code, entries and blocks, and leave the memory."""

from __future__ import annotations

import contextlib
import re
from pathlib import Path

from . import (
    agreement,
    client_settings,
    delivery,
    exclusions,
    generated,
    ignoring,
    json_text,
    repository,
    text,
)
from .answers import require
from .blocks import RulebookBlock
from .layout import CLIENT_SETTINGS, RULEBOOKS, VENDORED
from .plan import Plan
from .reconcile import remove_unless_edited
from .source import Source
from .vendored import Project, Refusal, backup


def uninstall(source: Source, root: Path, dry_run: bool) -> int:
    answers_file, recorded = require(root)
    memory = recorded["memory_dir"]
    template = source.earlier(recorded["_commit"]) or source
    rendered = template.render(answers_file, recorded)

    plan = Plan(root)
    for name in CLIENT_SETTINGS:
        remove_entries(plan, name)
    for name in RULEBOOKS:
        _remove_agreement(plan, name, rendered.get(name))
    delivery.remove_extras(plan)
    handled = (answers_file, *CLIENT_SETTINGS, *RULEBOOKS, f"{VENDORED}/", f"{memory}/")
    for name, content in rendered.items():
        if not name.startswith(handled):
            remove_unless_edited(plan, name, content)
    for name in generated.files_present(plan):
        plan.remove(name)
    plan.remove(answers_file)
    agreement.add_git_rules(plan, source, recorded)
    ignoring.remove_lines(plan, memory)
    exclusions.remove(plan, recorded, rendered)

    print(f"Removing Throughline from {root}:")
    plan.show()
    if dry_run:
        print("Nothing was changed.")
        return 0
    # Broken settings are no reason to stay.
    with contextlib.suppress(Refusal):
        if left := backup.discard_copy(Project(str(root))):
            print(f"  {'note':<8} {left}")
    plan.apply()
    print(f"Done. The memory stays in {memory}/, and git still ignores its transcript.")
    return 0


def remove_entries(plan: Plan, name: str) -> None:
    """Take what we added out of a client's settings file."""
    mine = plan.read(name)
    if mine is None or VENDORED.encode() not in mine:
        return
    rest = client_settings.without_ours(name, mine)
    # Where nothing else has changed since the install, git still has the user's own layout.
    original = repository.last_version_without(plan.root, name, VENDORED.encode())
    with contextlib.suppress(Refusal):
        if original and client_settings.without_ours(name, original) == rest:
            plan.write(name, text.ending_like(mine, text.lf(original)), "restore")
            return
    trimmed = json_text.edited(mine, rest)
    has_comments = b"/" in trimmed
    if rest or has_comments:
        plan.write(name, trimmed, "trim")
    else:
        plan.remove(name)


def _remove_agreement(plan: Plan, name: str, rendered: bytes | None) -> None:
    mine = plan.read(name)
    if mine is None:
        return
    if rendered is None:
        plan.write(name, RulebookBlock(name, mine).without_block(), "trim")
    elif not text.added_lines(mine, rendered).strip():
        for same in RULEBOOKS:
            if plan.same_file(name, same):
                plan.remove(same)
    else:
        # The import stays, or what is left would hide the shared rulebook from its client.
        ours = re.sub(rb"\A@AGENTS\.md.*\n", b"", rendered)
        plan.write(name, text.added_lines(mine, ours), "trim")
        plan.notes.append(f"{name} keeps the lines that you wrote")
