"""Adds our entries to a client's settings file and takes them out, keeping all else."""

from __future__ import annotations

import json
from decimal import Decimal
from typing import Any

from . import json_text
from .layout import CLIENT_SETTINGS, VENDORED
from .text import require_utf8
from .vendored import Client, Refusal, blank_comments

Json = dict[str, Any]
HOOK = f"{VENDORED}/hook.py"
_OUR_PERMISSIONS = ("allow", "ask")
_DENY_WRITE = ("sandbox", "filesystem", "denyWrite")
#: Projects from before the sandbox setting lack these verbs too, and get both in one update.
_LATER_VERBS = ("try", "brief", "dismiss")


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
    if "sandbox" in ours:
        _protect_code(settings)
    if "version" in ours:
        settings.setdefault("version", ours["version"])
    for event, groups in ours["hooks"].items():
        present = settings.setdefault("hooks", {}).setdefault(event, [])
        if HOOK not in json.dumps(present):
            present += groups
        for group in present:
            if isinstance(group, dict) and HOOK in json.dumps(group):
                _renew(group, groups[0], CLIENT_SETTINGS[name], event)
    return mine if settings == parse(name, mine) else json_text.edited(mine, settings)


def _protect_code(settings: Json) -> None:
    """Hooks run outside the sandbox, so a command inside it must not rewrite them."""
    denied = list_at(settings, _DENY_WRITE)
    if f"./{VENDORED}" in denied:
        return
    set_list(settings, _DENY_WRITE, [*denied, f"./{VENDORED}"])
    allowed = settings.get("permissions", {}).get("allow", [])
    for rule in [rule for rule in allowed if str(rule).endswith(f" {VENDORED} list *)")]:
        later = [rule.replace(" list ", f" {verb} ") for verb in _LATER_VERBS]
        allowed += [each for each in later if each not in allowed]


def list_at(settings: Json, keys: tuple[str, ...]) -> list[Any]:
    """The list under these keys, or an empty one. ValueError if something else is there."""
    value = settings.get(keys[0], {} if keys[1:] else [])
    if keys[1:] and isinstance(value, dict):
        return list_at(value, keys[1:])
    if keys[1:] or not isinstance(value, list):
        raise ValueError(f'"{keys[0]}" must be {"an object" if keys[1:] else "a list"}')
    return value


def set_list(settings: Json, keys: tuple[str, ...], values: list[Any]) -> None:
    """An empty list is taken out, with each object that this leaves empty."""
    if keys[1:]:
        set_list(settings.setdefault(keys[0], {}), keys[1:], values)
    else:
        settings[keys[0]] = values
    if not settings[keys[0]]:
        del settings[keys[0]]


def _renew(group: Json, ours: Json, client: Client, event: str) -> None:
    """Replaces a matcher or a command that an earlier release wrote, and none of the user's."""
    if "matcher" in group and group["matcher"] == client["events"][event].get("earlier_matcher"):
        group["matcher"] = ours["matcher"]
    if str(group.get("command")).startswith(client.get("earlier_command_start", ())):
        group["command"] = ours["command"]


def without_ours(name: str, content: bytes) -> Json:
    """The settings less all that we add, and less any container left empty."""
    settings = parse(name, content)
    _unname_rulebook(settings, CLIENT_SETTINGS[name])
    denied = (
        list_at(settings, _DENY_WRITE) if CLIENT_SETTINGS[name].get("takes_permissions") else []
    )
    if f"./{VENDORED}" in denied:
        set_list(settings, _DENY_WRITE, [path for path in denied if path != f"./{VENDORED}"])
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
    require_utf8(name, content)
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
        if client.get("takes_permissions"):
            list_at(settings, _DENY_WRITE)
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
