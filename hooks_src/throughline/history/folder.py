"""The private folder, `_raw/`, or a copy of it, as a list of files to compare and copy."""

from __future__ import annotations

import os

from ..base import files

FOLDER, MESSAGES, STAMP = "_raw", "user_messages.txt", ".kept-"
#: Beside the transcript, these quote messages.
LOGS = ("episodes.jsonl", "inbox.jsonl", "instructions.jsonl")
#: git deletes single files too, so these come back.
IRREPLACEABLE = {MESSAGES, "personal.txt", "inbox.jsonl"}
#: These files, and those in these folders, were Markdown, which a site generator would publish.
PAGES = ("personal.md", "allowances.md", "handoffs/")


class Folder:
    """The size and the time of each file under a folder and, apart from them, of its stamps.

    Links and hidden files are left out, and so are the messages that wait for a lock.
    """

    def __init__(self, path: str, without: tuple[str, ...] = ()) -> None:
        self.path, self._without = path, ("waiting", *without)
        self.list_again()

    def list_again(self) -> None:
        self.files: dict[str, tuple[int, int]] = {}
        self.stamps: dict[str, tuple[int, int]] = {}
        if os.path.isdir(self.path):
            self._list("")

    def _list(self, below: str) -> None:
        for entry in list(os.scandir(f"{self.path}/{below}")):
            name, is_stamp = below + entry.name, entry.name.startswith(STAMP)
            if name in self._without or (entry.name[0] == "." and not is_stamp):
                continue
            if entry.is_dir(follow_symlinks=False):
                self._list(f"{name}/")
            elif entry.is_file(follow_symlinks=False):
                try:
                    info = entry.stat()
                except FileNotFoundError:
                    continue  # Another hook has just renewed the stamp.
                (self.stamps if is_stamp else self.files)[name] = (info.st_size, info.st_mtime_ns)

    def pages(self) -> list[str]:
        return [name for name in self.files if name.startswith(PAGES) and name.endswith(".md")]

    def read(self, name: str, start: int = 0) -> bytes:
        return files.read_from(f"{self.path}/{name}", start)

    def write(self, name: str, data: bytes) -> None:
        files.write(f"{self.path}/{name}", data)
        os.chmod(f"{self.path}/{name}", 0o600)

    def remove(self, *names: str) -> None:
        for name in names:
            files.remove(f"{self.path}/{name}")

    def take(self, name: str, source: Folder) -> None:
        """Copy a file with its time, by which the two are later seen to be the same."""
        time = os.stat(f"{source.path}/{name}").st_mtime_ns
        self.write(name, source.read(name))
        os.utime(f"{self.path}/{name}", ns=(time, time))
