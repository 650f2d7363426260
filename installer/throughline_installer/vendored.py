"""What the installer shares with the code that it installs, so that each is written once."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).resolve().parent
#: A wheel carries the template; an editable install finds it in the checkout.
_TEMPLATE = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1]
sys.path.insert(0, str(_TEMPLATE / "hooks_src"))

from throughline.base import Refusal  # noqa: E402
from throughline.base.marked import Marked  # noqa: E402
from throughline.check import packaging, setup  # noqa: E402
from throughline.check.hook_entries import blank_comments  # noqa: E402
from throughline.history import backup  # noqa: E402
from throughline.project.kinds import KINDS  # noqa: E402
from throughline.project.project import UNTRACKED, Project  # noqa: E402
from throughline.records.record import Finding  # noqa: E402

Client = dict[str, Any]
#: Each client's facts, by its name.
CLIENTS: dict[str, Client] = json.loads(
    (_TEMPLATE / "hooks_src/throughline/clients/clients.json").read_bytes()
)

__all__ = [
    "CLIENTS",
    "KINDS",
    "UNTRACKED",
    "Client",
    "Finding",
    "Project",
    "Refusal",
    "blank_comments",
    "backup",
    "packaging",
    "setup",
    "Marked",
]
