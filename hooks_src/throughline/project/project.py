"""A generated project: its settings, and safe paths into its memory."""

from __future__ import annotations

import os
import sys
import time

from ..base import RESTORE, VENDORED, Refusal, files, jsonio
from ..base.checkout import Checkout, find_checkout
from ..base.files import within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


SETTINGS = f"{VENDORED}/settings.json"
TRANSCRIPT = "_raw/user_messages.txt"
INBOX = "_raw/inbox.jsonl"
#: What the hooks keep between events and could not rebuild, unlike all that is in `.cache/`.
STATE = "_raw/.state"
ERROR_LOG = ".cache/errors.log"
#: Every memory folder starts with this file.
_LANDMARK = "CURRENT_STATE.md"
#: What hooks write in the memory folder, none of which may reach a commit.
UNTRACKED = (
    "_raw/",
    ".cache/",
    *("decision_tree/", "decision_tree_history/", "decision_tree.txt", "decision_tree_FULL.txt"),
    "GOAL_STATUS.md",
    "GRAPH.md",
    "CATALOG.md",
    "report.html",
    "**/.*.tmp",
)


class Project:
    def __init__(self, root: str, workspace: str = "") -> None:
        """The project at `root`, or its twin if `workspace` is in another worktree of the clone."""
        self.checkout = find_checkout(root)
        #: The project's folder within its repository: "" or "sub/folder/".
        self.prefix = ""
        self.root = self.main_root = root
        if self.checkout:
            self.prefix = f"{root}/"[len(self.checkout.top) :].replace(os.sep, "/").lstrip("/")
            self.main_root = os.path.normpath(os.path.join(self.checkout.main, self.prefix))
            if workspace and workspace != root:
                self._move_to_worktree(self.checkout, find_checkout(workspace))
        self.settings = _read_settings(self.root)
        #: The memory folder, relative to the root, with forward slashes.
        self.memory_dir = os.path.normpath(self.settings.get("memory_dir", "DOCS"))
        self.memory_dir = self.memory_dir.replace(os.sep, "/")
        self.enforcement = self._choice("enforcement", "block", "warn", "off")
        self.reminders = self._choice("reminders", "smart", "always")
        self.asks_for_transcript = (
            str(self.settings.get("transcript", "private")).lower() == "private"
        )
        #: While this file exists, no branch or worktree of the clone keeps one; "" outside git.
        self.transcript_off = (
            f"{self.checkout.store}/{self.prefix}transcript-off" if self.checkout else ""
        )
        self.keeps_transcript = self.asks_for_transcript and not os.path.exists(self.transcript_off)
        #: The files that have been looked at and the tables opened, each once until `reload`.
        self.file_states: dict[str, int] = {}
        self.tables: dict[str, tuple[str, bytes]] = {}
        #: How a record that is written now cites the user's latest message, such as `7@mqfa`.
        #: The verbs set it, since only they know the session.
        self.cite_message: Callable[[], str] = lambda: ""
        self._plain: set[str] = set()
        #: What `records.store.load` has parsed, until `reload`.
        self.parsed: Any = None
        self._lock: files.Locked | None = None

    def _move_to_worktree(self, own: Checkout, other: Checkout | None) -> None:
        if other is None or other.top == own.top:
            return
        twin = os.path.normpath(os.path.join(other.top, self.prefix))
        same_clone = os.path.realpath(other.common) == os.path.realpath(own.common)
        if same_clone and os.path.isfile(os.path.join(twin, SETTINGS)):
            self.root, self.checkout = twin, other

    def require_memory(self) -> None:
        """Refuse if the memory is not where the settings say."""
        if not self.settings:
            raise Refusal(f"{SETTINGS} is missing or empty. {RESTORE}.")
        try:
            folder = self.path()
        except PermissionError as error:
            raise Refusal(f"{error}. Make {self.memory_dir}/ a plain folder.") from None
        if os.path.exists(f"{folder}/{_LANDMARK}"):
            return
        # After pulling a move, the old folder is still there, with the files that git ignores.
        names = files.names(self.root)
        moved = [name for name in names if os.path.exists(f"{self.root}/{name}/{_LANDMARK}")]
        if not os.path.isdir(folder) or (moved and not os.path.exists(f"{folder}/DECISIONS.md")):
            command = f"throughline update --data memory_dir={moved[0] if moved else 'FOLDER'}"
            raise Refusal(
                f"the memory in {self.memory_dir}/ is missing. Restore it from git or, if it has "
                f"moved, run `{command}`."
            )

    def _choice(self, name: str, *allowed: str) -> str:
        """A setting, which an environment variable overrides. The first choice is the default."""
        for value in (os.environ.get(f"THROUGHLINE_{name.upper()}"), self.settings.get(name)):
            if str(value).lower() in allowed:
                return str(value).lower()
        return allowed[0]

    def path(self, name: str = "") -> str:
        """The absolute path of `name` in this checkout's memory. OSError if a link leads out."""
        return self._contained(self.root, name)

    def shared(self, name: str) -> str:
        """The same in the main checkout, where all worktrees keep what is private."""
        return self._contained(self.main_root, name)

    def _contained(self, root: str, name: str) -> str:
        path = root
        for part in f"{self.memory_dir}/{name}".rstrip("/").split("/"):
            path += os.sep + part
            if path in self._plain:
                continue
            if part == ".." or "\\" in part or os.path.islink(path):
                memory = os.path.realpath(os.path.join(root, self.memory_dir))
                if not (within(os.path.realpath(root), memory) and within(memory, path + os.sep)):
                    raise PermissionError(f"{path} leads out of the memory folder")
            self._plain.add(path)
        return path

    def relative(self, path: str) -> str:
        """An absolute path as rules name it, from the root; "" if it is outside the project."""
        root = self.root
        if not path.startswith(root + os.sep):
            root, path = os.path.realpath(root), os.path.realpath(path)
        inside = os.path.normcase(path).startswith(os.path.normcase(root) + os.sep)
        return path[len(root) + 1 :].replace(os.sep, "/") if inside else ""

    def roots(self) -> list[str]:
        """The project's folder in each of the clone's worktrees, this one's included."""
        tops = self.checkout.worktrees() if self.checkout else [self.root]
        return [os.path.normpath(os.path.join(top, self.prefix)) for top in tops]

    def in_memory(self, relative: str) -> bool:
        return relative.startswith(self.memory_dir + "/")

    def reload(self) -> None:
        self.parsed = None
        self.file_states = {}
        self.tables = {}

    def writing(self) -> files.Locked:
        """The lock for changing this checkout's records."""
        self._lock = self._lock or files.Locked(self.path(".cache/write.lock"), wait=30)
        return self._lock

    @property
    def command(self) -> str:
        """How to spell a Throughline command on this machine."""
        name = os.path.basename(sys.executable).lower().removesuffix(".exe")
        python = name if name in ("python3", "python") else "python3"
        found = _on_path(python)
        # Another program of our name may be the Windows Store's stub, which `py` never is.
        is_running = found and os.path.realpath(found) == os.path.realpath(sys.executable)
        if not is_running and _on_path("py"):
            return f"py {VENDORED}"
        for spelling in (python, "python3"):
            if _on_path(spelling):
                return f"{spelling} {VENDORED}"
        return f'"{sys.executable}" {VENDORED}'

    def keep_untracked(self) -> None:
        """List private paths in `.git/info/exclude`, which also holds on branches without us."""
        if not self.checkout:
            return
        exclude = os.path.join(self.checkout.common, "info", "exclude")
        escape = str.maketrans({mark: "\\" + mark for mark in "*?[\\"})
        memory = f"/{self.prefix}{self.memory_dir}/".translate(escape)
        wanted = [memory + name for name in UNTRACKED]
        wanted.append(f"/{self.prefix.translate(escape)}{VENDORED}/**/__pycache__/")
        listed = files.read_text(exclude).split("\n")
        if missing := [line for line in wanted if line not in listed]:
            # Earlier releases wrote this pattern, which also hides the user's own files.
            kept = [line for line in listed if line != f"{memory}decision_tree*"]
            lines = [*kept, "# Throughline: private and derived files", *missing, ""]
            files.write(os.path.realpath(exclude), "\n".join(lines))

    def log_error(self, where: str) -> None:
        """Note the exception being handled, for `doctor`. It never raises."""
        import traceback

        from ..base.secrets import redact

        entry = f"== {time.strftime('%Y-%m-%d %H:%M:%S')} {where}\n{traceback.format_exc(-6)}"
        try:
            log = self.shared(ERROR_LOG)
            if os.path.exists(log) and os.path.getsize(log) > 200_000:
                files.replace(log, self.shared(ERROR_LOG + ".old"))
            files.append(log, redact(entry[:4000]).encode("utf-8", "replace"))
        except OSError:
            pass


def _on_path(program: str) -> str:
    """The file that a shell would start for this name, or ""."""
    name = f"{program}.exe" if os.name == "nt" else program
    # `os.get_exec_path` would import `warnings`.
    folders = os.environ.get("PATH", os.defpath).split(os.pathsep)
    paths = (os.path.join(folder, name) for folder in folders)
    return next((path for path in paths if os.path.exists(path)), "")


def _read_settings(root: str) -> dict[str, Any]:
    try:
        text = files.read_text(os.path.join(root, SETTINGS))
        settings = jsonio.loads(_as_before_updating(text) or "{}")
    except ValueError:
        settings = None
    if not isinstance(settings, dict) or not isinstance(settings.get("memory_dir", ""), str):
        raise Refusal(f"{SETTINGS} is not valid JSON in UTF-8. Restore it from git, or mend it.")
    return settings


def _as_before_updating(text: str) -> str:
    """The user's side of each conflict that Copier has left, so that the rules still hold."""
    kept, *conflicts = text.split("<<<<<<< before updating\n")
    for conflict in conflicts:
        kept += conflict.partition("=======\n")[0]
        kept += conflict.partition(">>>>>>> after updating")[2]
    return kept


def vendored_root() -> str:
    """The root of the project that this copy of the code belongs to."""
    return os.path.normpath(os.path.join(os.path.abspath(__file__), "../../../.."))
