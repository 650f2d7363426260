"""What the hooks said and did in this clone: a line for each reply, in a file for each month.

A receipt holds counts and ids, and none of the text. `doctor --session`, `stats`, the report and
the order of the rules in the brief are all read from these.
"""

from __future__ import annotations

import os
import time

from ..base import files, jsonio
from ..project.project import STATE, Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    class Act(TypedDict):
        #: One of `DEEDS`.
        did: str
        #: The script in `hooks/`, which tells an act apart where it cites no record.
        step: str
        ids: list[str]

    class Receipt(TypedDict):
        at: float
        session: str
        event: str
        bytes: int
        ids: list[str]
        left_out: int
        denied: bool
        acts: list[Act]


#: What a hook can do with a record. The first four stand in an agent's way.
STOPS = ("denied", "asked", "sent_back", "warned")
DEEDS = (*STOPS, "recalled", "reminded", "briefed")
_FOLDER = f"{STATE}/receipts"
#: Where version 0.2 kept them.
_FORMER_FOLDER = ".cache/receipts"
_MONTHS_KEPT = 13
_KEYS = {"at", "session", "event", "bytes", "ids", "left_out", "denied", "acts"}
#: Bytes of each month's latest receipts that `used_lately` reads, and of how many months.
_LATELY_BYTES, _LATELY_MONTHS = 200_000, 3


def keep(project: Project, receipt: Receipt) -> None:
    path = project.shared(f"{_FOLDER}/{time.strftime('%Y-%m')}.jsonl")
    if not os.path.exists(path):
        for old in _months(project)[: 1 - _MONTHS_KEPT]:
            files.remove(old)
    files.append(path, f"{jsonio.dumps(receipt)}\n".encode())


def since(project: Project, moment: float = 0) -> list[Receipt]:
    """Oldest first."""
    found = []
    for path in _months(project):
        if os.path.getmtime(path) >= moment:
            found += _parsed(files.read_from(path, 0).splitlines())
    return [receipt for receipt in found if receipt["at"] >= moment]


def tally(receipts: list[Receipt]) -> dict[str, dict[str, int]]:
    """By record, how often each of `DEEDS` was done with it."""
    counts: dict[str, dict[str, int]] = {}
    for receipt in receipts:
        for act in receipt["acts"]:
            for record_id in act["ids"]:
                if record_id not in counts:
                    counts[record_id] = dict.fromkeys(DEEDS, 0)
                counts[record_id][act["did"]] += 1
    return counts


def has_mattered(counts: dict[str, int]) -> bool:
    """Being in the brief is no sign of that: every rule is, while there is room."""
    return any(count for deed, count in counts.items() if deed != "briefed")


def used_lately(project: Project) -> set[str]:
    """The ids of the records that have mattered in the last months. It is quick at any size."""
    lines: list[bytes] = []
    for path in _months(project)[-_LATELY_MONTHS:]:
        latest = files.read_from(path, -_LATELY_BYTES).splitlines()
        # A receipt that only briefed is long, and need not be parsed to see that nothing mattered.
        lines += [line for line in latest if line.count(b'"did"') > line.count(b'"briefed"')]
    return {name for name, counts in tally(_parsed(lines)).items() if has_mattered(counts)}


def _months(project: Project) -> list[str]:
    folder, former = project.shared(_FOLDER), project.shared(_FORMER_FOLDER)
    if os.path.isdir(former) and not os.path.exists(folder):
        os.renames(former, folder)
    names = files.names(folder, ".jsonl")
    paths = [project.shared(f"{_FOLDER}/{name}") for name in names]
    return [path for path in paths if os.path.isfile(path)]


def _parsed(lines: list[bytes]) -> list[Receipt]:
    return [receipt for receipt in map(jsonio.loads_object, lines) if receipt.keys() >= _KEYS]
