"""The verbs that verify the memory and the set-up."""

from __future__ import annotations

import argparse
import json
import re

from ..base import Refusal, files
from ..check import audits, doctor, setup
from ..memory import session as sessions
from ..memory.project import Project
from ..recall import upkeep
from ..rules import diff
from . import Result, Verb


class CheckVerb(Verb):
    """Verify the set-up and the memory. Each finding names its file, its line and a remedy."""

    example = "check --diff origin/main"

    def configure(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--fix", action="store_true", help="mend what is mechanical first")
        parser.add_argument(
            "--diff", metavar="REF", help="also hold the changes since REF to the rules"
        )

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        fixed = audits.fix(project) if args.fix else []
        if args.diff is None:
            findings = audits.findings(project)
        else:
            findings = diff.diff_findings(project, args.diff)
            findings += diff.being_committed(project, audits.findings(project))
        summary = f"{len(findings)} to mend." if findings else "All checks passed."
        data = {"ok": not findings, "findings": findings, "fixed": fixed}
        text = "\n".join([*fixed, *map(str, findings), summary])
        return Result(text, data, 1 if findings else 0)


class DoctorVerb(Verb):
    """Is it working here? With --session, the receipt: what was injected, left out and denied."""

    example = "doctor --session"

    def configure(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "--session", nargs="?", const="", metavar="ID", help="this session, or else the latest"
        )

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        if args.session is not None:
            return _receipt(project, args.session or sessions.current_id())
        lines = [("problem", str(finding)) for finding in setup.findings(project)]
        lines += doctor.firing(project) + doctor.machine(project)
        lines += [("ok" if ok else "problem", text) for ok, text in upkeep.health(project)]
        well = all(state != "problem" for state, _ in lines)
        data = {"ok": well, "checks": [{"state": state, "text": text} for state, text in lines]}
        report = "\n".join(f"{state:8}{text}" for state, text in lines)
        return Result(report, data, 0 if well else 1)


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
        lines.append(f"{doctor.moment(entry['at'])}  {entry['event']:18} {what}".rstrip())
    lines.append(
        "In all: {bytes:,} bytes injected, {left_out} left out, {denied} denied.".format(**totals)
    )
    return Result("\n".join(lines), {"session": session.id, **totals, "entries": entries})
