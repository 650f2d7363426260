"""Put the commands of real sessions to 20 typical rules, and print the denials to read.

    python benchmarks/denials.py DATA [--projects NAME...] [--show N] [--roots PATH...]

DATA holds a NAME.jsonl for each project; docs/measurements.md has the method. None of the sessions'
commands is run. The data does not say which branch was checked out, so each line starts on `topic`.
The twentieth rule requires, before a commit, the build or linter that the project ran most often.
"""

from __future__ import annotations

import argparse
import json
import re
import sys
import tempfile
from collections import Counter, defaultdict
from itertools import takewhile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "hooks_src"))
from throughline.base.searcher import Searcher
from throughline.project.project import Project
from throughline.records.record import unsaved
from throughline.rules import examples, language, required
from throughline.rules.index import RuleIndex
from throughline.shell.checks import check_of
from throughline.shell.programs import calls, locate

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
)


def usual_check(lines: list[str]) -> list[str]:
    """The build or linter that was run most often, without its options and paths."""
    checks = [check_of(call) for line in lines for call in calls(line)]
    names = Counter(
        " ".join(takewhile(re.compile(r"\w[\w:-]*$").match, check.words[:3]))
        for check in checks
        if check and not check.tests
    )
    return [name for name, _ in names.most_common(1)]


def denials(sessions: Path, root: Path, roots: list[str]) -> tuple[int, dict[str, list[str]]]:
    """How many commands there were, and those that each rule denied."""
    rows = sessions.read_text(encoding="utf-8").splitlines()
    acts = [act for row in rows for act in json.loads(row)["acts"]]
    lines = [act["command"] for act in acts if "command" in act]
    step = {"require": usual_check(lines), "before": ["commit"]}
    records = [unsaved("decision", fields, "A rule") for fields in (*RULES, step)]
    rules = RuleIndex(Project(str(root)), records)
    rules.searcher = Searcher(seconds=600)
    names = {f"NEW-{n}": "; ".join(language.phrases(each)) for n, each in enumerate(records, 1)}
    in_root = re.compile("|".join(map(re.escape, roots)))
    denied = defaultdict(list)
    for act in acts:
        if "edit" in act:
            # One file stands for all of its kind, so that an edit in the project outdates a pass.
            if in_root.match(act["edit"]) or not re.match("/|.:", act["edit"]):
                with (root / f"edited{Path(act['edit']).suffix}").open("a") as file:
                    file.write(".")
            continue
        line = in_root.sub(root.as_posix(), act["command"])
        for key in {each.key for each in examples.broken_by_line(rules, line, "topic")}:
            denied[names[key]].append(act["command"])
        # The client writes this for the model. A hook is given no output.
        output = act.get("output", "").replace("(Bash completed with no output)", "")
        ran = locate(calls(line), str(root))
        for folder in {Path(call.folder) for call in ran if call.folder}:
            if folder.is_relative_to(root):
                folder.mkdir(parents=True, exist_ok=True)
        required.note_outcomes(rules, ran, str(root), act["exit"], output)
    return len(lines), denied


def main() -> None:
    parser = argparse.ArgumentParser(description="Denials over real commands.")
    parser.add_argument("data", type=Path)
    parser.add_argument("--projects", nargs="+", metavar="NAME")
    parser.add_argument("--show", type=int, default=10, metavar="N", help="lines for each rule")
    parser.add_argument(
        "--roots", nargs="+", default=[], metavar="PATH", help="other names of the project's folder"
    )
    args = parser.parse_args()
    total = 0
    denied: dict[str, list[str]] = defaultdict(list)
    for sessions in sorted(args.data.glob("*.jsonl")):
        if args.projects and sessions.stem not in args.projects:
            continue
        with tempfile.TemporaryDirectory() as root:
            count, found = denials(sessions, Path(root).resolve(), ["/project", *args.roots])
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
