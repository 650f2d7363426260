"""`import pack`: another project's rules, copied into the memory as one file and pinned.

The source is only ever read as text. A URL is cloned without a checkout, so none of its hooks,
filters, links or submodules comes into play.
"""

from __future__ import annotations

import json
import os
import re
import tempfile
import zlib

from ..base import Refusal, UsageError, files, git
from ..base.text import clip, one_line
from ..project.kinds import KINDS, PACKS, RULE_FIELDS, RULE_KINDS
from ..project.project import SETTINGS, Project
from ..records import store, writer
from ..records.markdown import LINT_OFF, as_code, code_spans
from ..records.reader import reads_as_ended
from ..records.record import ANY_ID, IN_FORCE, PERSONAL_OWNER, Record
from ..rules import language
from . import Result

MOST_RULES = 2000
_NAME = r"[a-z][a-z0-9]*(?:-[a-z0-9]+)*"
_LONGEST_NAME = 30
#: Links, message numbers and `Source` mean something only in the project that wrote them.
_PROSE = ("why", "context", "chosen", "rejected", "quote")
_COPIED = (*_PROSE, "affects", *RULE_FIELDS, "instead", "tags", "pin")
_URL = r"\w+://|[\w.-]+@[\w.-]+:"
_CREDENTIALS = r"(?<=://)[^/]*:[^/]*@|(?<=^https://)[^/]*@|(?<=^http://)[^/]*@"
_FETCHING = {"GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh", "GIT_TERMINAL_PROMPT": "0"}
#: A folder's own git settings could name a program that fetches what a partial clone lacks.
_OFFLINE = {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1"}
#: Where a source with no settings may keep its ledgers.
_USUAL_MEMORIES = ("DOCS/", "")


class _Source:
    """`texts` holds the files of its rules, by their names in its memory."""

    def __init__(self, address: str, commit: str, texts: dict[str, str]) -> None:
        self.address = address
        self.commit = commit
        self.texts = texts
        self.is_uncommitted = False


def import_pack(project: Project, given: str | None, name: str | None) -> Result:
    if not given:
        raise UsageError("Give the pack's source: a git URL or a folder.")
    with tempfile.TemporaryDirectory(prefix="throughline-pack-") as scratch:
        source = _read_source(project, given, scratch)
        rules, unread = _rules_of(source, os.path.join(scratch, "project"))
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
    lines = [f"Pack {name}: {count} in {data['path']}, from {source.address} at {_pin(source)}."]
    lines += _differences(before, after) or ["No rule has changed."]
    lines += [f"Not read in the source: {problem}" for problem in unread]
    return Result("\n".join(lines), data)


def _read_source(project: Project, given: str, scratch: str) -> _Source:
    if re.match(_URL, given):
        url, _, ref = given.partition("#")
        return _read_repository(url, ref, re.sub(_CREDENTIALS, "", given), scratch)
    folder = os.path.realpath(given)
    if not os.path.isdir(folder):
        raise Refusal(f"{given} is neither a folder nor a git URL. Nothing was changed.")
    if folder in (os.path.realpath(project.root), os.path.realpath(project.path())):
        raise Refusal("That is this project. Give the one whose rules it should follow.")
    try:
        # An absolute path would put the user's home folder into a tracked file.
        address = os.path.relpath(folder, os.path.realpath(project.main_root)).replace(os.sep, "/")
    except ValueError:
        address = folder
    if os.path.isfile(f"{folder}/HEAD") and os.path.isdir(f"{folder}/objects"):
        return _read_repository(folder, "", address, scratch)
    return _read_folder(folder, address)


def _read_repository(url: str, ref: str, address: str, scratch: str) -> _Source:
    clone = os.path.join(scratch, "clone")
    options = ["--quiet", "--bare", "--no-local", "--depth=1", "--template="]
    # `clone` takes a branch or a tag, and a commit has to be fetched.
    is_commit = bool(re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", ref))
    options += [f"--branch={ref}"] if ref and not is_commit else []
    try:
        git.git(scratch, "clone", *options, "--", url, clone, env=_FETCHING)
        if is_commit:
            git.git(clone, "fetch", "--quiet", "--depth=1", "origin", ref, env=_FETCHING)
    except git.GitError as error:
        said = clip(one_line(re.sub(_CREDENTIALS, "", str(error))), 300)
        raise Refusal(f"{address} could not be fetched, so nothing was changed: {said}") from None
    commit = git.commit(clone, ref if is_commit else "HEAD")
    sizes = {}
    for row in git.rows(clone, "ls-tree", "-rlz", commit) if commit else ():
        facts, _, path = row.partition("\t")
        # Links and submodules have other modes.
        if facts.startswith("100"):
            sizes[path] = int(facts.split()[-1])

    def read(paths: list[str]) -> dict[str, str]:
        if sum(sizes.get(path, 0) for path in paths) > files.MAX_FILE:
            raise Refusal(f"The rules of {address} pass the limit of {files.MAX_FILE:,} bytes.")
        blobs = git.blobs(clone, [f"{commit}:{path}" for path in paths if path in sizes])
        return {name.partition(":")[2]: text for name, text in blobs.items()}

    for memory in _memories(read([SETTINGS]).get(SETTINGS, "")):
        below = [path.removeprefix(memory) for path in sizes if path.startswith(memory)]
        if texts := read([memory + name for name in below if _holds_rules(name)]):
            named = {path.removeprefix(memory): text for path, text in texts.items()}
            return _Source(address, commit, named)
    return _Source(address, commit, {})


def _read_folder(folder: str, address: str) -> _Source:
    def read(name: str) -> str:
        path = os.path.join(folder, name)
        if os.path.lexists(path) and not (files.within(folder, path) and os.path.isfile(path)):
            raise Refusal(
                f"{address}/{name} is not a plain file of that folder. Nothing was changed."
            )
        return files.read_text(path)

    for memory in _memories(read(SETTINGS)):
        names = [KINDS[kind].ledger for kind in RULE_KINDS]
        for below in (KINDS[kind].folder for kind in RULE_KINDS):
            names += [f"{below}/{name}" for name in files.names(f"{folder}/{memory}{below}", ".md")]
        texts = {
            name: text for name in names if _holds_rules(name) and (text := read(memory + name))
        }
        if texts:
            break
    source = _Source(address, "", texts)
    wanted = "".join(f"HEAD:./{memory}{name}\n" for name in texts)
    try:
        source.commit = git.git(folder, "rev-parse", "--verify", "HEAD", env=_OFFLINE).strip()
        committed = git.git(folder, "cat-file", "--batch", stdin=wanted or "\n", env=_OFFLINE)
    except git.GitError:
        # A folder need not be in git.
        return source
    committed = committed.replace("\r\n", "\n")
    source.is_uncommitted = any(text not in committed for text in texts.values())
    return source


def _memories(settings: str) -> tuple[str, ...]:
    """The folders that may be the source's memory, each "" or with a closing slash."""
    if not settings:
        return _USUAL_MEMORIES
    try:
        memory = json.loads(settings.removeprefix("\ufeff")).get("memory_dir", "DOCS")
        return (memory.strip("/") + "/",)
    except (ValueError, AttributeError):
        raise Refusal(f"The source's {SETTINGS} is not valid. Nothing was changed.") from None


def _holds_rules(name: str) -> bool:
    kinds = [KINDS[kind] for kind in RULE_KINDS]
    homes = [rf"{re.escape(kind.ledger)}|{kind.folder}/\w[^/\\:\n]*\.md" for kind in kinds]
    return bool(re.fullmatch("|".join(homes), name))


def _rules_of(source: _Source, folder: str) -> tuple[list[Record], list[str]]:
    """The source's rules in force, and what else in their files could not be read."""
    copy = Project(folder)
    for name, text in source.texts.items():
        if re.search(r"(?m)^<<<<<<< |[\0\udc80-\udcff]", text):
            problem = "has a merge conflict, or is not UTF-8"
            raise Refusal(f"{name} of {source.address} {problem}. Nothing was changed.")
        files.write(copy.path(name), text)
    rules = store.load(copy).rules()
    if not 0 < len(rules) <= MOST_RULES:
        raise Refusal(
            f"{source.address} has {len(rules):,} decisions and lessons in force, and a pack holds "
            f"1 to {MOST_RULES:,}. Nothing was changed."
        )
    for rule in rules:
        if flaws := language.flaws(rule):
            raise Refusal(
                f"{rule.id} of {source.address} cannot be used: {flaws[0].problem}. Mend it there. "
                "Nothing was changed."
            )
    problems = store.load(copy).problems(*RULE_KINDS)
    return rules, [str(problem).removeprefix(f"{copy.memory_dir}/") for problem in problems]


def _pack_name(project: Project, source: _Source, given: str | None) -> str:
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


def _pin(source: _Source) -> str:
    if not source.commit:
        return "no commit, as the folder is not in git"
    if source.is_uncommitted:
        return f"commit {source.commit}, with uncommitted changes"
    return f"commit {source.commit}"


def _pack_text(name: str, source: _Source, rules: list[Record]) -> str:
    parts = [
        f"# Pack {name}",
        "Rules copied in by `import pack`, which replaces this file. To change one, change the\n"
        "source, or record a decision that supersedes it.",
        f"- Copied from: {as_code(one_line(source.address))}\n- Pinned to: {_pin(source)}",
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
        fields["status"] = [IN_FORCE] if reads_as_ended(rule.title) else []
        uid = f"{zlib.crc32(f'{name} {own_id}'.encode()) % 2**24:06x}"
        stamp = f"{rule.date} · uid {uid}".lstrip(" ·")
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
