"""A look-back beside the bare interpreter: python benchmarks/recall_speed.py [--semantic]"""

from __future__ import annotations

import argparse
import os

from harness import Case, Project, bare, generated, hook, race

PROMPTS = {
    "an order": "make this button blue",
    "an ordinary question": "where is the router configured?",
    "a look-back that is answered": "what did we decide about billing retries?",
    "a look-back in doubt": "why did we put the invoice exports on a nightly schedule?",
    "a look-back with no match": "what did we decide about the mascot?",
}


def prompt(project: Project, text: str) -> Case:
    return hook(project.session(), "UserPromptSubmit", prompt=text)


def compare(project: Project, label: str, rounds: int) -> None:
    floor, cases = bare(project), {name: prompt(project, text) for name, text in PROMPTS.items()}
    race([floor, *cases.values()], rounds)
    assert project.errors == "", project.errors
    for name, case in cases.items():
        assert b"failed" not in case.output and b"scanned" not in case.output, case.output
        print(f"{label}, {name}: {case.median / floor.median:.1f}x, {case.megabytes():.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--semantic", action="store_true", help="also with MiniLM; it downloads")
    parser.add_argument("--messages", type=int, nargs="+", default=[5_000, 100_000])
    parser.add_argument("--rounds", type=int, default=30)
    args = parser.parse_args()
    for messages in args.messages:
        with generated(decisions=200, messages=messages) as project:
            project.session().start()
            building, peak = prompt(project, PROMPTS["a look-back that is answered"]), 0.0
            while b"not searched yet" in building.once().stdout:
                peak = max(peak, building.megabytes())
            wait = (
                f"longest wait {max(building.seconds):.2f} s, {peak or building.megabytes():.0f} MB"
            )
            print(f"{messages:,} messages, building the index: {wait}")
            compare(project, f"{messages:,} messages", args.rounds)
            if args.semantic:
                project.run(
                    "semantic", "enable", env={**os.environ, **project.env, "XDG_CACHE_HOME": ""}
                )
                compare(project, f"{messages:,} messages with MiniLM", args.rounds)


if __name__ == "__main__":
    main()
