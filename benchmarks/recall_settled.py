"""How often a ruled-out option is raised on prompts that never proposed it.

python benchmarks/recall_settled.py ADRS SESSIONS [--show]

The alternatives that the Markdown files under ADRS list are recorded as rejected options, and the
prompts of other projects, in SESSIONS/*.jsonl, are put to them. Every match is thus a false one.
"""

from __future__ import annotations

import argparse
import json
import re
import sys
from pathlib import Path

from harness import generated

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "hooks_src"))
from throughline.project.project import Project  # noqa: E402
from throughline.recall import settled  # noqa: E402


def alternatives(text: str) -> list[str]:
    """The subheadings of a record's section on alternatives or, with none, its first items."""
    section = "".join(re.findall(r"(?ms)^#+ Alternatives[^\n]*\n(.*?)(?=^## |\Z)", text))
    found = re.findall(r"(?m)^(?:#{3,} |\*\*\d\. |\*\*Alternative \d\*\*: )(.+)", section)
    found = found or re.findall(r"(?m)^(?:\d\.|[*-]) (.{8,90})", section)[:3]
    label = r"^(?:(?:Alternative|Option) \d ?[-:]|\d\.)|\*\*.*"
    return [name for each in found if (name := re.sub(label, "", each).strip())]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("adrs", type=Path)
    parser.add_argument("sessions", type=Path)
    parser.add_argument("--show", action="store_true", help="print each match")
    args = parser.parse_args()
    ledger = []
    for number, path in enumerate(sorted(args.adrs.rglob("*.md")), 1):
        text = path.read_text("utf-8")
        title = next(iter(re.findall(r"(?m)^# (.+)", text)), path.stem)
        ledger += [f"\n## DEC-{number:03} - {title}\n", "- Why: it was weighed"]
        ledger += [f"- Rejected: {name} - it was weighed" for name in alternatives(text)]
    logs = (path.read_text("utf-8") for path in sorted(args.sessions.glob("*.jsonl")))
    turns = [json.loads(line) for log in logs for line in log.split("\n") if line]
    prompts = [turn["prompt"] for turn in turns if turn["prompt"]]
    with generated() as made:
        made.write("DOCS/DECISIONS.md", "\n".join(ledger))
        project = Project(str(made.root))
        matches = [(text, found) for text in prompts if (found := settled.proposed(project, text))]
    for text, found in matches if args.show else ():
        print(repr(text[:200]), found[0]["line"], sep="\n  ")
    options = sum(line.startswith("- Rejected") for line in ledger)
    share = len(matches) / len(prompts)
    print(f"{options} options: raised on {len(matches)} of {len(prompts)} prompts ({share:.1%})")


if __name__ == "__main__":
    main()
