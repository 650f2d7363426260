"""`report.html`: one page that needs nothing else. All that it quotes is escaped here."""

from __future__ import annotations

import base64
import hashlib
import os
import shlex
from collections.abc import Callable, Iterator
from html import escape
from typing import Any

from ..base import VENDORED, files
from ..base.secrets import redact
from ..memory.kinds import KINDS
from ..memory.project import Project
from ..memory.record import LINKS, Record
from ..memory.store import Edge
from ..memory.transcript import Transcript
from .redraw import WITH_TRANSCRIPT
from .tree import Node, Tree, plain, wrap

Evidence = Callable[[Project, Record], list[dict[str, Any]]]
_OPEN_BELOW = 60


class Report:
    def __init__(self, project: Project, evidence: Evidence) -> None:
        self._project, self._evidence, self._tree = project, evidence, Tree(project)
        self._records = project.records.of()
        self._anchors = {record: f"r{at}" for at, record in enumerate(self._records)}
        self._edges = project.records.edges()
        self._links: dict[Record, list[str]] = {}
        for edge in self._edges:
            target = self._link(edge.record) if edge.record else _text(edge.target)
            if edge.kind != "file":
                self._links.setdefault(edge.source, []).append(f"{edge.link} {target}")
            if edge.record:
                incoming = f"{self._link(edge.source)} {edge.link} this"
                self._links.setdefault(edge.record, []).append(
                    incoming.replace("parent this", "is a child")
                )

    def page(self, status: str, reason: str, with_transcript: bool) -> str:
        here = os.path.dirname(__file__)
        page, style, script = (files.read_text(f"{here}/report.{x}") for x in ("html", "css", "js"))
        digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
        return page.format(
            marker=WITH_TRANSCRIPT * with_transcript,
            digest=digest,
            style=style,
            script=script,
            name=_text(str(self._project.settings.get("project_name", ""))),
            goal=escape(self._tree.goal),
            status=escape(status),
            reason=_text(reason),
            tree="".join(map(self._branch, self._tree.top)) or "<li>No decision yet.</li>",
            graph=diagram(self._edges, self._anchors.__getitem__),
            records="\n".join(self._kinds()),
            timeline="\n".join(self._timeline(with_transcript)),
            privacy="Holds the transcript: do not share."
            if with_transcript
            else "Holds no transcript.",
        )

    def _link(self, record: Record) -> str:
        return f'<a href="#{self._anchors[record]}">{_text(record.id)}</a>'

    def _branch(self, node: Node) -> str:
        record = node.record
        name = self._project.records.unique_name(record)
        command = escape(f"python3 {VENDORED} rollback {shlex.quote(plain(name))}")
        notes = (node.state, node.note, "" if node.msg is None else f"msg {node.msg}")
        options = "".join(
            f'<li class="{"chosen" if chosen else "rejected"}">{escape(text)}</li>'
            for text, chosen in node.options
        )
        children = "".join(map(self._branch, node.children))
        opened = " open" * (len(self._tree.nodes) < _OPEN_BELOW)
        return (
            f'<li class="item{" ended" * bool(node.state)}"><details{opened}><summary class="own">'
            f"<b>{escape(node.id)}</b> <span>{escape(node.title)}</span>{_badges(*notes)}</summary>"
            f'<ul class="options own">{options}</ul><p class="act">'
            f'<a href="#{self._anchors[record]}">Record</a> <code>{command}</code> '
            f'<button class="copy" aria-label="Copy the rollback command for {escape(node.id)}">'
            f'Copy</button></p><ul class="tree">{children}</ul></details></li>\n'
        )

    def _kinds(self) -> Iterator[str]:
        for kind in dict.fromkeys(record.kind for record in self._records):
            records = self._project.records.of(kind)
            yield f'<div class="item"><h3>{kind.capitalize()} ({len(records)})</h3>'
            yield from map(self._record, reversed(records))
            yield "</div>"

    def _record(self, record: Record) -> str:
        rows = [
            (name.capitalize(), _text(value, 4000))
            for name, values in record.fields.items()
            for value in values
            if name not in (*LINKS, "status")
        ]
        rows += [("Link", link) for link in self._links.get(record, ())]
        for run in self._evidence(self._project, record):
            verdict = "passed" if run["exit"] == 0 else f"failed, exit {run['exit']}"
            marks = _badges(run["level"], verdict, "stale" * run["stale"], run["date"])
            rows.append(("Evidence", f"<code>{_text(run['command'])}</code>{marks}"))
        rows.append(("File", _text(record.path)))
        body = f"<pre>{escape(redact(record.body[:20_000]))}</pre>" * bool(record.body)
        status = record.status * (len(KINDS[record.kind].statuses) > 1)
        listed = "".join(f"<dt>{escape(name)}</dt><dd>{value}</dd>" for name, value in rows)
        return (
            f'<details class="item own record" id="{self._anchors[record]}"><summary>'
            f"<b>{_text(record.id)}</b> {_text(record.title)}"
            f"{_badges(status, 'pinned' * record.pinned)}</summary>"
            f"<dl>{listed}</dl>{body}</details>"
        )

    def _timeline(self, with_transcript: bool) -> Iterator[str]:
        """Newest first; a record stands above the message that it came from."""
        entries = [
            (record.date, record.msg or 0, 1, f"{self._link(record)} {_text(record.title)}")
            for record in self._records
            if record.date
        ]
        for message in Transcript(self._project).messages() if with_transcript else ():
            said = f"<b>msg {message.number}</b> <q>{escape(message.text[:4000])}</q>"
            entries.append((message.when[:10], message.number, 0, said))
        entries.sort(key=lambda entry: entry[:3])
        for date, _, _, text in reversed(entries):
            yield f'<li class="item own"><time>{escape(date)}</time> <span>{text}</span></li>'


def _text(text: str, limit: int = 1200) -> str:
    return escape(plain(text, limit))


def _badges(*notes: str) -> str:
    return "".join(f" <small>{_text(note)}</small>" for note in notes if note)


_MOST_NODES, _ROW, _SPINE = 80, 26, 110


def diagram(edges: list[Edge], anchor: Callable[[Record], str]) -> str:
    """The newest links between records first; parents are in the tree already."""
    ranked = sorted(
        edges,
        key=lambda e: (e.link != "parent", bool(e.record), e.source.date, e.source.number),
        reverse=True,
    )
    rows: dict[Record | str, int] = {}
    arcs, links = [], set()
    for edge in ranked:
        ends = (edge.source, edge.record or f"{edge.kind} {edge.target}")
        if len(rows) + sum(end not in rows for end in ends) > _MOST_NODES:
            continue
        start, end = (_ROW * rows.setdefault(end, len(rows)) + 14 for end in ends)
        bulge = _SPINE - 6 - min(135, 22 + abs(end - start) // 3)
        says = escape(plain(f"{edge.source.id} {edge.link} {edge.target}"))
        shape = f"M{_SPINE - 6} {start}C{bulge} {start} {bulge} {end} {_SPINE - 6} {end}"
        arcs.append(f'<path class="{edge.link}" d="{shape}"><title>{says}</title></path>')
        links.add(edge.link)
    if not rows:
        return "<p>No record links to another, or to a file.</p>"
    labels = []
    for node, row in rows.items():
        lines = wrap(plain(node if isinstance(node, str) else f"{node.id} {node.title}"), 62)
        y, name = _ROW * row + 14, escape(lines[0]) + "…" * (len(lines) > 1)
        label = f'<circle cx="{_SPINE}" cy="{y}" r="4"/>'
        label += f'<text x="{_SPINE + 12}" y="{y + 5}">{name}</text>'
        labels.append(label if isinstance(node, str) else f'<a href="#{anchor(node)}">{label}</a>')
    legend = " ".join(f'<span class="key {link}">{link}</span>' for link in sorted(links))
    left = f" Showing {len(arcs)} of {len(edges)} links; each record lists all of its own."
    head = '<marker id="head" viewBox="0 0 6 6" refX="5" refY="3" markerWidth="5" markerHeight="5" '
    head += 'orient="auto"><path d="M0 0L6 3L0 6z"/></marker>'
    return (
        f"<p>{legend}{left * (len(arcs) < len(edges))}</p>"
        f'<div class="graph" tabindex="0"><svg width="640" height="{_ROW * len(rows) + 4}" '
        f'aria-label="Links between records">{head}{"".join(arcs + labels)}</svg></div>'
    )
