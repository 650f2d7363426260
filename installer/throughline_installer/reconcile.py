"""Works out how to bring a project from one render of the template to another.

The vendored code is left to `generated`.
"""

from __future__ import annotations

import contextlib
import json
import os
import posixpath
import re

from . import client_settings, generated, json_text, text
from .layout import CLIENT_SETTINGS, PLUGINS, SETTINGS
from .plan import Plan
from .source import Files
from .vendored import Refusal

#: git would read conflict markers in these as patterns, and go on obeying the old lines.
_LISTS_OF_PATTERNS = (".gitignore", ".gitattributes")


def reconcile(plan: Plan, base: Files, new: Files, user_owned: set[str], restore: bool) -> None:
    """`base` is what the project was last given. With `restore`, deleted files come back."""
    for name, content in new.items():
        if generated.is_generated(name):
            continue
        mine = plan.read(name)
        seed = posixpath.basename(name) in user_owned
        always_needed = seed or name in (SETTINGS, *CLIENT_SETTINGS, *PLUGINS)
        deleted_by_user = name in base and not (restore or always_needed)
        if mine is not None and not seed:
            _merge(plan, name, mine, base.get(name), content)
        elif not deleted_by_user and not os.path.lexists(plan.root / name):
            plan.write(name, content)
    for name in sorted(base.keys() - new.keys()):
        users = posixpath.basename(name) in user_owned or name in CLIENT_SETTINGS
        if not users and not generated.is_generated(name):
            remove_unless_edited(plan, name, base[name])


def _merge(plan: Plan, name: str, mine: bytes, base: bytes | None, new: bytes) -> None:
    if name in CLIENT_SETTINGS:
        plan.write(name, client_settings.merged(name, mine, new), "merge")
    elif name == SETTINGS:
        plan.write(name, new if base is None else _with_changed_settings(plan, mine, base, new))
    elif base is not None:
        merged = text.merge(mine, base, new)
        if text.CONFLICT in merged and posixpath.basename(name) in _LISTS_OF_PATTERNS:
            merged = text.ending_like(mine, new) + text.added_lines(mine, base)
        plan.write(name, merged, "update" if text.lf(mine) == base else label_for(merged))
    elif text.lf(mine) != new:
        plan.notes.append(f"{name} is the project's own, and is left as it is")


def label_for(merged: bytes) -> str:
    return "conflict" if text.CONFLICT in merged else "merge"


def remove_unless_edited(plan: Plan, name: str, rendered: bytes) -> None:
    mine = plan.read(name)
    if mine is None:
        return
    if text.lf(mine) == rendered:
        plan.remove(name)
    else:
        plan.notes.append(f"{name} is no longer used, but has your edits, so it stays")


def _with_changed_settings(plan: Plan, mine: bytes, base: bytes, new: bytes) -> bytes:
    """Merged by key, as conflict markers in this file would stop every hook."""
    if text.lf(mine) == base:
        return text.ending_like(mine, new)
    before, after = json.loads(base), json.loads(new)
    changed = {key: value for key, value in after.items() if before.get(key) != value}
    try:
        settings = client_settings.parse(SETTINGS, mine)
    except Refusal:
        plan.notes.append(f"{SETTINGS} was not valid JSON: each value that could be read is kept")
        salvaged = json_text.edited(new, {**after, **_salvaged(mine), **changed})
        return text.ending_like(mine, salvaged)
    merged = {**after, **settings, **changed}
    return mine if merged == settings else json_text.edited(mine, merged)


def _salvaged(broken: bytes) -> client_settings.Json:
    """The settings that stand at the start of a line. In a conflict, the user's come first."""
    content = broken.decode("utf-8-sig", "replace")
    found: client_settings.Json = {}
    for key in re.finditer(r'(?m)^[ \t{]*"(\w+)"\s*:\s*', content):
        with contextlib.suppress(ValueError):
            value, _ = json.JSONDecoder().raw_decode(content, key.end())
            found.setdefault(key[1], value)
    return found
