"""What the installer proposes, from what it finds in the project. It decides none of it."""

from __future__ import annotations

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from . import repository
from .layout import VENDORED, vendored_command
from .source import Answers
from .vendored import CLIENTS

#: How to spell the project's own command for the person at this terminal.
COMMAND = f"{'py' if sys.platform == 'win32' else 'python3'} {VENDORED}"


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


def layout_notes(root: Path, answers: Answers) -> list[str]:
    authors = repository.count_authors(root)
    if authors < 2 or answers["record_layout"] == "files":
        return []
    return [
        f"{authors} people commit here, so we recommend one file a record, which never conflicts "
        "in a pull request: throughline update --data record_layout=files"
    ]


def offer_rules(root: Path, ask: bool) -> list[str]:
    """Offer the rules in the project's rulebooks. What is left to do comes back as next steps."""
    preview = _import_rules(root)
    if not preview.get("new"):
        return []
    new = [rule for rule in preview["rules"] if not rule["id"]]
    count = f"{len(new)} rule{'s' * (len(new) > 1)}"
    paths = ", ".join(dict.fromkeys(rule["path"] for rule in new))
    print(f"\nFound {count} in {paths} that the hooks can enforce.", flush=True)
    if ask:
        subprocess.run(vendored_command(root, "import", "rules"), cwd=root, check=False)
        if agrees("Record them?"):
            command = vendored_command(root, "import", "rules", "--apply")
            if subprocess.run(command, cwd=root, check=False).returncode == 0:
                return []
    return [f"see the {count}: {COMMAND} import rules (add --apply to record them)"]


def _import_rules(root: Path) -> dict[str, Any]:
    command = vendored_command(root, "import", "rules", "--json")
    done = subprocess.run(command, cwd=root, capture_output=True, check=False)
    return dict(json.loads(done.stdout)) if done.returncode == 0 else {}
