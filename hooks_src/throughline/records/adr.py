"""Decision records (ADRs) that a project keeps in its own way, read in place.

One is a rule only if its status is known to be in force, or if it has none and is in a usual
place. Everything else is still searched, and `adr_doubts.py` names it.
"""

from __future__ import annotations

import os
import posixpath
import re
from collections import Counter

from ..base import files
from ..base.text import slug
from ..project import adr_places, derived
from ..project.adr_search import LOG
from ..project.kinds import KINDS
from ..project.project import Project
from . import adr_text
from .adr_text import NO_TITLE, NUMBER, OWN_ID, UNKNOWN, as_markdown, id_in
from .dates import split_date
from .markdown import HEADING, visible
from .record import Finding, Record

#: A folder that can be for nothing else. `guide/decisions/` may be the manual of a feature.
_USUAL_FOLDER = (
    r"(?i)^decisions/|(?:^|/)\.?(?:adrs?|[\w -]*decisions?[-_ ](?:records|log)"
    r"|(?:docs?|architecture)[/_ -]decisions)/"
)
_NOT_A_DECISION = (
    r"(?i)(?:readme|_?index|toc|summary|contributing|changelog|licen[cs]e|agents"
    r"|(?:\w+[-_])?(?:adr[-_]?)?(?:0+|x+|n+)[-_](?:adr[-_])?template[\w-]*"
    r"|_?(?:\d+[-_])?(?:(?:\w+[-_])?m?adr[-_]|decision[-_](?:record[-_])?)?template"
    r"|(?:adr[-_])?template[\w-]*|(?:adr[-_])?(?:nnn+|xxx+|yyyy[mdy-]*)(?:[-_][\w-]*)?"
    r"|(?:0+[-_])?skeleton)$"
)
#: `template-short.md` is a form, and `template-engine.md` may be a decision. Only the text tells.
_FORM_OR_TOPIC = r"(?i)(?:adr[-_])?template[\w-]+$"
_BLANK = r"(?i)[\[{<|]|\b(?:title|n{3,}|x{3,})\b|\btemplate\W*$"


def holds_a_record(project: Project, path: str) -> bool:
    """Whether a file is neither a form nor a list of the records."""
    if not re.match(_FORM_OR_TOPIC, file_stem(path)):
        return not re.match(_NOT_A_DECISION, file_stem(path))
    try:
        return _is_filled_in(read(text_of(project, path), path))
    except OSError:
        return False


def file_stem(path: str) -> str:
    """A file's name without its suffix. `0007-queue/README.md` goes by its folder's."""
    folder, name = posixpath.split(posixpath.splitext(path)[0])
    folder = posixpath.basename(folder)
    is_front_page = name.lower() in ("readme", "index") and re.match(
        r"(?i)(?:adr\W?)?\d{3,5}\b", folder
    )
    return folder if is_front_page else name


def look_around(project: Project) -> bool:
    """Ask git for new places that hold ADRs, and say whether there are any changes."""
    table = derived.adr_places(project)
    known = table.get("places")
    table.rebuild()
    if changed := bool(table.get("places") != known):
        project.reload()
    return changed


def read_all(project: Project) -> tuple[list[Record], list[Finding]]:
    """The project's ADRs, each with an id of its own, and the files that could not be read."""
    records, problems = [], []
    named = tuple(f"{place}/" for place in (*adr_places.named(project), *adr_places.USUAL))
    for path in paths(project):
        try:
            text = as_markdown(text_of(project, path), path)
        except OSError as error:
            remedy = "Make it a readable file within the limit, and not a link to elsewhere"
            problems.append(Finding(path, 1, f"cannot be read ({error.strerror or error})", remedy))
            continue
        is_usual = f"{path}/".startswith(named) or re.search(_USUAL_FOLDER, path)
        if re.match(LOG, file_stem(path)):
            found = _read_log(text, path, bool(is_usual))
        else:
            found = [adr_text.read(text, path, file_stem(path))] if text.strip() else []
        for record in found:
            record.fields.setdefault("status", ["active" if is_usual else UNKNOWN])
        records += found
    _tell_apart(records)
    _link(records)
    return records, problems


def paths(project: Project) -> list[str]:
    """The files that hold ADRs, each once, however many links or spellings lead to it."""
    found = [path for path in derived.adr_files(project) if "/templates/" not in path]
    kind = KINDS["decision"]
    names = files.names(project.path(kind.folder), ".md") if found else []
    own = (kind.ledger, *(f"{kind.folder}/{name}" for name in names))
    distinct = {_identity(project.path(name)): "" for name in own}
    for path in found:
        if holds_a_record(project, path):
            distinct.setdefault(_identity(os.path.join(project.root, path)), path)
    return list(filter(None, distinct.values()))


def text_of(project: Project, path: str) -> str:
    absolute = os.path.join(project.root, path)
    if not files.within(os.path.realpath(project.root), absolute):
        raise PermissionError("it leads out of the project")
    return files.read_text(absolute)


def read(text: str, path: str) -> Record:
    """One ADR, apart from any others."""
    record = adr_text.read(as_markdown(text, path), path, file_stem(path))
    _link([record])
    return record


def _is_filled_in(record: Record) -> bool:
    """A form has a blank in its title, or a choice of statuses, or none."""
    return record.get("status") not in ("", UNKNOWN) and not re.search(_BLANK, record.title)


def _identity(path: str) -> tuple[int, int] | str:
    if not os.path.exists(path):
        return path
    info = os.stat(path)
    return info.st_dev, info.st_ino


def _read_log(text: str, path: str, is_usual: bool) -> list[Record]:
    """A file with a section for each decision. What is in none is still searched, as prose."""
    lines, records = text.split("\n"), []
    for start, end, title in _entries(text):
        section, (date, rest) = "\n".join(lines[start:end]), split_date(title)
        record = adr_text.read(section, path, title if re.match(r"(?i)adr\W?\d", title) else "")
        record.line, record.end = start + 1, end
        if date:
            record.date, record.title = date, rest.strip(" :\u2013\u2014-") or date
        is_form = re.match(_NOT_A_DECISION, slug(title)) and not _is_filled_in(record)
        # In a file that may be a manual, a plain heading opens no record.
        is_marked = is_usual or date or record.id or record.get("status")
        record.id = record.id or slug(record.title) or f"line-{record.line}"
        if is_marked and not is_form and section.partition("\n")[2].strip():
            records.append(record)
    return records


def _entries(text: str) -> list[tuple[int, int, str]]:
    """The first line, the end and the heading of each section of a log that may be a decision."""
    lines = visible(text)
    matches = ((at, HEADING.match(line)) for at, line in enumerate(lines))
    heads = [(at, len(h[1]), h[2]) for at, h in matches if h and not re.match(NO_TITLE, h[2])]
    if heads and heads[0][1] == 1 and all(level > 1 for _, level, _ in heads[1:]):
        del heads[0]
    # A heading with an id or a date opens a decision. With none such, the highest headings do.
    marked = [head for head in heads if re.match(r"\W*(?:[A-Za-z]{1,4}[- ]?)?\d", head[2])]
    level = min((depth for _, depth, _ in marked or heads), default=0)
    # A bare date groups the decisions below it, if they have headings.
    is_grouped = any(depth == level and not split_date(t)[1].strip() for _, depth, t in marked)
    level += is_grouped and any(depth == level + 1 for _, depth, _ in heads)
    heads = [head for head in heads if head[1] <= level]
    ends = [*(at for at, _, _ in heads[1:]), len(lines)]
    return [(at, end, title) for (at, depth, title), end in zip(heads, ends) if depth == level]


def _tell_apart(records: list[Record]) -> None:
    """ADRs that share a number go by their files' names, or else by their paths."""
    uses = Counter(record.id for record in records)
    main = [record for record in records if posixpath.dirname(record.path) in adr_places.USUAL]
    main_uses = Counter(record.id for record in main)
    # A package that starts its own numbering must not rename the project's ADRs.
    for record in set(records) - {record for record in main if main_uses[record.id] == 1}:
        if uses[record.id] > 1:
            record.id = file_stem(record.path) if record.line == 1 else slug(record.title)
    uses = Counter(record.id for record in records)
    for record in records:
        if uses[record.id] > 1:
            place = posixpath.splitext(record.path)[0]
            record.id = place if record.line == 1 else f"{place}:{record.line}"


def _link(records: list[Record]) -> None:
    """Turn the text after "superseded by" and "supersedes" into ids."""
    by_name: dict[str, list[Record]] = {}
    for record in records:
        stem = file_stem(record.path)
        for name in {_name_key(stem), _name_key(id_in(stem)), _name_key(record.id)}:
            by_name.setdefault(name, []).append(record)
    for record in records:
        for field in ("superseded by", "supersedes"):
            texts = filter(None, record.fields.pop(field))
            if ids := [found for text in texts for found in _named_in(text, record, by_name)]:
                record.fields[field] = list(dict.fromkeys(ids))


def _named_in(text: str, record: Record, by_name: dict[str, list[Record]]) -> list[str]:
    """The files that a text links to or, with none, the ids that it starts with."""
    text = text.lstrip("[`*<")
    linked = [file_stem(word.replace("%20", " ")) for word in re.findall(r"[\w./%-]+", text)]
    # A bare number counts only at the start, as a later one may be a date's or a ticket's.
    names = [name for name in linked if "-" in name and _name_key(name) in by_name]
    by_file = [name for name in names if id_in(name) != name or not re.match(OWN_ID, name)]
    # As in "ADR 3 and ADR 4".
    listed = re.split(r"\W*(?:,|\band\b)\W*(?=[Aa][Dd][Rr])", text)
    numbers = [f"ADR-{number[1]}" for item in listed if (number := re.match(NUMBER, item))]
    found = []
    for name in by_file or names or numbers:
        others = [other for other in by_name.get(_name_key(name), ()) if other is not record]
        # Where packages each have their own numbers, the nearest one is meant.
        others.sort(key=lambda other: -len(posixpath.commonprefix([other.path, record.path])))
        found.append(others[0].id if others else name)
    return found


def _name_key(name: str) -> str:
    """Equal for `ADR-7` and `adr-0007`."""
    return re.sub(r"-0+(?=\d+$)", "-", name.lower())
