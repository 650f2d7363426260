"""Existing ADRs are read in place."""

import pytest

from support.recall import ask, ids

NYGARD = "# {0}. {1}\n\nDate: 2020-01-0{0}\n\n## Status\n\n{2}\n\n## Decision\n\nWe will do so.\n"
MADR = """---
# These are optional metadata elements.
status: "{}"
date: 2021-02-03
---
# Queue on RabbitMQ

## Decision Outcome

Chosen option: "RabbitMQ", because we run it already.
"""


@pytest.mark.parametrize(
    "folder", ["doc/adr", "docs/adr", "docs/decisions", "docs/architecture/decisions", "notes/arch"]
)
def test_each_usual_folder_is_read_and_never_changed(project, folder):
    project.write(".adr-dir", "notes/arch\n")
    project.write(f"{folder}/0001-queue.md", NYGARD.format(1, "Queue on RabbitMQ", "Accepted"))
    project.write(f"{folder}/README.md", "# RabbitMQ and other decisions")
    project.commit()
    (pointer,) = ask(project, "why rabbitmq?").split("\n")[1:]
    assert "Queue on RabbitMQ" in pointer and f"{folder}/0001-queue.md" in pointer
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("text", "status"),
    [
        (MADR.format("accepted"), "active"),
        ("\ufeff" + MADR.format("Rejected").replace("\n", "\r\n"), "rejected"),
        (MADR.format("superseded by ADR-0009"), "superseded"),
        ("# Queue on RabbitMQ\n\n* Status: proposed\n* Date: 2021-02-03\n", "proposed"),
        ("Queue on RabbitMQ\n=====\n\n**Status:** Deprecated\n", "superseded"),
        ("# ADR 1: Queue on RabbitMQ\n\n| Status | Proposed |\n", "proposed"),
        (NYGARD.format(1, "Queue on RabbitMQ", "Partly superseded"), "active"),
        (NYGARD.format(1, "Queue on RabbitMQ", "Accepted, superseded by ADR 3"), "superseded"),
        (NYGARD.format(1, "Queue on RabbitMQ", "~~Accepted~~ Deprecated"), "superseded"),
        (NYGARD.format(1, "Queue on RabbitMQ", "Withdrawn"), "rejected"),
        (NYGARD.format(1, "Queue on RabbitMQ", "2020-01-01 Draft\n2020-02-01 Accepted"), "active"),
        ("# Queue on RabbitMQ\n\n## Status: Rejected\n", "rejected"),
        ("Queue on RabbitMQ\n=====\n\nStatus\n------\n\nRejected\n", "rejected"),
    ],
)
def test_title_and_status_are_read_as_people_write_them(project, text, status):
    project.write("docs/adr/0001-queue.md", text)
    record = project.json("show", "ADR-0001")
    assert (record["title"], record["status"]) == ("Queue on RabbitMQ", status)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Superceded by [2. Outbox](0002-outbox.md) on 2020/02/01", "Accepted"),
        ("Accepted", "Accepted\n\nSupersedes [1. Queue](./0001-queue.md)"),
    ],
)
def test_a_superseded_adr_leads_to_its_successor(project, old, new):
    project.write("docs/adr/0001-queue.md", NYGARD.format(1, "Queue on RabbitMQ", old))
    project.write("docs/adr/0002-outbox.md", NYGARD.format(2, "An outbox table", new))
    assert ids(project, "rabbitmq") == ["ADR-0001", "ADR-0002"]


def test_a_pointer_quotes_the_outcome_and_no_headings(project):
    project.write("docs/decisions/0001-queue.md", MADR.format("accepted"))
    told = ask(project, "why rabbitmq?")
    assert "because we run it already" in told and "#" not in told


def test_a_decision_about_templates_is_read_and_a_blank_form_is_not(project):
    for name in ("0022-template-engine", "0000-template", "adr-template-bare", "CONTRIBUTING"):
        project.write(f"docs/adr/{name}.md", f"# {name}\n\nJinja.\n")
    assert [record["id"] for record in project.json("list")] == ["ADR-0022"]
