"""`throughline init`: add Throughline to a new or an existing project."""

from __future__ import annotations

import re
import subprocess
import sys
from pathlib import Path

from . import agreement, generated, ignoring, repository, text
from .answers import DEFAULT, clients_of, find
from .layout import CLIENT_SETTINGS, RULEBOOKS, VENDORED, vendored_command
from .plan import Plan
from .reconcile import reconcile
from .source import Answers, Source
from .vendored import Refusal

_YES = ("", "y", "yes")
_PYTHON = "python" if sys.platform == "win32" else "python3"


def init(source: Source, root: Path, data: Answers, defaults: bool, dry_run: bool) -> int:
    if root.exists() and not root.is_dir():
        raise Refusal(f"{root} is a file. Name a folder.")
    if (root / "hooks_src/throughline").is_dir():
        raise Refusal(f"{root} is Throughline's own clone. Name your project's folder: init DIR.")
    is_new = not root.exists() or not any(root.iterdir())
    answers_file, recorded = find(root)
    plan = Plan(root)
    interactive = not defaults and not recorded and sys.stdin.isatty()
    answers = _settle(source, plan, answers_file, data, interactive)
    if recorded:
        _refuse_a_change(source, recorded, answers)
    origin = recorded.get("_src_path", source.origin)
    files = source.render(answers_file, {**answers, "_commit": source.commit, "_src_path": origin})

    if recorded:
        generated.restore_missing(plan, files)
    else:
        generated.replace(plan, generated.recorded_hashes(plan), files)
    reconcile(plan, files if recorded else {}, files, source.user_owned, restore=True)
    agreement.add_blocks(plan, answers, files)
    agreement.drop_second_copy(plan)
    agreement.add_git_rules(plan, source, answers)
    ignoring.add_lines(plan, answers["memory_dir"], files)
    if not recorded:
        plan.notes += _notes(plan, answers, answers_file)

    print(f"Throughline will change {root}:" if plan.changes else f"{root} has Throughline.")
    plan.show()
    if dry_run:
        print("Nothing was changed.")
        return 0
    if interactive and input("Go ahead? [Y/n] ").strip().lower() not in _YES:
        print("Nothing was changed.")
        return 1
    plan.apply()
    if is_new:
        repository.start_if_none(root)
    print(f"\n$ {_PYTHON} {VENDORED} check", flush=True)
    subprocess.run(vendored_command(root, "check"), cwd=root, check=False)
    print("\n" + _next_step(plan, answers))
    return 0


def _settle(source: Source, plan: Plan, answers_file: str, data: Answers, ask: bool) -> Answers:
    root = plan.root
    _, recorded = find(root)
    if not recorded and not data.get("memory_dir"):
        memory_dir = _memory_left_behind(root) or _memory_beside_empty_docs(root)
        if memory_dir:
            data = {**data, "memory_dir": memory_dir}
    answers = source.ask(root, answers_file, data, defaults=not ask)
    own = answers["own_files"]
    if set(own) - set(RULEBOOKS) and not (root / answers_file).exists():
        # Guides that an uninstall left behind are still ours, and should go on being updated.
        ours = source.render(answers_file, {**answers, "own_files": []}, with_code=False)
        same = {
            name.removeprefix(answers["memory_dir"] + "/")
            for name, content in ours.items()
            if name not in RULEBOOKS and text.lf(plan.read(name) or b"") == content
        }
        answers["own_files"] = [name for name in own if name not in same]
    return answers


def _memory_beside_empty_docs(root: Path) -> str:
    """The template sees only files, and on macOS and Windows DOCS would fall into an empty docs."""
    has_empty_docs = (root / "docs").is_dir() and not any((root / "docs").iterdir())
    return "MEMORY" if has_empty_docs and not (root / "DOCS").is_dir() else ""


def _memory_left_behind(root: Path) -> str:
    """The folder that an uninstall left, if there is just one. A nested project's is not ours."""
    found = []
    for folders in ("*", "*/*", "*/*/*"):
        for path in root.glob(f"{folders}/CURRENT_STATE.md"):
            folder, rules = path.parent.relative_to(root), path.with_name(".gitignore")
            nested = any((root / above / VENDORED).is_dir() for above in folder.parents[:-1])
            if not nested and rules.is_file() and b"/_raw/" in rules.read_bytes():
                found.append(folder.as_posix())
    return found[0] if len(found) == 1 else ""


def _refuse_a_change(source: Source, recorded: Answers, answers: Answers) -> None:
    """A second init only puts back what is missing."""
    same_answers = all(recorded.get(name) == value for name, value in answers.items())
    if recorded["_commit"] != source.commit or not same_answers:
        raise Refusal(
            "Throughline is already installed here, at another revision or with other answers. "
            "Run `throughline update`, with --data NAME=VALUE to change an answer."
        )


def _notes(plan: Plan, answers: Answers, answers_file: str) -> list[str]:
    notes = []
    folders = (plan.root, plan.root / answers["memory_dir"])
    kept = [name for name in answers["own_files"] if any((f / name).exists() for f in folders)]
    if kept:
        notes.append(f"the project's own files are kept: {', '.join(kept)}")
    if answers_file != DEFAULT:
        notes.append(f"another template is in use, so plain copier needs -a {answers_file}")
    # The vendored folder brings a .gitignore that frees its files, unless it is itself ignored.
    names = [name for name in plan.changes if not name.startswith((VENDORED + "/", "../"))]
    if hidden := repository.ignored(plan.root, [*names, VENDORED + "/"]):
        places = ", ".join(sorted({"/".join(name.split("/")[:2]) for name in hidden}))
        notes.append(
            f"git ignores files in {places}: un-ignore them, or teammates will not get them "
            "and `copier update` will delete them (`throughline update` is safe)"
        )
    return notes


def _next_step(plan: Plan, answers: Answers) -> str:
    steps = []
    settings = b"".join(plan.read(name) or b"" for name in CLIENT_SETTINGS)
    if re.search(rb"hooks[/\\]+(log_user_message|inject_\w+)\.ps1", settings):
        steps.append(
            f"take over the PowerShell template's memory: {_PYTHON} {VENDORED} import legacy"
        )
    steps.append("commit these files")
    start = "start"
    for client in clients_of(answers):
        trust = ", and trust the folder and its hooks" if client["asks_to_trust_hooks"] else ""
        steps.append(f"{start} `{client['program']}` in {plan.root}{trust}")
        start = "or start"
    return "Next:\n" + "\n".join(f"  - {step}" for step in steps)
