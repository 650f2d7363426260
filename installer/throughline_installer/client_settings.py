"""Adds our entries to a client's settings file and takes them out, keeping all else."""

from __future__ import annotations

import codecs
import json
import re
from decimal import Decimal
from typing import Any

from .layout import VENDORED
from .text import ending_like
from .vendored import Refusal

Json = dict[str, Any]
HOOK = f"{VENDORED}/hook.py"
_OUR_PERMISSIONS = ("allow", "ask")
_FLAT_LIST = re.compile(r'\[\n((?:[ \t]+(?:"(?:[^"\\]|\\.)*"|[\w.+-]+),?\n)+)[ \t]*\]')


def merged(name: str, mine: bytes, rendered: bytes) -> bytes:
    """Entries that are there stay as and where they are: Codex ties its trust to both."""
    settings, ours = parse(name, mine), json.loads(rendered)
    # Only at the first install, so that a permission which the user took out stays out.
    if HOOK not in json.dumps(settings):
        for kind, rules in ours.get("permissions", {}).items():
            present = settings.setdefault("permissions", {}).setdefault(kind, [])
            present += [rule for rule in rules if rule not in present]
    for event, groups in ours["hooks"].items():
        present = settings.setdefault("hooks", {}).setdefault(event, [])
        if HOOK not in json.dumps(present):
            present += groups
    return mine if settings == parse(name, mine) else dumped_like(mine, settings)


def without_ours(settings: Json) -> Json:
    """`settings` less our hooks and permissions, and less any container left empty."""
    hooks = {}
    for event, groups in settings.get("hooks", {}).items():
        trimmed = [_group_without_ours(group) for group in groups]
        hooks[event] = [group for group in trimmed if group]
    permissions = dict(settings.get("permissions", {}))
    for kind in permissions.keys() & _OUR_PERMISSIONS:
        permissions[kind] = [rule for rule in permissions[kind] if VENDORED not in str(rule)]
    rest = dict(settings)
    for key, section in (("hooks", hooks), ("permissions", permissions)):
        rest[key] = {name: value for name, value in section.items() if value != []}
        if not rest[key]:
            del rest[key]
    return rest


def parse(name: str, content: bytes) -> Json:
    try:
        settings: Json = json.loads(
            content.decode("utf-8-sig").strip() or "{}",
            object_pairs_hook=_without_repeats,
            parse_float=_exact_float,
            parse_constant=_exact_float,
        )
        _check_shape(settings)
    except (ValueError, RecursionError) as error:
        raise Refusal(
            f"{name} cannot be merged exactly: {error}.\n"
            "Make it plain JSON, with no comments or trailing commas, and try again."
        ) from error
    return settings


def dumped_like(model: bytes, settings: Json) -> bytes:
    indent = re.search(rb'\n([ \t]+)"', model)
    text = json.dumps(settings, indent=indent[1].decode() if indent else 2, ensure_ascii=False)
    text = _FLAT_LIST.sub(lambda found: _list_like(model, found), text)
    mark = codecs.BOM_UTF8 if model.startswith(codecs.BOM_UTF8) else b""
    return mark + ending_like(model, text.encode(errors="backslashreplace") + b"\n")


def _list_like(model: bytes, found: re.Match[str]) -> str:
    """On one line, as Prettier has it: a list that the user had so, and ours of one item."""
    items = [line.strip() for line in found[1].rstrip("\n").split("\n")]
    one_line = f"[{' '.join(items)}]"
    only_ours = len(items) == 1 and VENDORED in one_line
    if only_ours or one_line.encode(errors="backslashreplace") in model:
        return one_line
    return found[0]


def _group_without_ours(group: Json) -> Json | None:
    if HOOK not in json.dumps(group):
        return group
    others = [handler for handler in group.get("hooks", []) if HOOK not in json.dumps(handler)]
    return {**group, "hooks": others} if others else None


def _check_shape(settings: object) -> None:
    if not isinstance(settings, dict):
        raise ValueError("it is not an object")
    hooks, permissions = settings.get("hooks", {}), settings.get("permissions", {})
    if not isinstance(hooks, dict) or not isinstance(permissions, dict):
        raise ValueError('"hooks" and "permissions" must be objects')
    rules = {kind: permissions.get(kind, []) for kind in _OUR_PERMISSIONS}
    for key, value in [*hooks.items(), *rules.items()]:
        if not isinstance(value, list):
            raise ValueError(f'"{key}" must be a list')


def _without_repeats(pairs: list[tuple[str, Any]]) -> Json:
    found: Json = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f'"{key}" is given twice')
        found[key] = value
    return found


def _exact_float(text: str) -> float:
    if not Decimal(text).is_finite() or Decimal(repr(float(text))) != Decimal(text):
        raise ValueError(f"the number {text} would not be written back as it is")
    return float(text)
