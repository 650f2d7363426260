"""Adds our entries to a client's settings file and takes them out, keeping all else."""

from __future__ import annotations

import json
from decimal import Decimal
from typing import Any

from . import json_text
from .layout import CLIENT_SETTINGS, VENDORED
from .vendored import Client, Refusal, blank_comments

Json = dict[str, Any]
HOOK = f"{VENDORED}/hook.py"
_OUR_PERMISSIONS = ("allow", "ask")


def merged(name: str, mine: bytes, rendered: bytes) -> bytes:
    """Entries that are there stay as and where they are: Codex ties its trust to both."""
    settings, ours = parse(name, mine), json.loads(rendered)
    # Only at the first install, so that a permission which the user took out stays out.
    if HOOK not in json.dumps(settings):
        for kind, rules in ours.get("permissions", {}).items():
            present = settings.setdefault("permissions", {}).setdefault(kind, [])
            present += [rule for rule in rules if rule not in present]
        if _rulebooks_named(ours, CLIENT_SETTINGS[name]):
            _name_rulebook(settings, CLIENT_SETTINGS[name])
    if "version" in ours:
        settings.setdefault("version", ours["version"])
    for event, groups in ours["hooks"].items():
        present = settings.setdefault("hooks", {}).setdefault(event, [])
        if HOOK not in json.dumps(present):
            present += groups
    return mine if settings == parse(name, mine) else json_text.edited(mine, settings)


def without_ours(name: str, content: bytes) -> Json:
    """The settings less all that we add, and less any container left empty."""
    settings = parse(name, content)
    _unname_rulebook(settings, CLIENT_SETTINGS[name])
    hooks = {}
    for event, groups in settings.get("hooks", {}).items():
        trimmed = [_group_without_ours(group) for group in groups]
        hooks[event] = [group for group in trimmed if group]
    permissions = dict(settings.get("permissions", {}))
    for kind in permissions.keys() & _OUR_PERMISSIONS:
        permissions[kind] = [rule for rule in permissions[kind] if VENDORED not in str(rule)]
    rest = dict(settings)
    for key, section in (("hooks", hooks), ("permissions", permissions)):
        rest[key] = {kind: value for kind, value in section.items() if value != []}
        if not rest[key]:
            del rest[key]
    return {} if list(rest) == ["version"] else rest


def parse(name: str, content: bytes) -> Json:
    client = CLIENT_SETTINGS.get(name, {})
    try:
        text = content.decode("utf-8-sig")
        if client.get("allows_comments"):
            text = blank_comments(text)
        settings: Json = json.loads(
            text if text.strip() else "{}",
            object_pairs_hook=_without_repeats,
            parse_float=_exact_float,
            parse_constant=_exact_float,
        )
        _check_shape(settings)
        _rulebooks_named(settings, client)
    except (ValueError, RecursionError) as error:
        banned = (
            "trailing commas" if client.get("allows_comments") else "comments or trailing commas"
        )
        raise Refusal(
            f"{name} cannot be merged exactly: {error}.\n"
            f"Make it plain JSON, with no {banned}, and try again."
        ) from error
    return settings


def _rulebooks_named(settings: Json, client: Client) -> list[str]:
    """The files that a client's settings tell it to read."""
    if "reads_setting" not in client:
        return []
    section, key = client["reads_setting"]
    if not isinstance(settings.get(section, {}), dict):
        raise ValueError(f'"{section}" must be an object')
    named = settings.get(section, {}).get(key, [])
    if not isinstance(named, str | list):
        raise ValueError(f'"{key}" must be a name or a list')
    return [named] if isinstance(named, str) else named


def _name_rulebook(settings: Json, client: Client) -> None:
    """We write the name with ./ in front, by which an uninstall tells it from the user's."""
    section, key = client["reads_setting"]
    names = _rulebooks_named(settings, client) or client["reads"][0]
    ours = f"./{client['rulebook']}"
    if client["rulebook"] not in names and ours not in names:
        settings.setdefault(section, {})[key] = [*names, ours]


def _unname_rulebook(settings: Json, client: Client) -> None:
    names = _rulebooks_named(settings, client)
    if not names:
        return
    section, key = client["reads_setting"]
    theirs = [name for name in names if name != f"./{client['rulebook']}"]
    if theirs in ([], client["reads"][0]):
        del settings[section][key]
    elif theirs != names or len(theirs) == 1:
        settings[section][key] = theirs[0] if len(theirs) == 1 else theirs
    if not settings[section]:
        del settings[section]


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
