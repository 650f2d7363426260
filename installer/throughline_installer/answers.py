"""The project's Copier answers file, which may sit beside another template's."""

from __future__ import annotations

from pathlib import Path

import yaml

from .source import Answers
from .text import require_utf8
from .vendored import CLIENTS, Client, Refusal

DEFAULT = ".copier-answers.yml"
BESIDE_ANOTHER = ".copier-answers.throughline.yml"
#: Answers that the template works out from the others.
BOOKKEEPING = ("own_files", "rendered")


def find(root: Path) -> tuple[str, Answers]:
    """Our answers file and what it holds; where there is none, a free name and no answers."""
    for path in sorted(root.glob(".copier-answers*.y*ml")):
        text = path.read_bytes()
        require_utf8(path.name, text)
        if b"record_layout" in text and b"own_files" in text:
            return path.name, parse(path.name, text)
    free_name = BESIDE_ANOTHER if (root / DEFAULT).exists() else DEFAULT
    return free_name, {}


def parse(name: str, content: bytes) -> Answers:
    try:
        recorded = dict(yaml.safe_load(content))
    except (yaml.YAMLError, TypeError, ValueError) as error:
        raise Refusal(
            f"{name} cannot be read: {error}\nMend it, or restore it from git."
        ) from error
    return {**recorded, "_commit": str(recorded.get("_commit", ""))}


def require(root: Path) -> tuple[str, Answers]:
    name, recorded = find(root)
    if not recorded:
        raise Refusal(
            f"{root} has no Copier answers file of Throughline's, so what was installed is "
            "unknown. Restore the file from git, or run `throughline init` to write a new one."
        )
    return name, recorded


def clients_of(answers: Answers) -> list[Client]:
    """Every client that the project has ever chosen."""
    chosen = set(answers["rendered"])
    return [client for name, client in CLIENTS.items() if chosen & {name, *client["chosen_by"]}]
