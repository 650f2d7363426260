"""The verbs that park work, pick it up and roll it back."""

from __future__ import annotations

import argparse
import contextlib
import os
import tempfile
from typing import Any

from ..base import Refusal, UsageError
from ..base.secrets import redact
from ..base.text import clip, one_line
from ..handoff import checkpoint, parking
from ..memory import writer
from ..memory.project import Project
from ..proof import goal
from ..rollback import decisions
from ..rollback import repo as worktree
from ..rollback.journal import Journal
from ..rollback.plan import Plan, back_to
from ..rollback.repo import ABSENT, Repo
from ..views.refresh import refresh
from . import Result, Verb, records

_FIELDS = ("stopped", "why", "next", "open", "runs")
_READ_ONLY = ("read-only", "permission denied", "insufficient permission", "not permitted")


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
        given = {name: [text for text in vars(args)[name] if text.strip()] for name in _FIELDS}
        if len(given["stopped"]) != 1 or len(given["next"]) != 1:
            raise UsageError("Give --stopped and --next once each, and neither of them empty.")
        records.warn_of_secrets(given)
        note = parking.park(project, given, args.name)
        # The note is part of the checkpoint, so it names the ref before the ref exists.
        ref, commit, gap, code = checkpoint.ref_for(project, note.id), "", "", 0
        note = writer.update(project, note, {"checkpoint": [ref]})
        try:
            if not project.checkout:
                raise Refusal("this folder is not in a git repository")
            commit = checkpoint.make(project.checkout, ref)
        except (Refusal, OSError) as error:
            gap, code = (
                clip(redact(one_line(str(error))), 400),
                isinstance(error, checkpoint.SecretFound),
            )
            if not code and any(sign in gap.lower() for sign in _READ_ONLY):
                gap = (
                    "git is read-only here; in a sandbox, run the same handoff again with approval"
                )
            note = writer.update(project, note, {"checkpoint": [f"not made: {gap}"]})
        with contextlib.suppress(OSError):
            parking.keep_copies(project)
        block = [f"Resume the parked work: run `{project.command} resume {note.id}`."]
        block += [f"{name.capitalize()}: {text}" for name in _FIELDS for text in note.all(name)]
        saved = f"Checkpoint not made: {gap}." if gap else f"Checkpoint {commit[:7]} is at {ref}."
        lines = [f"Parked in {note.path}.", saved, "", "Paste this into the next session:", ""]
        data = {
            "name": note.id,
            "checkpoint": commit or None,
            "gap": gap,
            "block": "\n".join(block),
        }
        return Result("\n".join([*lines, "```", *block, "```"]), note.as_json() | data, int(code))


_MOST_LISTED = 30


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
        base, commits, files = parking.work_since(project, note)
        changes = {
            "decisions": parking.decisions_since(project, note),
            "commits": commits,
            "files": files,
        }
        titles = ("Decisions since", "Commits since", f"Files here, against {base}")
        text = redact(note.record.text)
        lines = [text, "", "## Changed since", ""]
        for title, found in zip(titles, changes.values()):
            more = [f"and {len(found) - _MOST_LISTED} more"] * (len(found) > _MOST_LISTED)
            lines += [f"{title}:"] * bool(found) + [f"- {x}" for x in found[:_MOST_LISTED] + more]
        if not base:
            lines.append(
                "The files cannot be compared: git has no checkpoint or commit of this note."
            )
        elif not any(changes.values()):
            lines.append("Nothing has changed.")
        if note.tree is not project and not note.private:
            lines.append(f"The note, and any work left uncommitted, is in {note.tree.root}.")
        if files and base.startswith(checkpoint.REFS):
            lines.append(f"`git show {base}` shows the work as it was parked.")
        parking.unpark(project, note)
        data = {"name": note.name, "status": "resumed", "text": text, **changes}
        return Result(
            "\n".join([*lines, "", f"Unparked {note.name}."]), note.record.as_json() | data
        )


_MOST_SHOWN, _LONGEST_WHY = 40, 2000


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
        for flag, purpose in (
            ("--only", "undo just the commits that name it or its children"),
            ("--keep", "leave the decision itself in force"),
            ("--apply", "do it"),
        ):
            parser.add_argument(flag, action="store_true", help=purpose)
        parser.add_argument("--why", default="", metavar="TEXT", help="why it was a dead end")

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        if args.undo and (args.only or args.keep or args.why):
            raise UsageError(
                "--undo takes back the whole of the last rollback, and takes no options."
            )
        if len(args.why) > _LONGEST_WHY:
            raise UsageError(f"--why is over its limit of {_LONGEST_WHY:,} characters. Shorten it.")
        acting, request = args.apply or args.undo, repr((args.id, args.msg, args.only, args.keep))
        with contextlib.ExitStack() as stack:
            repo = Repo(project, stack.enter_context(tempfile.TemporaryDirectory()))
            journal, lines = Journal(repo), []
            if acting or journal.pending:
                worktree.require_quiet(repo)
                stack.callback(os.close, journal.lock())
            if journal.pending:
                was_apply = bool(journal.pending["notes"])
                if step := journal.resume():
                    lines = ["Finished what was interrupted.", *_done(project, step), ""]
                    if step["request"] == request:
                        return Result("\n".join(lines).strip(), _outcome(step))
                else:
                    lines = ["Dropped an interrupted rollback that had not taken effect.", ""]
                    # That was the one to undo, and not the rollback before it.
                    if args.undo and was_apply:
                        return Result(lines[0], {"applied": False, "commit": None, "records": []})
            try:
                result = _fresh(args, repo, journal, request)
            except Refusal as refusal:
                raise Refusal("\n".join([*lines, str(refusal)])) from None
        return Result("\n".join([*lines, result.text]), result.data)


def _fresh(args: argparse.Namespace, repo: Repo, journal: Journal, request: str) -> Result:
    project, acting = repo.project, args.apply or args.undo
    if not acting:
        repo.only_look()
    if args.undo:
        plan = journal.undoing()
    else:
        by_id = args.msg is None
        roots = [decisions.named(project, args.id)] if by_id else None
        roots = roots or decisions.of_message(project, args.msg)
        plan = back_to(repo, roots, args.only, args.keep, args.why)
    data = _facts(plan)
    if not (plan.changes or plan.gone or args.undo):
        return Result("Nothing to roll back: the code and the decisions are already so.", data)
    try:
        worktree.require_quiet(repo)
        worktree.require_clean(repo)
        worktree.require_room(repo, plan.changes)
    except Refusal as refusal:
        if acting:
            raise
        data["obstacle"] = str(refusal)
    lines = _preview(plan, data)
    if acting:
        step = journal.apply(plan, request)
        return Result("\n".join(lines + _done(project, step)), {**data, **_outcome(step)})
    then = (
        f"--apply would refuse. {data['obstacle']}" if data["obstacle"] else "Add --apply to act."
    )
    return Result("\n".join([*lines, f"This is a preview: nothing was changed. {then}"]), data)


def _facts(plan: Plan) -> dict[str, Any]:
    def verb(old: str, new: str) -> str:
        return "restore" if old.startswith(ABSENT) else "delete" if new[:6] == ABSENT else "change"

    return {
        "applied": False,
        "target": plan.base or None,
        "commits": [{"id": c.id, "subject": c.message.partition("\n")[0]} for c in plan.commits],
        "files": [{"path": c.path, "action": verb(c.old, c.new)} for c in plan.changes],
        "superseded": [record.id for record in plan.gone],
        "restored": [record.id for record in plan.restored],
        "pinned": [record.id for record in plan.spared],
        "warnings": plan.warnings,
        "obstacle": None,
    }


def _preview(plan: Plan, data: dict[str, Any]) -> list[str]:
    lines = [plan.subject + f", commit {plan.base[:7]}" * bool(plan.base), ""]
    for title, items in (
        ("Commits undone", [f"{c['id'][:7]} {c['subject']}" for c in data["commits"]]),
        ("Files changed", [f"{file['action']:7} {file['path']}" for file in data["files"]]),
        ("Decisions superseded", [f"{r.id} {one_line(r.title)}" for r in plan.gone]),
        ("Back in force", [f"{r.id} {one_line(r.title)}" for r in plan.restored]),
        ("Pinned, so left in force", [f"{r.id} {one_line(r.title)}" for r in plan.spared]),
    ):
        if items:
            more = [f"and {len(items) - _MOST_SHOWN} more (--json lists all)"]
            shown = items[:_MOST_SHOWN] + more * (len(items) > _MOST_SHOWN)
            lines += [f"{title} ({len(items)}):", *(f"  {item}" for item in shown), ""]
    return lines + plan.warnings


def _outcome(step: dict[str, Any]) -> dict[str, Any]:
    commit = step["new"] if step["new"] != step["old"] else None
    return {"applied": True, "commit": commit, "records": step["records"]}


def _done(project: Project, step: dict[str, Any]) -> list[str]:
    try:
        refresh(project, goal.assess(project)[0], force=True)
    except OSError:
        project.log_error("redrawing after a rollback")
    code = f"Committed {step['new'][:7]}." if step["new"] != step["old"] else "No code differed."
    if not step["records"]:
        remedy = "If it comes back from a stash or a branch, run `set ID --status rejected` on it."
        return [f"{code} The rollback's note of the dead end is not in the memory. {remedy}"]
    if not step["notes"]:
        return [f"{code} The decisions stand as they did before the rollback."]
    note = f"{', '.join(step['records'])} notes the dead end: commit it with the memory."
    return [f"{code} {note} `rollback --undo` brings everything back."]
