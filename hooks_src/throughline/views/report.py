"""`report.html`: one page that needs nothing else. All that it quotes is escaped here."""

from __future__ import annotations

import base64
import hashlib
import re
import shlex
import time
import unicodedata
from collections.abc import Iterator
from html import escape
from itertools import groupby
from pathlib import Path
from urllib.parse import quote

from ..base import VENDORED, git
from ..base.secrets import redact
from ..base.text import slug
from ..history.transcript import Transcript
from ..project.kinds import KINDS, RULE_FIELDS
from ..project.project import Project
from ..proof import evidence, goal
from ..records import store
from ..records.record import ANY_ID, LINKS, Record, canonical_id
from ..rules import language
from .output import WITH_TRANSCRIPT
from .text import plain
from .tree import Node, Tree
from .usage import DAYS, Usage

#: Longer lists start closed.
_MOST_OPEN = 30
#: Characters shown of a record's prose, and of a field or a message.
_LONGEST_BODY, _LONGEST_VALUE = 20_000, 4000
_TONES = {
    **dict.fromkeys(("satisfied", "fixed", "done", "passed"), "good"),
    **dict.fromkeys(("blocks", "stale", "proposed", "monitoring", "unproven"), "warn"),
    **dict.fromkeys(("failing", "failed", "open"), "bad"),
}
_ENDED = ("superseded", "retired", "rejected", "dropped")


class Report:
    """The page is made to be sent round, so personal records are no part of it."""

    def __init__(self, project: Project, with_transcript: bool) -> None:
        self._project, self._with_transcript = project, with_transcript
        self._tree, self._usage = Tree(project), Usage(project)
        self._commits = {name[:7] for name in git.ask(project.root, "rev-list", "HEAD").split()}
        #: The newest first.
        self._records = [r for r in reversed(store.load(project).of()) if not r.personal]
        self._anchors = _anchors(self._records[::-1])
        self._by_id = {record.id: record for record in self._records}
        self._states = {record: _state(project, record) for record in self._records}
        self._blocking = dict.fromkeys(r for r in self._records if r.is_rule and language.blocks(r))
        self._links: dict[Record, list[str]] = {record: [] for record in self._records}
        self._arrows = []
        for edge in store.load(project).edges():
            if edge.kind != "file" and not edge.source.personal:
                target = self._link(edge.record) if edge.record else _text(edge.target)
                arrow = f"{self._link(edge.source)} {_label(edge.link)} {target}"
                self._arrows.append(self._item(edge.source, arrow))
                for end in filter(None, (edge.source, edge.record)):
                    self._links[end].append(arrow)
        #: How many records hold the user's own words.
        self.quoting = sum(1 for record in self._records if record.all("quote"))

    def page(self) -> str:
        template = Path(__file__).with_suffix(".html").read_text("utf-8")
        script = template.partition("<script>")[2].partition("</script>")[0]
        status, reason = goal.assess(self._project)
        parts = {
            "marker": WITH_TRANSCRIPT if self._with_transcript else "",
            "digest": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            "notice": f'<p class="notice">{self.privacy()}</p>' if self._with_transcript else "",
            "name": _text(str(self._project.settings.get("project_name", ""))),
            "goal": self._prose(self._tree.goal),
            "status": escape(status),
            "reason": self._prose(reason),
            "figures": self._figures(),
            "attention": self._attention(),
            "rules": self._rules(),
            "tree": "".join(map(self._branch, self._tree.top)) or "<li>No decision yet.</li>",
            "records": self._kinds() or "<p>No record yet.</p>",
            "graph": _group("Links", self._arrows) or "<p>No record links to another.</p>",
            "timeline": self._timeline() or "<p>Nothing is dated yet.</p>",
            "date": time.strftime("%Y-%m-%d"),
            "privacy": self.privacy(),
        }
        page = re.sub(r"\{\{(\w+)\}\}", lambda match: parts[match[1]], template)
        return unicodedata.normalize("NFC", page)

    def privacy(self) -> str:
        if self._with_transcript:
            return "This page holds the transcript of the user's messages: do not share it."
        if not self.quoting:
            return "Holds no transcript."
        return "Holds no transcript, but a record quotes the user's own words."

    # The parts that sections share

    def _link(self, record: Record, label: str = "") -> str:
        address = quote(self._anchors[record], errors="replace")
        return f'<a class="id" href="#{address}">{_text(label or record.id)}</a>'

    def _prose(self, text: str, limit: int = _LONGEST_VALUE) -> str:
        """As HTML, in which each record's id is a link."""

        def linked(match: re.Match[str]) -> str:
            record = self._by_id.get(canonical_id(match[0]))
            return self._link(record, match[0]) if record else match[0]

        return re.sub(ANY_ID, linked, escape(_within(text, limit)))

    def _heading(self, record: Record) -> str:
        """Its id and its title or, where the id tells a reader nothing more, the title alone."""
        if record.kind in ("journal", "run") or record.id in (record.title, slug(record.title)):
            return self._link(record, record.title or record.date)
        return f'{self._link(record)} <span class="title">{self._prose(record.title)}</span>'

    def _item(self, record: Record, content: str, style: str = "") -> str:
        """Something that the search shows or hides along with the record."""
        anchor = escape(self._anchors[record])
        return f'<li class="item {style}" data-record="{anchor}">{content}</li>\n'

    # The sections

    def _figures(self) -> str:
        wanted = [s for r, s in self._states.items() if r.kind == "requirement" and s not in _ENDED]
        met = f"{wanted.count('satisfied')} of {len(wanted)}"
        doubts = "".join(_count(wanted.count(state), state) for state in ("failing", "stale"))
        rules = sum(record.is_rule for record in self._records)
        unfixed = sum(r.kind == "failure" and r.status == "open" for r in self._records)
        figures = [
            (f"{rules:,}", f"rules in force, {len(self._blocking):,} blocking"),
            (f"{self._usage.all_stops():,}", f"times a rule stopped an agent in {DAYS} days"),
            (met, "requirements met" + doubts),
            (f"{unfixed:,}", "open failures"),
        ]
        return "".join(f"<li><b>{number}</b>{label}</li>" for number, label in figures)

    def _attention(self) -> str:
        cards = ""
        for record, state in self._states.items():
            if state in ("failing", "open"):
                command = evidence.failing(self._project, record)
                detail = f"<code>{_text(command)}</code> failed when it last ran."
                detail = detail if command else self._prose(record.get("symptom"))
                content = f"{self._heading(record)}{_badge(state)}<p>{detail}</p>"
                cards += self._item(record, content, "card")
        return (
            cards and f'<section id="attention"><h2>Needs attention</h2><ul>{cards}</ul></section>'
        )

    def _rules(self) -> str:
        cards = []
        shown = [r for r in self._records if r in self._blocking or self._usage.stops(r.id)]
        for rule in sorted(shown, key=lambda rule: -self._usage.stops(rule.id)):
            counts = self._usage.counts.get(rule.id, {})
            deeds = ("denied", "asked", "sent_back", "warned", "lifted")
            badges = "".join(_count(counts.get(deed, 0), deed.replace("_", " ")) for deed in deeds)
            lines = [_with_code(text[0].upper() + text[1:]) for text in language.phrases(rule)]
            lines += [f"{_label('Instead:')} {_with_code(redact(x))}" for x in rule.all("instead")]
            ended = "" if rule.is_rule else _badge(rule.status)
            content = self._heading(rule) + ended + (badges or _badge("has stopped nothing"))
            cards.append(self._item(rule, content + "".join(f"<p>{x}</p>" for x in lines), "card"))
        if not cards:
            return "<p>No rule blocks anything yet.</p>"
        note = f"The counts are of the last {DAYS} days, in the clone where this page was made."
        if self._project.enforcement != "block":
            note += f" As enforcement is set to {self._project.enforcement}, none of them blocks."
        return f'<p class="dim">{note}</p>{_group("Blocking rules", cards)}'

    def _branch(self, node: Node) -> str:
        record, is_open = node.record, len(self._tree.nodes) <= _MOST_OPEN
        notes = [node.state, node.note, "" if node.msg is None else f"msg {node.msg}"]
        badges = "".join(f" <small>{self._prose(note)}</small>" for note in notes if note)
        badges += _badge("blocks") if record in self._blocking else ""
        options = [("chosen", node.chosen), *(("rejected", text) for text in node.rejected)]
        fork = "".join(f'<p class="{c}">{self._prose(text)}</p>' for c, text in options if text)
        reasons = [("Why:", record), *(("Ended because:", r) for r in record.successors[-1:])]
        for label, source in reasons:
            if source.get("why"):
                fork += f"<p>{_label(label)} {self._prose(source.get('why'), 400)}</p>"
        # A rollback needs the decision's commit, and that in this branch's history.
        if record.commit[:7] in self._commits:
            name = shlex.quote(plain(store.load(self._project).unique_name(record)))
            fork += f'<p class="act"><code>python3 {VENDORED} rollback {escape(name)}</code> '
            fork += '<button class="copy" aria-live="polite">Copy</button></p>'
        summary = f"<summary>{self._heading(record)}{badges}</summary>"
        children = f'<ul class="tree">{"".join(map(self._branch, node.children))}</ul>'
        content = f'{summary}<div class="fork">{fork}</div>{children}'
        details = f"<details{' open' if is_open else ''}>{content}</details>"
        return self._item(record, details, "ended" if record.status in _ENDED else "")

    def _kinds(self) -> str:
        return "".join(
            _group(kind.title(), [self._record(r) for r in self._records if r.kind == kind], "div")
            for kind in KINDS
        )

    def _record(self, record: Record) -> str:
        rows = "".join(
            f"<dt>{_text(n.capitalize())}</dt><dd>{v} </dd>" for n, v in self._rows(record)
        )
        body = f"<pre>{self._prose(record.body, _LONGEST_BODY)}</pre>" if record.body else ""
        notes = [self._states[record], record in self._blocking and "blocks"]
        notes += [record.pinned and "pinned", record.is_quoted_from_user and "the user said so"]
        badges = "".join(_badge(str(note)) for note in notes if note)
        return (
            f'<details class="item record{" ended" if record.status in _ENDED else ""}" '
            f'id="{escape(self._anchors[record])}" data-status="{escape(self._states[record])}">'
            f"<summary>{self._heading(record)}{badges} </summary><dl>{rows}</dl>{body}</details>\n"
        )

    def _rows(self, record: Record) -> Iterator[tuple[str, str]]:
        for name, value in ((name, v) for name, values in record.fields.items() for v in values):
            if name in RULE_FIELDS:
                yield name, f"<code>{escape(value)}</code>"
            elif name not in LINKS and value != record.status:
                # Were the stamp no label, a search for "commit" would find every record.
                yield name, _label(value) if name == "recorded" else self._prose(value)
        yield from (("link", link) for link in self._links[record])
        for run in evidence.for_record(self._project, record):
            notes = [run["level"], "passed" if run["exit"] == 0 else "failed", run["date"]]
            notes += ["stale"] if run["stale"] else []
            command = self._link(self._by_id[run["id"]], run["command"])
            yield "evidence", command + "".join(map(_badge, notes))
        yield "file", _label(record.path)

    def _timeline(self) -> str:
        """By month, newest first; a record stands above the message that it came from."""
        entries = []
        for record in self._records:
            if record.date and record.kind != "run":
                line = f"<time>{escape(record.date)}</time> <span>{self._heading(record)}</span>"
                entries.append((record.date, record.msg or 0, self._item(record, line)))
        for message in Transcript(self._project).messages() if self._with_transcript else ():
            day, said = escape(message.when[:10]), escape(_within(message.text, _LONGEST_VALUE))
            line = f"<time>{day}</time> <span><b>msg {message.number}</b> <q>{said}</q></span>"
            entries.append((day, message.number, f'<li class="item">{line}</li>\n'))
        entries.sort(key=lambda entry: entry[:2], reverse=True)
        return "".join(
            _group(month, [item for _, _, item in items], "ol", may_open=place == 0)
            for place, (month, items) in enumerate(groupby(entries, lambda entry: entry[0][:7]))
        )


def _state(project: Project, record: Record) -> str:
    if evidence.failing(project, record):
        return "failing"
    if record.kind in ("requirement", "failure") and evidence.lack(project, record):
        return "unproven"
    run = evidence.backing(project, record) if record.status in ("satisfied", "fixed") else None
    if run and any(r["stale"] and r["id"] == run.id for r in evidence.for_record(project, record)):
        return "stale"
    return record.status if len(KINDS[record.kind].statuses) > 1 else ""


def _anchors(records: list[Record]) -> dict[Record, str]:
    """A record's id, so that a link outlives the page. A name has its kind in front."""
    taken: dict[str, Record] = {}
    for record in records:
        name = record.id if re.fullmatch(ANY_ID, record.id) else f"{record.kind}-{record.id}"
        name = plain(name).replace(" ", "-")
        while name in taken:
            name += f"-{record.uid or slug(record.title)}"
        taken[name] = record
    return {record: name for name, record in taken.items()}


def _group(title: str, items: list[str], tag: str = "ul", may_open: bool = True) -> str:
    opened = " open" if may_open and len(items) <= _MOST_OPEN else ""
    summary = f'<summary>{escape(title)} (<span class="count">{len(items)}</span>)</summary>'
    group = f'<details class="group"{opened}>{summary}<{tag}>{"".join(items)}</{tag}></details>\n'
    return group if items else ""


def _within(text: str, limit: int) -> str:
    """Without secrets and, if it is too long, cut between words with a note that says so."""
    text = redact(text)
    if len(text) <= limit:
        return text
    kept = text[:limit].rpartition(" ")[0] or text[:limit]
    return f"{kept}\n[Cut here: {len(text) - len(kept):,} more characters are in the file.]"


def _text(text: str) -> str:
    return escape(plain(text, 1200))


def _label(text: str) -> str:
    """Words of the page's own, which a search passes over."""
    return f'<span class="label dim">{_text(text)}</span>'


def _with_code(text: str) -> str:
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))


def _badge(note: str) -> str:
    return f' <small class="{_TONES.get(note, "")}">{_text(note)}</small>' if note else ""


def _count(count: int, what: str) -> str:
    return f' <small class="{_TONES.get(what, "warn")}">{count:,} {what}</small>' if count else ""
