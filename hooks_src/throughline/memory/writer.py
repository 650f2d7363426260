"""The one writer. Every write is locked, atomic and cleared of secrets."""

from __future__ import annotations

import glob
import os
import re
import time
from collections.abc import Callable, Mapping, Sequence

from ..base import Refusal, files, git
from ..base.secrets import redact
from ..base.text import one_line, size, slug
from . import reader
from .kinds import KINDS, Kind
from .markdown import HEADING, mask, visible
from .project import Project
from .record import FORBIDS, LINKS, Record
from .session import current_id
from .transcript import Transcript

MAX_TITLE = 300
MAX_RECORD = 64_000
#: Lower-case field names, each with one value or several.
Fields = Mapping[str, Sequence[str]]


def add(
    project: Project, kind_name: str, title: str, fields: Fields, body: str = "", name: str = ""
) -> Record:
    """Write a new record.

    `name` is its file's name or, for a numbered kind, an id that it already has elsewhere. A
    `recorded` field stands in for today's date, message and commit.
    """
    kind, uid = KINDS[kind_name], os.urandom(3).hex()
    title, body = one_line(redact(title)), redact(body).replace("\r\n", "\n").strip("\n")
    lines = field_lines({key: value for key, value in fields.items() if key != "recorded"})
    if not title:
        raise Refusal("The title is empty. Give the record a short one.")
    if len(title) > MAX_TITLE or size(body) + size("".join(lines)) > MAX_RECORD:
        limits = f"{MAX_TITLE} characters for a title and {MAX_RECORD:,} bytes for a record"
        raise Refusal(f"Too long: the limits are {limits}. Put the detail in a file, and name it.")
    stamp = recorded_line(project, fields, uid)
    if not kind.ledger:
        return _add_file(project, kind, slug(name or title), title, [*lines, stamp], body)
    elsewhere = highest_elsewhere(project, kind) if kind.prefix and not name else 0
    if body and kind.name != "flow":
        # As a quotation, no line of it can pass for a heading or a field.
        lines += [""] * bool(lines) + [f"> {line}".rstrip() for line in body.splitlines()] + [""]
    with project.writing():
        if kind.prefix:
            number = max(elsewhere, highest_here(project, kind)) + 1
            record_id = name or f"{kind.prefix}-{number:03}"
            title = f"{record_id} — {title}"
        # Markdown drops the hashes that end a heading, so a title's own need some behind them.
        block = [f"## {title}" + " #" * title.endswith("#"), "", *lines, stamp]
        if kind.prefix and project.settings.get("record_layout") == "files":
            home, above = f"{kind.folder}/{record_id}-{uid}.md", 0
            rewrite(project, home, lambda _: "\n".join([*block, ""]))
        else:
            if kind.name == "flow":
                block += ["", *contained(body)]
            else:
                block = [f"<!-- {uid} -->", *_spaced(block, uid)]
            home, above = kind.ledger, _insert(project, kind, block)
    record = reader.read_ledger("\n".join(block), kind, f"{project.memory_dir}/{home}")[0][0]
    record.line, record.end = record.line + above, record.end + above
    return record


def update(project: Project, record: Record, fields: Fields) -> Record:
    """Replace these fields of a record, and leave every other line as it is."""
    if record.foreign:
        raise Refusal(f"{record.id} is an ADR, which is only read. Edit {record.path} yourself.")
    new = field_lines(fields)
    with project.writing():
        record = _again(project, record)
        if size(record.text) + size("".join(new)) > MAX_RECORD:
            raise Refusal(f"Too long: the limit for a record is {MAX_RECORD:,} bytes.")
        old = {number for name in fields for number in record.lines.get(name, [])}

        beside = old or record.lines.get("recorded") or [n[0] for n in record.lines.values()]

        def change(text: str) -> str:
            lines = text.split("\n")
            own = dict(enumerate(lines[record.line - 1 : record.end], record.line))
            heading = next((n for n, line in own.items() if line.startswith("#")), record.line)
            first = min(beside, default=heading + 1)
            front_matter = own.get(1) == "---" and "---" not in lines[1 : first - 1]
            added = [line[2].lower() + line[3:] for line in new] if front_matter else new
            block = [line for n, line in own.items() if n < first] + [""] * (not beside) + added
            block += [line for n, line in own.items() if n >= first and n not in old]
            if lines[record.line - 2] == f"<!-- {record.uid} -->":
                block = _spaced(block, record.uid)
            return "\n".join([*lines[: record.line - 1], *block, *lines[record.end :]])

        rewrite(project, home_of(project, record), change)
        return _again(project, record)


def rewrite(project: Project, name: str, change: Callable[[str], str]) -> None:
    """Change a file in the memory, keeping its line endings. The caller redacts what it adds."""
    path = project.path(name)
    with project.writing():
        before = files.read_text(path)
        if "\0" in before:
            raise Refusal(f"{project.memory_dir}/{name} is not UTF-8. Save it as UTF-8 and retry.")
        after = change(before)
        if size(after) > files.MAX_FILE:
            remedy = "Move older records to a file in the folder of the same kind"
            raise Refusal(f"{name} would pass the limit of {files.MAX_FILE:,} bytes. {remedy}.")
        if before:
            with open(path, "rb") as file:
                after = after.replace("\n", "\r\n") if b"\r\n" in file.readline() else after
        folder, base = os.path.split(os.path.realpath(path))
        # Under the lock, any draft of this file is one that a killed writer left behind.
        for draft in glob.glob(glob.escape(os.path.join(folder, f".{base}.")) + "*.tmp"):
            files.remove(draft)
        files.write(os.path.join(folder, base), after, durable=True)
    project.reload()


def home_of(project: Project, record: Record) -> str:
    """A record's file, relative to the memory folder."""
    return record.path[len(project.memory_dir) + 1 :]


def field_lines(fields: Fields) -> list[str]:
    """A value takes one line, so that nothing in it can pass for another field or record."""
    lines = []
    for name, values in fields.items():
        for value in map(redact, [values] if isinstance(values, str) else values):
            if name in FORBIDS and (not value.strip() or value.splitlines() != [value]):
                raise Refusal(f"A `{name.capitalize()}` rule must be one line, and not empty.")
            if name not in (*FORBIDS, "test") or "\n" in value or "\r" in value:
                value = one_line(value)
            elif value != value.strip() or value.startswith("`"):
                value = f"`` {value} ``"
            if value:
                lines.append(f"- {name.capitalize()}: {value}")
    return lines


def recorded_line(project: Project, fields: Fields, uid: str) -> str:
    if "recorded" in fields:
        return f"- Recorded: {one_line(''.join(fields['recorded']))} · uid {uid}"
    parts = [time.strftime("%Y-%m-%d")]
    transcript = Transcript(project)
    for message in transcript.latest(current_id()) if project.keeps_transcript else []:
        parts.append(f"msg {message.number}@{transcript.tag()}")
    if commit := git.head(project.root) if project.checkout else "":
        parts.append(f"commit {commit}")
    draft = Record("", "", "", "", 0)
    draft.fields = {k: [v] if isinstance(v, str) else list(v) for k, v in fields.items()}
    linked = (target for name in LINKS for target in project.records.targets(draft, name))
    if refs := dict.fromkeys(target.uid for target in linked if target.uid and target.number):
        parts.append(f"refs {' '.join(refs)}")
    return f"- Recorded: {' · '.join(parts)} · uid {uid}"


def _spaced(block: list[str], uid: str) -> list[str]:
    """Mark a ledger record so that a union merge cannot weave it into another.

    git interleaves two additions that share four lines in a row, and keeps only one copy of the
    lines that both begin or end with. So a line above it, its last and every fourth hold the uid.
    """
    lines: list[str] = []
    for at, line in enumerate(block):
        unmarked = len(lines) >= 3 and not any(uid in near for near in [*lines[-3:], line])
        if unmarked and any(uid in later for later in block[at:]):
            lines.append(f"  <!-- {uid} -->")
        lines.append(line)
    return lines


def contained(body: str) -> list[str]:
    """Prose for a section, in which no line can start another section or hide the next."""
    lines = body.split("\n") if body else []
    while unclosed := mask(lines)[1]:
        lines[unclosed - 1] = "\\" + lines[unclosed - 1].lstrip()
    hidden = mask(lines)[0]
    return [
        "\\" + line.lstrip() if HEADING.match(line) and not hidden[at] else line
        for at, line in enumerate(lines)
    ]


def _insert(project: Project, kind: Kind, block: list[str]) -> int:
    """Put a record above the ledger's first, and return how many lines precede it."""
    above = 0

    def change(text: str) -> str:
        nonlocal above
        title = kind.ledger.removesuffix(".md").replace("_", " ").capitalize()
        lines = (text.rstrip("\n") if text.strip() else f"# {title}").split("\n")
        hidden = mask(lines)[0]
        heads = (
            h
            for h in reader.headings(lines, hidden)
            if h.certain or (h.level > 1 and not kind.prefix)
        )
        above = next((head.at for head in heads), len(lines))
        if 0 < above < len(lines) and re.fullmatch(r"<!-- \w{6} -->", lines[above - 1]):
            above -= 1
        top = lines[:above] + [""] * bool(above and lines[above - 1].strip())
        rest, above = lines[above:], len(top)
        return "\n".join([*top, *block, *([""] + rest if rest else []), ""])

    rewrite(project, kind.ledger, change)
    return above


def _add_file(
    project: Project, kind: Kind, name: str, title: str, lines: list[str], body: str
) -> Record:
    if not name:
        raise Refusal("The name has no letter or digit to make a file name from. Choose another.")
    home = f"{kind.folder}/{name}.md"
    text = "\n".join([f"# {title}", "", *lines, *(["", body] if body else []), ""])
    with project.writing():
        if os.path.lexists(project.path(home)):
            raise Refusal(f"{project.memory_dir}/{home} exists. Edit it, or choose another name.")
        rewrite(project, home, lambda _: text)
    return reader.read_file(text, kind, f"{project.memory_dir}/{home}")[0][0]


def _again(project: Project, record: Record) -> Record:
    """The same record as it stands now: another writer may have moved it."""
    project.reload()
    for found in project.records.of(record.kind):
        if (found.id, found.uid, found.path, found.title) == (
            record.id,
            record.uid,
            record.path,
            record.title,
        ):
            return found
    raise Refusal(f"{record.id} has just been changed by someone else. Try again.")


LEGACY_LOG = "_raw/decisions.jsonl"
_MOST_BRANCHES = 200


def highest_here(project: Project, kind: Kind) -> int:
    """The highest number in this checkout. Call it under the write lock."""
    names = files.names(project.path(kind.folder), ".md")
    log = files.read_text(project.path(LEGACY_LOG)) if kind.name == "decision" else ""
    # Until a legacy log is imported, it may be the only place that holds a number.
    names += re.findall(r'"id": ?"([^"]*)"', log) if '"_comment"' in log[:20] else []
    return _highest(kind, [files.read_text(project.path(kind.ledger)), *names])


def highest_elsewhere(project: Project, kind: Kind) -> int:
    """The highest number in other worktrees and on branches, remote ones too. It takes no lock."""
    if not project.checkout:
        return 0
    found = [_highest(kind, _on_branches(project, kind))]
    for root in project.roots():
        if root != project.root:
            try:
                found.append(highest_here(Project(root), kind))
            except (OSError, ValueError):
                continue
    return max(found)


def _on_branches(project: Project, kind: Kind) -> list[str]:
    listing = ("for-each-ref", "--sort=-committerdate", f"--count={_MOST_BRANCHES}")
    tips = git.ask(project.root, *listing, "--format=%(objectname)", "refs/heads", "refs/remotes")
    memory = project.prefix + project.memory_dir
    homes = [
        f"{tip}:{memory}/{home}\n" for tip in tips.split() for home in (kind.ledger, kind.folder)
    ]
    if not homes:
        return []
    texts = []
    objects = git.ask(project.root, "cat-file", "--batch-check", stdin="".join(homes))
    for name, form in set(re.findall(r"(?m)^(\w+) (blob|tree) \d+$", objects)):
        show = ("cat-file", "blob") if form == "blob" else ("ls-tree", "--full-tree", "--name-only")
        texts.append(git.ask(project.root, *show, name))
    return texts


def _highest(kind: Kind, texts: list[str]) -> int:
    opening = re.compile(
        rf"(?im)^(?: {{0,3}}#.{{0,30}}?|[*_]*)\b{kind.prefix}[-_ ‐‑–—]?(\d{{1,9}})\b"
    )
    found = (opening.findall("\n".join(visible(text))) for text in texts)
    return max((int(number) for numbers in found for number in numbers), default=0)
