"""Is it working here? With --session, the receipt: what was injected, left out and denied."""

from __future__ import annotations

import argparse
import json
import re

from ..audit import setup
from ..base import Refusal, files
from ..doctor import clients, machine
from ..memory import session as sessions
from ..memory.project import Project
from ..recall import health
from . import Result

EXAMPLE = "doctor --session"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--session", nargs="?", const="", metavar="ID", help="this session, or else the latest"
    )


def run(args: argparse.Namespace, project: Project) -> Result:
    if args.session is not None:
        return _receipt(project, args.session or sessions.current_id())
    lines = [("problem", str(finding)) for finding in setup.findings(project)]
    lines += clients.check(project) + machine.check(project)
    lines += [("ok" if ok else "problem", text) for ok, text in health.report(project)]
    well = all(state != "problem" for state, _ in lines)
    data = {"ok": well, "checks": [{"state": state, "text": text} for state, text in lines]}
    return Result("\n".join(f"{state:8}{text}" for state, text in lines), data, int(not well))


def _receipt(project: Project, wanted: str) -> Result:
    session = next((s for s in sessions.recent(project) if s.id.startswith(wanted)), None)
    if session is None:
        raise Refusal("No hook has fired in such a session. `doctor` says why.")
    entries = [
        json.loads(line)
        for line in re.findall(r"(?m)^\{.*\}$", files.read_text(session.file("receipt")))
    ]
    totals = {
        name: sum(entry[name] for entry in entries) for name in ("bytes", "left_out", "denied")
    }
    lines = [f"Session {session.id}"]
    for entry in entries:
        verdict = "denied" if entry["denied"] else "injected"
        left = f", {entry['left_out']} left out" if entry["left_out"] else ""
        what = f"{verdict} {entry['bytes']:,} bytes{left}  {' '.join(entry['ids'])}"
        lines.append(f"{clients.moment(entry['at'])}  {entry['event']:18} {what}".rstrip())
    lines.append(
        "In all: {bytes:,} bytes injected, {left_out} left out, {denied} denied.".format(**totals)
    )
    return Result("\n".join(lines), {"session": session.id, **totals, "entries": entries})
