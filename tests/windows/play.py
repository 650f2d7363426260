"""Runs on the Windows Python: plays a list of events and verbs, and prints each answer.

Wine takes seconds to start a process, so all of them share this one.
"""

import contextlib
import io
import json
import os
import sys

sys.path.append(os.path.abspath(".agents"))

from throughline import commands, events  # noqa: E402


def play(item):
    if isinstance(item, list):
        printed = io.StringIO()
        with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
            code = commands.main(item)
        return {"code": code, "text": printed.getvalue()}
    return json.loads(events.answer(item.pop("client"), json.dumps(item).encode()) or "{}")


if __name__ == "__main__":
    print(json.dumps([play(item) for item in json.load(sys.stdin)]))
