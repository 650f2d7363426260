"""What the installer proposes, from what it finds in the project. It decides none of it."""

from __future__ import annotations

import json
import re
import subprocess
import sys
from pathlib import Path

from . import repository
from .layout import VENDORED, generators, vendored_command
from .source import Answers
from .vendored import CLIENTS

#: How to spell the project's own command for the person at this terminal.
COMMAND = f"{'py' if sys.platform == 'win32' else 'python3'} {VENDORED}"
_BUILT_BY_SETUPTOOLS = re.compile(rb"setuptools\.build_meta|(from|import) setuptools")
_LISTS_PACKAGES = re.compile(rb"(packages|py[-_]modules|package[-_]dir)\s*=|packages\.find")


def agrees(question: str) -> bool:
    return input(f"{question} [Y/n] ").strip().lower() in ("", "y", "yes")


def clients_found(root: Path, answers: Answers) -> dict[str, str]:
    """Each client that is not chosen but has files here, and the first of those files."""
    found = {}
    for name, client in CLIENTS.items():
        signs = [sign for sign in client["signs"] if (root / sign).exists()]
        if signs and name not in answers["clients"]:
            found[name] = signs[0]
    return found


def ask_for_clients(root: Path, answers: Answers) -> list[str]:
    """The chosen clients, and those found that the user agrees to."""
    clients = list(answers["clients"])
    for name, sign in clients_found(root, answers).items():
        if agrees(f"The project has {sign}. Set up {CLIENTS[name]['label']} too?"):
            clients.append(name)
    return clients


def client_notes(root: Path, answers: Answers) -> list[str]:
    found = clients_found(root, answers)
    if not found:
        return []
    named = ", ".join(f"{CLIENTS[name]['label']} ({sign})" for name, sign in found.items())
    clients = ",".join([*answers["clients"], *found])
    return [f"found files of {named}. For hooks there: throughline update --data clients={clients}"]


def ask_for_layout(root: Path, answers: Answers) -> str:
    authors = repository.count_authors(root)
    question = f"{authors} people commit here. Keep one file a record, which never conflicts?"
    if authors > 1 and answers["record_layout"] != "files" and agrees(question):
        return "files"
    return str(answers["record_layout"])


def layout_notes(root: Path, answers: Answers) -> list[str]:
    authors = repository.count_authors(root)
    if authors < 2 or answers["record_layout"] == "files":
        return []
    return [
        f"{authors} people commit here, so we recommend one file a record, which never conflicts "
        "in a pull request: throughline update --data record_layout=files"
    ]


def generator_notes(root: Path, answers: Answers) -> list[str]:
    found, notes = generators(root), []
    line = f"Read and follow {answers['memory_dir']}/RULEBOOK.md."
    for folder, command in found.items():
        notes.append(
            f"`{command}` rewrites the rulebooks, so we add nothing to them. "
            f"This line belongs in your rules in {folder}/: {line}"
        )
    if ".rulesync" in found:
        notes.append(
            "if rulesync writes your hooks, our entries belong in .rulesync/hooks.json too. "
            "`throughline update` puts back what it erases"
        )
    return notes


def build_notes(root: Path, answers: Answers) -> list[str]:
    """With no list of packages, setuptools takes each folder with a Python name for one."""
    folder = answers["memory_dir"].split("/")[0]
    if (root / folder).exists() or not folder.isidentifier() or (root / "src").is_dir():
        return []
    paths = [root / name for name in ("pyproject.toml", "setup.cfg", "setup.py")]
    settings = b"\n".join(path.read_bytes() for path in paths if path.is_file())
    if not _BUILT_BY_SETUPTOOLS.search(settings) or _LISTS_PACKAGES.search(settings):
        return []
    return [
        f"setuptools will take {folder} for a package, which breaks the build. List your packages "
        "under [tool.setuptools], or install with --data memory_dir=project-memory"
    ]


def offer_rules(root: Path, answers: Answers, record: bool | None) -> list[str]:
    """Offer the rules in the project's rulebooks, asking if `record` is None.

    What is left to do comes back as next steps.
    """
    import_rules = vendored_command(root, "import", "rules")
    done = subprocess.run([*import_rules, "--json"], cwd=root, capture_output=True, check=False)
    if done.returncode:
        return [f"see why the rulebooks' rules could not be read: {COMMAND} import rules"]
    preview = json.loads(done.stdout)
    new = [rule for rule in preview["rules"] if not rule["id"]]
    steps = []
    if new or preview["unclear"]:
        by_hand = f"run `{COMMAND} import rules` and record what it lists"
        how = "use the import-rules skill" if "standard" in answers["rendered"] else by_hand
        steps.append(f"to have the rules in your rulebooks enforced, ask your agent to {how}")
    if not new:
        return steps
    paths = ", ".join(dict.fromkeys(rule["path"] for rule in new))
    print(f"\nFound {_count(new, 'rule')} in {paths} that the hooks can enforce.", flush=True)
    if record is None:
        subprocess.run(import_rules, cwd=root, check=False)
        record = agrees("Record them?")
    if record and not subprocess.run([*import_rules, "--apply"], cwd=root, check=False).returncode:
        return steps if preview["unclear"] else []
    preview_step = f"see the {_count(new, 'rule')}: {COMMAND} import rules"
    return [*steps, f"or {preview_step} (add --apply to record them)"]


def _count(items: list[object], noun: str) -> str:
    """Such as "2 rules", or "" for none."""
    if not items:
        return ""
    return f"1 {noun}" if len(items) == 1 else f"{len(items)} {noun}s"
