"""A pytest plugin that keeps temporary files in memory, where the system has a folder for that.

Nearly every test copies, syncs and deletes a project of 300 files, and a disk makes it wait.
Set TMPDIR to choose another folder.
"""

import os
import shutil
import tempfile

from .any_client import REAL

FOLDER = "/dev/shm"
ROOM_NEEDED = 2_000_000_000


def _is_usable():
    """A container's is often small, and may not let the tests run the programs that they write."""
    return (
        os.access(FOLDER, os.W_OK)
        and shutil.disk_usage(FOLDER).free >= ROOM_NEEDED
        and not os.statvfs(FOLDER).f_flag & os.ST_NOEXEC
    )


def pytest_configure():
    # Codex's sandbox has a /dev of its own, so a run with the real clients stays on the disk.
    has_clients = any(os.environ.get(client.variable) for client in REAL.values())
    if "TMPDIR" not in os.environ and not has_clients and _is_usable():
        os.environ["TMPDIR"] = tempfile.tempdir = FOLDER
