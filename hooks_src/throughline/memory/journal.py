"""`PROJECT_LOG.md`: reading an entry's parts, and moving past years to `archive/`."""

from __future__ import annotations

from ..base.secrets import redact
from ..base.text import one_line
from .markdown import sections

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .record import Record


def part(record: Record, name: str) -> str:
    """A field or, as people also type it, the text under a label or heading that starts so."""
    text = record.get(name)
    if not text:
        by_label = sections(record.text)
        by_label.update({label: record.get(label) for label in record.fields})
        labels = [label for label in by_label if label.partition(" ")[0] == name]
        text = by_label[labels[0]] if labels else ""
    return redact(one_line(text))
