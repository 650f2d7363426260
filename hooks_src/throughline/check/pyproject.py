"""What the settings of Python's build tools would pack of the private files."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from ..base import files, globs, toml

#: Keys that pack files whatever any ignore file says. Only Hatch's are patterns by git's rules.
_FORCING = (
    r"tool\.(?:flit\.sdist|poetry|pdm\.build|uv\.build-backend)\.(?:source-)?includes?(?:\.path)?"
    r"|tool\.hatch\.build\.(?:targets\.\w+\.)?(?:artifacts|force-include\.(?P<source>.+))"
)
_EXCLUDING = ("exclude", "excludes", "source-exclude")


def hatchling_packs(folder: Path, private: list[str]) -> bool:
    """Whether an sdist would take one of these paths, were it not for a .gitignore."""
    settings = _settings(folder / "pyproject.toml")
    if "hatchling" not in str(settings.get("build-system.requires")).lower():
        return False
    only, excluded = ["*"], list[str]()
    for table in ("tool.hatch.build", "tool.hatch.build.targets.sdist"):
        only = settings.get(f"{table}.only-include") or settings.get(f"{table}.include") or only
        excluded = settings.get(f"{table}.exclude", excluded)
    only = ["*" if pattern in (".", "./", "/") else pattern for pattern in only]
    return any(globs.covers(only, path) and not globs.covers(excluded, path) for path in private)


def forcing_keys(file: Path, private: list[str]) -> Iterator[tuple[str, str]]:
    """Each key that packs one of these paths past every ignore file, and one such path."""
    settings = _settings(file)
    for key, values in settings.items():
        if key.endswith(".ignore-vcs") and "true" in values:
            if hatchling_packs(file.parent, private):
                yield key, private[0]
        elif match := re.fullmatch(_FORCING, key):
            key, patterns = key.removesuffix(".path"), values
            if not key.endswith(".artifacts"):
                sources = [match["source"]] if match["source"] else values
                patterns = ["/" + source.removeprefix("./") for source in sources]
            table = key.rpartition(".")[0]
            excluded = [each for name in _EXCLUDING for each in settings.get(f"{table}.{name}", [])]
            packed = (path for path in private if globs.covers(patterns, path))
            if path := next((path for path in packed if not globs.covers(excluded, path)), ""):
                yield key, path


def _settings(file: Path) -> dict[str, list[str]]:
    # hatch.toml holds pyproject.toml's tables without their prefix.
    prefix = "tool.hatch." if file.name == "hatch.toml" else ""
    settings = toml.settings(files.read_text(str(file)) if file.is_file() else "")
    return {prefix + key: values for key, values in settings.items()}
