"""`import pack`: another project's rules, copied into the memory as one file and pinned."""

from __future__ import annotations

import re
import zlib
from difflib import ndiff

from ..base import Refusal, UsageError, files
from ..base.text import clip, one_line, slug
from ..project.kinds import KINDS, PACKS, RULE_FIELDS, RULE_KINDS
from ..project.project import Project
from ..records import store, until, writer
from ..records.markdown import LINT_OFF, as_code
from ..records.record import Record
from ..rules import pack_source
from ..rules.pack_source import Source
from . import Result

#: `MY-` starts the ids of personal rules, and a README holds no records.
_NAME = r"(?!my$|readme$|.{31})[a-z][a-z0-9]*(?:-[a-z0-9]+)*"
#: Links, message numbers and `Source` mean something only in the project that wrote them.
_PROSE = ("why", "context", "chosen", "rejected", "quote")
_COPIED = (*_PROSE, "affects", *RULE_FIELDS, "instead", "tags", "pin")


def import_pack(project: Project, given: str | None, name: str | None) -> Result:
    if not given:
        raise UsageError("Give the pack's source: a git URL or a folder.")
    source = pack_source.read(project, given)
    rules, unread = pack_source.rules_of(source)
    name = _pack_name(project, source, name)
    home = f"{PACKS}/{name}.md"
    with project.writing():
        before = _rules_in_pack(project, name)
        text = _pack_text(name, source, _ids(project, name, rules))
        writer.rewrite(project, home, lambda _: text)
        after = _rules_in_pack(project, name)
    changed = [key for key in after if key in before and before[key] != after[key]]
    changes = {
        "added": [key for key in after if key not in before],
        "changed": changed,
        "removed": [key for key in before if key not in after],
    }
    path = f"{project.memory_dir}/{home}"
    lines = []
    for sign, (change, keys) in zip("+~-", changes.items()):
        for key in keys:
            lines.append(f"{sign} {change} {key}: {(before | after)[key][0]}")
            if key in changed:
                lines += [f"    {d}" for d in ndiff(before[key], after[key]) if d[0] in "+-"]
    lines = [
        f"Pack {name}: {len(after)} in force in {path}, from {source.address} at {source.pin}.",
        *(lines or ["No rule has changed."]),
        *(f"Not read in the source: {problem}" for problem in unread),
    ]
    data = {"pack": name, "source": source.address, "commit": source.commit, "path": path}
    return Result("\n".join(lines), {**data, "rules": len(after), **changes, "unread": unread})


def _pack_name(project: Project, source: Source, given: str | None) -> str:
    origins = {
        name.removesuffix(".md"): _origin(files.read_text(project.path(f"{PACKS}/{name}")))
        for name in files.names(project.path(PACKS), ".md")
    }
    origin = source.address.partition("#")[0]
    suggested = slug(re.split(r"[/:\\]", origin.rstrip("/"))[-1].removesuffix(".git"))[:30]
    earlier = next((name for name in origins if origins[name] == origin), "")
    name = (given or earlier or suggested.strip("-")).lower()
    if not re.fullmatch(_NAME, name):
        rule = "a letter first and then up to 29 letters, digits and hyphens"
        raise UsageError(f'"{clip(name, 60)}" cannot name a pack. Give --name, with {rule}.')
    if origins.get(name) == "":
        raise Refusal(f"{PACKS}/{name}.md is no pack that we wrote. Give another --name.")
    if not given and origins.get(name, origin) != origin:
        raise Refusal(
            f"The pack {name} comes from {origins[name]}. Give `--name {name}` "
            "to replace it, or another name to keep both."
        )
    return name


def _origin(pack_text: str) -> str:
    return "".join(re.findall(r"(?m)^- Copied from:\s+`+ ?([^`#\n]*)", pack_text)[:1])


def _ids(project: Project, name: str, rules: list[Record]) -> dict[Record, str]:
    """The id of each of the source's rules here. Local decisions link to it, so a rule keeps its
    id however the source renumbers it, and no other rule ever gets that id."""
    records = store.load(project).of(*RULE_KINDS)
    old = [rule for rule in records if rule.pack == name]
    by_uid, by_title = {rule.uid: rule.id for rule in old}, {rule.title: rule.id for rule in old}
    ids: dict[Record, str] = {}
    # A typed rule has no uid, and an old pack kept none. Such a rule is its title, else its id.
    candidates = [(rule, rule.uid and by_uid.get(_uid(name, rule.uid))) for rule in rules]
    candidates += [(rule, by_title.get(rule.title)) for rule in rules]
    candidates += [(rule, by_uid.get(_uid(name, rule.id))) for rule in rules]
    for rule, earlier_id in candidates:
        if earlier_id and rule not in ids and earlier_id not in ids.values():
            ids[rule] = earlier_id
    taken = {*by_uid.values(), *(link for rule in records for link in rule.links("supersedes"))}
    for rule in [rule for rule in rules if rule not in ids]:
        own, checksum = rule.id, zlib.crc32((rule.uid or rule.id).encode())
        while f"{name.upper()}-{own}" in taken or not re.fullmatch(r"[A-Z]+-\d+", own):
            checksum = zlib.crc32(f"{checksum}".encode())
            own = f"{KINDS[rule.kind].prefix}-{checksum % 900_000 + 100_000}"
        ids[rule] = f"{name.upper()}-{own}"
        taken.add(ids[rule])
    return {rule: ids[rule] for rule in rules}


def _uid(name: str, source_name: str) -> str:
    return f"{zlib.crc32(f'{name} {source_name}'.encode()) % 2**24:06x}"


def _pack_text(name: str, source: Source, ids: dict[Record, str]) -> str:
    parts = [
        f"# Pack {name}",
        "Rules copied in by `import pack`, which replaces this file. To change one, change the\n"
        "source, or record a decision that supersedes it.",
        f"- Copied from: {as_code(one_line(source.address))}\n- Pinned to: {source.pin}",
    ]
    for rule, rule_id in ids.items():
        fields = {field: rule.all(field) for field in _COPIED}
        # A last day holds anywhere, and a plan is the source's own.
        fields["until"] = [until.of(rule)[1]]
        uid = _uid(name, rule.uid or rule.id)
        stamp = f"{rule.date} \N{MIDDLE DOT} uid {uid}".lstrip(" \N{MIDDLE DOT}")
        parts.append(writer.entry(rule_id, rule.title, fields, rule.body, stamp))
    return LINT_OFF + "\n\n".join(parts) + "\n"


def _rules_in_pack(project: Project, name: str) -> dict[str, list[str]]:
    """What each rule says, line by line, with its title first."""
    project.reload()
    return {
        rule.id: [
            rule.title,
            *(f"{field.capitalize()}: {rule.get(field)}" for field in rule.fields),
            *rule.body.splitlines(),
        ]
        for rule in store.load(project).of(*RULE_KINDS)
        if rule.pack == name
    }
