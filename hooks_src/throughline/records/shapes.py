"""Writing a fact, a runbook, a plan, a flow or a change in its usual shape, from little input."""

from __future__ import annotations

import re
import time
from contextlib import suppress

from ..base import Refusal, git
from ..base.secrets import redact
from ..base.text import one_line
from ..project.kinds import KINDS
from ..project.project import Project
from . import cutting, duplicates, facts, plans, reader, render, store, writer
from .checklist import CHECKBOX
from .codebase import Codebase, mentions
from .markdown import BULLET, HEADING, paragraphs, visible
from .record import ID, Fields, Record

_GOTCHAS = "## Gotchas"
_MOST_RUNS_IN_CHANGE = 10


def add(project: Project, kind: str, title: str, fields: Fields, body: str, name: str) -> Record:
    """Write a record of any kind. `name` is for its file, where it has one of its own."""
    if KINDS[kind].prefix:
        return writer.add(project, kind, title, fields, body)
    # These depend on the records that exist, so those are read again under the lock.
    with project.writing():
        project.reload()
        return _ADDERS[kind](project, title, fields, body.replace("\r\n", "\n").strip("\n"), name)


def after_set(project: Project, record: Record, fields: Fields) -> Record:
    """Bring what follows from a record into line with the fields that were just set."""
    if record.kind == "plan" and "status" in fields:
        plans.note(project, record)
    if record.kind == "fact" and fields.keys() & {"status", "description", "affects"}:
        return writer.update(project, record, {"checked": facts.checked(Codebase(project), record)})
    return record


def add_gotcha(project: Project, runbook: Record, text: str) -> str:
    """Add a dated item to a runbook's gotchas, and return its line."""
    entry = f"- {time.strftime('%Y-%m-%d')}: {one_line(redact(text))}"

    def change(before: str) -> str:
        before = before.rstrip("\n") + ("" if _end_of_gotchas(before) else f"\n\n{_GOTCHAS}")
        lines, end = before.split("\n"), _end_of_gotchas(before)
        lines[end:end] = ["", entry] if lines[end - 1].startswith("#") else [entry]
        return "\n".join(lines) + "\n"

    writer.rewrite(project, writer.home_of(project, runbook), change)
    return entry


def _add_fact(project: Project, title: str, fields: Fields, body: str, name: str) -> Record:
    # A title of one word is only a name. Above several lines, the first of those describes it.
    if " " not in title:
        first_line, _, more_lines = body.partition("\n")
        fields = {"description": [first_line if more_lines else title], **fields}
    draft = _as_read_back("fact", title, fields, body)
    if twin := duplicates.twin_of(draft, store.load(project).of("fact")):
        raise Refusal(
            f'Nearly the same as the fact {twin.id}: "{facts.description(twin)}". Edit '
            f"{twin.path} instead. If both are needed, add --relates-to {twin.id}."
        )
    fields["checked"] = facts.checked(Codebase(project), draft)
    return writer.add(project, "fact", title, fields, body, name)


def _add_runbook(project: Project, title: str, fields: Fields, body: str, name: str) -> Record:
    heading = "" if body.startswith("#") else "## Steps"
    parts = [heading, _as_numbered_steps(body), "" if _end_of_gotchas(body) else _GOTCHAS]
    if "purpose:" not in body.lower():
        fields = {"purpose": [title], **fields}
    return writer.add(project, "runbook", title, fields, "\n\n".join(filter(None, parts)), name)


def _add_plan(project: Project, title: str, fields: Fields, body: str, name: str) -> Record:
    plan = writer.add(project, "plan", title, fields, _as_checklist(body or title), name)
    plans.note(project, plan)
    return plan


def _add_flow(project: Project, title: str, fields: Fields, body: str, _name: str) -> Record:
    """Add a flow, or rewrite the one that has this title."""
    key, flows = reader.title_key(redact(title)), store.load(project).of("flow")
    old = next((flow for flow in flows if key and reader.title_key(flow.title) == key), None)
    draft = _as_read_back("flow", "Flow", {}, body)
    if not draft.all("entry"):
        functions = [f"{path}:{function}" for path, function, _ in mentions(draft) if function]
        fields, body = {"entry": functions[:1], **fields}, _as_numbered_steps(body)
    usual = [] if draft.all("changed") else ["rewritten" if old else "first written"]
    fields["changed this pass"] = fields.pop("changed", usual)
    if old:
        _rewrite_flow(project, old, fields, body)
    line = (old or writer.add(project, "flow", title, fields, body)).line
    # It is read with the other flows, as its id depends on theirs.
    return next(flow for flow in store.load(project).of("flow") if flow.line == line)


def _rewrite_flow(project: Project, flow: Record, fields: Fields, body: str) -> None:
    if not body:
        raise Refusal(f"This rewrites {flow.id}, so --body must give all its steps.")
    stamp = writer.recorded_line(project, fields, flow.uid or writer.new_uid())
    new = render.flow(*writer.prepared("flow", flow.title, fields, body), stamp)
    lines = cutting.lines_of(project, KINDS["flow"].ledger)
    lines[flow.line : flow.end] = new.split("\n")[1:]
    writer.rewrite(project, KINDS["flow"].ledger, lambda _: "\n".join(lines))


def _add_change(project: Project, title: str, fields: Fields, body: str, name: str) -> Record:
    records, draft = store.load(project), _as_read_back("change", title, fields, body)
    served = records.targets(draft, "implements") or _guess_served(records, draft, title)
    ids = [record.id for record in served]
    if served and ID.fullmatch(title.strip()):
        title = served[0].title
    runs = [run for run in records.of("run") if set(run.links("for")) & set(ids)]
    evidence = [
        f"`{run.get('command').strip('`')}` exit {run.get('exit')} {run.get('level')} ({run.id})"
        for run in runs[-_MOST_RUNS_IN_CHANGE:]
    ]
    known = {
        "request": [record.get("quote") or record.title for record in served],
        "implements": [", ".join(ids)],
        "accept": [criterion for record in served for criterion in record.all("accept")],
        "commit": [],
        "evidence": evidence or ["no run is recorded"],
    }
    # The writer tells the user of a git that fails.
    with suppress(git.GitError):
        known["commit"] = [git.ask(project.root, "log", "-1", "--format=%h %s") or "none yet"]
    defaults = {field: values for field, values in known.items() if not draft.all(field)}
    name = name or f"{time.strftime('%Y-%m-%d')} {redact(title)}"
    return writer.add(project, "change", title, {**defaults, **fields}, body, name)


_ADDERS = {
    "fact": _add_fact,
    "runbook": _add_runbook,
    "plan": _add_plan,
    "flow": _add_flow,
    "change": _add_change,
}


def _guess_served(records: store.Records, change: Record, title: str) -> list[Record]:
    """The requirement or failure that a change names, the one last worked on, or the only one."""
    names = [*change.links("implements"), *(match[0] for match in ID.finditer(title)), title]
    names += [name for run in records.of("run")[-1:] for name in run.links("for")]
    named = (record for name in names for record in records.named(name))
    found = [record for record in named if record.kind in ("requirement", "failure")]
    requirements = records.of("requirement")
    return found[:1] or (requirements if len(requirements) == 1 else [])


def _as_read_back(kind: str, title: str, fields: Fields, body: str) -> Record:
    """The record that this input would give, without writing it."""
    title, lines, body = writer.prepared(kind, title, fields, body)
    return reader.read_file(paragraphs([f"# {title}"], lines, [body]), KINDS[kind], "")[0][0]


def _as_numbered_steps(body: str) -> str:
    """Plain lines as steps in order. Text that has a shape of its own keeps it."""
    lines = [line for line in body.split("\n") if line.strip()]
    if any(re.match(rf"{BULLET}|#|```| ", line) for line in lines):
        return body
    return "\n".join(f"{number}. {line}" for number, line in enumerate(lines, 1))


def _as_checklist(body: str) -> str:
    """Give a box to each list item or, with no list, to each line. Text with boxes is kept."""
    lines = body.split("\n")
    if any(re.match(CHECKBOX, line) for line in lines):
        return body
    opening = BULLET if any(re.match(BULLET, line) for line in lines) else r"\s*(?=\S)"
    for at, line in enumerate(visible(body)):
        if (item := re.match(opening, line)) and not HEADING.match(line):
            lines[at] = f"{line.removesuffix(line.lstrip())}- [ ] {line[item.end() :].strip()}"
    return "\n".join(lines)


def _end_of_gotchas(text: str) -> int:
    """The index of the line after the last gotcha; 0 if there is no such section."""
    end = 0
    for number, (line, shown) in enumerate(zip(text.split("\n"), visible(text)), 1):
        heading = HEADING.match(shown)
        if end and heading:
            break
        if (end and line.strip()) or (heading and re.match(r"(?i)\W*gotcha", heading[2])):
            end = number
    return end
