"""The verbs that verify the memory and the set-up, and that show what the hooks say and do."""

from __future__ import annotations

import argparse
from typing import Final

from .. import events
from ..base import Refusal, UsageError
from ..check import audits, doctor
from ..history import receipts
from ..project.project import Project
from ..recall import caches, embedding
from ..rules import diff
from ..session import state as sessions
from ..session.current import current_id
from ..views import usage
from . import Result, Verb

_MOST_DAYS = 10_000
_SUMMED: Final = ("bytes", "left_out", "denied")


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
        findings = audits.findings(project)
        if args.diff is not None:
            own = diff.being_committed(project, findings)
            findings = diff.diff_findings(project, args.diff) + own
        summary = f"{len(findings)} to mend." if findings else "All checks passed."
        warnings = audits.warnings(project)
        data = {"ok": not findings, "findings": findings, "fixed": fixed, "warnings": warnings}
        warned = [f"Warning: {warning}" for warning in warnings]
        text = "\n".join([*fixed, *warned, *map(str, findings), summary])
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
            return _receipt(project, args.session or current_id())
        lines = doctor.checks(project)
        for ok, text in (caches.health(project), embedding.health(project)):
            lines.append(("ok" if ok else "problem", text))
        well = all(state != "problem" for state, _ in lines)
        data = {"ok": well, "checks": [{"state": state, "text": text} for state, text in lines]}
        report = "\n".join(f"{state:8}{text}" for state, text in lines)
        return Result(report, data, 0 if well else 1)


class BriefVerb(Verb):
    """Print what an agent is told at the start of a session. One with no hooks runs this first."""

    example = "brief"

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        project.require_memory()
        reply = events.brief(project)
        text = "\n".join([*reply.context, *reply.notices])
        return Result(text, {"text": text, "ids": reply.cited, "left_out": reply.left_out})


class StatsVerb(Verb):
    """What the hooks did in this clone, by rule: which rules earn their keep, and which do not."""

    example = "stats --days 90"

    def configure(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "--days", type=int, default=usage.DAYS, metavar="N", help="30 unless given"
        )

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        if not 0 < args.days <= _MOST_DAYS:
            raise UsageError(f"--days takes a number from 1 to {_MOST_DAYS:,}.")
        figures = usage.Usage(project, args.days)
        return Result(figures.as_text(args.days), {"days": args.days, **figures.as_json()})


def _receipt(project: Project, wanted: str) -> Result:
    session = next((s for s in sessions.recent(project) if s.id.startswith(wanted)), None)
    if session is None:
        raise Refusal("No hook has fired in such a session. `doctor` says why.")
    entries = [each for each in receipts.since(project) if each["session"] == session.id]
    totals = {key: sum(entry[key] for entry in entries) for key in _SUMMED}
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
