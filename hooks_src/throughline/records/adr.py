"""Decision records that a project keeps in its own way: finding them, and reading them in place.

Hooks only look where `kinds.adr_files` does. `look_around` asks git for other places, and notes
them for it.
"""

from __future__ import annotations

import os
import posixpath
import re
from collections import Counter

from ..base import VENDORED, files, git
from ..base.text import one_line, slug
from ..project.kinds import (
    ADR_PLACES,
    KINDS,
    PROSE_SUFFIXES,
    USUAL_ADR_PLACES,
    adr_files,
    named_adr_folders,
)
from .codebase import is_large
from .markdown import HEADING, sections, split_date, visible
from .record import Finding, Record, status_word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..project.project import Project

# Most projects have no ADRs, so the patterns are left for `re` to compile on use.
_FOLDER = r"(?i)(?:^|/)\.?(?:adrs?|(?:[a-z]+[-_ ])?decisions?(?:[-_ ](?:records|log))?)(?=/)"
_NAMED_AS_ADR = r"(?i)(?:\w+[-_])?adr[-_ ]?(?:[a-z]+[-_])?\d"
#: One file that holds many decisions.
_LOG = r"(?i)(?:adrs?|(?:[a-z]+[-_])?decisions|decisions?[-_](?:log|records))$"
#: Folders that hold other people's decisions, or made-up ones.
_NOT_OURS = (
    r"(?i)(?:^|/)(?:vendor|node_modules|third[-_]party|site-packages|tests?|testdata|_*fixtures_*"
    r"|examples?|templates?|skills|commands|prompts)/"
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
_BLANK_IN_TITLE = r"(?i)[\[{<]|\b(?:title|n{3,}|x{3,})\b|\btemplate\W*$"
_OTHER_FORMATS = (".txt", ".org", ".tex", ".html", ".pdf", ".doc", ".docx", ".odt")
#: The number that a name starts with, unless that is the year of a date.
_NUMBER = r"(?i)(?:adr[-_ ]?)?(\d{1,5})(?![-.]\d\d[-.]|\d)"
#: As in `ACME-ADR-Billing-0007`.
_OWN_ID = r"(?i)(?:\w+-)?adr-(?:[a-z]+-)?\d{1,5}(?!\d)"
#: A title's own id opens it, or follows the project's name. Elsewhere an id is another record's.
_ID_BEFORE_TITLE = (
    r"(?i)(?:(?:^\[?|(?<=- ))(?:(?:\w+-)?adr-(?:[a-z]+-)?|adr ?)\d+\]?[.:]?|^\d+[.:])[\s—–-]*"
)
_TITLE_OF_THE_FORM = r"(?i)(?:^|[-:] )architecture decision record(?: template)?$"
_PART_OF_A_DECISION = r"(?i)\W*(?:status|context|decision|consequences|rationale|alternatives)\W*$"
#: A line that holds a status, and at most a date beside it.
_STATUS_LINE = (
    r"(?im)^[\W\d]*(accepted|approved|proposed|draft|pending|rejected|withdrawn|declined|abandoned"
    r"|deprecated|obsolete|super[sc]eded)\b(?:[\W\d]|on\b)*$"
)
_UNDECIDED = (
    r"(?i)\W*(?:(?:in|for|on) ?-?)?(?:tbd|tbc|to ?do|hold|review|discussion|wip|rfc|proposal|open"
    r"|idea|tentative|exploring|deferred|postponed|parked|paused|suspended|undecided|consideration"
    r"|under|needs|awaiting|waiting|to be|not yet)\b"
)
_TURNED_DOWN = r"(?i)\W*(?:not (?:accepted|approved|adopted)|won\W?t|will not)\b"
#: What comes before a line or a clause that opens with "superseded by".
_BEFORE_SUPERSEDED_BY = (
    r"(?im)(?:^\W*|[,;(] ?(?:but |now |later )?)(?=(?:super[sc]eded|replaced) by\b)"
)
_RELATIONS = {"superseded by": "(?:super[sc]eded|replaced)[ _-]by", "supersedes": "super[sc]edes"}
#: Two of these in a table's first row show that its labels run across, and not down.
_COLUMN = r"(?i)\W*(?:status|date|authors?|owners?|deciders?|id)\W*$"
#: How far down a file its date and status are looked for.
_HEADER_LINES = 30
#: The characters that underline a heading, from the highest level down.
_UNDERLINES = "=-~^*#"
_MOST_SUSPECTS = 300
_SETTING = f"`adr_folders` in {VENDORED}/settings.json"


def is_adr(name: str) -> bool:
    """Whether a file's name is neither that of a form nor that of a list of the records."""
    return not re.match(_NOT_A_DECISION, file_stem(name))


def holds_a_record(project: Project, path: str) -> bool:
    """By the file's name or, where that could be a form's, by whether it is filled in."""
    if not re.match(_FORM_OR_TOPIC, file_stem(path)):
        return is_adr(path)
    try:
        return _is_filled_in(_as_markdown(text_of(project, path), path))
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
    """Note the places, besides the usual ones, that hold ADRs. Say whether they have changed."""
    try:
        places = {place for path in _candidates(project) if (place := _place_of(path, project))}
        text = "\n".join(sorted(places.difference(USUAL_ADR_PLACES)))
        noted = project.path(ADR_PLACES)
        if os.path.exists(noted) and text == files.read_text(noted):
            return False
        files.write(noted, text)
    except (OSError, git.GitError):
        # The places that are known stay known. `doctor` reports on git and on the cache.
        return False
    return True


def read_all(project: Project) -> tuple[list[Record], list[Finding]]:
    """The project's ADRs, each with an id of its own, and the files that could not be read."""
    if not os.path.exists(f"{project.path()}/{ADR_PLACES}"):
        look_around(project)
    records, problems = [], []
    for path in paths(project):
        try:
            text = text_of(project, path)
        except OSError as error:
            remedy = "Make it a readable file within the limit, and not a link to elsewhere"
            problems.append(Finding(path, 1, f"cannot be read ({error.strerror or error})", remedy))
            continue
        if re.match(_LOG, file_stem(path)):
            records += _read_log(text, path)
        elif text.strip():
            records.append(_read(_as_markdown(text, path), path, file_stem(path)))
    _tell_apart(records)
    _link(records)
    return records, problems


def paths(project: Project) -> list[str]:
    """The files that hold ADRs, each once, however many links or spellings lead to it."""
    found = [path for path in adr_files(project) if "/templates/" not in path]
    found = [path for path in found if holds_a_record(project, path)]
    if not found:
        return []
    kind = KINDS["decision"]
    own = [f"{kind.folder}/{name}" for name in files.names(project.path(kind.folder), ".md")]
    known = {_identity(project.path(name)) for name in (kind.ledger, *own)}
    distinct = []
    for path in found:
        identity = _identity(os.path.join(project.root, path))
        if identity not in known:
            known.add(identity)
            distinct.append(path)
    return distinct


def text_of(project: Project, path: str) -> str:
    absolute = os.path.join(project.root, path)
    if not files.within(os.path.realpath(project.root), absolute):
        raise PermissionError("it leads out of the project")
    return files.read_text(absolute)


def read(text: str, path: str) -> Record:
    """One ADR, apart from any others."""
    record = _read(_as_markdown(text, path), path, file_stem(path))
    _link([record])
    return record


def unread(project: Project) -> list[Finding]:
    """What looks like a decision record and is not read, one finding for each folder."""
    found = {}
    for folder in named_adr_folders(project):
        if not os.path.exists(os.path.join(project.root, folder)):
            problem = f"{folder} is named as a folder of decision records, and is not there"
            found[folder] = Finding(f"{VENDORED}/settings.json", 1, problem, f"Correct {_SETTING}")
    known_stems = {posixpath.splitext(path)[0] for path in adr_files(project)}
    try:
        numbered = _candidates(project, "*[0-9][0-9][0-9][-_]*")
    except git.GitError:
        numbered = []
    suspects = [
        path
        for path in numbered
        if posixpath.splitext(path)[0] not in known_stems
        and path.lower().endswith(PROSE_SUFFIXES + _OTHER_FORMATS)
        and (re.match(_NUMBER, file_stem(path)) or re.match(_NAMED_AS_ADR, file_stem(path)))
        and is_adr(path)
        and _is_ours(path, project)
    ]
    for path in suspects[:_MOST_SUSPECTS]:
        folder = posixpath.dirname(path)
        if path.lower().endswith(_OTHER_FORMATS):
            if re.search(_FOLDER, path):
                problem = "a decision record in this format is not read"
                remedy = "Save it, or a copy beside it, as .md, .rst or .adoc"
                found.setdefault(folder, Finding(path, 1, problem, remedy))
        elif folder not in found and _has_the_parts_of_one(project, path):
            problem = "this looks like a decision record, and its folder is not read"
            found[folder] = Finding(path, 1, problem, f'Add "{folder or path}" to {_SETTING}')
    return list(found.values())


# Finding them


def _candidates(project: Project, *more_patterns: str) -> list[str]:
    """Paths that hint at decisions. In a large repository, only those that git tracks."""
    if not project.checkout:
        return []
    untracked = () if is_large(project.checkout) else ("-o", "--exclude-standard")
    patterns = [f":(icase){pattern}" for pattern in ("*adr*", "*decision*", *more_patterns)]
    return git.git(project.root, "ls-files", "-zc", *untracked, "--", *patterns).split("\0")


def _place_of(path: str, project: Project) -> str:
    """The folder of ADRs that a file is in; the file, if its own name says so; or ""."""
    if not path.lower().endswith(PROSE_SUFFIXES) or not _is_ours(path, project):
        return ""
    if folder := re.search(_FOLDER, path):
        return path[: folder.end()]
    stem = file_stem(path)
    return path if re.match(_NAMED_AS_ADR, stem) or re.match(_LOG, stem) else ""


def _is_ours(path: str, project: Project) -> bool:
    """Whether a file is this project's, and not read already as a part of its memory."""
    if project.in_memory(path):
        top = path[len(project.memory_dir) + 1 :].partition("/")[0]
        if any(top in (kind.ledger, kind.folder) for kind in KINDS.values()):
            return False
    if re.search(_NOT_OURS, path) or "\n" in path:
        return False
    # A project inside this one has a memory of its own.
    above = [path[:at] for at, letter in enumerate(path) if letter == "/"]
    return not any(os.path.isdir(f"{project.root}/{folder}/{VENDORED}") for folder in above)


def _has_the_parts_of_one(project: Project, path: str) -> bool:
    try:
        text = _as_markdown(text_of(project, path), path)
    except OSError:
        return False
    parts = sections(text)
    has_status = "status" in parts or bool(_labelled(visible(text), "status"))
    return has_status and ("decision" in parts or "decision outcome" in parts)


def _is_filled_in(text: str) -> bool:
    """A form has a blank in its title, or a choice of statuses, or none."""
    lines = visible(text)
    start = _after_front_matter(lines)
    status = sections(text).get("status") or _labelled(lines, "status")
    title = _title(lines[:start], lines[start:], "template")
    return len(re.findall(_STATUS_LINE, status)) == 1 and not re.search(_BLANK_IN_TITLE, title)


def _identity(path: str) -> tuple[int, int] | str:
    if not os.path.exists(path):
        return path
    info = os.stat(path)
    return info.st_dev, info.st_ino


# Reading them


def _as_markdown(text: str, path: str) -> str:
    """The same lines, with the headings of reStructuredText, AsciiDoc and Setext made `#` ones."""
    lines = text.replace("\xa0", " ").split("\n")
    if path.lower().endswith((".adoc", ".asciidoc")):
        for at, line in enumerate(lines):
            if heading := re.match(r"(={1,6}) ", line):
                lines[at] = "#" * len(heading[1]) + line[len(heading[1]) :]
        return "\n".join(lines)
    is_rst = path.lower().endswith(".rst")
    shown = lines[:] if is_rst else visible("\n".join(lines))
    styles = [] if is_rst else list("=-")
    for at in range(_after_front_matter(lines) + 1, len(lines)):
        rule, title = shown[at].rstrip(), shown[at - 1].strip()
        if len(rule) < 3 or rule.strip(rule[0]) or rule[0] not in (_UNDERLINES if is_rst else "=-"):
            continue
        has_overline = is_rst and at > 1 and shown[at - 2].rstrip() == rule
        stands_alone = (
            at == 1 or has_overline or not lines[at - 2].strip() or lines[at - 2] == "---"
        )
        if title and title[0] not in "#-|" and stands_alone:
            style = rule[0] * 2 if has_overline else rule[0]
            if style not in styles:
                styles.append(style)
            lines[at - 1 : at + 1] = [f"{'#' * min(6, styles.index(style) + 1)} {title}", ""]
            if has_overline:
                lines[at - 2] = ""
    return "\n".join(lines)


def _read_log(text: str, path: str) -> list[Record]:
    """A file with a section for each decision. What is in none is still searched, as prose."""
    text = _as_markdown(text, path)
    lines = text.split("\n")
    matches = ((at, HEADING.match(line)) for at, line in enumerate(visible(text)))
    heads = [(at, len(head[1]), head[2]) for at, head in matches if head]
    heads = [head for head in heads if not re.match(_PART_OF_A_DECISION, head[2])]
    if heads and heads[0][1] == 1 and all(level > 1 for _, level, _ in heads[1:]):
        del heads[0]
    records: list[Record] = []
    # A heading with an id or a date opens a decision. With none such, the highest headings do.
    entries = [
        head for head in heads if re.match(r"\W*(?:[A-Za-z]{1,4}[- ]?)?\d", head[2])
    ] or heads
    level = min((level for _, level, _ in entries), default=0)
    if any(split_date(title)[1].strip() == "" for _, depth, title in entries if depth == level):
        # A bare date groups the decisions below it, if they have headings.
        if any(depth == level + 1 for _, depth, _ in heads):
            level += 1
    for at, _, title in (head for head in heads if head[1] == level):
        end = next((line for line, depth, _ in heads if line > at and depth <= level), len(lines))
        section = "\n".join(lines[at:end])
        name = slug(title)
        is_record = _is_filled_in(section) if re.match(_FORM_OR_TOPIC, name) else is_adr(name)
        if is_record and section.partition("\n")[2].strip():
            date, rest = split_date(title)
            record = _read(section, path, title if re.match(r"(?i)adr\W?\d", title) else "")
            record.line, record.end = at + 1, end
            if date:
                record.date, record.title = date, rest.strip(" :—–-") or date
            record.id = record.id or slug(record.title) or f"line-{record.line}"
            records.append(record)
    return records


def _read(text: str, path: str, name: str) -> Record:
    """The id comes from the file's `name`: headings are often copied with the wrong number."""
    lines = visible(text)
    start = _after_front_matter(lines)
    front_matter = lines[:start]
    record = Record("decision", _id(name), _title(front_matter, lines[start:], name), path, 1)
    record.foreign = True
    record.end = len(lines)
    record.text = text.strip()
    record.body = re.sub(r"(?s)<!--.{0,2000}?-->", "", "\n".join(text.split("\n")[start:])).strip()
    record.date = split_date(_labelled(lines, "(?:rev)?date"))[0] or ""

    parts = sections(text)
    status = _labelled(front_matter, "status") or parts.get("status") or _labelled(lines, "status")
    _read_standing(record, status, parts.get("links", ""), lines)
    if chosen := parts.get("decision") or parts.get("decision outcome"):
        record.fields["chosen"] = [_first_statement(chosen)]
    return record


def _id(name: str) -> str:
    if number := re.match(_NUMBER, name):
        return f"ADR-{number[1]}"
    own = re.match(_OWN_ID, name)
    return own[0] if own else name


def _after_front_matter(lines: list[str]) -> int:
    """YAML stands between dashes, and TOML between plus signs."""
    if lines[0] in ("---", "+++") and lines[0] in lines[1:]:
        return lines.index(lines[0], 1) + 1
    return 0


def _title(front_matter: list[str], body: list[str], name: str) -> str:
    # Headings are sought in the body alone, as a comment in front matter looks like one.
    first_heading = next((line for line in body if line.startswith("#")), "")
    heading = (_labelled(front_matter, "title") or first_heading).strip("# \t\"'")
    # People forget to replace the heading of the form that they copied.
    if not heading or re.search(_TITLE_OF_THE_FORM, heading):
        heading = name
    return re.sub(_ID_BEFORE_TITLE, "", heading, count=1).strip() or name


def _first_statement(text: str) -> str:
    """The first paragraph, with the list that it leads into: "Chosen option: X, because"."""
    first, *rest = re.split(r"\n\s*\n", text)
    for paragraph in rest:
        leads_on = first.rstrip(" ,*_").endswith((":", "because"))
        if not (leads_on or re.match(r"\s*(?:[-*+]|\d+\.) ", paragraph)):
            break
        first += f"\n{paragraph}"
    return one_line(first)


def _read_standing(record: Record, status: str, links: str, lines: list[str]) -> None:
    """Fill in the status, and the text that names what this ADR replaces or is replaced by."""
    status = re.sub("~~[^~]*~~", "", status)
    relations, times_superseded = re.subn(_BEFORE_SUPERSEDED_BY, "\n", f"{status}\n{links}")
    record.fields["status"] = ["superseded" if times_superseded else _status_word(status)]
    for field, verb in _RELATIONS.items():
        named = re.findall(rf"(?im)^\W*{verb}\b\W*(.+)", relations)
        record.fields[field] = [*named, _labelled(lines, verb)]


def _status_word(status: str) -> str:
    history = list(re.finditer(_STATUS_LINE, status))
    if len(history) > 1:
        # The latest entry counts, whether the history runs up or down.
        history.sort(key=lambda line: re.findall(r"\d{4}-[\d-]+", line[0]))
        status = history[-1][1]
    if re.match(_UNDECIDED, status):
        return "proposed"
    if re.match(_TURNED_DOWN, status):
        return "rejected"
    word = status_word("decision", status)
    # An ADR with no status, or one of its own such as "partly superseded", still stands.
    return word if word in KINDS["decision"].statuses else "active"


def _labelled(lines: list[str], label: str) -> str:
    """A value from the front matter, or from the list or the table under the title."""
    header = lines[:_HEADER_LINES]
    for line in [*_columns_as_labels(header), *header]:
        if match := re.match(rf"(?i)[-*_|#:\s]*{label}[*_ ]*[:|=][*_\s\"':|]*(.*)", line):
            return match[1]
    return ""


def _columns_as_labels(lines: list[str]) -> list[str]:
    """`Status: Rejected`, from a table of one row that has its labels at the top."""
    for at in range(1, len(lines) - 1):
        if "|" in lines[at] and "-" in lines[at] and not lines[at].strip("|-: "):
            labels, values = (row.strip("| ").split("|") for row in (lines[at - 1], lines[at + 1]))
            has_one_row = "|" not in "".join(lines[at + 2 : at + 3])
            if has_one_row and sum(bool(re.match(_COLUMN, label)) for label in labels) > 1:
                return [f"{label}: {value.strip()}" for label, value in zip(labels, values)]
    return []


# Telling them apart


def _tell_apart(records: list[Record]) -> None:
    """ADRs that share a number go by their files' names, or else by their paths."""

    def is_in_main_folder(record: Record) -> bool:
        return posixpath.dirname(record.path) in USUAL_ADR_PLACES

    uses = Counter(record.id for record in records)
    main_uses = Counter(record.id for record in records if is_in_main_folder(record))
    for record in records:
        # A package that starts its own numbering must not rename the project's ADRs.
        keeps_it = is_in_main_folder(record) and main_uses[record.id] == 1
        if uses[record.id] > 1 and not keeps_it:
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
        for name in {_name_key(stem), _name_key(_id(stem)), _name_key(record.id)}:
            by_name.setdefault(name, []).append(record)
    for record in records:
        for field in _RELATIONS:
            texts = filter(None, record.fields.pop(field))
            if ids := [found for text in texts for found in _named_in(text, record, by_name)]:
                record.fields[field] = list(dict.fromkeys(ids))


def _named_in(text: str, record: Record, by_name: dict[str, list[Record]]) -> list[str]:
    """The files that a text links to or, with none, the id that it starts with."""
    text = text.lstrip("[`*<")
    linked = [file_stem(word.replace("%20", " ")) for word in re.findall(r"[\w./%-]+", text)]
    # A bare number counts only at the start, as a later one may be a date's or a ticket's.
    names = [name for name in linked if "-" in name and _name_key(name) in by_name]
    by_file = [name for name in names if _id(name) != name or not re.match(_OWN_ID, name)]
    number = re.match(_NUMBER, text)
    found = []
    for name in by_file or names or ([f"ADR-{number[1]}"] if number else []):
        others = [other for other in by_name.get(_name_key(name), ()) if other is not record]
        # Where packages each have their own numbers, the nearest one is meant.
        others.sort(key=lambda other: -len(posixpath.commonprefix([other.path, record.path])))
        found.append(others[0].id if others else name)
    return found


def _name_key(name: str) -> str:
    """Equal for `ADR-7` and `adr-0007`."""
    return re.sub(r"-0+(?=\d+$)", "-", name.lower())
