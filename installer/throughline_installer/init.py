"""`throughline init`: add Throughline to a new or an existing project."""

from __future__ import annotations

import re
import subprocess
import sys
from pathlib import Path

from . import agreement, delivery, exclusions, generated, ignoring, offers, repository, text
from .answers import BOOKKEEPING, DEFAULT, clients_of, find
from .layout import CLIENT_SETTINGS, RULEBOOKS, VENDORED, generators, vendored_command
from .plan import Plan
from .reconcile import reconcile
from .source import Answers, Source
from .update import allow_transcript
from .vendored import Refusal

#: The template's own choices for the memory folder, in its order.
_MEMORY_NAMES = ("DOCS", "MEMORY", "AGENT_MEMORY")


def init(
    source: Source,
    root: Path,
    data: Answers,
    defaults: bool,
    dry_run: bool,
    import_rules: bool | None,
) -> int:
    """`import_rules` is None where the user has not said."""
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
    stamp = {"_commit": source.commit, "_src_path": origin}
    files = source.render_with_code(answers_file, {**answers, **stamp})
    files = delivery.less_needless_setting(plan, answers, files)

    if recorded:
        generated.restore_missing(plan, files)
    else:
        generated.replace(plan, files)
    reconcile(plan, files if recorded else {}, files, source.user_owned, restore=set(files))
    agreement.add_blocks(plan, answers, files)
    delivery.settle(plan, answers, files)
    agreement.add_git_rules(plan, source, answers)
    ignoring.add_lines(plan, answers["memory_dir"])
    exclusions.add(plan, answers, files)
    if not recorded:
        plan.notes += _notes(plan, answers, answers_file)
        plan.notes += offers.generator_notes(root, answers) + offers.build_notes(root, answers)
        if not interactive:
            plan.notes += offers.layout_notes(root, answers) + offers.client_notes(root, answers)

    print(f"Throughline will change {root}:" if plan.changes else f"{root} has Throughline.")
    plan.show()
    if dry_run:
        print("Nothing was changed.")
        return 0
    if interactive and not offers.agrees("Go ahead?"):
        print("Nothing was changed.")
        return 1
    plan.apply()
    allow_transcript(root, data)
    if is_new:
        repository.start_if_none(root)
    print(f"\n$ {offers.COMMAND} check", flush=True)
    subprocess.run(vendored_command(root, "check"), cwd=root, check=False)
    # A rule blocks, so one that nobody has seen or asked for is not recorded.
    record = import_rules if interactive else bool(import_rules)
    steps = offers.offer_rules(root, answers, record) + _next_steps(plan, answers)
    print("\nNext:\n" + "\n".join(f"  - {step}" for step in steps))
    return 0


def _settle(source: Source, plan: Plan, answers_file: str, data: Answers, ask: bool) -> Answers:
    root = plan.root
    _, recorded = find(root)
    if not recorded and not data.get("memory_dir"):
        memory_dir = _memory_left_behind(root) or _memory_beside_empty_folder(root)
        if memory_dir:
            data = {**data, "memory_dir": memory_dir}
    answers = source.ask(root, answers_file, data, defaults=not ask)
    if ask and "clients" not in data:
        clients = offers.ask_for_clients(root, answers)
        if clients != answers["clients"]:
            settled = {name: answers[name] for name in answers if name not in BOOKKEEPING}
            answers = source.ask(root, answers_file, {**settled, "clients": clients}, defaults=True)
    if ask and "record_layout" not in data:
        answers["record_layout"] = offers.ask_for_layout(root, answers)
    if generators(root) and not recorded:
        # They are the generator's, also in a fresh clone where it has yet to write them.
        answers["own_files"] = list(dict.fromkeys([*answers["own_files"], *RULEBOOKS]))
    own = answers["own_files"]
    if set(own) - set(RULEBOOKS) and not (root / answers_file).exists():
        # Guides that an uninstall left behind are still ours, and should go on being updated.
        ours = source.render(answers_file, {**answers, "own_files": []})
        same = {
            name.removeprefix(answers["memory_dir"] + "/")
            for name, content in ours.items()
            if name not in RULEBOOKS and text.lf(plan.read(name) or b"") == content
        }
        answers["own_files"] = [name for name in own if name not in same]
    return answers


def _memory_beside_empty_folder(root: Path) -> str:
    """The template sees only files, and on macOS and Windows DOCS would fall into an empty docs."""
    names = [path.name for path in root.glob("*")]
    if set(names) & set(_MEMORY_NAMES):
        return ""
    taken = {name.upper() for name in names}
    return next((name for name in _MEMORY_NAMES if name not in taken), "")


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
    for name in RULEBOOKS:
        if not text.is_utf8(plan.read(name) or b""):
            notes.append(f"{name} is not UTF-8 text, so nothing is added to it")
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


def _next_steps(plan: Plan, answers: Answers) -> list[str]:
    steps = []
    settings = b"".join(plan.read(name) or b"" for name in CLIENT_SETTINGS)
    if re.search(rb"hooks[/\\]+(log_user_message|inject_\w+)\.ps1", settings):
        steps.append(f"take over the PowerShell template's memory: {offers.COMMAND} import legacy")
    steps.append("commit these files")
    start = "start"
    for client in clients_of(answers):
        trust = ", and trust the folder and its hooks" if client["asks_to_trust_hooks"] else ""
        steps.append(f"{start} `{client['program']}` in {plan.root}{trust}")
        start = "or start"
    return steps
