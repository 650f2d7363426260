"""Reading settings out of TOML. `tomllib` came only with Python 3.11."""

from __future__ import annotations

import re

_STRING = r"""(?:"{3}[\s\S]*?"{3}|'{3}[\s\S]*?'{3}|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')"""
_NAME = rf"(?:[\w-]+|{_STRING})"
_KEY = rf"{_NAME}(?:[ \t]*\.[ \t]*{_NAME})*"
_TOKEN = (
    rf"(?m)^[ \t]*\[+[ \t]*(?P<table>{_KEY})[ \t]*\]+(?=\s*(?:#|$))|(?P<key>{_KEY})[ \t]*="
    rf"|(?P<value>{_STRING}|[\w.:+-]+)|#.*|[{{}}]"
)


def settings(text: str) -> dict[str, list[str]]:
    """The values under each full, dotted key, as text without quotes. An array gives several."""
    found: dict[str, list[str]] = {}
    tables, key = [""], ""
    for token in re.finditer(_TOKEN, text):
        if token["table"]:
            tables = [f"{_dotted(token['table'])}."]
        elif token["key"]:
            key = tables[-1] + _dotted(token["key"])
        elif token["value"]:
            found.setdefault(key, []).append(_unquoted(token["value"]))
        elif token[0] == "{":
            tables.append(f"{key}.")
        elif token[0] == "}" and len(tables) > 1:
            key = tables.pop().removesuffix(".")
    return found


def _dotted(key: str) -> str:
    return ".".join(map(_unquoted, re.findall(_NAME, key)))


def _unquoted(text: str) -> str:
    return re.sub(r'\\([\\"])', r"\1", text.strip('"')) if text[0] == '"' else text.strip("'")
