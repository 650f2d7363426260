"""Works out how to bring a project from one render of the template to another.

The vendored code is left to `generated`.
"""

from __future__ import annotations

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


def reconcile(plan: Plan, base: Files, new: Files, user_owned: set[str], restore: set[str]) -> None:
    """`base` is what the project was last given. Of deleted files, those in `restore` come back."""
    for name, content in new.items():
        if generated.is_generated(name):
            continue
        mine = plan.read(name)
        seed = posixpath.basename(name) in user_owned
        always_needed = seed or name in (SETTINGS, *CLIENT_SETTINGS, *PLUGINS)
        deleted_by_user = name in base and not (name in restore or always_needed)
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
        if base != new:
            text.require_utf8(name, mine)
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
    text.require_utf8(SETTINGS, mine)
    try:
        settings = client_settings.parse(SETTINGS, mine)
    except Refusal:
        plan.notes.append(f"{SETTINGS} was not valid JSON: it is mended, and every value is kept")
        salvaged = json_text.edited(new, {**after, **_salvaged(mine, set(before)), **changed})
        return text.ending_like(mine, salvaged)
    merged = {**after, **settings, **changed}
    return mine if merged == settings else json_text.edited(mine, merged)


def _salvaged(broken: bytes, expected: set[str]) -> client_settings.Json:
    """The setting that starts each line, on the user's side of a conflict. None may be unclear."""
    content = text.before_updating(text.lf(broken)).decode("utf-8-sig")
    found: client_settings.Json = {}
    doubtful = set()
    for key in re.finditer(r'(?m)^[ \t{]*"(\w+)"\s*:\s*', content):
        try:
            value, _ = json.JSONDecoder().raw_decode(content, key.end())
        except ValueError:
            doubtful.add(key[1])
        else:
            if found.setdefault(key[1], value) != value:
                doubtful.add(key[1])
    if unread := sorted(doubtful | (expected - found.keys())):
        raise Refusal(
            f"{SETTINGS} is not valid JSON, and does not say clearly what to keep for "
            f"{', '.join(unread)}. Mend it, or restore it from git, and try again."
        )
    return found
