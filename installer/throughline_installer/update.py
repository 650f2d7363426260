"""`throughline update`: bring a project to the package's revision, keeping the user's edits."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from . import (
    agreement,
    delivery,
    exclusions,
    generated,
    ignoring,
    json_text,
    mending,
    offers,
    repository,
    snapshot,
)
from .answers import BOOKKEEPING, parse, require
from .layout import SETTINGS
from .plan import Plan
from .reconcile import reconcile
from .source import Answers, Files, Source
from .uninstall import remove_entries
from .vendored import CLIENTS, Finding, Project, Refusal

_MOST_REVISIONS = 10


def update(source: Source, root: Path, data: Answers, dry_run: bool) -> int:
    answers_file, recorded = require(root)
    installed = recorded["_commit"]
    earlier = source.earlier(installed)
    if earlier is None:
        raise Refusal(_unknown_revision(installed, source))
    answers = source.ask(root, answers_file, data, defaults=True)
    stamp = {"_commit": source.commit, "_src_path": _origin(source, recorded)}
    plan = Plan(root)
    faulty = {finding.path for finding in mending.findings(root)}
    overwritten = mending.overwritten_rulebooks(plan, faulty, answers)
    answers["own_files"] = [*answers["own_files"], *overwritten]
    base = earlier.render(answers_file, recorded)
    base = _moved(base, recorded["memory_dir"], answers["memory_dir"])
    new = source.render_with_code(answers_file, {**answers, **stamp})
    new = delivery.less_needless_setting(plan, answers, new)

    if not installed:
        plan.notes.append("this package has no git history, so the guides keep their wording")
    generated.replace(plan, new)
    ignoring.add_lines(plan, answers["memory_dir"])
    exclusions.add(plan, answers, new)
    base.pop(answers_file)
    new_answers = new.pop(answers_file)
    base = {name: content for name, content in base.items() if name not in overwritten}
    base[SETTINGS] = _without_keys(base[SETTINGS], set(data))
    reconcile(plan, base, new, source.user_owned, restore=faulty | mending.rule_files(faulty))
    mending.mend_texts(plan, faulty, new)
    if goal := data.get("goal", "").strip():
        _set_goal(plan, f"{answers['memory_dir']}/CURRENT_STATE.md", goal)
    if "clients" in data:
        _drop_other_clients(plan, answers["clients"])
    agreement.keep_own_lines(plan, base, new)
    had = agreement.bodies(plan, {**recorded, "memory_dir": answers["memory_dir"]}, base)
    had = agreement.origins(plan, had, _past_bodies(source, plan, answers_file, recorded))
    agreement.refresh_blocks(plan, had, agreement.bodies(plan, answers, new), faulty)
    delivery.settle(plan, answers, new)
    agreement.add_git_rules(plan, source, answers)
    # Last, so that an update which is killed midway can be run again.
    if {**answers, **stamp} != recorded:
        plan.write(answers_file, new_answers)
    code = _show_and_apply(plan, recorded, {**answers, **stamp}, dry_run)
    if not dry_run:
        allow_transcript(root, data)
    return code


def allow_transcript(root: Path, data: Answers) -> None:
    """`transcript: off` holds for the whole clone, until the user asks for a transcript again."""
    if data.get("transcript") == "private" and (mark := Project(str(root)).transcript_off):
        Path(mark).unlink(missing_ok=True)


def _without_keys(settings: bytes, given: set[str]) -> bytes:
    """An answer that is given counts as changed, so it also replaces a value set by hand."""
    values = json.loads(settings)
    return json_text.edited(settings, {key: values[key] for key in values if key not in given})


def _set_goal(plan: Plan, name: str, goal: str) -> None:
    content = plan.outcome(name) or b""
    unset = re.search(rb"(?m)^## ROOT goal\s*\n(<!--[^\n]*-->)(?=\s*(^#|\Z))", content)
    if unset:
        plan.write(name, content[: unset.start(1)] + goal.encode() + content[unset.end(1) :])
    elif goal.encode() not in content:
        plan.notes.append(f'the goal in {name} is kept. Change it there, under "ROOT goal"')


def _show_and_apply(plan: Plan, recorded: Answers, answers: Answers, dry_run: bool) -> int:
    if not plan.changes:
        findings = mending.findings(plan.root)
        print("There is nothing to update." if findings else "Already up to date.")
        plan.show()
        _name_what_is_left(findings)
        return 0
    was, now = recorded["_commit"], answers["_commit"]
    print(f"Updating {plan.root}{'' if was == now else f' from {was} to {now}'}:")
    for name, value in answers.items():
        if name not in BOOKKEEPING and name[0] != "_" and recorded.get(name, value) != value:
            print(f"  {'answer':<8} {name}: {recorded[name]} -> {value}")
    plan.show()
    if dry_run:
        print("Nothing was changed.")
        return 0
    plan.apply()
    if conflicts := plan.labelled("conflict"):
        print(f"Your edits clash with the template's in {', '.join(conflicts)}.")
        print("Both versions are there, between <<<<<<< and >>>>>>>. Keep one, then commit.")
        return 1
    print("Done. Review the changes and commit them.")
    _name_what_is_left(mending.findings(plan.root))
    if answers["record_layout"] != recorded["record_layout"]:
        print(f"New records take the new layout. To move the others: {offers.COMMAND} layout")
    return 0


def _name_what_is_left(findings: list[Finding]) -> None:
    if findings:
        print("`check` still finds these, which need your hand:", *findings, sep="\n  ")


def _drop_other_clients(plan: Plan, chosen: list[str]) -> None:
    for name, client in CLIENTS.items():
        if name not in chosen and client["settings"]:
            remove_entries(plan, client["settings"])


def _past_bodies(source: Source, plan: Plan, answers_file: str, now: Answers) -> Iterator[Files]:
    """The blocks of the revisions that the project was at before, newest first."""
    seen = {now["_commit"]}
    for content in islice(repository.versions(plan.root, answers_file), _MOST_REVISIONS):
        # A revision that cannot be read or rendered is only one candidate fewer.
        with suppress(Refusal):
            commit = parse(answers_file, content)["_commit"]
            if commit not in seen and (template := source.earlier(commit)):
                seen.add(commit)
                yield agreement.bodies(plan, now, template.render(answers_file, now))


def _unknown_revision(installed: str, source: Source) -> str:
    if not installed:
        return (
            "This project was made from a template with no git history, so your edits cannot be "
            "told from its text. Run `throughline uninstall`, then `throughline init`; "
            "the memory stays."
        )
    return (
        f"Refusing a downgrade: the project is at revision {installed}, which is newer than this "
        f"package ({source.commit or 'no revision'}) or not in its history. "
        "Upgrade the package, or run `copier update`."
    )


def _origin(source: Source, recorded: Answers) -> str:
    """Keep the recorded source, unless it is a folder in which Copier would not find the commit."""
    known = str(recorded.get("_src_path", ""))
    folder = Path(known.removeprefix("git+").removeprefix("file://"))
    if snapshot.is_remote(known) or (known and repository.has_commit(folder, source.commit)):
        return known
    return source.origin


def _moved(files: Files, old: str, new: str) -> Files:
    moved = {}
    for name, content in files.items():
        if name.startswith(old + "/"):
            name = new + name.removeprefix(old)
        moved[name] = content
    return moved
