"""`import pack`: another project's rules, copied into the memory as one file and pinned."""

from __future__ import annotations

import re
import zlib

from ..base import Refusal, UsageError, files
from ..base.text import clip, one_line
from ..project.kinds import KINDS, PACKS, RULE_FIELDS, RULE_KINDS
from ..project.project import Project
from ..records import store, until, writer
from ..records.markdown import LINT_OFF, as_code, code_spans
from ..records.record import ANY_ID, PERSONAL_OWNER, Record
from ..rules import pack_source
from ..rules.pack_source import Source
from . import Result

_NAME = r"[a-z][a-z0-9]*(?:-[a-z0-9]+)*"
_LONGEST_NAME = 30
#: Links, message numbers and `Source` mean something only in the project that wrote them.
_PROSE = ("why", "context", "chosen", "rejected", "quote")
_COPIED = (*_PROSE, "affects", *RULE_FIELDS, "instead", "tags", "pin")


def import_pack(project: Project, given: str | None, name: str | None) -> Result:
    if not given:
        raise UsageError("Give the pack's source: a git URL or a folder.")
    source = pack_source.read(project, given)
    rules, unread = pack_source.rules_of(source)
    name = _pack_name(project, source, name)
    home, text = f"{PACKS}/{name}.md", _pack_text(name, source, rules)
    with project.writing():
        before = _rules_in_pack(project, name)
        writer.rewrite(project, home, lambda _: text)
        after = _rules_in_pack(project, name)

    data = {
        "pack": name,
        "source": source.address,
        "commit": source.commit,
        "path": f"{project.memory_dir}/{home}",
        "rules": len(after),
        "added": [key for key in after if key not in before],
        "changed": [key for key in after if key in before and _changes(before[key], after[key])],
        "removed": [key for key in before if key not in after],
        "unread": unread,
    }
    count = f"{len(after)} {'rule' if len(after) == 1 else 'rules'}"
    lines = [f"Pack {name}: {count} in {data['path']}, from {source.address} at {source.pin}."]
    lines += _differences(before, after) or ["No rule has changed."]
    lines += [f"Not read in the source: {problem}" for problem in unread]
    return Result("\n".join(lines), data)


def _pack_name(project: Project, source: Source, given: str | None) -> str:
    origins = {
        name.removesuffix(".md"): _origin(files.read_text(project.path(f"{PACKS}/{name}")))
        for name in files.names(project.path(PACKS), ".md")
    }
    origin = source.address.partition("#")[0]
    last_part = re.split(r"[/:\\]", origin.rstrip("/"))[-1].removesuffix(".git")
    suggested = "-".join(re.findall(r"[a-z0-9]+", last_part.lower()))[:_LONGEST_NAME].strip("-")
    earlier = next((name for name in origins if origins[name] == origin), "")
    name = (given or earlier or suggested).lower()
    is_reserved = f"{name.upper()}-" in (PERSONAL_OWNER, "README-")
    if not re.fullmatch(_NAME, name) or len(name) > _LONGEST_NAME or is_reserved:
        raise UsageError(
            f'"{clip(name, 60)}" cannot name a pack. Give --name, with a letter first and then up '
            f"to {_LONGEST_NAME - 1} letters, digits and hyphens."
        )
    if not given and origins.get(name, origin) != origin:
        raise Refusal(
            f"The pack {name} comes from {origins[name] or 'another source'}. Give `--name {name}` "
            "to replace it, or another name to keep both."
        )
    return name


def _origin(pack_text: str) -> str:
    line = re.search(r"(?m)^- Copied from:\s+(.*)", pack_text)
    return "".join(code_spans(line[1].strip()) if line else ()).partition("#")[0]


def _pack_text(name: str, source: Source, rules: list[Record]) -> str:
    parts = [
        f"# Pack {name}",
        "Rules copied in by `import pack`, which replaces this file. To change one, change the\n"
        "source, or record a decision that supersedes it.",
        f"- Copied from: {as_code(one_line(source.address))}\n- Pinned to: {source.pin}",
    ]
    taken: set[str] = set()
    for rule in rules:
        # It must be the same at each refresh, as local decisions link to it.
        checksum = zlib.crc32((rule.uid or rule.id).encode())
        own_id = rule.id
        while own_id in taken or not re.fullmatch(ANY_ID, own_id) or own_id.count("-") > 1:
            checksum = zlib.crc32(f"{checksum}".encode())
            own_id = f"{KINDS[rule.kind].prefix}-{checksum % 900_000 + 100_000}"
        taken.add(own_id)
        fields = {field: rule.all(field) for field in _COPIED}
        # A last day holds anywhere, and a plan is the source's own.
        fields["until"] = [until.of(rule)[1]]
        uid = f"{zlib.crc32(f'{name} {own_id}'.encode()) % 2**24:06x}"
        stamp = f"{rule.date} \N{MIDDLE DOT} uid {uid}".lstrip(" \N{MIDDLE DOT}")
        parts.append(writer.entry(f"{name.upper()}-{own_id}", rule.title, fields, rule.body, stamp))
    return LINT_OFF + "\n\n".join(parts) + "\n"


def _rules_in_pack(project: Project, name: str) -> dict[str, Record]:
    project.reload()
    return {rule.id: rule for rule in store.load(project).of(*RULE_KINDS) if rule.pack == name}


def _differences(before: dict[str, Record], after: dict[str, Record]) -> list[str]:
    lines = []
    for key, rule in before.items():
        if key not in after:
            lines.append(f"- removed {key}: {rule.title}")
            lines += [f"    {later.id} supersedes it, and stays" for later in rule.successors]
    for key, rule in after.items():
        if key not in before:
            lines.append(f"+ added {key}: {rule.title}")
        elif changes := _changes(before[key], rule):
            lines += [f"~ changed {key}: {rule.title}", *(f"    {change}" for change in changes)]
    return lines


def _changes(old: Record, new: Record) -> list[str]:
    def statements(rule: Record) -> list[str]:
        parts = {"title": [rule.title], **rule.fields, "text": [one_line(rule.body)]}
        return [f"{name.capitalize()}: {text}" for name in parts for text in parts[name] if text]

    was, now = statements(old), statements(new)
    gone = [f"- {clip(line, 200)}" for line in was if line not in now]
    return gone + [f"+ {clip(line, 200)}" for line in now if line not in was]
