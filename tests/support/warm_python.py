"""Runs a project's code in a fork of a Python that has started already.

Starting Python, importing the standard library and compiling patterns is most of a short verb's
time. Each fork is still a process of its own, which loads the project's own files by their door.
"""

import atexit
import functools
import gc
import importlib
import json
import os
import runpy
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2] / "hooks_src"
_READ_AT_START = ("PYTHON", "LANG", "LC_", "TZ")


def can_run(python, env):
    """Calls from other threads are meant to race, and here they would take turns."""
    return (
        sys.platform == "linux"
        and python == sys.executable
        and threading.current_thread() is threading.main_thread()
        and not any(name.startswith(_READ_AT_START) for name in env)
    )


def run(command, cwd, env):
    """As `subprocess.run` would run this Python with a script, capturing its text."""
    server = _server()
    with tempfile.TemporaryDirectory() as folder:
        outputs = [os.path.join(folder, name) for name in ("stdout", "stderr")]
        request = json.dumps([command[1:], cwd, env, outputs], default=os.fspath)
        print(request, file=server.stdin, flush=True)
        code = int(server.stdout.readline())
        texts = [Path(path).read_text("utf-8") for path in outputs]
    return subprocess.CompletedProcess(command, code, *texts)


@functools.cache
def _server():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    server = subprocess.Popen([sys.executable, "-I", __file__], cwd="/", env={}, text=True, **pipes)
    atexit.register(server.communicate)
    return server


def _warm_up():
    """Our modules are forgotten again. What they imported, and the cache of `re`, stay."""
    sys.path.insert(0, str(SOURCE))
    for path in SOURCE.glob("throughline/*/[a-z]*.py"):
        importlib.import_module(f"throughline.{path.parent.name}.{path.stem}")
    # These patterns are compiled on first use.
    sys.modules["throughline.base.secrets"].redact_strictly("The password is: none. A token=x")
    del sys.path[0]
    for name in list(sys.modules):
        if name.partition(".")[0] == "throughline":
            del sys.modules[name]
    gc.freeze()


def _become(arguments, cwd, env, outputs):
    for number, path in enumerate([os.devnull, *outputs]):
        with open(path, "wb" if number else "rb") as file:
            os.dup2(file.fileno(), number)
    os.chdir(cwd)
    os.environ.update(env)
    sys.argv = arguments
    runpy.run_path(arguments[0], run_name="__main__")
    sys.exit()


if __name__ == "__main__":
    _warm_up()
    for line in sys.stdin:
        if os.fork() == 0:
            _become(*json.loads(line))
        print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
