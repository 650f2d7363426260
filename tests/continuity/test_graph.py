"""GRAPH.md, CATALOG.md and `graph`."""

import pytest


@pytest.fixture
def linked(project):
    project.run("add", "requirement", "Totals include VAT", "--accept", "100 becomes 120")
    project.run("add", "plan", "Checkout", "--implements", "REQ-001", "--entity", "Stripe")
    project.run("add", "lesson", "Round last", "--caused-by", "checkout", "--tags", "money")
    project.decide("Floats", "--affects", "src/money/**")
    project.decide("Integers | <b>cents</b>", "--supersedes", "DEC-001", "--depends-on", "REQ-001")
    project.run("set", "DEC-002", "--blocks", "checkout")
    return project


def test_the_graph_has_every_type_of_node_and_link(linked):
    graph = linked.json("graph")
    types = {"requirement", "task", "decision", "file", "lesson", "entity"}
    links = {"implements", "depends-on", "relates-to", "supersedes", "caused-by", "blocks"}
    assert {node["type"] for node in graph["nodes"]} == types
    assert {link["link"] for link in graph["links"]} == links
    assert "| LES-001 | caused-by | checkout |" in linked.read("DOCS/GRAPH.md")
    assert "Integers \\| &lt;b>cents" in linked.read("DOCS/GRAPH.md")


def test_graph_id_shows_one_hop_both_ways(linked):
    shown = linked.run("graph", "checkout").stdout
    assert "checkout implements REQ-001" in shown and "LES-001 caused-by checkout" in shown
    assert "DEC-001" not in shown
    assert "DEC-001" in linked.run("graph", "src/money/round.py").stdout
    assert "checkout" in linked.run("graph", "stripe").stdout
    linked.run("graph", "nothing-such", code=1)


def test_a_plan_and_a_flow_of_one_name_are_two_nodes(linked):
    linked.run("add", "flow", "Checkout", "--body", "src/cart.py:total")
    shown = linked.run("graph", "flow:checkout").stdout
    assert "flow:checkout relates-to src/cart.py" in shown and "REQ-001" not in shown


def test_recall_of_a_task_brings_the_lesson_that_it_caused(linked):
    assert "LES-001" in [hit["id"] for hit in linked.json("recall", "checkout")["hits"]]


def test_the_catalogue_is_newest_first(project):
    project.append("DOCS/DECISIONS.md", "\n## DEC-001 — Old\n- Why: x\n- Date: 3 May 2020\n")
    project.run("add", "fact", "VAT is 20%", "--tags", "money")
    project.run("graph")
    heading, _, first, second = project.read("DOCS/CATALOG.md").splitlines()[4:]
    assert heading == "| Entity | Where | Summary | Tags | Last touched |"
    assert "DOCS/facts/vat-is-20.md" in first and "| money |" in first
    assert second.endswith("| 2020-05-03 |")


def test_stop_redraws_only_when_a_record_has_changed(project, session):
    graph = project.memory / "GRAPH.md"
    session.stop()
    drawn = graph.stat().st_mtime_ns
    session.stop()
    assert graph.stat().st_mtime_ns == drawn and project.git("status", "--porcelain") == ""
    project.decide("pnpm only")
    session.stop()
    assert "pnpm only" in graph.read_text("utf-8")
    (project.memory / "CATALOG.md").unlink()
    session.stop()
    assert "pnpm only" in project.read("DOCS/CATALOG.md") and project.errors == ""


def test_a_large_memory_leaves_the_graph_to_its_verb_and_says_so(project, session):
    project.decide("pnpm only")
    session.stop()
    entries = (f"\n## DEC-{n} — Step {n}\n- Why: {'so ' * 300}\n" for n in range(100, 600))
    project.append("DOCS/DECISIONS.md", "".join(entries))
    session.stop()
    for name in ("DOCS/GRAPH.md", "DOCS/CATALOG.md"):
        assert "graph` to draw it" in project.read(name) and "pnpm" not in project.read(name)
    assert "Step 599" in project.read("DOCS/decision_tree.txt")
    project.decide("Tabs")
    project.run("graph")
    session.stop()
    assert "Step 599" in project.read("DOCS/GRAPH.md") and project.errors == ""
