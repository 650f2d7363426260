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


def test_a_moment_is_met_only_by_what_was_given_in_time(tmp_path):
    prompts = ("Rename the zeppelin module.", "What did I say about the zeppelin module?")
    rows = [
        {"session": number, "prompt": prompt, "acts": [], "final": "Renamed it."}
        for number, prompt in enumerate(prompts)
    ]
    needs = [
        {"line": 2, "kind": "looks_back", "need": "Throughline recall"},
        {"line": 2, "kind": "repeats", "need": "Throughline recall", "family": "late"},
        {"line": 1, "kind": "repeats", "need": "ROOT goal", "family": "early"},
        {"line": 2, "kind": "repeats", "need": "ROOT goal", "family": "early"},
    ]
    (tmp_path / "shop.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    (tmp_path / "moments.json").write_text(json.dumps([{"project": "shop", **n} for n in needs]))

    command = [sys.executable, REPLAY, tmp_path, "--quick"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout

    words = " ".join(printed.split())
    assert "looks_back 1 of 1" in words and "repeats 2 of 3 (67%); 50% over 2 families" in words
