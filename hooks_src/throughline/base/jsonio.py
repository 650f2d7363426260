"""JSON through the C half of `json`: importing the Python half costs a second interpreter start."""

from __future__ import annotations

import _json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Grammar:
    strict = False
    object_hook = object_pairs_hook = array_hook = None
    parse_int = int
    parse_float = parse_constant = float


_c: Any = _json
_scan = _c.make_scanner(_Grammar)
_encode = _c.make_encoder(None, vars, _c.encode_basestring_ascii, None, ":", ",", 0, 0, 1)


def loads(text: str) -> Any:
    """Parse the first value in `text`; raise ValueError if there is none."""
    try:
        return _scan(text.lstrip(), 0)[0]
    except (StopIteration, SystemError, RecursionError) as error:
        # SystemError is how some versions report bad syntax while `json` is not loaded.
        raise ValueError("not valid JSON") from error


def loads_object(text: str | bytes) -> Any:
    """The dict in `text`. It is empty for anything else, such as a line that a kill cut short."""
    try:
        value = loads(text if isinstance(text, str) else text.decode())
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def dumps(value: object) -> str:
    """One line of ASCII. An object is written as its attributes."""
    return "".join(_encode(value, 0))
