"""Writing a fact, a runbook, a plan, a flow or a change in its usual shape, from little input."""

from __future__ import annotations

import os
import re
import time

from ..base import Refusal, UsageError, git
from ..base.secrets import redact
from ..base.text import one_line, size, words
from . import facts, plans, reader, writer
from .codebase import Codebase, mentions
from .kinds import KINDS
from .markdown import HEADING, visible
from .project import Project
from .record import ID, Record
from .transcript import Transcript

Fields = dict[str, list[str]]


def add(project: Project, kind: str, title: str, fields: Fields, body: str, name: str) -> Record:
    body = body.replace("\r\n", "\n").strip("\n")
    if kind not in _SHAPES:
        return writer.add(project, kind, title, fields, body)
    with project.writing():
        project.reload()
        return _SHAPES[kind](project, title, fields, body, name)


def after_set(project: Project, record: Record, fields: Fields) -> Record:
    """Bring what follows from a record into step with it."""
    if record.kind == "plan" and "status" in fields:
        plans.note(project, record)
    if record.kind == "fact" and fields.keys() & {"status", "description", "affects"}:
        return writer.update(project, record, {"checked": facts.checked(Codebase(project), record)})
    return record


def need_reason(fields: Fields) -> None:
    if any(fields.get("model", ())) and not any(fields.get("why", ())):
        raise UsageError("A pinned model needs its reason: give --why too.")


def _draft(kind: str, title: str, fields: Fields, body: str) -> Record:
    """The record as it would be read back."""
    lines = [f"# {one_line(redact(title))}", "", *writer.field_lines(fields), "", redact(body)]
    return reader.read_file("\n".join(lines)[: writer.MAX_RECORD], KINDS[kind], "")[0][0]


def _fact(project: Project, title: str, fields: Fields, body: str, name: str) -> Record:
    # The title is the description, unless it is only a name above several lines.
    first, _, rest = body.partition("\n")
    if " " not in title:
        fields = {"description": [first if rest else title], **fields}
    draft = _draft("fact", title, fields, body)
    for later, twin in facts.twins([*project.records.of("fact"), draft]):
        if later is draft:
            raise Refusal(
                f'Nearly the same as the fact {twin.id}: "{facts.description(twin)}". Edit '
                f"{twin.path} instead. If both are needed, add --relates-to {twin.id}."
            )
    fields["checked"] = facts.checked(Codebase(project), draft)
    return writer.add(project, "fact", title, fields, body, name)


def _numbered(body: str) -> str:
    """Plain lines as steps in order. Text that has a shape of its own keeps it."""
    lines = [line for line in body.split("\n") if line.strip()]
    if any(plans.BULLET.match(line) or line.startswith(("#", "```", " ")) for line in lines):
        return body
    return "\n".join(f"{number}. {line}" for number, line in enumerate(lines, 1))


def _runbook(project: Project, title: str, fields: Fields, body: str, name: str) -> Record:
    parts = ["## Steps"] * (not body.startswith("#")) + [_numbered(body)]
    parts += ["## Gotchas"] * (_gotchas(body.split("\n")) is None)
    fields = {"purpose": [title], **fields} if "purpose:" not in body.lower() else fields
    return writer.add(project, "runbook", title, fields, "\n\n".join(filter(None, parts)), name)


def _gotchas(lines: list[str]) -> int | None:
    """The index of the line after the last gotcha; None if there is no such section."""
    heads = [(at, h) for at, h in enumerate(map(HEADING.match, visible("\n".join(lines)))) if h]
    start = next((at for at, head in heads if re.match(r"(?i)\W*gotcha", head[2])), None)
    if start is None:
        return None
    end = next((at for at, _ in heads if at > start), len(lines))
    return max(at for at in range(start, end) if lines[at].strip()) + 1


def add_gotcha(project: Project, runbook: Record, text: str) -> str:
    entry = f"- {time.strftime('%Y-%m-%d')}: {one_line(redact(text))}"

    def change(before: str) -> str:
        lines = before.rstrip("\n").split("\n")
        lines += ["", "## Gotchas"] * (_gotchas(lines) is None)
        at = _gotchas(lines) or len(lines)
        lines[at:at] = [""] * lines[at - 1].startswith("#") + [entry]
        return "\n".join([*lines, ""])

    writer.rewrite(project, writer.home_of(project, runbook), change)
    return entry


def _plan(project: Project, title: str, fields: Fields, body: str, name: str) -> Record:
    need_reason(fields)
    lines = (body or title).split("\n")
    boxed, listed = (any(map(form.match, lines)) for form in (plans.BOX, plans.BULLET))
    for at, line in enumerate(visible(body or title) if not boxed else ()):
        bullet = plans.BULLET.match(line)
        if bullet or (line.strip() and not listed and not HEADING.match(line)):
            indent = line[: len(line) - len(line.lstrip())]
            lines[at] = f"{indent}- [ ] {line[bullet.end() if bullet else 0 :].strip()}"
    plan = writer.add(project, "plan", title, fields, "\n".join(lines), name)
    plans.note(project, plan)
    return plan


def _flow(project: Project, title: str, fields: Fields, body: str, name: str) -> Record:
    draft, flows = _draft("flow", "Flow", {}, body), project.records.of("flow")
    said = reader.title_key(redact(title))
    old = next((flow for flow in flows if said and reader.title_key(flow.title) == said), None)
    entry = [f"{path}:{function}" for path, function, _ in mentions(draft) if function][:1]
    usual = {"entry": entry, "changed this pass": ["rewritten" if old else "first written"]}
    if changed := fields.pop("changed", None):
        fields["changed this pass"] = changed
    fields = {**{k: v for k, v in usual.items() if not draft.all(k.split()[0])}, **fields}
    body = body if draft.all("entry") else _numbered(body)
    if not old:
        # Its id depends on the other flows.
        uid = writer.add(project, "flow", title, fields, body).uid
        return project.records.get(uid)
    stamp = writer.recorded_line(project, fields, old.uid or os.urandom(3).hex())
    steps = writer.contained(redact(body))
    if not steps or size(body) + size(repr(fields)) > writer.MAX_RECORD:
        limit = f"{writer.MAX_RECORD:,} bytes"
        raise Refusal(f"This rewrites {old.id}, so --body must give all its steps, within {limit}.")

    def change(text: str) -> str:
        lines = text.split("\n")
        lines[old.line : old.end] = ["", *writer.field_lines(fields), stamp, "", *steps]
        return "\n".join(lines)

    writer.rewrite(project, "FLOW.md", change)
    return next(flow for flow in project.records.of("flow") if flow.line == old.line)


def _change(project: Project, title: str, fields: Fields, body: str, name: str) -> Record:
    records, draft = project.records, _draft("change", title, fields, body)
    runs = records.of("run")
    # The requirement that is named or, failing that, the one last worked on, or the only one.
    requirements = records.of("requirement")
    guesses = [*draft.links("implements"), *(m[0] for m in ID.finditer(title)), title]
    guesses += [target for run in runs[-1:] for target in run.links("for")]
    guesses += [requirement.id for requirement in requirements if len(requirements) == 1]
    named = [r for guess in guesses for r in records.named(guess)]
    wanted = [r for r in named if r.kind in ("requirement", "failure")]
    wanted = records.targets(draft, "implements") or wanted[:1]
    ids = [record.id for record in wanted]
    title = wanted[0].title if wanted and ID.fullmatch(title.strip()) else title
    evidence = [
        f"`{run.get('command').strip('`')}` exit {run.get('exit')} {run.get('level')} ({run.id})"
        for run in runs
        if set(run.links("for")) & set(ids)
    ]
    filled = {
        "request": [record.get("quote") or record.title for record in wanted],
        "implements": [", ".join(ids)],
        "accept": [criterion for record in wanted for criterion in record.all("accept")],
        "commit": [git.ask(project.root, "log", "-1", "--format=%h %s") or "none yet"],
        "evidence": evidence[-10:] or ["no run is recorded"],
    }
    fields = {**{key: value for key, value in filled.items() if not draft.all(key)}, **fields}
    dated = name or f"{time.strftime('%Y-%m-%d')} {redact(title)}"
    return writer.add(project, "change", title, fields, body, dated)


_SHAPES = {"fact": _fact, "runbook": _runbook, "plan": _plan, "flow": _flow, "change": _change}


def quote_source(project: Project, quote: str) -> str:
    """The `Source` field for a quote. Letter case, spacing and punctuation do not count."""
    if not project.keeps_transcript:
        return "unchecked (no transcript is kept)"
    wanted = " ".join(words(redact(quote)))
    # Whole words only, except in scripts that put no spaces between them.
    wanted = wanted if max(wanted, default="") >= "\u2e80" else f" {wanted} "
    transcript = Transcript(project)
    for message in transcript.backwards() if wanted.strip() else ():
        if wanted in f" {' '.join(words(message.text))} ":
            return f"user (quote verified in msg {message.number}@{transcript.tag()})"
    return "agent (quote not found in the transcript)"
