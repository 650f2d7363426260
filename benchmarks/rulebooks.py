"""How much of real rulebooks `import rules` enforces, and how much it blocks wrongly.

    python benchmarks/rulebooks.py DATA [--verbose]

DATA is a folder with `cases.jsonl`. A case is an excerpt's `path`, `heading`, `text` and `class`,
with the `violations` that it forbids and the actions that are `allowed`: each a `command`, or a
`path` and its `text`. Each case is compiled alone and judged in this process; nothing is run.
"""

import argparse
import json
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "hooks_src"))

from throughline.project.project import Project
from throughline.records.record import unsaved
from throughline.rules import compiler, judge, language, prose, rulebooks


def score(case: dict[str, Any], project: Project, verbose: bool) -> Counter[str]:
    heading = f"## {case['heading']}\n\n" if case["heading"] else ""
    reading = prose.Reading(rulebooks.Rulebook(case["path"], heading + case["text"]))
    drafts = [unsaved("decision", rule.fields, rule.title) for rule in reading.rules]
    records = [draft for draft in drafts if not language.flaws(draft)]
    rules = compiler.index_of(project, records)
    counts = Counter(cases=1)
    counts["compiled" if records else "listed" if reading.unclear else "passed over"] += 1
    for kind in ("violations", "allowed"):
        for action in case[kind]:
            if "command" in action:
                verdicts = judge.broken_by_line(project, rules, action["command"], branch="work")
            else:
                verdicts = judge.broken_by_write(rules, action["path"], action["text"])
            counts[kind] += 1
            counts[f"{kind} denied"] += bool(verdicts)
            if verbose and bool(verdicts) == (kind == "allowed"):
                print("WRONG BLOCK" if verdicts else "miss", action, repr(case["text"][:200]))
    return counts


def share(counts: Counter[str], kind: str) -> str:
    denied, total = counts[f"{kind} denied"], counts[kind]
    return f"{denied}/{total} ({denied / total:.1%})" if total else "-"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--verbose", action="store_true", help="print each miss and wrong block")
    args = parser.parse_args()
    by_class: dict[str, Counter[str]] = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as folder:
        for line in (args.data / "cases.jsonl").read_text("utf-8").splitlines():
            case = json.loads(line)
            by_class[case["class"]].update(score(case, Project(folder), args.verbose))
    rows = {**dict(sorted(by_class.items())), "all": sum(by_class.values(), Counter())}
    print("| Class | Cases | Compiled | Only listed | Violations denied | Allowed denied |")
    print("|---|---|---|---|---|---|")
    for name, counts in rows.items():
        cases = [counts["cases"], counts["compiled"], counts["listed"]]
        cells = [name, *cases, share(counts, "violations"), share(counts, "allowed")]
        print(f"| {' | '.join(map(str, cells))} |")


if __name__ == "__main__":
    main()
