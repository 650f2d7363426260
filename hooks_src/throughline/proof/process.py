"""Starting the command that `run` is given, and passing its output on as it comes."""

from __future__ import annotations

import contextlib
import os
import shlex
import shutil
import subprocess
import sys
import threading
from typing import IO

from ..shell.programs import assignments

#: How much of the output's end is held.
_HELD_BYTES = 64_000
#: Seconds to wait for more output: a server that the command left running never closes its pipes.
_LAST_OUTPUT_WAIT = 1.5
#: Exit codes as a shell gives them.
_CANNOT_START, _NOT_FOUND, _KILLED_BY_SIGNAL = 126, 127, 128


def execute(words: list[str], output_to: IO[str]) -> tuple[str, int, str]:
    """Run the words. Return them as a shell line, the exit code, and the end of the output."""
    program_at = assignments(words[:-1])
    # Python would hold its output back, as it is writing to a pipe.
    env = {"PYTHONUNBUFFERED": "1", **os.environ}
    env.update(word.partition("=")[::2] for word in words[:program_at])
    program, *arguments = words[program_at:]
    found = shutil.which(program, path=env.get("PATH"))
    line, command = shlex.join(words), [found or program, *arguments]
    if len(words) == 1 and " " in program and not found:
        line, command = program, _in_shell(program)
    try:
        child = subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    except OSError as error:
        print(f"throughline run: cannot start {command[0]}: {error.strerror}", file=sys.stderr)
        return line, _NOT_FOUND if isinstance(error, FileNotFoundError) else _CANNOT_START, ""

    held = bytearray()
    pipes = ((child.stdout, output_to, held), (child.stderr, sys.stderr, held))
    threads = [threading.Thread(target=_pass_on, args=pipe, daemon=True) for pipe in pipes]
    for thread in threads:
        thread.start()
    code = child.wait()
    for thread in threads:
        thread.join(_LAST_OUTPUT_WAIT)
    return line, code if code >= 0 else _KILLED_BY_SIGNAL - code, held.decode("utf-8", "replace")


def uses_powershell() -> bool:
    """Outside Git Bash, agents on Windows write for it, and `bash` is another machine's."""
    return sys.platform == "win32" and "MSYSTEM" not in os.environ


def _in_shell(line: str) -> list[str]:
    """What runs a whole line that was given in quotes. Agents write for bash, or the user's zsh."""
    if uses_powershell():
        # By itself PowerShell exits with 1 for any failure, whatever the program's code was.
        ending = "if (-not $?) { if ($LASTEXITCODE) { exit $LASTEXITCODE }; exit 1 }"
        return [shutil.which("pwsh") or "powershell", "-NoProfile", "-Command", f"{line}\n{ending}"]
    own = os.environ.get("SHELL", "")
    return [shutil.which(own if os.path.basename(own) == "zsh" else "bash") or "sh", "-c", line]


def _pass_on(source: IO[bytes], target: IO[str], held: bytearray) -> None:
    while chunk := os.read(source.fileno(), _HELD_BYTES):
        held.extend(chunk)
        del held[:-_HELD_BYTES]
        # A reader such as `head` may leave early, and must not change the outcome.
        with contextlib.suppress(OSError):
            while chunk:
                chunk = chunk[os.write(target.fileno(), chunk) :]
