"""Building the table of blocking rules, and saying why one cannot be used."""

from __future__ import annotations

from typing import Any

from ..base import globs
from ..base.secrets import redact
from ..base.text import clip, one_line, size, terms
from ..memory.kinds import RULE_KINDS
from ..memory.project import Project
from ..memory.record import FORBIDS, Record
from ..shell import programs, syntax

#: What people type to leave a field empty.
_FILLER = ("", "-", "none", "n/a", "N/A")
_EVERYWHERE = ("all", "all files", "all code", "everything", "everywhere", "the whole project")


def build_blocking(project: Project) -> dict[str, Any]:
    """`run PROGRAM`: [id, words] pairs. `path ANCHOR`: [id, patterns, text, home] rows, with no
    text for a path rule. `about ID`: its reason. `ended ID`: why it no longer holds."""
    rows: dict[str, Any] = {}
    ids, names, texts = [], set(), set()
    tops: set[str] = set()
    for rule in project.records.of(*RULE_KINDS):
        if not any(map(rule.all, FORBIDS)):
            continue
        name = f"{rule.id} ({clip(rule.title, 120)})"
        if not rule.is_rule:
            by = f" by {rule.successors[-1].id}" if rule.successors else ""
            rows["ended " + rule.id] = f"{name} is {rule.status}{by}"
            continue
        # Two branches may have given one id to two rules, and each must show its own reason.
        key = f"{rule.id}#{rule.uid or rule.line}" if "about " + rule.id in rows else rule.id
        why = clip(one_line(rule.get("why") or rule.body), 300).rstrip(".") or "no reason is given"
        chosen = clip(rule.get("chosen"), 150).rstrip(".")
        rows["about " + key] = f"{name}: {why}." + (f" Chosen: {chosen}." if chosen else "")
        ids.append(rule.id)
        for words in filter(None, map(_words, _commands(rule))):
            names.add(programs.program(words[0]))
            rows.setdefault("run " + programs.program(words[0]), []).append((key, words))
        scopes = [(_scope(rule), text) for text in rule.all("forbid text") if text not in _FILLER]
        for patterns, text in [(rule.globs("forbid path"), ""), *scopes]:
            wanted = [pattern for pattern in patterns if _reaches(pattern)]
            texts.add(text)
            tops.update(map(_top, wanted))
            for anchor in set(map(globs.anchor, wanted)):
                rows.setdefault("path " + anchor, []).append((key, patterns, text, rule.path))
    lists = {"programs": sorted(names), "texts": sorted(texts - {""}), "tops": sorted(tops)}
    return {**rows, **lists, "ids": ids}


def flaws(rule: Record) -> list[tuple[str, str, str]]:
    """For each `Forbid` line that can match nothing: its field, the problem and the remedy."""
    found = [
        (name, f"its `{name.capitalize()}` is empty", "Fill it in, or remove the line")
        for name in FORBIDS
        if name in rule.fields and "".join(rule.all(name)).strip() in _FILLER
    ]
    for name in rule.fields:
        if name.partition(" ")[0] == "forbid" and name not in FORBIDS and rule.get(name):
            remedy = "Write `Forbid command`, `Forbid path` or `Forbid text`"
            found.append((name, f"`{name.capitalize()}` is no kind of rule", remedy))
    for text in _commands(rule):
        if not (words := _words(text)):
            remedy = "Give one program and its arguments, with no pipe, list or redirection"
            found.append(("forbid command", f'"{clip(text, 60)}" is not one command', remedy))
        elif _is_pattern(words):
            remedy = "Leave the wildcard out: a rule already covers any further arguments"
            found.append(("forbid command", f'"{clip(text, 60)}" is read as typed', remedy))
    remedy = "Give a gitignore pattern from the project's root, such as `src/**`"
    paths = rule.globs("forbid path")
    lost = [path for path in paths if path[0] != "!" and not _reaches(path)]
    if lost or (rule.items("forbid path") and not any(map(_reaches, paths))):
        named = clip(lost[0] if lost else rule.get("forbid path"), 60)
        found.append(("forbid path", f'"{named}" can match no file in the project', remedy))
    if rule.all("forbid text") and not any(map(_reaches, _scope(rule))):
        found.append(("affects", "its `Affects` names no file for `Forbid text`", remedy))
    return found


def _is_pattern(words: list[str]) -> bool:
    """`npm *` and `push.*--force` are; `rm *` and `git add *` are what people really type."""
    anything = words[1:] == ["*"] and words[0] not in ("rm", "del", "shred", "cat")
    return anything or any(".*-" in word for word in words)


def _commands(rule: Record) -> list[str]:
    texts = rule.all("forbid command")
    return [part for text in texts for part in text.split(", ") if part.strip()]


def _words(text: str) -> list[str]:
    """The one simple command that a rule names, or nothing."""
    # People add a remark after it, or a full stop.
    text = text.partition(" (")[0].partition(" — ")[0].partition(" – ")[0].strip()
    if text[-2:-1].isalpha() or text.endswith("`."):
        text = text.removesuffix(".")
    if text[:1] == text[-1:] == "`":
        text = text[1:-1]
    try:
        (command,) = syntax.read(text.removeprefix("$ "))
    except ValueError:
        return []
    words = command.words[0].split() if len(command.words) == 1 else command.words
    usable = words and not command.writes and words[0][:1] not in "-$*" and "=" not in words[0]
    return words if usable and programs.program(words[0]) else []


def _scope(rule: Record) -> list[str]:
    """The files in which a rule's text is forbidden."""
    if not rule.items("affects") or rule.get("affects").lower().strip(". ") in _EVERYWHERE:
        return ["*"]
    patterns = rule.globs()
    return ["*", *patterns] if patterns and all(p[:1] == "!" for p in patterns) else patterns


def _reaches(pattern: str) -> bool:
    outside = ".." in pattern.split("/") or pattern[:1] == "~" or pattern[1:3] in (":/", ":\\")
    return bool(pattern.strip("./")) and pattern[0] != "!" and not outside


def _top(pattern: str) -> str:
    """The folder or file that holds all that a pattern covers; "" for the whole project."""
    parts = pattern.removeprefix("./").strip("/").split("/") if "/" in pattern.rstrip("/") else []
    wild = (at for at, part in enumerate(parts) if any(mark in part for mark in "*?[\\"))
    return "/".join(parts[: next(wild, len(parts))])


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
