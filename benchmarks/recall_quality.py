"""The quality of recall, beside plain BM25: python benchmarks/recall_quality.py DATA [--semantic]

DATA may hold `adr/` with `adr/questions.jsonl`, and `locomo/conversations.json`;
docs/measurements.md gives their formats. Questions go through `recall --json`, and the prompt hook.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import shutil
import sqlite3
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from harness import Project, generated

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "hooks_src"))
from throughline.base.words import STOP_WORDS  # noqa: E402

Ranked = tuple[bool, list[Any]]


def plain_bm25(documents: dict[Any, tuple[str, str]]) -> Callable[[str], Ranked]:
    """FTS5 with Porter stems, no stop words and titles counted thrice. Any hit is "found"."""
    db, names = sqlite3.connect(":memory:"), list(documents)
    db.execute("CREATE VIRTUAL TABLE t USING fts5(title, body, tokenize=porter)")
    db.executemany("INSERT INTO t VALUES (?, ?)", documents.values())

    def search(question: str) -> Ranked:
        words = [word for word in re.findall(r"\w+", question.lower()) if word not in STOP_WORDS]
        match = " OR ".join(f'"{word}"' for word in words) or '""'
        rows = db.execute("SELECT rowid FROM t(?) ORDER BY bm25(t, 3, 1) LIMIT 5", (match,))
        found = [names[row[0] - 1] for row in rows]
        return bool(found), found

    return search


def methods(
    project: Project, documents: dict[Any, tuple[str, str]], field: str, semantic: bool
) -> Iterator[tuple[str, Callable[[str], Ranked]]]:
    def search(question: str) -> Ranked:
        answer = project.json("recall", "-k", "5", "--", question)
        assert not answer["notes"], answer["notes"]
        return answer["found"], [hit[field] for hit in answer["hits"]]

    yield "plain BM25", plain_bm25(documents)
    yield "keywords", search
    if semantic:
        project.run("semantic", "enable")
        yield "with MiniLM", search
        project.run("semantic", "disable")


def share(outcomes: list[bool]) -> str:
    return f"{100 * sum(outcomes) / max(1, len(outcomes)):.0f}% ({sum(outcomes)}/{len(outcomes)})"


def lines(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines() if line.strip()]


def decisions(project: Project, folder: Path, semantic: bool) -> None:
    texts = {
        f"docs/adr/{path.relative_to(folder).as_posix()}": path.read_text("utf-8")
        for path in folder.rglob("*")
        if path.suffix in (".md", ".rst")
    }
    for name, text in texts.items():
        project.write(name, text)
    documents = {name: text.partition("\n")[::2] for name, text in sorted(texts.items())}
    questions = lines(folder / "questions.jsonl")
    for method, search in methods(project, documents, "path", semantic):
        asked = [(q["answer_file"], *search(q["q"])) for q in questions]
        known = [(f"docs/adr/{name}", found, hits) for name, found, hits in asked if name]
        print(
            f"ADR, {method}:",
            *(f"hit@{k} {share([name in hits[:k] for name, _, hits in known])};" for k in (1, 3)),
            f"not found {share([not found for name, found, _ in asked if not name])};",
            f"answered rightly {share([found and hits[0] == name for name, found, hits in known])}",
            flush=True,
        )
    answered, unanswered = [], []
    for number, question in enumerate(questions):
        context = project.session(name=f"q{number}").prompt(question["q"]).context
        pointers = context.partition("Quotations from the memory")[2].partition("\nThroughline")[0]
        if name := question["answer_file"]:
            # A pointer cuts a long path short.
            answered.append(f"docs/adr/{name}"[:80] in pointers)
        else:
            unanswered.append(not pointers)
    print(f"At the prompt: given its record {share(answered)}; given none {share(unanswered)}")


def conversations(project: Project, samples: list[Any], semantic: bool) -> None:
    """One message a turn, all in one session and with one date, so that neither gives a cue."""
    ranks: dict[str, list[int]] = {}
    for sample in samples:
        parts = [v for k, v in sample["conversation"].items() if re.fullmatch(r"session_\d+", k)]
        turns = dict(enumerate((turn for part in parts for turn in part), 1))
        said = {
            n: f"{t['speaker']}: {t['text']} {t.get('blip_caption', '')}" for n, t in turns.items()
        }
        header = "===== [2026-01-01 10:00:00] session=s msg={} =====\n{}\n\n"
        project.write(
            "DOCS/_raw/user_messages.txt", "".join(header.format(*m) for m in said.items())
        )
        documents = {number: ("", text) for number, text in said.items()}
        for method, search in methods(project, documents, "msg", semantic):
            for question in (q for q in sample["qa"] if q["category"] < 5):
                if evidence := re.findall(r"D\d+:\d+", " ".join(question["evidence"])):
                    numbers = search(question["question"])[1]
                    hits = [n in turns and turns[n]["dia_id"] in evidence for n in numbers]
                    ranks.setdefault(method, []).append(hits.index(True) if any(hits) else 5)
    for method, found in ranks.items():
        print(
            f"LoCoMo, {method}:", *(f"hit@{k} {share([r < k for r in found])};" for k in (1, 3, 5))
        )
    shutil.rmtree(project.memory / "_raw")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--semantic", action="store_true", help="also with MiniLM; it downloads")
    parser.add_argument(
        "--held-out", action="store_true", help="LoCoMo from its fourth conversation"
    )
    args = parser.parse_args()
    with generated() as project:
        project.env = {**os.environ, **project.env}
        if (path := args.data / "locomo/conversations.json").exists():
            samples = json.loads(path.read_text("utf-8"))
            conversations(project, samples[3 * args.held_out :], args.semantic)
        if (path := args.data / "adr").exists():
            decisions(project, path, args.semantic)


if __name__ == "__main__":
    main()
