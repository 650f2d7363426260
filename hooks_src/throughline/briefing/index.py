"""Building the table of rules: how each reads, and which words and paths call it up."""

from __future__ import annotations

from typing import Any

from ..base import globs
from ..base.secrets import redact
from ..base.text import clip, one_line, size, terms
from ..memory.project import Project
from ..memory.record import FORBIDS, Record

_LONGEST_LINE = 700
_MOST_LISTED = 60
#: A word that more rules than this share tells none of them apart.
_MOST_SHARED = 24
#: Words of any programming request, which alone say nothing of its subject.
_EVERYDAY = frozenset(
    terms(
        "add app application build call change check class code create data default file fix "
        "function keep line list make method module name new number page project put remove rule "
        "run service set store system thing time two type update user value way work write"
    )
)


def line(record: Record) -> str:
    """A rule in one line. One too long to quote whole is named instead."""
    parts = [f"{record.id} {clip(record.title, 300)}"]
    if record.foreign:
        return f"- {parts[0]} ({record.path})"
    for name in (
        "chosen",
        "why" if record.all("why") else "context",
        "rejected",
        "affects",
        *FORBIDS,
    ):
        if value := record.get(name).removesuffix("."):
            parts.append(f"{name}: {value}")
    if record.body and (record.kind == "lesson" or len(parts) == 1):
        parts.append(record.body)
    text = redact(one_line(" | ".join(parts))[: 2 * _LONGEST_LINE])
    return (
        f"- {text}" if size(text) <= _LONGEST_LINE else f"- {parts[0]} (long: `show {record.id}`)"
    )


def ranked(project: Project) -> list[Record]:
    """The active rules, those that matter most first: pinned, then blocking, then the newest."""

    def rank(rule: Record) -> tuple[bool, bool, bool, str, int]:
        blocking = any(map(rule.all, FORBIDS))
        return rule.pinned, blocking, not rule.foreign, rule.date, rule.number

    return sorted(project.records.rules(), key=rank, reverse=True)


def build(project: Project) -> dict[str, Any]:
    """`rule DIGEST`: its line. `word STEM`: [digest, weight] pairs. `path ANCHOR`: [patterns,
    digests] pairs. `id ID`, `all`, `top` and `pinned`: digests."""
    rules = {rule.digest: rule for rule in ranked(project)}
    rows: dict[str, Any] = {"all": list(rules), "top": list(rules)[:_MOST_LISTED]}
    rows["pinned"] = [digest for digest, rule in rules.items() if rule.pinned][:_MOST_LISTED]
    by_word: dict[str, list[tuple[str, float]]] = {}
    by_paths: dict[tuple[str, ...], list[str]] = {}
    for digest, rule in rules.items():
        rows["rule " + digest] = line(rule)
        rows.setdefault("id " + rule.id.lower(), []).append(digest)
        for word, weight in _weights(rule).items():
            by_word.setdefault(word, []).append((digest, weight))
        if patterns := tuple(rule.globs()):
            by_paths.setdefault(patterns, []).append(digest)
    for word, uses in by_word.items():
        central = [use for use in uses if use[1] >= 0.5]
        uses = uses if len(uses) <= _MOST_SHARED else central
        if 0 < len(uses) <= _MOST_SHARED:
            rarity = min(1.0, (3 / max(1, len(central))) ** 0.5) * (0.4 if word in _EVERYDAY else 1)
            rows["word " + word] = [(digest, round(w * rarity, 2)) for digest, w in uses]
    for patterns, digests in by_paths.items():
        for anchor in {globs.anchor(pattern) for pattern in patterns if pattern[:1] != "!"}:
            rows.setdefault("path " + anchor, []).append((patterns, digests[:_MOST_LISTED]))
    return rows


def _weights(rule: Record) -> dict[str, float]:
    """How strongly each word points to this rule. A prompt needs a total of 1."""
    weights = dict.fromkeys(terms(clip(f"{rule.get('why')} {rule.body}", 600))[:30], 0.25)
    options = [option.partition(" — ")[0].partition(" - ")[0] for option in rule.all("rejected")]
    for text in (
        *options,
        *rule.all("chosen"),
        *rule.all("forbid command"),
        *rule.items("tags"),
        rule.title,
    ):
        found = terms(text[:300])
        # One word of a short phrase is much of its meaning; one word of a sentence is not.
        weight = 1.0 if len([word for word in found if word not in _EVERYDAY]) <= 3 else 0.6
        for word in found:
            weights[word] = max(weights.get(word, 0), weight)
    return weights
