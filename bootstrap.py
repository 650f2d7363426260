"""Runs Throughline from this clone, on a machine with only Python and git.

    python3 bootstrap.py init DIR [--defaults] [--data NAME=VALUE]...
    python3 bootstrap.py update DIR
    python3 bootstrap.py uninstall DIR
    python3 bootstrap.py test [PYTEST ARGUMENTS]

The first run installs the package into .venv here, and touches nothing else.
"""

from __future__ import annotations

import hashlib
import os
import subprocess
import sys
from pathlib import Path

CLONE = Path(__file__).resolve().parent
VENV = CLONE / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = str(BIN / "python")
COPIER_NEEDS = (3, 10)


def install(extra: str) -> None:
    """Editable, so that a `git pull` here is all that an update needs."""
    state = hashlib.sha256((CLONE / "pyproject.toml").read_bytes() + bytes(CLONE)).hexdigest()
    receipt = VENV / f"installed{extra}-{state[:12]}"
    if receipt.exists():
        return
    print(f"Installing into {VENV} ...", file=sys.stderr, flush=True)
    if not any(BIN.glob("pip*")) and subprocess.call([sys.executable, "-m", "venv", str(VENV)]):
        sys.exit("Python could not make .venv. On Debian and Ubuntu, install python3-venv.")
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if subprocess.call([*pip, "--editable", f".{extra}"], cwd=CLONE):
        sys.exit("pip could not install the dependencies; its reason is above.")
    receipt.touch()


def main(args: list[str]) -> int:
    if not args or args[0] in ("-h", "--help"):
        print(__doc__)
        return 0 if args else 2
    if sys.version_info < COPIER_NEEDS:
        sys.exit("Copier needs Python 3.10 or newer. A project, once made, runs on 3.9.")
    if args[0] == "test":
        install("[test]")
        env = {**os.environ, "PATH": os.pathsep.join([str(BIN), os.environ.get("PATH", "")])}
        return subprocess.call([PYTHON, "-m", "pytest", *args[1:]], cwd=CLONE, env=env)
    install("")
    return subprocess.call([str(BIN / "throughline"), *args])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
