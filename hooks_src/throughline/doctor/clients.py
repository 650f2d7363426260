"""Are the hooks firing, and if not, why not?"""

from __future__ import annotations

import glob
import hashlib
import json
import os
import re
import time
from typing import Any

from ..agents import history
from ..base import files
from ..memory import session as sessions
from ..memory.project import VENDORED, Project, within
from . import Line

_NAMES = {"claude": "Claude Code", "codex": "Codex"}


def check(project: Project) -> list[Line]:
    fired: dict[str, dict[str, float]] = {}
    known = sessions.recent(project)
    for session in known[:200]:
        events = fired.setdefault(session.peek().data.get("client", ""), {})
        for event, when in session.data.get("fired", {}).items():
            events[event] = max(when, events.get(event, 0))
    agent = project.settings.get("agent", "claude")
    lines: list[Line] = []
    for client in _NAMES if agent == "both" else [agent]:
        causes = _codex(project) if client == "codex" else _claude(project, {s.id for s in known})
        if client in fired:
            times = [f"{event} {moment(when)}" for event, when in sorted(fired[client].items())]
            lines.append(("ok", f"{_NAMES[client]} hooks last fired: {', '.join(times)}."))
        else:
            advice = "Start it at the project's root and send a prompt."
            lines.append(("note", f"{_NAMES[client]} hooks have never fired here. {advice}"))
        # With both set up, one that this person does not use is no fault.
        unused = agent == "both" and not os.path.isdir(history.home(client))
        lines += [("note" if unused else "problem", cause) for cause in causes]
    if os.environ.get("THROUGHLINE", "").lower() == "off":
        lines.append(("problem", "Hooks are not firing: THROUGHLINE=off is set. Unset it."))
    elif sessions.current_id() not in ("", *(session.id for session in known)):
        advice = (
            f"Start the client at the root, {project.root}, not in a subfolder; trust the hooks."
        )
        lines.append(("problem", f"Hooks are not firing in this session. {advice}"))
    if os.path.realpath(os.getcwd()) != os.path.realpath(project.root):
        lines.append(
            (
                "note",
                (
                    "This is a subfolder. Claude Code started here loads no hooks: start it in "
                    f"{project.root}."
                ),
            )
        )
    return lines


def moment(when: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(when))


def _claude(project: Project, known: set[str]) -> list[str]:
    home, causes = history.home("claude"), []
    local = [
        os.path.join(project.root, ".claude", f"settings{part}.json") for part in ("", ".local")
    ]
    for path in (*local, os.path.join(home, "settings.json")):
        if re.search(r'"disableAllHooks"\s*:\s*true', files.read_text(path)):
            causes.append(f"Hooks are not firing: disableAllHooks is set in {path}. Remove it.")
    # Claude Code files each session under the folder that it was started in.
    root = os.path.realpath(project.root)
    folders = os.path.join(glob.escape(home), "projects", re.sub(r"[^A-Za-z0-9]", "-", root) + "*")
    for log in sorted(glob.glob(os.path.join(folders, "*.jsonl")), key=os.path.getmtime)[::-1][:20]:
        with open(log, encoding="utf-8", errors="replace") as file:
            found = re.search(r'"cwd": ?("(?:[^"\\]|\\.)*")', file.read(200_000))
        started = json.loads(found[1]) if found else ""
        if started and within(root, started):
            if os.path.basename(log)[:-6] not in known and not os.path.isdir(
                f"{started}/{VENDORED}"
            ):
                causes.append(
                    "Hooks were not firing in Claude Code's last session: it was started in the "
                    f"subfolder {started}. Start it in {project.root}."
                )
            break
    return causes


def _codex(project: Project) -> list[str]:
    """Codex skips untrusted hooks silently. Hooks and trust are the main checkout's."""
    root = os.path.realpath(project.main_root)
    config = _tables(files.read_text(os.path.join(history.home("codex"), "config.toml")))
    causes = []
    if re.search(r"(?m)^\s*hooks\s*=\s*false", config.get("features", "")) or re.search(
        r"(?m)^\s*features\.hooks\s*=\s*false", config.get("", "")
    ):
        causes.append("Hooks are not firing: Codex's config.toml turns `hooks` off. Remove that.")
    tops = {root, os.path.realpath(project.checkout.main) if project.checkout else root}
    if not any(re.search("[\"']trusted", config.get(f"projects.{top}", "")) for top in tops):
        causes.append(
            "Hooks are not firing: Codex does not trust this project. Start `codex` at the root "
            "and trust the folder."
        )
    path = os.path.join(root, ".codex", "hooks.json")
    try:
        entries = json.loads(files.read_text(path))["hooks"]
    except (ValueError, KeyError, TypeError):
        return [*causes, f"Hooks are not firing: {path} is missing or unreadable. See `check`."]
    untrusted = []
    for event, groups in entries.items():
        snake = re.sub(r"(?<=.)([A-Z])", r"_\1", event).lower()
        for at, group in enumerate(groups):
            for place, handler in enumerate(group.get("hooks", [])):
                state = config.get(f"hooks.state.{path}:{snake}:{at}:{place}", "")
                off = re.search(r"enabled\s*=\s*false", state)
                if VENDORED in handler.get("command", "") and (
                    off or _hash(snake, group, handler) not in state
                ):
                    untrusted.append(event)
    if untrusted:
        causes.append(
            f"Hooks are not firing: {', '.join(untrusted)} are untrusted, changed or off in "
            "Codex. Run `/hooks` there and trust them."
        )
    return causes


def _tables(toml: str) -> dict[str, str]:
    """The text of each table, by its unquoted name. `tomllib` came only with Python 3.11."""
    top, *parts = re.split(r"(?m)^[ \t]*\[(.+)\][ \t]*(?:#.*)?$", toml)
    names = (
        re.sub(r"\.[\"'](.*)[\"']$", r".\1", name).replace("\\\\", "\\") for name in parts[::2]
    )
    return {"": top, **dict(zip(names, parts[1::2]))}


def _hash(event: str, group: dict[str, Any], handler: dict[str, Any]) -> str:
    command = handler.get("commandWindows") if os.name == "nt" else None
    hook = {"type": "command", "command": command or handler["command"], "async": False}
    hook["timeout"] = handler.get("timeout", 600)
    hook.update(
        {key: handler[key] for key in ("statusMessage", "additionalContextLimit") if key in handler}
    )
    identity = {"event_name": event, "hooks": [hook]}
    identity.update({key: group[key] for key in ("matcher",) if key in group})
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return hashlib.sha256(text.encode()).hexdigest()
