"""The shape that docs/architecture.md describes."""

import ast
import graphlib
import json
import re
import subprocess
from pathlib import Path

from throughline import clients, events

PACKAGE = Path(events.__file__).parent
#: Lowest first. A part imports only from itself and from lower layers.
LAYERS = [
    {"base"},
    {"shell", "clients"},
    {"project"},
    {"records"},
    {"history"},
    {"session"},
    {"proof", "recall", "handoff", "rollback"},
    {"rules", "remember"},
    {"views"},
    {"check"},
    {"legacy", "brief"},
    {"hooks"},
    {"events"},
    {"commands"},
]
SLOW_MODULES = {"re", "json", "typing", "subprocess", "pathlib", "collections", "enum", "_sqlite3"}


def modules():
    found = {}
    for path in PACKAGE.rglob("*.py"):
        name = ".".join(path.relative_to(PACKAGE).with_suffix("").parts)
        if name not in ("__init__", "__main__", "hook"):
            found[name.removesuffix(".__init__")] = path
    return found


def imports():
    """What each module imports, inside functions and for types too."""
    known, graph = modules(), {}
    for name, path in known.items():
        folder = path.parent.relative_to(PACKAGE).parts
        graph[name] = set()
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level:
                source = [*folder[: len(folder) - node.level + 1], *filter(None, [node.module])]
                for alias in node.names:
                    submodule = ".".join([*source, alias.name])
                    graph[name].add(submodule if submodule in known else ".".join(source))
    return graph


def test_imports_run_downward():
    height = {part: level for level, parts in enumerate(LAYERS) for part in parts}
    upward = []
    for name, imported in imports().items():
        for other in imported:
            here, there = name.partition(".")[0], other.partition(".")[0]
            # An adapter is handed the session, to keep what its client's payloads leave out.
            is_handed_in = (here, other) == ("clients", "session.state")
            if here != there and height[there] >= height[here] and not is_handed_in:
                upward.append(f"{name} imports {other}")
    assert upward == []


def test_no_import_forms_a_cycle():
    order = graphlib.TopologicalSorter(imports()).static_order()
    assert set(order) == set(modules())


def test_the_vendored_code_is_ascii_so_that_no_fixer_rewrites_it():
    assert [path.name for path in PACKAGE.rglob("*.py") if not path.read_bytes().isascii()] == []


def test_only_the_json_shim_imports_a_private_module_of_python():
    private = re.compile(r"(?m)^\s*(import|from) _(?!_future__)\w+|__import__\(.?['\"]_")
    found = [path.name for path in PACKAGE.rglob("*.py") if private.search(path.read_text("utf-8"))]
    assert found == ["jsonio.py"]


def test_only_the_seam_names_a_client():
    names = re.compile("|".join(rf"\b{name}\b" for name in clients.facts()), re.IGNORECASE)
    naming = []
    for name, path in modules().items():
        tree = ast.parse(path.read_text("utf-8"))
        docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        for node in ast.walk(tree):
            if isinstance(node, ast.Constant) and node not in docstrings:
                if names.search(str(node.value)):
                    naming.append(name)
    # The legacy templates were for one client, and their files are named after it.
    assert {name for name in naming if not name.startswith("clients")} <= {"legacy"}


def test_a_default_project_vendors_only_its_client(make_project):
    project = make_project(agent="claude")
    vendored = project.git("ls-files", ".agents/throughline").split("\n")
    assert ".agents/throughline/clients/claude.py" in vendored
    assert ".agents/throughline/clients/codex.py" not in vendored


def test_ordinary_events_load_only_the_hot_path(project, session):
    project.decide("pnpm only", "--affects", "web/**", "--forbid-command", "npm install")
    shell = {"tool_name": "Bash", "tool_input": {"command": "ls"}, "tool_response": ""}
    ordinary = {
        "SessionStart": {"source": "startup"},
        "UserPromptSubmit": {"prompt": "Make it blue"},
        "PreToolUse": shell,
        "PostToolUse": shell,
        "Stop": {"last_assistant_message": "It is blue."},
    }
    door = [project.python, "-I", "-S", "-X", "importtime", ".agents/throughline/hook.py"]
    for event, fields in ordinary.items():
        session.send(event, **fields)
        done = subprocess.run(
            [*door, session.client],
            input=json.dumps(session.payload(event, **fields)),
            cwd=project.root,
            capture_output=True,
            text=True,
        )
        loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
        ours = {name.removeprefix("throughline.") for name in loaded} & set(modules())
        assert "events" in ours
        assert "Tool" not in event or not loaded & SLOW_MODULES, event
        assert not ours & {"records.store", "records.record", "recall.search"}, event
