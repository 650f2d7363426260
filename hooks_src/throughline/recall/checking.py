"""Are the files and symbols that a hit names still there?"""

from __future__ import annotations

import os
import time

from ..base.files import within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..memory.project import Project


_CODE = """
py js jsx mjs cjs ts tsx vue svelte astro go rs rb php java kt kts scala swift dart c h cc cpp hpp
cs ex exs erl hs clj lua zig sh ps1 sql tf css scss html json yaml yml toml ini cfg xml proto
graphql prisma gradle
"""
_SOURCE = [*_CODE.split(), "md", "txt", "lock"]
_PRODUCTS = "node next nuxt vue react express nest three d3 chart ember alpine moment day"
_STYLES = ("snake_case", "camelCase", "SCREAMING_SNAKE_CASE", "UPPER_SNAKE_CASE")
#: What closely follows one of these is rightly absent.
_DENIALS = {"no", "not", "never", "avoid", "ban", "without", "don", "instead", "delete", "remove"}
_SKIPPED = ("node_modules", "__pycache__", "venv", "dist", "target", "vendor")
#: These lines name what should not exist, and what was said to be gone.
_UNWANTED = ("Rejected:", "Forbid ", "Affects:", "Symptom:")
_BREAKS = str.maketrans(dict.fromkeys("\"'[]{}<>,;!?=|“”‘’，。、)", " "))


def named(text: str) -> tuple[list[str], list[str]]:
    """The paths and the symbols in a text."""
    paths, symbols = [], []
    lines = [line for line in text.split("\n") if not line.startswith(_UNWANTED)]
    banned = {*_STYLES, *(b.partition(": ")[2] for b in text.split("\n") if b[:7] == "Forbid ")}
    tokens = " . . . ".join(lines).replace("](", " ://").translate(_BREAKS).split()
    for at, token in enumerate(tokens):
        denied = _DENIALS.intersection(word.lower() for word in tokens[max(0, at - 2) : at])
        if denied or "://" in token or "@" in token or "*" in token.strip("*"):
            continue
        for part in token.replace("#", ":").lstrip("(").split(":"):
            word = part.partition("(")[0].strip("`*").rstrip(".`")
            stem, _, extension = word.rpartition(".")
            if word in banned:
                continue
            if (
                stem
                and extension in _SOURCE
                and not (stem.lower() in _PRODUCTS.split() and extension == "js")
            ):
                paths.append(word.replace("\\", "/").removeprefix("./"))
            elif extension.isidentifier() and extension.isascii() and "/" not in word:
                humps = sum(
                    a.islower() and b.isupper() for a, b in zip(extension[1:], extension[2:])
                )
                camel = humps and extension[-1].islower() and (word[0].islower() or "`" in part)
                if camel or "_" in extension.strip("_") or part.rstrip("`").endswith("("):
                    symbols.append(extension)
    return list(dict.fromkeys(paths))[:8], list(dict.fromkeys(symbols))[:8]


class Checker:
    def __init__(self, project: Project, seconds: float) -> None:
        """No verdict is given that takes more than `seconds` of looking through the project."""
        self._project, self._root = project, os.path.realpath(project.root)
        self._deadline = time.process_time() + seconds
        self._tree: list[str] | None = None

    def check(self, text: str, listed: list[str]) -> tuple[str | None, str]:
        """CONFIRMED, STALE with what is missing, or None where nothing can be checked."""
        paths, symbols = named(text)
        paths += [
            p.lstrip("/") for p in listed if not set(p) & set("*?[!{ ") and set(p) & set("./")
        ]
        folders = [p.partition("*")[0].rpartition("/")[0].lstrip("/") for p in listed if "*" in p]
        found = {path: self._find(path) for path in paths}
        if gone := [path for path, places in found.items() if places == []]:
            return "STALE", gone[0]
        present = [place for places in found.values() for place in places or ()]
        texts = [_read(place) for place in present if os.path.isfile(place)]
        confirmed = bool(present)
        for symbol in symbols:
            seen: bool | None = any(_has(content, symbol) for content in texts)
            # "cart.py must call open_pool" does not say that it is there.
            if not seen and not (texts and _is_placed(symbol, text)):
                seen = self._anywhere(symbol)
            if seen is False:
                return "STALE", symbol
            confirmed = confirmed or bool(seen)
        folders = [folder for folder in folders if folder and not set(folder) & set("?[!{")]
        if confirmed or any(map(self._find, folders)):
            return "CONFIRMED", ""
        return ("STALE", folders[0]) if folders else (None, "")

    def _find(self, path: str) -> list[str] | None:
        """The files that a path may mean; None if that cannot be told."""
        place = os.path.join(self._root, path)
        if "\0" in path or path[0] in "~$" or not within(self._root, place):
            return None
        for place in (
            os.path.join(self._root, base, path) for base in ("", self._project.memory_dir)
        ):
            if os.path.exists(place) and within(self._root, place):
                return [place]
        if "/" in path and os.path.isdir(os.path.join(self._root, path.partition("/")[0])):
            return []
        ending = os.sep + os.path.normpath(path)
        found = [place for place in self._files() if place.endswith(ending)][:3]
        return found if found or self._in_time() else None

    def _anywhere(self, symbol: str) -> bool | None:
        sources = [f for f in self._files() if f.rpartition(".")[2] in _SOURCE[:-3]]
        if any(_has(_read(place), symbol) for place in sources if self._in_time()):
            return True
        return False if sources and self._in_time() else None

    def _in_time(self) -> bool:
        return time.process_time() < self._deadline

    def _files(self) -> list[str]:
        if self._tree is None:
            self._tree, memory = [], os.path.join(self._root, self._project.memory_dir)
            for folder, below, names in os.walk(self._root):
                below[:] = [
                    n for n in below if n == ".github" or not (n[0] == "." or n in _SKIPPED)
                ]
                if not self._in_time():
                    break
                if not folder.startswith(memory + os.sep):
                    self._tree += [os.path.join(folder, name) for name in names]
        return self._tree


def _is_placed(symbol: str, text: str) -> bool:
    bare = text.replace("`", "").replace("()", "")
    return any(form.format(symbol) in bare for form in (":{}", "#{}", "{} in ", "{} (", "{} from "))


def _read(path: str) -> bytes:
    if os.path.islink(path) or not os.path.isfile(path) or not os.access(path, os.R_OK):
        return b""
    with open(path, "rb") as file:
        return file.read(4_000_000)


def _has(text: bytes, symbol: str) -> bool:
    """As a whole word: `getUser` is not in `getUserById`."""
    name, at = symbol.encode(), -1
    while (at := text.find(name, at + 1)) >= 0:
        around = (text[max(0, at - 1) : at], text[at + len(name) : at + len(name) + 1])
        if not any(side.isalnum() or side == b"_" for side in around):
            return True
    return False
