"""How many enforceable lines `import rules` lists, and how many of its own rules are wrong.

    python benchmarks/rulebooks.py DATA [--verbose]

DATA is a folder with `cases.jsonl`. A case is an excerpt's `path`, `heading`, `text` and `class`,
with the `violations` that it forbids and the actions that are `allowed`: each a `command`, or a
`path` and its `text`. Class `none` is a trap, which must give no rule. Each case is compiled alone
and judged in this process; nothing is run.
"""

import argparse
import json
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "hooks_src"))

from throughline.project.project import Project
from throughline.records.record import unsaved
from throughline.rules import examples, forms, rulebooks
from throughline.rules.index import RuleIndex


def score(case: dict[str, Any], project: Project) -> Counter[str]:
    heading = f"## {case['heading']}\n\n" if case["heading"] else ""
    book = rulebooks.Rulebook(case["path"], heading + case["text"])
    records = [unsaved("decision", r.fields, r.title) for r in forms.compiled(book).values()]
    rules = RuleIndex(project, records)

    def is_denied(action: dict[str, str]) -> bool:
        if "command" in action:
            return bool(examples.broken_by_line(rules, action["command"], branch="work"))
        return bool(examples.broken_by(rules, path=action["path"], text=action["text"]))

    is_trap = case["class"] == "none"
    is_listed = bool(records) or any(map(forms.may_be_rule, book.passages))
    allowed_denied = sum(map(is_denied, case["allowed"]))
    return Counter(
        {
            "enforceable lines": not is_trap,
            "enforceable lines compiled or listed": is_listed and not is_trap,
            "rules compiled": len(records),
            "rules compiled wrongly": len(records) if is_trap or allowed_denied else 0,
            "violations": len(case["violations"]),
            "violations denied": sum(map(is_denied, case["violations"])),
            "allowed actions": len(case["allowed"]),
            "allowed actions denied": allowed_denied,
        }
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--verbose", action="store_true", help="print each miss and wrong rule")
    args = parser.parse_args()
    total: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for line in (args.data / "cases.jsonl").read_text("utf-8").splitlines():
            case = json.loads(line)
            counts = score(case, Project(folder))
            total.update(counts)
            is_missed = counts["enforceable lines"] > counts["enforceable lines compiled or listed"]
            if args.verbose and (is_missed or counts["rules compiled wrongly"]):
                print("not listed" if is_missed else "WRONG", repr(case["text"][:200]))
    for name, count in total.items():
        print(f"{count:5} {name}")


if __name__ == "__main__":
    main()
