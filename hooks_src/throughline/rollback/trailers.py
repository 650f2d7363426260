"""Which decisions a commit's `Decision:` trailers meant when the commit was made."""

from __future__ import annotations

import re

from ..memory.record import Record
from .repo import Repo

_TRAILER = re.compile(r"(?im)^decisions?[ \t]*:(.+)")


class Trailers:
    """Two clones may have taken one id, and `check --fix` may have renumbered one since."""

    def __init__(self, repo: Repo) -> None:
        self._repo, self._records = repo, repo.project.records
        self._formerly: dict[str, list[Record]] = {}
        for record in self._records.of("decision"):
            for name in record.links("formerly"):
                self._formerly.setdefault(name, []).append(record)

    def meant(self, commit: str, message: str) -> list[Record]:
        draft = Record("", "", "", "", 0)
        draft.fields["names"] = _TRAILER.findall(message)
        return [record for name in draft.links("names") for record in self._one(commit, name)]

    def _one(self, commit: str, name: str) -> list[Record]:
        """All that have held the name, unless the commit's own memory shows which it was."""
        holders = self._records.named(name) + self._formerly.get(name, [])
        if len(holders) < 2:
            return holders
        memory = f":(literal){self._repo.project.prefix}{self._repo.project.memory_dir}"
        headings = self._repo.ask("grep", "-hiwF", "-e", name, commit, "--", memory).splitlines()
        known = [r for r in holders if any(h[:1] == "#" and r.title in h for h in headings)]
        return known or holders
