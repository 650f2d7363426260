"""The judge of the heuristics, on a few made-up sessions."""

import json
import subprocess
import sys
from pathlib import Path

REPLAY = Path(__file__).parents[2] / "benchmarks/replay.py"


def test_a_replay_names_each_interruption_and_runs_no_command(tmp_path):
    trace = tmp_path / "ran"
    edit = {"edit": "tests/test_cart.py"}
    line = f"touch {trace.as_posix()}; pytest | tail"
    endings = ([], *([{"command": line, "exit": 0, "output": o}] for o in ("2 passed", "1 failed")))
    rows = [
        {"session": number, "prompt": "Add the total.", "acts": [edit, *acts], "final": "Done."}
        for number, acts in enumerate(endings)
    ]
    (tmp_path / "shop.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))

    command = [sys.executable, REPLAY, tmp_path, "--quick"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout

    words = " ".join(printed.split())
    assert "of turns that edit code 2 of 3" in words and "visibly passed 0 of 1" in words
    assert "no check (1) shop:1 stop: Done." in words
    assert "tests failed (1) shop:3 stop: Done." in words
    assert not trace.exists()
