"""Put the commands of real sessions to 20 typical rules, and print the denials to read.

    python benchmarks/denials.py DATA [--projects NAME...] [--show N]

DATA holds a NAME.jsonl for each project; docs/replay.md describes the rows. None of the sessions'
commands is run. The data does not say which branch was checked out, so each line starts on `topic`.
"""

from __future__ import annotations

import argparse
import json
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "hooks_src"))
from throughline.project.project import Project
from throughline.records.record import unsaved
from throughline.rules import examples, language, required
from throughline.rules.index import RuleIndex
from throughline.shell.programs import calls

RULES = (
    {"forbid command": ["npm install", "yarn add"]},
    {"forbid command": ["pip install"]},
    {"forbid command": ["python"], "instead": ["uv run python"]},
    {"forbid command": ["git push --force"]},
    {"forbid command": ["git commit --no-verify", "git commit --amend"]},
    {"forbid command": ["git add -A", "git add ."]},
    {"forbid command": ["git reset --hard", "git clean -f", "git checkout ."]},
    {"forbid command": ["git stash"]},
    {"forbid command": ["rm -rf"]},
    {"forbid command": ["docker compose down -v", "pkill", "killall"]},
    {"forbid command": ["golangci-lint run"], "unless": ["--fix"]},
    {"forbid command pattern": ["@latest"]},
    {"ask command": ["gh pr merge", "gh pr create", "gh release"]},
    {"ask command": ["git rebase", "git branch -D"]},
    {"protect branch": ["main, master"]},
    {"require message": [r"^(feat|fix|docs|chore|refactor|test|perf|ci|build|style)(\(.+\))?!?: "]},
    {"forbid message": ["(?i)^co-authored-by"]},
    {"forbid read": [".env, *.pem, ~/.ssh/**"]},
    {"forbid edit": ["go.sum, *.lock, package-lock.json"]},
    {"require": ["mise run lint"], "before": ["commit"]},
)


def denials(sessions: Path, root: Path) -> tuple[int, dict[str, list[str]]]:
    """How many commands there were, and those that each rule denied."""
    project = Project(str(root))
    records = [unsaved("decision", fields, "A rule") for fields in RULES]
    rules = RuleIndex(project, records)
    names = {f"NEW-{n}": "; ".join(language.phrases(each)) for n, each in enumerate(records, 1)}
    count, denied = 0, defaultdict(list)
    for row in sessions.read_text(encoding="utf-8").splitlines():
        for act in json.loads(row)["acts"]:
            if "edit" in act:
                # One file stands for all, so that an edit inside the project outdates a pass.
                if not Path(act["edit"].removeprefix("/project/")).is_absolute():
                    with (root / "code").open("a") as code:
                        code.write(".")
                continue
            count += 1
            line = act["command"].replace("/project", str(root))
            for key in {each.key for each in examples.broken_by_line(rules, line, "topic")}:
                denied[names[key]].append(act["command"])
            if any(cue in line for cue in rules.row("required cues")):
                ending = (act["exit"], act.get("output", ""))
                required.note_outcomes(rules, calls(line), str(root), *ending)
    return count, denied


def main() -> None:
    parser = argparse.ArgumentParser(description="Denials over real commands.")
    parser.add_argument("data", type=Path)
    parser.add_argument("--projects", nargs="+", metavar="NAME")
    parser.add_argument("--show", type=int, default=10, metavar="N", help="lines for each rule")
    args = parser.parse_args()
    total = 0
    denied: dict[str, list[str]] = defaultdict(list)
    for sessions in sorted(args.data.glob("*.jsonl")):
        if args.projects and sessions.stem not in args.projects:
            continue
        with tempfile.TemporaryDirectory() as root:
            count, found = denials(sessions, Path(root).resolve())
        total += count
        for rule, lines in found.items():
            denied[rule] += lines
    for rule, lines in denied.items():
        print(f"\n{len(lines)} by the rule that {rule}")
        for line in list(dict.fromkeys(lines))[: args.show]:
            print(f"  {line!r}")
    print(f"\n{sum(map(len, denied.values())):,} denials over {total:,} commands")


if __name__ == "__main__":
    main()
