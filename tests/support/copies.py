"""Helpers for tests that copy, update and install the template itself."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import copier

from throughline.check import audits
from throughline.project.project import Project

from .project import git

USER_OWNED = [
    *("CURRENT_STATE.md", "DECISIONS.md", "REQUIREMENTS.md", "FAILURE_REGISTRY.md", "LESSONS.md"),
    *("PROJECT_LOG.md", "BUILD_TRACKER.md", "FLOW.md", "STATECHART.md"),
]
OWN_HOOK = {"matcher": "Bash", "hooks": [{"type": "command", "command": 'grep "// TODO" .'}]}
OWN_SETTINGS = {
    "env": {"GREETING": "héllo 😀"},
    "permissions": {"allow": ["Bash(make *)", "Read(//etc/hosts)"], "deny": ["Read(.env)"]},
    "hooks": {"PreToolUse": [OWN_HOOK]},
}
#: A project that already has a rulebook, settings, hooks and ignore rules for both clients.
LIVED_IN = {
    "CLAUDE.md": "# Ours\n\nUse tabs.\n",
    "AGENTS.md": "# Ours too\r\n\r\nNo trailing newline.",
    ".gitignore": "node_modules/\n",
    ".claude/settings.json": json.dumps(OWN_SETTINGS),
    ".codex/hooks.json": json.dumps({"hooks": {"PreToolUse": [OWN_HOOK]}}, indent=4) + "\n",
    ".claude/skills/handoff/SKILL.md": "Our own handoff.\n",
    "hooks/pre-push": "#!/bin/sh\n",
}
EVERY_CLIENT = ["claude", "codex", "copilot", "gemini", "opencode", "cursor"]
#: Words that only the working agreement holds.
AGREEMENT = "At the third identical failure"


def commit(folder):
    git(folder, "init", "-q")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Work", "--allow-empty")
    return folder


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder


def read(path):
    return path.read_bytes().decode()


def load(path):
    return json.loads(path.read_bytes())


def replace(path, old, new):
    assert old in read(path)
    path.write_bytes(read(path).replace(old, new, 1).encode())


def append(path, text):
    path.write_bytes(path.read_bytes() + text.encode())


def contents(folder):
    """Every file but git's own and the caches, by its relative path."""
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file()
        and not {".git", "__pycache__", ".cache"} & set(path.relative_to(folder).parts)
    }


def vendored_source(project):
    """The project's code as hooks_src has it: less the header, and the files made beside it."""
    files = contents(project / ".agents/throughline")
    for name in ("settings.json", "manifest.json", ".gitignore", ".gitattributes", ".prettierrc"):
        del files[name]
    header = rb"\A# fmt: off\n(#.*\n)*?# isort: skip_file\n"
    return {name: re.sub(header, b"", content) for name, content in files.items()}


def source_without(template, *clients):
    """The template's code, less these clients' adapters."""
    adapters = tuple(f"clients/{name}." for name in clients)
    files = contents(template / "hooks_src/throughline")
    return {name: content for name, content in files.items() if not name.startswith(adapters)}


def clone(template, target):
    git(target.parent, "clone", "-q", template, target)
    return target


def improve(template):
    """Commit a later template: better texts, a changed seed, and a new module."""
    memory = next(template.glob("template/*memory_dir*"))
    append(memory / "GIT_RUNBOOK.md", "\nA better runbook.\n")
    append(memory / "DECISIONS.md", "\nA better seed.\n")
    replace(template / "partials/rulebook.md.jinja", "## Work\n\n", "## Work\n\n- A better rule.\n")
    write(template, {"hooks_src/throughline/base/later.py": "LATER = True\n"})
    return commit(template)


def copy(template, project, **answers):
    copier.run_copy(str(template), project, answers, defaults=True, overwrite=True, quiet=True)
    return project


def update(project, **answers):
    copier.run_update(project, answers, defaults=True, overwrite=True, quiet=True)


def run(*command, cwd=None, env=None, stdin=subprocess.DEVNULL):
    return subprocess.run(
        [str(part) for part in command],
        cwd=cwd,
        env={**os.environ, **(env or {})},
        stdin=stdin,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )


def succeed(*command, **options):
    result = run(*command, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result


def plain_copier(*args, cwd=None):
    return run(sys.executable, "-m", "copier", *args, cwd=cwd)


def installer(checkout, *args, cwd=None, typed=None):
    """The `throughline` command, as an editable install of `checkout` runs it.

    `typed` is what the user types at a terminal.
    """
    env = {"PYTHONPATH": str(Path(checkout, "installer")), "PYTHONIOENCODING": "utf-8"}
    command = (sys.executable, "-m", "throughline_installer", *args)
    if typed is None:
        return run(*command, cwd=cwd, env=env)
    keyboard, terminal = os.openpty()
    with open(keyboard, "wb", buffering=0) as keys, open(terminal, "rb") as stdin:
        keys.write(typed.encode())
        return run(*command, cwd=cwd, env=env, stdin=stdin)


def check(project):
    return run(sys.executable, ".agents/throughline", "check", cwd=project)


def findings(project):
    """What `check` would name, one finding a line, without starting the project's own copy."""
    return "\n".join(map(str, audits.findings(Project(str(project)))))
