"""Helpers for tests that copy, update and install the template itself."""

import functools
import importlib.util
import io
import json
import marshal
import os
import re
import subprocess
import sys
import tempfile
import warnings
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

import copier
from copier._cli import CopierApp
from plumbum import local

from throughline.check import audits
from throughline.project.project import Project
from throughline_installer import cli, source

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


def run(*command, cwd=None, env=None):
    return subprocess.run(
        [str(part) for part in command],
        cwd=cwd,
        env={**os.environ, **(env or {})},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )


def succeed(*command, **options):
    result = run(*command, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result


def _in_process(main, cwd=None, typed=None):
    """Run a command's `main` here, which spares its imports. `typed` makes the input a terminal."""
    keyboard = io.StringIO(typed or "")
    keyboard.isatty = lambda: typed is not None
    start, streams = subprocess.run, {}
    with ExitStack() as stack:
        for name in ("stdout", "stderr"):
            file = tempfile.TemporaryFile("a+", buffering=1, encoding="utf-8")
            streams[name] = stack.enter_context(file)

        def start_with_our_streams(command, **options):
            if command[0] == sys.executable:
                precompile(options["cwd"])
            return start(command, **({} if options.get("capture_output") else streams) | options)

        stack.enter_context(mock.patch("subprocess.run", start_with_our_streams))
        stack.enter_context(mock.patch.multiple(sys, stdin=keyboard, **streams))
        stack.enter_context(local.cwd(cwd or os.getcwd()))
        caught = stack.enter_context(warnings.catch_warnings(record=True))
        code = main()
        for warning in caught:
            print(f"{warning.category.__name__}: {warning.message}", file=sys.stderr)
        for stream in streams.values():
            stream.seek(0)
        return subprocess.CompletedProcess([], code, *(file.read() for file in streams.values()))


def plain_copier(*args, cwd=None):
    return _in_process(lambda: CopierApp.run(["copier", *map(str, args)], exit=False)[1], cwd)


def installer(checkout, *args, cwd=None, typed=None):
    """The `throughline` command, as an editable install of `checkout` runs it."""
    if args[0] not in cli.VERBS:
        env = {"PYTHONPATH": str(Path(checkout, "installer")), "PYTHONIOENCODING": "utf-8"}
        return run(sys.executable, "-m", "throughline_installer", *args, cwd=cwd, env=env)
    package = Path(checkout, "installer/throughline_installer")
    with mock.patch.object(source, "PACKAGE", package):
        with mock.patch("sys.argv", ["throughline", *map(str, args)]):
            return _in_process(cli.main, cwd, typed)


def precompile(project):
    """Spare a new project's first command the compiling, which is most of its time."""
    for path in Path(project, ".agents/throughline").rglob("*.py"):
        cached = Path(importlib.util.cache_from_source(path))
        if not cached.exists():
            cached.parent.mkdir(exist_ok=True)
            cached.write_bytes(_bytecode(path.read_bytes()))
    return project


@functools.cache
def _bytecode(source_code):
    """In the format that Python checks against the source's hash, so that an edit still counts."""
    checked_hash = (0b11).to_bytes(4, "little") + importlib.util.source_hash(source_code)
    code = compile(source_code, "vendored", "exec", dont_inherit=True)
    return importlib.util.MAGIC_NUMBER + checked_hash + marshal.dumps(code)


def check(project):
    return run(sys.executable, ".agents/throughline", "check", cwd=precompile(project))


def findings(project):
    """What `check` would name, one finding a line, without starting the project's own copy."""
    return "\n".join(map(str, audits.findings(Project(str(project)))))
