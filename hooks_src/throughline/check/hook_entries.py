"""Are the hooks registered with each client that the project has chosen?"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from typing import Any

from .. import clients
from ..base import VENDORED, files
from ..project.project import Project
from ..records.record import Finding

HOOK = f"{VENDORED}/hook.py"
_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*")|//[^\r\n]*|/\*[\s\S]*?(?:\*/|\Z)')


def findings(project: Project) -> Iterator[Finding]:
    for client in clients.chosen(project.settings).values():
        if client["settings"]:
            yield from _unregistered(project, client)
        elif VENDORED not in read(project, client["plugin"]):
            problem = f"does not load Throughline into {client['label']}, so no hook runs"
            remedy = "Delete what is there, and run `throughline update` to put it back"
            yield Finding(client["plugin"], 1, problem, remedy)


def read(project: Project, name: str) -> str:
    """A file's text, from the root; "" if it cannot be read."""
    try:
        return files.read_text(os.path.join(project.root, name))
    except OSError:
        return ""


def blank_comments(text: str) -> str:
    """JSON with spaces in place of its comments, so that every position stays true."""
    return _STRING_OR_COMMENT.sub(lambda found: found[1] or re.sub(".", " ", found[0]), text)


def setting(project: Project, client: dict[str, Any], keys: list[str] | None) -> Any:
    """The value at these keys of a client's settings, or None. ValueError if they are no JSON."""
    if keys is None:
        return None
    text = read(project, client["settings"])
    value = json.loads((blank_comments(text) if client.get("allows_comments") else text) or "{}")
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _unregistered(project: Project, client: dict[str, Any]) -> Iterator[Finding]:
    name = client["settings"]
    try:
        settings = dict(setting(project, client, []))
        hooks = dict(settings.get("hooks", {}))
    except (ValueError, TypeError) as error:
        problem = "is not valid settings JSON, so no hook runs"
        yield Finding(name, getattr(error, "lineno", 1), problem, "Mend it or restore it from git")
        return
    if absent := [event for event in client["events"] if HOOK not in json.dumps(hooks.get(event))]:
        remedy = "Run `throughline update` or `copier update` to put the entries back"
        yield Finding(name, 1, f"has no Throughline hook for {', '.join(absent)}", remedy)
    silencing = [key for key in settings if key not in (client["only_settings_keys"] or settings)]
    if settings.get(client["off_switch"]):
        silencing.append(client["off_switch"])
    if setting(project, client, client.get("on_switch")) is False:
        silencing.append(client["on_switch"][0])
    for key in silencing:
        line = read(project, name).partition(f'"{key}"')[0].count("\n") + 1
        yield Finding(name, line, f'"{key}" turns off every hook in this file', "Remove it")
