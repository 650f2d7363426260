"""`rollback`: taking work back, and taking that back."""

from __future__ import annotations

import argparse
import contextlib
import os
import tempfile
from typing import Any

from ..base import Refusal, UsageError
from ..base.text import one_line
from ..project.project import Project
from ..proof import goal
from ..rollback import decisions, worktree
from ..rollback.journal import Journal, Outcome
from ..rollback.plan import Plan, back_to
from ..rollback.repo import Repo, short
from ..rules.commits import broken_by_message
from ..rules.examples import broken_by_line
from ..rules.index import RuleIndex
from ..rules.known import KnownRules
from ..rules.verdict import explain
from ..session.current import current_id
from ..session.state import Session
from ..views.refresh import refresh
from . import Result, Verb

_MOST_SHOWN = 40
_LONGEST_WHY = 2000


class RollbackVerb(Verb):
    """Return the code to a decision's commit, by a new commit, and note the dead end.

    Without --apply it only previews. The memory, the rulebook and the hooks are never rolled back.
    """

    example = "rollback DEC-003 --apply"

    def configure(self, parser: argparse.ArgumentParser) -> None:
        one_of, add = parser.add_mutually_exclusive_group(required=True), parser.add_argument
        one_of.add_argument("id", nargs="?", metavar="ID", help="a decision")
        one_of.add_argument("--msg", type=int, metavar="N", help="the decision of this message")
        one_of.add_argument("--undo", action="store_true", help="take back the last rollback, now")
        add(
            "--only", action="store_true", help="undo just the commits that name it or its children"
        )
        add("--keep", action="store_true", help="leave the decision itself in force")
        add("--to", default="", metavar="COMMIT", help="return to this, if its own commit is lost")
        add("--apply", action="store_true", help="do it")
        add("--why", default="", metavar="TEXT", help="why it was a dead end")

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        if args.undo and (args.only or args.keep or args.why or args.to):
            raise UsageError("--undo takes back the whole of the last rollback, with no options.")
        if args.to and (args.only or args.to.startswith("-")):
            raise UsageError("--to takes a commit for all the code to return to, and no --only.")
        if len(args.why) > _LONGEST_WHY:
            raise UsageError(f"--why is over its limit of {_LONGEST_WHY:,} characters. Shorten it.")
        with contextlib.ExitStack() as stack:
            repo = Repo(project, stack.enter_context(tempfile.TemporaryDirectory()))
            journal = Journal(repo)
            if args.apply or args.undo or journal.pending:
                worktree.require_nothing_under_way(repo)
                stack.callback(os.close, journal.lock())
            return (_after_interruption if journal.pending else _roll_back)(args, repo, journal)


def _after_interruption(args: argparse.Namespace, repo: Repo, journal: Journal) -> Result:
    """Finish or drop what was interrupted. Then do what is asked, unless that was the same."""
    interrupted = journal.pending
    if outcome := journal.resume():
        text, data = _report(repo.project, outcome)
        news = f"Finished what was interrupted.\n{text}"
        if interrupted["request"] == _request(args):
            return Result(news, data)
    else:
        news = "Dropped an interrupted rollback that had not taken effect."
        # That was the rollback which the user meant to undo, and not the one before it.
        if args.undo and interrupted["notes"]:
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
    roots = [] if args.undo else decisions.chosen(repo.project, args.id, args.msg)
    plan = (
        back_to(repo, roots, args.only, args.keep, args.why, args.to) if roots else journal.undo()
    )
    lines, data = _describe(plan)
    if not (plan.changes or plan.superseded or args.undo):
        return Result("Nothing to roll back: the code and the decisions are already so.", data)
    try:
        worktree.require_ready(repo, plan.changes)
        _hold_to_rules(repo.project, plan, lines)
    except Refusal as obstacle:
        if not is_preview:
            raise
        data["obstacle"] = str(obstacle)
    if is_preview:
        advice = f"--apply would refuse. {data['obstacle']}" if data["obstacle"] else "Add --apply."
        return Result(
            "\n".join([*lines, f"This is a preview: nothing was changed. {advice}"]), data
        )
    text, outcome_data = _report(repo.project, journal.apply(plan, _request(args)))
    return Result("\n".join([*lines, text]), data | outcome_data)


def _hold_to_rules(project: Project, plan: Plan, lines: list[str]) -> None:
    """Our commit keeps the rules on branches and messages, by another subject if it has to."""
    if not plan.changes or project.enforcement == "off":
        return
    rules, lifted = (
        RuleIndex(project),
        Session(project, current_id()).peek().state(KnownRules).lifted,
    )
    plain = plan.subject[0].lower() + plan.subject[1:]
    subjects = (plan.subject, f"revert: {plain}", f"chore: {plain}")
    plan.subject = next((s for s in subjects if not broken_by_message(rules, s)), plan.subject)
    broken = [v for v in broken_by_line(rules, "git commit") if v.rule.field == "protect branch"]
    broken = [v for v in broken + broken_by_message(rules, plan.subject) if v.rule_id not in lifted]
    if broken:
        problem = f"Its commit would break {explain(broken, rules)}"
        if project.enforcement == "block":
            remedy = "" if broken[0].rule.field != "protect branch" else f"{broken[0].remedy} "
            raise Refusal(f"{problem} {remedy}{broken[0].way_forward(project)}")
        lines.append(f"Warning: {problem}")


def _request(args: argparse.Namespace) -> str:
    """What is asked for, in the form that the journal stores."""
    return f"{(args.id, args.msg, args.only, args.keep)!r}{args.to}"


def _describe(plan: Plan) -> tuple[list[str], dict[str, Any]]:
    """For a person, and as JSON."""
    sections = {
        "Commits undone": [f"{short(commit.id)} {commit.subject}" for commit in plan.commits],
        "Files changed": [f"{change.action:7} {change.path}" for change in plan.changes],
    }
    data: dict[str, Any] = {"applied": False, "target": plan.base or None, "obstacle": None}
    data["commits"] = [{"id": commit.id, "subject": commit.subject} for commit in plan.commits]
    data["files"] = [{"path": change.path, "action": change.action} for change in plan.changes]
    for key, title, records in (
        ("superseded", "Decisions superseded", plan.superseded),
        ("restored", "Back in force", plan.restored),
        ("pinned", "Pinned, so left in force", plan.pinned),
    ):
        data[key] = [record.id for record in records]
        sections[title] = [f"{record.id} {one_line(record.title)}" for record in records]
    lines = [f"{plan.subject}, commit {short(plan.base)}" if plan.base else plan.subject, ""]
    for title, items in sections.items():
        if len(items) > _MOST_SHOWN:
            items = [
                *items[:_MOST_SHOWN],
                f"and {len(items) - _MOST_SHOWN} more (--json lists all)",
            ]
        if items:
            lines += [f"{title} ({len(sections[title])}):", *(f"  {item}" for item in items), ""]
    return lines + plan.warnings, data | {"warnings": plan.warnings}


def _report(project: Project, outcome: Outcome) -> tuple[str, dict[str, Any]]:
    try:
        refresh(project, goal.assess(project)[0], force=True)
    except OSError:
        project.log_error("redrawing after a rollback")
    code = f"Committed {short(outcome.commit)}." if outcome.commit else "No code differed."
    if not outcome.records:
        remedy = "If it comes back from a stash or a branch, run `set ID --status rejected` on it."
        memory = f"The rollback's note of the dead end is not in the memory. {remedy}"
    elif outcome.is_undo:
        memory = "The decisions stand as they did before the rollback."
    else:
        memory = f"{', '.join(outcome.records)} notes the dead end: commit it with the memory."
        memory += " `rollback --undo` brings everything back."
    data = {"applied": True, "commit": outcome.commit or None, "records": outcome.records}
    return f"{code} {memory}", data
