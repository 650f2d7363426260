"""`handoff`, `resume` and `rollback`: parking work, picking it up, and taking it back."""

from __future__ import annotations

import argparse
import contextlib
import os
import tempfile
from typing import Any, NamedTuple

from ..base import Refusal, UsageError, git
from ..base.secrets import redact
from ..base.text import clip, one_line
from ..handoff import checkpoint, parking
from ..project.project import Project
from ..proof import goal
from ..records import writer
from ..records.record import Record, unsaved
from ..rollback import decisions
from ..rollback.plan import Journal, Outcome, Pending, Plan, back_to
from ..rollback.repo import (
    Repo,
    require_committed_code,
    require_nothing_in_the_way,
    require_nothing_under_way,
    short,
)
from ..views.refresh import refresh
from . import Result, Verb, records

_HANDOFF_FIELDS = ("stopped", "why", "next", "open", "runs")
#: What git and the system say when a sandbox keeps `.git` from being written.
_READ_ONLY_SIGNS = ("read-only", "permission denied", "insufficient permission", "not permitted")
_MOST_IN_RESUME = 30
_MOST_IN_PREVIEW = 40
_LONGEST_WHY = 2000


class _Checkpoint(NamedTuple):
    """Its commit and what that lacks, or the reason why there is none."""

    commit: str = ""
    gap: str = ""
    found_secret: bool = False


class HandoffVerb(Verb):
    """Park the work: a note, a journal entry and a git checkpoint that changes none of your
    files.
    """

    example = 'handoff --stopped "cart totals pass; tax is untested" --next "write the tax test"'

    def configure(self, parser: argparse.ArgumentParser) -> None:
        options: dict[str, Any] = {"action": "append", "default": [], "metavar": "TEXT"}
        parser.add_argument("--stopped", required=True, help="where the work stands", **options)
        parser.add_argument("--why", help="why it stops here", **options)
        parser.add_argument("--next", required=True, help="the one next action", **options)
        parser.add_argument("--open", help="an open question; repeatable", **options)
        parser.add_argument("--runs", help="jobs still running; repeatable", **options)
        parser.add_argument("--name", default="", help="the note's name; by default, from --next")

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        given = {
            field: [text for text in getattr(args, field) if text.strip()]
            for field in _HANDOFF_FIELDS
        }
        if len(given["stopped"]) != 1 or len(given["next"]) != 1:
            raise UsageError("Give --stopped and --next once each, and neither of them empty.")
        records.keep_personal_apart(project, unsaved("handoff", given))
        records.warn_of_secrets(given)
        note = parking.park(project, given, args.name)

        # The note is part of the checkpoint, so it names the ref before the ref exists.
        ref = checkpoint.ref_for(project, note.id)
        note = writer.update(project, note, {"checkpoint": [ref]})
        made = _try_checkpoint(project, ref)
        if made.commit:
            outcome = f"Checkpoint {short(made.commit)} is at {ref}."
            if made.gap:
                outcome += f" {made.gap}."
        else:
            outcome = f"Checkpoint not made: {made.gap}."
            note = writer.update(project, note, {"checkpoint": [f"not made: {made.gap}"]})
        # Where a sandbox forbids this, the Stop hook does it.
        with contextlib.suppress(OSError):
            parking.keep_copies(project)

        block = _text_to_paste(project, note)
        text = (
            f"Parked in {note.path}.\n{outcome}\n\n"
            f"Paste this into the next session:\n\n```\n{block}\n```"
        )
        data = {"name": note.id, "checkpoint": made.commit or None, "gap": made.gap, "block": block}
        return Result(text, note.as_json() | data, 1 if made.found_secret else 0)


class ResumeVerb(Verb):
    """Print a handoff and what has changed since, and unpark it for every worktree of the clone."""

    example = "resume"

    def configure(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("name", nargs="?", default="", metavar="NAME", help="or a part of it")
        parser.add_argument("--list", action="store_true", help="only list what is parked")

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        waiting = parking.parked(project)
        if args.list or not (waiting or args.name):
            listed = "\n".join(parking.describe(waiting)) or "Nothing is parked."
            return Result(listed, {"parked": [note.record.as_json() for note in waiting]})
        note = parking.find(project, args.name)
        work = checkpoint.work_since(project, note.record)
        decided = parking.decisions_since(project, note)

        text = redact(note.record.text)
        lines = [text, "", "## Changed since", ""]
        lines += _resume_section("Decisions since", decided)
        lines += _resume_section("Commits since", work.commits)
        lines += _resume_section(f"Files here, against {work.base}", work.files)
        if git.failures:
            lines.append(f"What else has changed is not known, as {git.failures[0]}")
        elif not work.base:
            lines.append(
                "The files cannot be compared: git has no checkpoint or commit of this note."
            )
        elif not (decided or work.commits or work.files):
            lines.append("Nothing has changed.")
        if note.worktree is not project and not note.is_private:
            lines.append(f"The note, and any work left uncommitted, is in {note.worktree.root}.")
        if work.files and work.base.startswith(checkpoint.REFS):
            lines.append(f"`git show {work.base}` shows the work as it was parked.")

        parking.unpark(project, note)
        lines += ["", f"Unparked {note.name}."]
        data = {
            "name": note.name,
            "status": "resumed",
            "text": text,
            "decisions": decided,
            "commits": work.commits,
            "files": work.files,
        }
        return Result("\n".join(lines), note.record.as_json() | data)


class RollbackVerb(Verb):
    """Return the code to a decision's commit, by a new commit, and note the dead end.

    Without --apply it only previews. The memory, the rulebook and the hooks are never rolled back.
    """

    example = "rollback DEC-003 --apply"

    def configure(self, parser: argparse.ArgumentParser) -> None:
        which = parser.add_mutually_exclusive_group(required=True)
        which.add_argument("id", nargs="?", metavar="ID", help="a decision")
        which.add_argument(
            "--msg", type=int, metavar="N", help="the decision that a message produced"
        )
        which.add_argument(
            "--undo", action="store_true", help="take back the last rollback, at once"
        )
        parser.add_argument(
            "--only", action="store_true", help="undo just the commits that name it or its children"
        )
        parser.add_argument(
            "--keep", action="store_true", help="leave the decision itself in force"
        )
        parser.add_argument(
            "--to", default="", metavar="COMMIT", help="return to this, if its own commit is lost"
        )
        parser.add_argument("--apply", action="store_true", help="do it")
        parser.add_argument("--why", default="", metavar="TEXT", help="why it was a dead end")

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        if args.undo and (args.only or args.keep or args.why or args.to):
            raise UsageError(
                "--undo takes back the whole of the last rollback, and takes no options."
            )
        if args.to and (args.only or args.to.startswith("-")):
            raise UsageError("--to takes a commit for all the code to return to, and no --only.")
        if len(args.why) > _LONGEST_WHY:
            raise UsageError(f"--why is over its limit of {_LONGEST_WHY:,} characters. Shorten it.")
        with contextlib.ExitStack() as stack:
            scratch = stack.enter_context(tempfile.TemporaryDirectory())
            repo = Repo(project, scratch)
            journal = Journal(repo)
            if args.apply or args.undo or journal.pending:
                require_nothing_under_way(repo)
                stack.callback(os.close, journal.lock())
            if journal.pending:
                return _roll_back_after_interruption(args, repo, journal, journal.pending)
            return _roll_back(args, repo, journal)


def _try_checkpoint(project: Project, ref: str) -> _Checkpoint:
    if not project.checkout:
        return _Checkpoint(gap="this folder is not in a git repository")
    try:
        made = checkpoint.make(project.checkout, ref)
        inner = ", ".join(checkpoint.left_out(project.checkout))
        return _Checkpoint(made, inner and f"It lacks the uncommitted work in {inner}")
    except (Refusal, OSError) as error:
        gap = clip(redact(one_line(str(error))), 400)
        if isinstance(error, checkpoint.SecretFound):
            return _Checkpoint(gap=gap, found_secret=True)
        if any(sign in gap.lower() for sign in _READ_ONLY_SIGNS):
            gap = "git is read-only here; in a sandbox, run the same handoff again with approval"
        return _Checkpoint(gap=gap)


def _text_to_paste(project: Project, note: Record) -> str:
    lines = [f"Resume the parked work: run `{project.command} resume {note.id}`."]
    for field in _HANDOFF_FIELDS:
        lines += [f"{field.capitalize()}: {text}" for text in note.all(field)]
    return "\n".join(lines)


def _resume_section(title: str, items: list[str]) -> list[str]:
    if not items:
        return []
    lines = [f"{title}:"] + [f"- {item}" for item in items[:_MOST_IN_RESUME]]
    if len(items) > _MOST_IN_RESUME:
        lines.append(f"- and {len(items) - _MOST_IN_RESUME} more")
    return lines


def _roll_back_after_interruption(
    args: argparse.Namespace, repo: Repo, journal: Journal, step: Pending
) -> Result:
    """Settle the interrupted step first. Then do what is asked, unless that was the same."""
    if outcome := journal.resume(step):
        _redraw_views(repo.project)
        news = f"Finished what was interrupted.\n{_describe_outcome(outcome)}"
        if step["request"] == _request(args):
            return Result(news, _outcome_data(outcome))
    else:
        news = "Dropped an interrupted rollback that had not taken effect."
        # That was the rollback which the user meant to undo, and not the one before it.
        if args.undo and step["notes"]:
            return Result(news, {"applied": False, "commit": None, "records": []})
    try:
        result = _roll_back(args, repo, journal)
    except Refusal as refusal:
        raise Refusal(f"{news}\n\n{refusal}") from None
    return Result(f"{news}\n\n{result.text}", result.data)


def _roll_back(args: argparse.Namespace, repo: Repo, journal: Journal) -> Result:
    is_preview = not (args.apply or args.undo)
    if is_preview:
        repo.write_only_to_scratch()
    plan = _plan(args, repo, journal)
    data = _plan_data(plan)
    if not (plan.changes or plan.superseded or args.undo):
        return Result("Nothing to roll back: the code and the decisions are already so.", data)
    lines = _describe_plan(plan)
    if is_preview:
        advice = "Add --apply to act."
        try:
            _require_ready(repo, plan)
        except Refusal as obstacle:
            data["obstacle"] = str(obstacle)
            advice = f"--apply would refuse. {obstacle}"
        lines.append(f"This is a preview: nothing was changed. {advice}")
    else:
        _require_ready(repo, plan)
        outcome = journal.apply(plan, _request(args))
        _redraw_views(repo.project)
        data.update(_outcome_data(outcome))
        lines.append(_describe_outcome(outcome))
    return Result("\n".join(lines), data)


def _request(args: argparse.Namespace) -> str:
    """What is asked for, in the form that the journal stores."""
    return f"{(args.id, args.msg, args.only, args.keep)!r}{args.to}"


def _plan(args: argparse.Namespace, repo: Repo, journal: Journal) -> Plan:
    if args.undo:
        return journal.plan_undo()
    if args.msg is None:
        roots = [decisions.named(repo.project, args.id)]
    else:
        roots = decisions.of_message(repo.project, args.msg)
    return back_to(repo, roots, args.only, args.keep, args.why, args.to)


def _require_ready(repo: Repo, plan: Plan) -> None:
    require_nothing_under_way(repo)
    require_committed_code(repo)
    require_nothing_in_the_way(repo, plan.changes)


def _redraw_views(project: Project) -> None:
    try:
        status, _ = goal.assess(project)
        refresh(project, status, force=True)
    except OSError:
        project.log_error("redrawing after a rollback")


def _plan_data(plan: Plan) -> dict[str, Any]:
    return {
        "applied": False,
        "target": plan.base or None,
        "commits": [{"id": commit.id, "subject": commit.subject} for commit in plan.commits],
        "files": [{"path": change.path, "action": change.action} for change in plan.changes],
        "superseded": [record.id for record in plan.superseded],
        "restored": [record.id for record in plan.restored],
        "pinned": [record.id for record in plan.pinned],
        "warnings": plan.warnings,
        "obstacle": None,
    }


def _describe_plan(plan: Plan) -> list[str]:
    heading = f"{plan.subject}, commit {short(plan.base)}" if plan.base else plan.subject
    sections = {
        "Commits undone": [f"{short(commit.id)} {commit.subject}" for commit in plan.commits],
        "Files changed": [f"{change.action:7} {change.path}" for change in plan.changes],
        "Decisions superseded": _titles(plan.superseded),
        "Back in force": _titles(plan.restored),
        "Pinned, so left in force": _titles(plan.pinned),
    }
    lines = [heading, ""]
    for title, items in sections.items():
        if not items:
            continue
        lines.append(f"{title} ({len(items)}):")
        lines += [f"  {item}" for item in items[:_MOST_IN_PREVIEW]]
        if len(items) > _MOST_IN_PREVIEW:
            lines.append(f"  and {len(items) - _MOST_IN_PREVIEW} more (--json lists all)")
        lines.append("")
    return lines + plan.warnings


def _titles(found: list[Record]) -> list[str]:
    return [f"{record.id} {one_line(record.title)}" for record in found]


def _outcome_data(outcome: Outcome) -> dict[str, Any]:
    return {"applied": True, "commit": outcome.commit or None, "records": outcome.records}


def _describe_outcome(outcome: Outcome) -> str:
    code = f"Committed {short(outcome.commit)}." if outcome.commit else "No code differed."
    if not outcome.records:
        remedy = "If it comes back from a stash or a branch, run `set ID --status rejected` on it."
        return f"{code} The rollback's note of the dead end is not in the memory. {remedy}"
    if outcome.is_undo:
        return f"{code} The decisions stand as they did before the rollback."
    note = f"{', '.join(outcome.records)} notes the dead end: commit it with the memory."
    return f"{code} {note} `rollback --undo` brings everything back."
