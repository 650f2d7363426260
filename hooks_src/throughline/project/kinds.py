"""Each kind of record and where it lives."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    pass

#: Where a legacy project keeps its decisions, and where the views draw ours for other programs.
LEGACY_LOG = "_raw/decisions.jsonl"
_DRAWN_BY_US = '"drawn_by": "throughline"'
PROSE_SUFFIXES = (".md", ".markdown", ".mdx", ".rst", ".adoc", ".asciidoc")


class Kind:
    """`ledger` is a file of many records, and `folder` holds a file for each. Either may be ""."""

    def __init__(self, name: str, prefix: str, ledger: str, folder: str, statuses: str) -> None:
        self.name = name
        #: What its ids start with; "" for a kind whose records go by name.
        self.prefix = prefix
        self.ledger = ledger
        self.folder = folder
        #: The first is that of a record which names none.
        self.statuses = statuses.split()


_RULE_STATUSES = "active proposed rejected superseded retired"
_ALL = (
    Kind("decision", "DEC", "DECISIONS.md", "decisions", _RULE_STATUSES),
    Kind("requirement", "REQ", "REQUIREMENTS.md", "requirements", "active satisfied superseded"),
    Kind("failure", "FAIL", "FAILURE_REGISTRY.md", "failures", "open monitoring fixed superseded"),
    Kind("lesson", "LES", "LESSONS.md", "lessons", _RULE_STATUSES),
    Kind("fact", "", "", "facts", "active"),
    Kind("runbook", "", "", "runbooks", "active"),
    Kind("plan", "", "", "plans", "active planned paused done dropped"),
    Kind("flow", "", "FLOW.md", "", "active"),
    Kind("journal", "", "PROJECT_LOG.md", "archive", "active"),
    Kind("handoff", "", "", "handoffs", "parked resumed"),
    Kind("change", "", "", "changes", "active"),
    Kind("run", "", "", "runs", "active"),
)
KINDS = {kind.name: kind for kind in _ALL}
NUMBERED = tuple(name for name, kind in KINDS.items() if kind.prefix)
RULE_KINDS = ("decision", "lesson")
#: One person's rules. Like the transcript, the file is in `Project.shared`.
PERSONAL = "_raw/personal.txt"
#: The folder of the rules that were copied in from elsewhere, a file for each source.
PACKS = "packs"
#: The fields that make a rule block. Each holds exact text, one value to a line.
BLOCKING = (
    "forbid command",
    "forbid command pattern",
    "ask command",
    "forbid path",
    "forbid edit",
    "forbid read",
    "forbid text",
    "forbid pattern",
    "require",
    "also change",
    "require message",
    "forbid message",
    "protect branch",
)
#: With those that only say when a rule blocks. Nothing may rewrite these, not even redaction.
RULE_FIELDS = (*BLOCKING, "before", "unless")
#: The pages that come with Throughline, and tell how to work.
GUIDES = (
    "ANTI_DRIFT_PROTOCOL.md",
    "BOOTSTRAP_PROMPT.md",
    "CHANGE_POLICY.md",
    "CHANGE_RECORD_TEMPLATE.md",
    "GIT_RUNBOOK.md",
    "HANDOVER_RUNBOOK.md",
    "RULEBOOK.md",
    "STARTUP_MESSAGE.md",
)
#: The pages that are derived from the records' links, and the kinds that they show.
GRAPH = "GRAPH.md"
CATALOG = "CATALOG.md"
GRAPH_KINDS = tuple(kind for kind in KINDS if kind not in ("journal", "handoff", "run"))
#: markdownlint does not read .gitignore, so it would hold a derived page to the project's style.
NO_LINT = "<!-- markdownlint-disable-file -->"


def is_legacy_log(text: str) -> bool:
    """Whether the text of LEGACY_LOG is a legacy project's, which only `import legacy` may move."""
    if _DRAWN_BY_US not in text:
        return bool(text.strip())
    entries = (line for line in text.split("\n") if line.startswith("{"))
    return any(_DRAWN_BY_US not in entry for entry in entries)
