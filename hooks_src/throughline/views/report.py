"""`report.html`: one page that needs nothing else. All that it quotes is escaped here."""

from __future__ import annotations

import base64
import hashlib
import os
import re
import shlex
import time
import unicodedata
import zlib
from html import escape
from urllib.parse import quote

from ..base import VENDORED, files
from ..base.secrets import redact
from ..base.text import slug
from ..history.transcript import Transcript
from ..project.kinds import KINDS, RULE_FIELDS
from ..project.project import Project
from ..proof import evidence
from ..records import store
from ..records.record import ANY_ID, LINKS, Record, canonical_id
from ..rules import language
from .graph import diagram
from .redraw import WITH_TRANSCRIPT
from .tree import Node, Tree, plain
from .usage import Usage

#: Longer lists start closed.
_MOST_OPEN_NODES, _MOST_OPEN_ITEMS, _MOST_CARDS = 25, 30, 8
#: Characters shown of a record's prose, and of a field or a message.
_LONGEST_BODY, _LONGEST_VALUE = 20_000, 4000
_TONES = {
    **dict.fromkeys(("satisfied", "fixed", "done", "passed"), "good"),
    **dict.fromkeys(("blocks", "stale", "proposed", "monitoring", "unproven"), "warn"),
    **dict.fromkeys(("failing", "failed", "open"), "bad"),
}
_ENDED = ("superseded", "retired", "rejected", "dropped")
_HEADINGS = {"journal": "Journal"}


class Report:
    """The page is made to be sent round, so personal records are no part of it."""

    def __init__(self, project: Project) -> None:
        self._project, self._tree, self._usage = project, Tree(project), Usage(project)
        self._records = [record for record in store.load(project).of() if not record.personal]
        self._anchors = _anchors(self._records)
        self._by_id = {record.id: record for record in reversed(self._records)}
        self._failing = {r: cmd for r in self._records if (cmd := evidence.failing(project, r))}
        self._blocking = [r for r in self._records if r.is_rule and language.blocks(r)]
        self._edges = [edge for edge in store.load(project).edges() if not edge.source.personal]
        self._links: dict[Record, list[str]] = {}
        for edge in self._edges:
            target = self._link(edge.record) if edge.record else _text(edge.target)
            if edge.kind != "file":
                self._links.setdefault(edge.source, []).append(f"{_label(edge.link)} {target}")
            if edge.record:
                relation = "is a child" if edge.link == "parent" else f"{edge.link} this"
                incoming = f"{self._link(edge.source)} {_label(relation)}"
                self._links.setdefault(edge.record, []).append(incoming)
        #: How many records hold the user's own words.
        self.quoting = sum(1 for record in self._records if record.all("quote"))

    def page(self, status: str, reason: str, with_transcript: bool) -> str:
        template = files.read_text(os.path.join(os.path.dirname(__file__), "report.html"))
        script = template.partition("<script>")[2].partition("</script>")[0]
        privacy = self.privacy(with_transcript)
        parts = {
            "marker": WITH_TRANSCRIPT if with_transcript else "",
            "digest": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            "notice": f'<p class="notice">{privacy}</p>' if with_transcript else "",
            "name": _text(str(self._project.settings.get("project_name", ""))),
            "goal": self._linked(self._tree.goal),
            "status": escape(status),
            "reason": self._linked(reason),
            "figures": self._figures(),
            "attention": self._attention(),
            "rules": self._rules(),
            "tree": "".join(map(self._branch, self._tree.top)) or "<li>No decision yet.</li>",
            "records": self._kinds() or "<p>No record yet.</p>",
            "graph": diagram(self._edges, self._address),
            "timeline": self._timeline(with_transcript) or "<p>Nothing is dated yet.</p>",
            "date": time.strftime("%Y-%m-%d"),
            "privacy": privacy,
        }
        page = re.sub(r"\{\{(\w+)\}\}", lambda match: parts[match[1]], template)
        return unicodedata.normalize("NFC", page)

    def privacy(self, with_transcript: bool) -> str:
        if with_transcript:
            return "This page holds the transcript of the user's messages: do not share it."
        if not self.quoting:
            return "Holds no transcript."
        which = "One record quotes" if self.quoting == 1 else f"{self.quoting} records quote"
        return f"{which} the user's own words. The rest of their messages are left out."

    # Links

    def _address(self, record: Record) -> str:
        return f"#{quote(self._anchors[record], errors='replace')}"

    def _link(self, record: Record, label: str = "") -> str:
        return f'<a class="id" href="{self._address(record)}">{_text(label or record.id)}</a>'

    def _linked(self, text: str, limit: int = 1200) -> str:
        """One line as HTML, in which each record's id is a link."""
        return self._with_links(plain(text, limit))

    def _with_links(self, text: str) -> str:
        parts, done = [], 0
        for match in re.finditer(ANY_ID, text):
            if record := self._by_id.get(canonical_id(match[0])):
                parts += [escape(text[done : match.start()]), self._link(record, match[0])]
                done = match.end()
        return "".join([*parts, escape(text[done:])])

    def _heading(self, record: Record) -> str:
        """Its id and its title or, where the id tells a reader nothing more, the title alone."""
        if record.kind in ("journal", "run") or record.id in (record.title, slug(record.title)):
            return self._link(record, record.title or record.date)
        title = f'<span class="title">{self._linked(record.title)}</span>'
        return f"{self._link(record)} {title}"

    def _item(self, tag: str, record: Record, content: str, style: str = "") -> str:
        """Something that the search shows or hides along with the record."""
        anchor = escape(self._anchors[record])
        return f'<{tag} class="item {style}" data-record="{anchor}">{content}</{tag}>\n'

    # The sections

    def _figures(self) -> str:
        wanted = [r for r in self._of("requirement") if r.status != "superseded"]
        met = [record for record in wanted if self._status(record) == "satisfied"]
        failing = sum(1 for record in wanted if record in self._failing)
        rules = [record for record in self._records if record.is_rule]
        stops = sum(self._usage.stops(rule.id) for rule in self._blocking)
        blocking, unfixed = len(self._blocking), len(self._open_failures())
        figures = [
            (f"{len(rules):,}", f"{_noun(len(rules), 'rule')} in force, {blocking:,} blocking"),
            (f"{stops:,}", f"{_noun(stops, 'time')} a rule stopped an agent"),
            (f"{len(met)} of {len(wanted)}", "requirements met" + _badge_of(failing, "failing")),
            (f"{unfixed:,}", _noun(unfixed, "open failure")),
        ]
        return "".join(f"<li><b>{number}</b>{label}</li>" for number, label in figures)

    def _attention(self) -> str:
        cards = []
        for record in dict.fromkeys([*self._failing, *self._open_failures()]):
            if record in self._failing:
                detail = f"<code>{_text(self._failing[record])}</code> failed when it last ran."
            else:
                detail = self._linked(record.get("symptom"))
            content = f"{self._heading(record)}{self._badges(record)}<p>{detail}</p>"
            cards.append(self._item("li", record, content, "card"))
        if not cards:
            return ""
        return (
            f'<section id="attention"><h2>Needs attention</h2><ul>{"".join(cards)}</ul></section>'
        )

    def _rules(self) -> str:
        if not self._blocking:
            return "<p>No rule blocks anything yet.</p>"
        cards = []
        newest_first = self._blocking[::-1]
        for rule in sorted(newest_first, key=lambda r: -self._usage.stops(r.id)):
            lines = [
                _with_code(phrase[0].upper() + phrase[1:]) for phrase in language.phrases(rule)
            ]
            if rule.get("instead"):
                lines.append(_labelled("Instead", _with_code(redact(rule.get("instead")))))
            described = "".join(f"<p>{line}</p>" for line in lines)
            content = f"{self._heading(rule)}{self._what_it_stopped(rule)}{described}"
            cards.append(self._item("li", rule, content, "card"))
        note = "The counts are from the clone in which this page was made."
        if self._project.enforcement != "block":
            note += f" As enforcement is set to {self._project.enforcement}, none of them blocks."
        first, rest = cards[:_MOST_CARDS], cards[_MOST_CARDS:]
        more = _group("More blocking rules", rest, may_open=False) if rest else ""
        return f'<p class="dim">{note}</p><ul>{"".join(first)}</ul>{more}'

    def _what_it_stopped(self, rule: Record) -> str:
        counts = self._usage.counts.get(rule.id, {})
        badges = [
            _badge_of(counts.get(deed, 0), deed.replace("_", " "))
            for deed in ("denied", "asked", "sent_back", "warned", "lifted")
        ]
        return "".join(badges) or _badge("has stopped nothing")

    def _branch(self, node: Node) -> str:
        record = node.record
        name = plain(store.load(self._project).unique_name(record))
        command = escape(f"python3 {VENDORED} rollback {shlex.quote(name)}")
        notes = [node.state, node.note, "" if node.msg is None else f"msg {node.msg}"]
        badges = "".join(f" <small>{self._linked(note)}</small>" for note in notes if note)
        if record in self._blocking:
            badges += _badge("blocks")
        is_open = len(self._tree.nodes) <= _MOST_OPEN_NODES
        if node.children and not is_open:
            badges += _badge(f"{len(node.children)} below")
        rows = [
            f'<p class="{"chosen" if chosen else "rejected"}">{self._with_links(text)}</p>'
            for text, chosen in node.options
        ]
        reasons = {"Why": record.get("why")}
        if record.successors:
            reasons["Ended because"] = record.successors[-1].get("why")
        for label, reason in reasons.items():
            if reason:
                rows.append(f"<p>{_labelled(label, self._linked(reason, 400))}</p>")
        rows.append(
            f'<p class="act"><code>{command}</code> <button class="copy" aria-live="polite" '
            f'title="Copy the command that previews a rollback">Copy</button></p>'
        )
        children = "".join(map(self._branch, node.children))
        opened = " open" if is_open else ""
        content = (
            f"<details{opened}><summary>{self._heading(record)}{badges}</summary>"
            f'<div class="fork">{"".join(rows)}</div><ul class="tree">{children}</ul></details>'
        )
        return self._item("li", record, content, "ended" if record.status in _ENDED else "")

    def _kinds(self) -> str:
        groups = []
        for kind in KINDS:
            if records := self._of(kind):
                title = _HEADINGS.get(kind, f"{kind.capitalize()}s")
                groups.append(_group(title, [self._record(r) for r in reversed(records)], "div"))
        return "".join(groups)

    def _record(self, record: Record) -> str:
        rows = []
        for name, values in record.fields.items():
            for value in values:
                if name in RULE_FIELDS:
                    rows.append((name, f"<code>{escape(value)}</code>"))
                elif name == "recorded":
                    # Otherwise a search for "commit" would find every record.
                    rows.append((name, _label(value)))
                elif name not in LINKS and value != record.status:
                    rows.append((name, self._with_links(_within(value, _LONGEST_VALUE))))
        rows += [("link", link) for link in self._links.get(record, ())]
        for run in evidence.for_record(self._project, record):
            marks = [run["level"], "passed" if run["exit"] == 0 else "failed", run["date"]]
            marks += ["stale"] if run["stale"] else []
            command = f"<code>{_text(run['command'])}</code>"
            if run["id"] in self._by_id:
                command = f'<a href="{self._address(self._by_id[run["id"]])}">{command}</a>'
            rows.append(("evidence", command + "".join(map(_badge, marks))))
        rows.append(("file", _label(record.path)))
        listed = "".join(
            f"<dt>{escape(name.capitalize())}</dt><dd>{value} </dd>" for name, value in rows
        )
        body = self._with_links(_within(record.body, _LONGEST_BODY))
        return (
            f'<details class="item record{" ended" if record.status in _ENDED else ""}" '
            f'id="{escape(self._anchors[record])}" data-status="{escape(self._status(record))}">'
            f"<summary>{self._heading(record)}{self._badges(record)} </summary>"
            f"<dl>{listed}</dl>{f'<pre>{body}</pre>' if body else ''}</details>\n"
        )

    def _timeline(self, with_transcript: bool) -> str:
        """By month, newest first; a record stands above the message that it came from."""
        entries = []
        for record in self._records:
            if record.date and record.kind != "run":
                line = f"<time>{escape(record.date)}</time> <span>{self._heading(record)}</span>"
                entries.append((record.date, record.msg or 0, 1, self._item("li", record, line)))
        for message in Transcript(self._project).messages() if with_transcript else ():
            day, said = message.when[:10], escape(_within(message.text, _LONGEST_VALUE))
            quoted = f"<b>msg {message.number}</b> <q>{said}</q>"
            line = f"<time>{escape(day)}</time> <span>{quoted}</span>"
            entries.append((day, message.number, 0, f'<li class="item">{line}</li>\n'))
        entries.sort(key=lambda entry: entry[:3])
        months: dict[str, list[str]] = {}
        for date, _, _, item in reversed(entries):
            months.setdefault(date[:7], []).append(item)
        latest = next(iter(months), "")
        return "".join(
            _group(month, items, "ol", month == latest) for month, items in months.items()
        )

    def _of(self, kind: str) -> list[Record]:
        return [record for record in self._records if record.kind == kind]

    def _open_failures(self) -> list[Record]:
        return [record for record in reversed(self._of("failure")) if record.status == "open"]

    def _status(self, record: Record) -> str:
        if record in self._failing:
            return "failing"
        if record.kind in ("requirement", "failure") and evidence.lack(self._project, record):
            return "unproven"
        return record.status if len(KINDS[record.kind].statuses) > 1 else ""

    def _badges(self, record: Record) -> str:
        notes = [self._status(record)]
        notes += ["blocks"] if record in self._blocking else []
        notes += ["pinned"] if record.pinned else []
        notes += ["the user said so"] if record.is_quoted_from_user else []
        notes += [record.date] if record.kind == "run" else []
        return "".join(map(_badge, notes))


def _anchors(records: list[Record]) -> dict[Record, str]:
    """A record's id, so that a link outlives the page. A name has its kind in front."""
    anchors: dict[Record, str] = {}
    taken = set()
    for record in records:
        name = record.id if re.fullmatch(ANY_ID, record.id) else f"{record.kind}-{record.id}"
        name = plain(name).replace(" ", "-")
        while name in taken:
            name += f"-{record.uid or zlib.crc32(ascii((record.path, record.title)).encode())}"
        taken.add(name)
        anchors[record] = name
    return anchors


def _group(title: str, items: list[str], tag: str = "ul", may_open: bool = True) -> str:
    opened = " open" if may_open and len(items) <= _MOST_OPEN_ITEMS else ""
    summary = f'<summary>{escape(title)} (<span class="count">{len(items)}</span>)</summary>'
    return f'<details class="group"{opened}>{summary}<{tag}>{"".join(items)}</{tag}></details>\n'


def _within(text: str, limit: int) -> str:
    """Without secrets and, if it is too long, cut between words with a note that says so."""
    text = redact(text)
    if len(text) <= limit:
        return text
    kept = text[:limit].rsplit(None, 1)[0] if len(text[:limit].split()) > 1 else text[:limit]
    return f"{kept}\n[Cut here: {len(text) - len(kept):,} more characters are in the file.]"


def _noun(count: int, singular: str) -> str:
    return singular if count == 1 else f"{singular}s"


def _text(text: str) -> str:
    return escape(plain(text, 1200))


def _label(text: str) -> str:
    """Words of the page's own, which a search passes over."""
    return f'<span class="label">{_text(text)}</span>'


def _labelled(label: str, html: str) -> str:
    return f'<span class="label dim">{label}:</span> {html}'


def _with_code(text: str) -> str:
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))


def _badge(note: str, tone: str = "") -> str:
    return f' <small class="{tone or _TONES.get(note, "")}">{_text(note)}</small>' if note else ""


def _badge_of(count: int, what: str) -> str:
    return _badge(f"{count:,} {what}", _TONES.get(what, "warn")) if count else ""
