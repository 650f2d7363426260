"""Run a client's own interface under a pseudo-terminal, as a person would."""

import fcntl
import os
import re
import select
import signal
import struct
import subprocess
import termios
import time

#: What a terminal answers when it is asked for its cursor, its kind and its colours.
_ANSWERS = {
    b"\x1b[6n": b"\x1b[1;1R",
    b"\x1b]10;?": b"\x1b]10;rgb:ffff/ffff/ffff\x1b\\",
    b"\x1b]11;?": b"\x1b]11;rgb:0000/0000/0000\x1b\\",
    b"\x1b[c": b"\x1b[?62;22c",
}
_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]P_].*?(?:\x07|\x1b\\))")
_ROWS, _COLUMNS = 50, 160


def run_until(is_done, command, cwd, env, timeout):
    """What the client has shown by the time that `is_done()` holds. It is then ended."""
    ours, theirs = os.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", _ROWS, _COLUMNS, 0, 0))
    client = subprocess.Popen(
        # It makes the terminal the controlling one of a new session.
        ["setsid", "--ctty", *command],
        cwd=cwd,
        env={**env, "TERM": "xterm-256color"},
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
    )
    shown, deadline = b"", time.monotonic() + timeout
    try:
        while not is_done() and client.poll() is None and time.monotonic() < deadline:
            if select.select([ours], [], [], 0.1)[0]:
                printed = os.read(ours, 1 << 16)
                shown += printed
                for question, answer in _ANSWERS.items():
                    os.write(ours, answer * printed.count(question))
    finally:
        if client.poll() is None:
            os.killpg(client.pid, signal.SIGKILL)
        client.wait()
        os.close(ours)
        os.close(theirs)
    screen = " ".join(_ESCAPES.sub(" ", shown.decode("utf-8", "replace")).split())
    assert is_done(), f"The session did not reach its end. The terminal showed:\n{screen[-3000:]}"
    return screen
