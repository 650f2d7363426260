"""Writing a fact, a runbook, a plan, a flow or a change in its usual shape, from little input."""

from __future__ import annotations

import re
import time

from ..base import Refusal, UsageError, git
from ..base.secrets import redact
from ..base.text import one_line, size
from ..project.kinds import KINDS
from ..project.project import Project
from . import facts, plans, reader, store, writer
from .codebase import Codebase, mentions
from .markdown import HEADING, visible
from .record import ID, Record

Fields = dict[str, list[str]]

_GOTCHAS = "## Gotchas"
_MOST_RUNS_IN_CHANGE = 10


def add(project: Project, kind: str, title: str, fields: Fields, body: str, name: str) -> Record:
    """Write a record of any kind. `name` is for its file, where it has one of its own."""
    body = body.replace("\r\n", "\n").strip("\n")
    adders = {
        "fact": _add_fact,
        "runbook": _add_runbook,
        "plan": _add_plan,
        "flow": _add_flow,
        "change": _add_change,
    }
    if kind not in adders:
        return writer.add(project, kind, title, fields, body)
    # These depend on the records that exist, so those are read again under the lock.
    with project.writing():
        project.reload()
        return adders[kind](project, title, fields, body, name)


def after_set(project: Project, record: Record, fields: Fields) -> Record:
    """Bring what follows from a record into step with the fields that were just set."""
    if record.kind == "plan" and "status" in fields:
        plans.note(project, record)
    if record.kind == "fact" and fields.keys() & {"status", "description", "affects"}:
        return writer.update(project, record, {"checked": facts.checked(Codebase(project), record)})
    return record


def require_reason_for_model(fields: Fields) -> None:
    if any(fields.get("model", ())) and not any(fields.get("why", ())):
        raise UsageError("A pinned model needs its reason: give --why too.")


def add_gotcha(project: Project, runbook: Record, text: str) -> str:
    """Add a dated item to a runbook's gotchas, and return its line."""
    entry = f"- {time.strftime('%Y-%m-%d')}: {one_line(redact(text))}"

    def change(before: str) -> str:
        lines = before.rstrip("\n").split("\n")
        end = _end_of_gotchas(before)
        if end is None:
            lines += ["", _GOTCHAS, "", entry]
        elif lines[end - 1].startswith("#"):
            lines[end:end] = ["", entry]
        else:
            lines.insert(end, entry)
        return "\n".join(lines) + "\n"

    writer.rewrite(project, writer.home_of(project, runbook), change)
    return entry


def _add_fact(project: Project, title: str, fields: Fields, body: str, name: str) -> Record:
    # A title of one word is only a name. Above several lines, the first of those describes it.
    if " " not in title:
        first_line, _, more_lines = body.partition("\n")
        fields = {"description": [first_line if more_lines else title], **fields}
    draft = _as_read_back("fact", title, fields, body)
    for later, twin in facts.twins([*store.load(project).of("fact"), draft]):
        if later is draft:
            raise Refusal(
                f'Nearly the same as the fact {twin.id}: "{facts.description(twin)}". Edit '
                f"{twin.path} instead. If both are needed, add --relates-to {twin.id}."
            )
    fields["checked"] = facts.checked(Codebase(project), draft)
    return writer.add(project, "fact", title, fields, body, name)


def _add_runbook(project: Project, title: str, fields: Fields, body: str, name: str) -> Record:
    parts = []
    if not body.startswith("#"):
        parts.append("## Steps")
    if steps := _as_numbered_steps(body):
        parts.append(steps)
    if _end_of_gotchas(body) is None:
        parts.append(_GOTCHAS)
    if "purpose:" not in body.lower():
        fields = {"purpose": [title], **fields}
    return writer.add(project, "runbook", title, fields, "\n\n".join(parts), name)


def _add_plan(project: Project, title: str, fields: Fields, body: str, name: str) -> Record:
    require_reason_for_model(fields)
    plan = writer.add(project, "plan", title, fields, _as_checklist(body or title), name)
    plans.note(project, plan)
    return plan


def _add_flow(project: Project, title: str, fields: Fields, body: str, _name: str) -> Record:
    """Add a flow, or rewrite the one that has this title."""
    key = reader.title_key(redact(title))
    flows = store.load(project).of("flow")
    old = next((flow for flow in flows if key and reader.title_key(flow.title) == key), None)

    draft = _as_read_back("flow", "Flow", {}, body)
    defaults = {}
    if not draft.all("entry"):
        functions = [f"{path}:{function}" for path, function, _ in mentions(draft) if function]
        defaults["entry"] = functions[:1]
        body = _as_numbered_steps(body)
    if not draft.all("changed"):
        defaults["changed this pass"] = ["rewritten" if old else "first written"]
    if changed := fields.pop("changed", None):
        fields["changed this pass"] = changed
    fields = {**defaults, **fields}

    if old:
        _rewrite_flow(project, old, fields, body)
        line = old.line
    else:
        line = writer.add(project, "flow", title, fields, body).line
    # It is read with the other flows, as its id depends on theirs.
    return next(flow for flow in store.load(project).of("flow") if flow.line == line)


def _rewrite_flow(project: Project, flow: Record, fields: Fields, body: str) -> None:
    stamp = writer.recorded_line(project, fields, flow.uid or writer.new_uid())
    steps = writer.contained(redact(body))
    if not steps or size(body) + size(repr(fields)) > writer.MAX_RECORD:
        limit = f"{writer.MAX_RECORD:,} bytes"
        raise Refusal(
            f"This rewrites {flow.id}, so --body must give all its steps, within {limit}."
        )

    def change(text: str) -> str:
        lines = text.split("\n")
        lines[flow.line : flow.end] = ["", *writer.field_lines(fields), stamp, "", *steps]
        return "\n".join(lines)

    writer.rewrite(project, KINDS["flow"].ledger, change)


def _add_change(project: Project, title: str, fields: Fields, body: str, name: str) -> Record:
    draft = _as_read_back("change", title, fields, body)
    served = store.load(project).targets(draft, "implements") or _guess_served(
        project, draft, title
    )
    ids = [record.id for record in served]
    if served and ID.fullmatch(title.strip()):
        title = served[0].title
    runs = [run for run in store.load(project).of("run") if set(run.links("for")) & set(ids)]
    evidence = [_describe_run(run) for run in runs[-_MOST_RUNS_IN_CHANGE:]]
    known = {
        "request": [record.get("quote") or record.title for record in served],
        "implements": [", ".join(ids)],
        "accept": [criterion for record in served for criterion in record.all("accept")],
        "commit": [git.ask(project.root, "log", "-1", "--format=%h %s") or "none yet"],
        "evidence": evidence or ["no run is recorded"],
    }
    defaults = {field: values for field, values in known.items() if not draft.all(field)}
    name = name or f"{time.strftime('%Y-%m-%d')} {redact(title)}"
    return writer.add(project, "change", title, {**defaults, **fields}, body, name)


def _guess_served(project: Project, change: Record, title: str) -> list[Record]:
    """The requirement or failure that a change names, the one last worked on, or the only one."""
    records = store.load(project)
    names = [*change.links("implements"), *(match[0] for match in ID.finditer(title)), title]
    if runs := records.of("run"):
        names += runs[-1].links("for")
    if len(requirements := records.of("requirement")) == 1:
        names.append(requirements[0].id)
    for name in names:
        for record in records.named(name):
            if record.kind in ("requirement", "failure"):
                return [record]
    return []


def _describe_run(run: Record) -> str:
    command = run.get("command").strip("`")
    return f"`{command}` exit {run.get('exit')} {run.get('level')} ({run.id})"


def _as_read_back(kind: str, title: str, fields: Fields, body: str) -> Record:
    """The record that this input would give, without writing it."""
    lines = [f"# {one_line(redact(title))}", "", *writer.field_lines(fields), "", redact(body)]
    records, _ = reader.read_file("\n".join(lines)[: writer.MAX_RECORD], KINDS[kind], "")
    return records[0]


def _as_numbered_steps(body: str) -> str:
    """Plain lines as steps in order. Text that has a shape of its own keeps it."""
    lines = [line for line in body.split("\n") if line.strip()]
    if any(plans.BULLET.match(line) or line.startswith(("#", "```", " ")) for line in lines):
        return body
    return "\n".join(f"{number}. {line}" for number, line in enumerate(lines, 1))


def _as_checklist(body: str) -> str:
    """Give a box to each list item or, with no list, to each line. Text with boxes is kept."""
    lines = body.split("\n")
    if any(plans.CHECKBOX.match(line) for line in lines):
        return body
    has_list = any(plans.BULLET.match(line) for line in lines)
    for at, line in enumerate(visible(body)):
        if bullet := plans.BULLET.match(line):
            item = line[bullet.end() :]
        elif line.strip() and not has_list and not HEADING.match(line):
            item = line
        else:
            continue
        indent = line.removesuffix(line.lstrip())
        lines[at] = f"{indent}- [ ] {item.strip()}"
    return "\n".join(lines)


def _end_of_gotchas(text: str) -> int | None:
    """The index of the line after the last gotcha; None if there is no such section."""
    end = None
    for at, (line, shown) in enumerate(zip(text.split("\n"), visible(text))):
        heading = HEADING.match(shown)
        if end is None:
            if heading and re.match(r"(?i)\W*gotcha", heading[2]):
                end = at + 1
        elif heading:
            break
        elif line.strip():
            end = at + 1
    return end
