"""Keeps the project's own tools off our files, or gives the user the line that does.

Our files suit most tools' defaults, but no one text suits every option, and a fixer that rewrites
a pattern changes what a rule blocks.
"""

from __future__ import annotations

import ast
import glob
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from . import json_text, text
from .client_settings import list_at, set_list
from .host_tools import LISTS_OF_TOOLS, TOOLS, Place, Tool
from .layout import VENDORED
from .plan import Plan
from .source import Answers, Files
from .vendored import KINDS, UNTRACKED, Marked, blank_comments, packaging


def add(plan: Plan, answers: Answers, files: Files) -> None:
    for settings in _all_settings(plan, answers, files):
        is_needed = any(re.search(settings.tool.needs, name) for name in files)
        if is_needed and settings.paths and not settings.add():
            plan.notes += settings.advice()


def remove(plan: Plan, answers: Answers, files: Files) -> None:
    for settings in _all_settings(plan, answers, files):
        settings.remove()


def _all_settings(plan: Plan, answers: Answers, files: Files) -> Iterator[_Settings]:
    memory = plan.root / answers["memory_dir"]
    above = packaging.up_to_top(plan.root)
    inside = [folder for folder in (memory, *memory.parents) if plan.root in folder.parents]
    for tool in TOOLS:
        for folder in inside + above if tool.builds_a_site else above:
            if found := _place_of(tool, folder):
                settings = _Settings(plan, tool, folder, *found)
                by_name = settings.folder == memory or ".prettierrc" in answers["own_files"]
                settings.choose_paths(answers["memory_dir"], by_name, files)
                yield settings


def _place_of(tool: Tool, folder: Path) -> tuple[Path, Place] | None:
    """The file that takes the tool's exclusions in this folder; None if it is not used there."""
    for place in tool.places:
        for path in _holding(folder, place.files, place.holding):
            return (folder / tool.new_file if tool.has_ignore_file else path), place
    if not (tool.listed_as and _holding(folder, LISTS_OF_TOOLS, tool.listed_as)):
        return None
    name = tool.new_file or tool.places[0].files
    fitting = (p for p in tool.places if any(map(Path(name).match, p.files.split())))
    return folder / name, next(fitting)


def _holding(folder: Path, globs: str, pattern: str) -> list[Path]:
    paths = [path for each in globs.split() for path in sorted(folder.glob(each)) if path.is_file()]
    return [path for path in paths if re.search(pattern.encode(), path.read_bytes(), re.M)]


class _Settings:
    """One tool's settings file."""

    def __init__(self, plan: Plan, tool: Tool, folder: Path, path: Path, place: Place) -> None:
        self.plan, self.tool, self.folder, self.path, self.place = plan, tool, folder, path, place
        self.name = Path(os.path.relpath(path, plan.root)).as_posix()
        self.content = plan.outcome(self.name) or b""
        self.is_json = path.suffix in (".json", ".jsonc") and place.editable
        # Several projects of one repository, and several tools, may each have a block in the file.
        project = plan.root.relative_to(folder).as_posix() if folder in plan.root.parents else ""
        self.tag = f"{project} {tool.name if path.name == 'pyproject.toml' else ''}".strip()
        self.marked = Marked(self.name, self.content, self.tag)
        if tool.pages_in:
            key, default = tool.pages_in
            named = re.search(rf"(?m)^{key}: *[\"']?([^\"'\s]+)", os.fsdecode(self.content))
            self.folder = folder / (named[1] if named else default)
        #: What to exclude, from the tool's folder.
        self.paths: list[str] = []

    def choose_paths(self, memory: str, by_name: bool, files: Files) -> None:
        """With `by_name` the memory folder has the project's documents too, which stay checked."""
        names = [VENDORED, memory]
        if by_name:
            names[1:] = [name for name in files if name.startswith(memory + "/")]
            names += [f"{memory}/{name.rstrip('/')}" for name in UNTRACKED if "*" not in name]
            for name in (f"{memory}/{kind.folder}" for kind in KINDS.values() if kind.folder):
                is_listed = name.rpartition("/")[2].encode() in (self.marked.body or b"")
                names += [name] if is_listed or not (self.plan.root / name).exists() else []
        elif self.tool.pages_in:
            # Such a tool copies every file into the site, so `check` wants to see this one named.
            names.append(f"{memory}/_raw")
        others = sorted(name for name in files if not name.startswith((VENDORED, memory + "/")))
        names += [name for name in others if re.search(self.tool.reads, name)]
        paths = [self.plan.root / name for name in names]
        inside = [path for path in paths if self.folder in path.parents]
        self.paths = [path.relative_to(self.folder).as_posix() for path in inside]

    def add(self) -> bool:
        """Whether the file could take our entries."""
        # A linked file is another tool's too, such as git's, or another project's.
        if not self.place.editable or self.path.is_symlink() or b"\0" in self.content:
            return False
        content = self._with_list() if self.is_json else self._with_block()
        if content is not None:
            self.plan.write_or_remove(self.name, content, "append")
        return content is not None

    def remove(self) -> None:
        if self.is_json and self.paths and (content := self._with_list(remove=True)):
            self.plan.write_or_remove(self.name, content, "trim")
        elif self.marked.body is not None:
            self.plan.write_or_remove(self.name, self.marked.without_block() or None, "trim")

    def advice(self) -> list[str]:
        """The line for the user to add, unless they have."""
        if self.tool.has_ignore_file or self._entries()[0].encode() in self.content:
            return []
        section = f", under {self.place.section}" if self.place.section else ""
        remark = f" ({self.tool.remark})" if self.tool.remark else ""
        line = " ".join(self._setting().split())
        return [
            f"to keep {self.tool.name} off our files, add this to {self.name}{section}, or join "
            f"it to the list that is there{remark}:\n{'':11}{line}"
        ]

    def _entries(self) -> list[str]:
        escape = re.escape if self.tool.separator == "|" else glob.escape
        return [self.tool.entry.format(escape(path)) for path in self.paths]

    def _setting(self) -> str:
        entries = self.tool.separator.join(self._entries())
        is_bare_text = self.tool.setting.endswith("= {}")
        quote = '"' if is_bare_text and self.path.suffix == ".toml" else ""
        return self.tool.setting.format(quote + entries + quote)

    def _with_block(self) -> bytes | None:
        own, body = self.marked.without_block(), self._setting() + "\n"
        if self.tool.has_ignore_file:
            return self.marked.with_block(body.encode())
        if self.tool.hands_off and re.search(self.tool.hands_off.encode(), own, re.M):
            return None
        if self.path.suffix == ".py":
            at, body = _after_assignment(own), f"# fmt: off\n{body}# fmt: on\n"
        else:
            at, body = self._place_for_key(own, body)
        if at is None:
            return None
        return Marked(self.name, own[:at], self.tag).with_block(body.encode()) + own[at:]

    def _place_for_key(self, own: bytes, body: str) -> tuple[int | None, str]:
        """Where a TOML, INI or YAML file takes the setting: nowhere if it has that key already."""
        key = rb"(?m)^[\"']?%s\b" % re.split("[ :]", body)[0].encode()
        if not self.place.section:
            # Nothing can follow a mapping in braces, or the mark of a document's end.
            is_taken = re.search(key + rb"|^[{]|^\.\.\.", own)
            body = f"# prettier-ignore\n{body.rstrip()} # yamllint disable-line\n"
            return (None if is_taken else len(own)), body
        header = f"[{self.place.section}]"
        section = rb"(?ms)^[ \t]*%s[^\n]*\n(.*?)(?=^\[|\Z)" % re.escape(header.encode())
        found = re.search(section, own)
        if not found:
            return (None if header.encode() in own else len(own)), f"{header}\n{body}"
        is_taken = re.search(key.replace(b"^", rb"^\s*"), found[1])
        return (None if is_taken else found.start(1)), body

    def _with_list(self, remove: bool = False) -> bytes | None:
        keys = tuple(self.place.section.split("."))
        try:
            settings = dict(json.loads(blank_comments(self.content.decode("utf-8-sig"))))
            present = list_at(settings, keys)
        except (ValueError, TypeError):
            return None
        ours = [json.loads(entry) for entry in self._entries()]
        start = [self.tool.first_entry] if self.tool.first_entry else []
        if remove:
            # Ours were appended, so an equal entry before our first one is the user's.
            first = present.index(ours[0]) if ours[0] in present else len(present)
            wanted = present[:first] + [entry for entry in present[first:] if entry not in ours]
            wanted = [] if wanted == start and wanted != present else wanted
        else:
            wanted = (present or start) + [entry for entry in ours if entry not in present]
        if wanted == present:
            return self.content
        set_list(settings, keys, wanted)
        width = settings.get("formatter", settings).get("lineWidth", self.tool.width)
        return _fitted(json_text.edited(self.content, settings), keys[-1], wanted, width)


def _after_assignment(source: bytes) -> int | None:
    """The end of the last line that sets Sphinx's exclusions or, with none, its first setting."""
    try:
        statements = ast.parse(source).body
    except (SyntaxError, ValueError):
        return None
    excluding = [node for node in statements if "'exclude_patterns'" in ast.dump(node)]
    chosen = excluding[-1:] or [node for node in statements if isinstance(node, ast.Assign)]
    return len(b"".join(source.splitlines(True)[: chosen[0].end_lineno])) if chosen else None


def _fitted(content: bytes, key: str, values: list[str], width: int) -> bytes:
    """Biome and Prettier check their own settings too, and want a list that fits on one line."""
    source = text.lf(content).decode()
    spread_out = rf'(?m)^([ \t]*"{key}": )(\[\s+(?:"[^"\n]*"[,\s]+)*\])(,?)'
    for found in re.finditer(spread_out, source):
        line = found[1] + json.dumps(values, ensure_ascii=False) + found[3]
        if json.loads(found[2]) == values and len(line.expandtabs(2)) <= width:
            return text.ending_like(content, source.replace(found[0], line).encode())
    return content
