"""Decision records are read where and how projects keep them."""

import json

import pytest

from support.recall import ask, ids
from throughline.project.project import Project
from throughline.records import adr, store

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
TITLE = "Queue on RabbitMQ"
RST = "=================\n1. Queue on RabbitMQ\n=================\n\nStatus\n******\n\nRejected\n"


def decisions(project):
    """The decisions by path, as a verb would find them."""
    opened = Project(str(project.root))
    adr.look_around(opened)
    return {record.path: record for record in store.load(opened).of("decision")}


def test_records_are_read_wherever_projects_keep_them_and_never_changed(project):
    project.write(".adr-dir", "notes/arch\n")
    settings = json.loads(project.read(".agents/throughline/settings.json"))
    settings["adr_folders"] = ["design/choices/"]
    project.write(".agents/throughline/settings.json", json.dumps(settings))
    folders = ["doc/adr", "docs/adr", "docs/decisions", "docs/architecture/decisions", "adr"]
    folders += ["docs/adr/billing/2020", "packages/api/docs/adr", "docs/ADRs", "notes/arch"]
    folders += ["design/choices", "wiki/architecture-decision-records", "DOCS/adr"]
    read = [f"{folder}/0001-queue.md" for folder in folders]
    read += ["adr/0002-a.rst", "adr/0003-b.adoc", "adr/0004-c/README.md", "docs/ACME-ADR-7-d.md"]
    unread = ["adr/README.md", "vendor/x/docs/adr/0001-a.md", "tests/fixtures/adr/0001-a.md"]
    unread += ["docs/guide.md", "adr/templates/short.md", "src/quadrant/0001-a.md"]
    for path in read + unread:
        project.write(path, NYGARD.format(1, TITLE, "Accepted"))
    project.commit()
    found = decisions(project)
    assert sorted(found) == sorted(read)
    assert len({record.id for record in found.values()}) == len(read)
    assert project.git("status", "--porcelain") == ""


def test_a_new_folder_is_found_by_the_next_look_back(project):
    project.decide("pnpm only")
    assert "DEC-001" in ask(project, "why pnpm?")
    project.write("packages/api/adr/0001-queue.md", NYGARD.format(1, TITLE, "Accepted"))
    (pointer,) = ask(project, "what did we decide about rabbitmq?", "second").split("\n")[1:]
    assert TITLE in pointer and "packages/api/adr/0001-queue.md" in pointer


def test_a_package_that_repeats_a_number_does_not_rename_the_projects_own(project):
    project.write("docs/adr/0001-queue.md", NYGARD.format(1, TITLE, "Accepted"))
    project.write("web/adr/0001-vue.md", NYGARD.format(1, "Vue", "Superseded by ADR-2"))
    project.write("web/adr/0002-react.md", NYGARD.format(2, "React", "Accepted"))
    project.write("docs/adr/0002-ulid.md", NYGARD.format(2, "ULID", "Accepted"))
    project.write("docs/adr/ops/ACME-ADR-Ops-0001-logs.md", "# ACME-ADR-Ops-0001: Logs\n")
    found = {record.title: record for record in decisions(project).values()}
    assert (found[TITLE].id, found["Vue"].id) == ("ADR-0001", "0001-vue")
    assert found["Vue"].successors == [found["React"]]
    assert found["Logs"].id == "ACME-ADR-Ops-0001"
    assert project.json("show", "ACME-ADR-Ops-0001-logs")["title"] == "Logs"


@pytest.mark.parametrize(
    ("suffix", "text", "status"),
    [
        ("md", MADR.format("accepted"), "active"),
        ("md", MADR.format("Rejected"), "rejected"),
        ("md", MADR.format("superseded by ADR-0009"), "superseded"),
        ("md", "# Queue on RabbitMQ\n\n* Status: proposed\n* Date: 2021-02-03\n", "proposed"),
        ("md", "Queue on RabbitMQ\n=====\n\n**Status:** Deprecated\n", "superseded"),
        ("md", "# ADR 1: Queue on RabbitMQ\n\n| Status | Proposed |\n", "proposed"),
        ("md", "# Queue on RabbitMQ\n| Status | Approved |\n| Superseded by: | N/A |", "active"),
        ("md", NYGARD.format(1, TITLE, "Partly superseded"), "unknown"),
        ("md", NYGARD.format(1, TITLE, "Accepted, superseded by ADR 3"), "superseded"),
        ("md", NYGARD.format(1, TITLE, "~~Accepted~~ Deprecated"), "superseded"),
        ("md", NYGARD.format(1, TITLE, "Withdrawn"), "rejected"),
        ("md", NYGARD.format(1, TITLE, "2020-01-01 Draft\n2020-02-01 Accepted"), "active"),
        ("md", NYGARD.format(1, TITLE, "on hold"), "proposed"),
        ("md", NYGARD.format(1, TITLE, "**TBD**"), "proposed"),
        ("md", NYGARD.format(1, TITLE, "Under review"), "proposed"),
        ("md", NYGARD.format(1, TITLE, "Accepted after review"), "active"),
        ("md", "# Queue on RabbitMQ\n\n## Status: Rejected\n", "rejected"),
        ("md", "Queue on RabbitMQ\n=====\n\nStatus\n------\n\nRejected\n", "rejected"),
        ("md", NYGARD.format(1, TITLE, "Awaiting approval"), "proposed"),
        ("md", NYGARD.format(1, TITLE, "Parked"), "proposed"),
        ("md", NYGARD.format(1, TITLE, "Not accepted"), "rejected"),
        ("md", NYGARD.format(1, TITLE, "Won't do"), "rejected"),
        ("md", NYGARD.format(1, TITLE, "Rechazado"), "unknown"),
        ("md", "# Queue on RabbitMQ\n\n## Estado\n\nRechazado\n", "unknown"),
        ("md", "# Queue on RabbitMQ\n\n## Estado\n\nAceptada\n", "active"),
        ("md", "# Queue on RabbitMQ\n\n**Statut** : Rejeté\n", "unknown"),
        ("md", "# Queue on RabbitMQ\n\n## 状态\n\n已拒绝\n", "unknown"),
        ("md", NYGARD.format(1, TITLE, "却下"), "unknown"),
        ("md", NYGARD.format(1, TITLE, "❌"), "unknown"),
        ("md", NYGARD.format(1, TITLE, "Accepted | Rejected | Deprecated"), "unknown"),
        ("md", NYGARD.format(1, TITLE, "Implemented"), "active"),
        ("md", NYGARD.format(1, TITLE, "Accepted. Superseded by ADR 3"), "superseded"),
        ("md", NYGARD.format(1, TITLE, "Accepted, partly superseded by ADR 3"), "active"),
        ("md", NYGARD.format(1, TITLE, "Retired"), "retired"),
        ("md", NYGARD.format(1, TITLE, "Cancelled"), "retired"),
        ("md", '+++\ntitle = "Queue on RabbitMQ"\nstatus = "draft"\n+++\n', "proposed"),
        ("md", "# Queue on RabbitMQ\n\n| Date | Status |\n|--|--|\n| 2020 | Draft |", "proposed"),
        ("md", "# Queue on RabbitMQ\n\n| Status | Draft |\n|--|--|\n| Date | 2020 |", "proposed"),
        ("md", "# [ADR-0001] Queue on RabbitMQ\n", "active"),
        ("rst", RST, "rejected"),
        ("rst", ".. _adr-1:\n\nQueue on RabbitMQ\n#####\n\n:Status: Draft\n", "proposed"),
        ("adoc", "= 1. Queue on RabbitMQ\n\n== Status\n\nDeprecated\n", "superseded"),
        ("adoc", "= Queue on RabbitMQ\n:status: proposed\n", "proposed"),
    ],
)
def test_title_and_status_are_read_as_people_write_them(suffix, text, status):
    record = adr.read(text, f"docs/adr/0001-queue.{suffix}")
    assert (record.id, record.title, record.status) == ("ADR-0001", TITLE, status)


def test_a_title_keeps_the_id_of_another_record():
    assert adr.read("# 9. Revert ADR-0003\n", "adr/0009-revert.md").title == "Revert ADR-0003"


def test_a_file_saved_on_windows_is_read_the_same(project):
    project.write("adr/0001-queue.md", "\ufeff" + MADR.format("Rejected").replace("\n", "\r\n"))
    record = project.json("show", "ADR-0001")
    assert (record["title"], record["status"]) == (TITLE, "rejected")


def test_a_superseded_adr_leads_to_its_successor(project):
    pairs = [
        ("Superceded by [2. Outbox](0002-outbox.md) on 2020/02/01", "Accepted", "0002-outbox"),
        ("Accepted", "Accepted\n\nSupersedes [1. Queue](./0001-queue.md)", "0002-outbox"),
        ("superseded by [20250610-cdn](20250610-cdn.md)", "Accepted", "20250610-cdn"),
        ("Superseded by [the new one](../adr/use-an-outbox.md).", "Accepted", "use-an-outbox"),
        ("Superseded by link:0002-outbox.adoc[Outbox]", "Accepted", "0002-outbox"),
        ("Accepted", "Accepted. Supersedes [ADR 0001]", "0002-outbox"),
        ("Accepted", "**Accepted** (supersedes ADR-1)", "0002-outbox"),
        ("Accepted", "Accepted - this replaces ADR 1", "0002-outbox"),
        ("Accepted", "Aceptado\n\nSupersedes ADR-0001", "0002-outbox"),
        ("Superseded by\n[ADR 2](0002-outbox.md)", "Accepted", "0002-outbox"),
    ]
    for case, (old, new, name) in enumerate(pairs):
        project.write(f"p{case}/adr/0001-queue.md", NYGARD.format(1, TITLE, old))
        project.write(f"p{case}/adr/{name}.md", NYGARD.format(2, "An outbox table", new))
    found = decisions(project)
    for case, (_, _, name) in enumerate(pairs):
        successors = found[f"p{case}/adr/0001-queue.md"].successors
        assert [later.path for later in successors] == [f"p{case}/adr/{name}.md"]


def test_a_pointer_quotes_the_outcome_with_its_reasons(project):
    reasons = "because\n\n* we run it already\n* it is cheap\n\nMore follows.\n"
    text = MADR.format("accepted").replace("because we run it already.\n", reasons)
    project.write("docs/decisions/0001-queue.md", text)
    told = ask(project, "why rabbitmq?")
    assert "we run it already" in told and "it is cheap" in told and "#" not in told


def test_a_decision_about_templates_is_read_and_a_blank_form_is_not(project):
    opened = Project(str(project.root))
    forms = ["0000-template", "adr-template-bare", "CONTRIBUTING", "ACME-ADR-0000-template"]
    forms += ["template", "_template", "NNNN-template", "0007-adr-template", "decision-template"]
    forms += ["NNNN-title-with-dashes", "YYYYMMDD-title", "adr-xxx", "0000-skeleton"]
    assert [name for name in forms if adr.holds_a_record(opened, f"{name}.md")] == []
    assert all(
        adr.holds_a_record(opened, n) for n in ("0022-template-engine.md", "0023-email-template.md")
    )


def test_a_file_named_like_a_form_is_read_once_it_is_filled_in(project):
    project.write("adr/template-engine.md", NYGARD.format(1, "Template engine", "Accepted"))
    project.write("adr/template-queue.md", MADR.format("accepted"))
    project.write("adr/template-short.md", NYGARD.format(1, "{Short title}", "Accepted"))
    project.write("adr/template-long.md", NYGARD.format(1, "A choice", "Proposed | Accepted"))
    project.write("adr/template-bare.md", NYGARD.format(1, "ADR template", "Proposed"))
    log = "# Decisions\n\n## Template cache\n\nStatus: accepted\n\n## Template to copy\n\nStatus:\n"
    project.write("DECISIONS.md", log)
    titles = {record.title for record in store.load(Project(str(project.root))).of("decision")}
    assert titles == {"Template engine", TITLE, "Template cache"}


def test_one_file_of_decisions_gives_a_record_for_each(project):
    log = "# Decisions\n\nOur log.\n\n## ADR-12: Queue on RabbitMQ\n\n### Status\n\nRejected\n\n"
    project.write("DECISIONS.md", f"{log}## 2024-05-06 — One binary\n\nIt is easier to ship.\n")
    listed = project.json("list", "--all")
    assert {(each["id"], each["status"], each["line"], each["date"]) for each in listed} == {
        ("ADR-12", "rejected", 5, ""),
        ("one-binary", "active", 11, "2024-05-06"),
    }
    assert ids(project, "why one binary?") == ["one-binary"]


def test_an_adr_in_the_ledger_is_shown_by_its_id(project):
    project.append("DOCS/DECISIONS.md", "\n## ADR-077: One binary\n\nIt is easier to ship.\n")
    assert project.json("show", "ADR-077")["title"] == "One binary"


def test_check_names_what_looks_like_a_record_and_is_not_read(project):
    project.write("design/0001-queue.md", NYGARD.format(1, TITLE, "Accepted"))
    project.write("adr/0002-outbox.docx", "")
    project.write("blog/2020-01-01-hello.md", "# Hello\n")
    findings = project.json("check", code=1)["findings"]
    remedies = {each["path"]: each["remedy"] for each in findings}
    assert sorted(remedies) == ["adr/0002-outbox.docx", "design/0001-queue.md"]
    assert '"design" to `adr_folders`' in remedies["design/0001-queue.md"]


def test_one_record_may_end_several_and_ends_none_that_it_replaces_in_part(project):
    statuses = ["Accepted"] * 3 + ["Accepted. Supersedes ADR 1 and ADR 2. Partly supersedes ADR 3"]
    for number, status in enumerate(statuses, 1):
        project.write(f"adr/000{number}-a.md", NYGARD.format(number, f"Queue {number}", status))
    found = [record.status for _, record in sorted(decisions(project).items())]
    assert found == ["superseded", "superseded", "active", "active"]


def test_what_is_in_doubt_is_searched_and_named_and_is_no_rule(project):
    how_to = (
        "# Decisions\n\n## Branching\n\nA zeppelin picks the path.\n\n## Next steps\n\nRead on.\n"
    )
    project.write("guide/decisions.md", how_to)
    project.write("guide/decisions/tables.md", "# Tables\n\nA balloon holds the rows.\n")
    project.write("adr/0001-queue.md", NYGARD.format(1, TITLE, "Rechazado"))
    project.write("adr/0002-plain.md", "# One binary\n")
    project.write("guide/decisions/0003-logs.md", NYGARD.format(3, "JSON logs", "Accepted"))
    assert {each["title"] for each in project.json("list", "rules")} == {"One binary", "JSON logs"}
    assert all(ids(project, word) for word in ("zeppelin", "balloon", "rabbitmq"))
    named = project.run("check").stdout
    for path in ("guide/decisions.md", "guide/decisions/tables.md", "adr/0001-queue.md"):
        assert f"{path}:" in named
    assert "0002-plain" not in named


@pytest.mark.parametrize(
    "text",
    [
        "| Status | Date |\n|--|--|\n| Accepted | 2025-01-01 |\n\n## Context\n\nA.\n\n## Decision",
        "## Contexto\n\nA.\n\n## Estado\n\nB.",
        "# Context and Problem Statement\n\nA.",
        "# Architecture Decision Record\n\nA.",
        "There is no heading.",
    ],
)
def test_a_missing_title_comes_from_the_name_of_the_file(text):
    assert adr.read(text, "docs/adr/001-drop-kafka.md").title == "Drop kafka"


def test_damage_to_the_list_of_places_changes_nothing(project):
    project.write("packages/api/adr/0001-queue.md", NYGARD.format(1, TITLE, "Accepted"))
    assert TITLE in project.session().start().context
    table = project.memory / ".cache/adr-places.table"
    whole = table.read_bytes()
    for at, damaged in enumerate((b"", bytes(len(whole)), whole.replace(b"api", b"\xff\0\xff"))):
        table.write_bytes(damaged)
        assert TITLE in project.session(name=f"s{at}").start().context
    assert project.errors == ""


def test_a_folder_that_arrives_with_a_commit_is_in_the_next_brief(project):
    project.session().start()
    project.write("packages/api/adr/0001-queue.md", NYGARD.format(1, TITLE, "Accepted"))
    project.commit()
    assert TITLE in project.session(name="next").start().context
