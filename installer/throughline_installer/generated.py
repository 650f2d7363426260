"""The vendored code is generated: it is replaced whole, and never merged."""

from __future__ import annotations

import hashlib
import json
import re

from . import text
from .layout import MANIFEST, SETTINGS, VENDORED
from .plan import Plan
from .source import Files

_MOST_NAMED = 5
_CODE = (".py", ".pyc", ".js", ".css", ".html")


def is_generated(name: str) -> bool:
    return name.startswith(VENDORED + "/") and name != SETTINGS


def _recorded_hashes(plan: Plan) -> dict[str, str]:
    """What the project's manifest says that it was given; nothing where it has no usable one."""
    try:
        manifest = dict(json.loads(plan.read(MANIFEST) or b"{}"))
    except (ValueError, TypeError):
        return {}
    return {f"{VENDORED}/{name}": digest for name, digest in manifest.items()}


def replace(plan: Plan, new: Files) -> None:
    """A file that is neither code nor in the manifest, such as the user's notes, stays."""
    given, present = _recorded_hashes(plan), files_present(plan)
    for name, content in new.items():
        mine = plan.read(name)
        if is_generated(name) and (mine is None or text.lf(mine) != content):
            plan.write(name, content)
    for name in present:
        # A module or bytecode that is left over could be imported in place of the new code.
        source = re.sub(r"__pycache__/([^./]+)\..*", r"\1.py", name)
        if source not in new and (name in given or name.endswith(_CODE)):
            plan.remove(name)
    edited = [
        name
        for name in present
        if name in plan.changes and (name in given or (given and name.endswith(".py")))
        if _digest(plan.read(name) or b"") != given.get(name)
    ]
    if edited:
        names = ", ".join(edited[:_MOST_NAMED])
        if len(edited) > _MOST_NAMED:
            names += f" and {len(edited) - _MOST_NAMED} more"
        plan.notes.append(f"generated code was edited, and is replaced without the edits: {names}")


def restore_missing(plan: Plan, new: Files) -> None:
    for name, content in new.items():
        if is_generated(name) and plan.read(name) is None:
            plan.write(name, content)


def files_present(plan: Plan) -> list[str]:
    paths = sorted((plan.root / VENDORED).rglob("*"))
    return [path.relative_to(plan.root).as_posix() for path in paths if not path.is_dir()]


def _digest(content: bytes) -> str:
    return hashlib.sha256(text.lf(content)).hexdigest()
