"""Code and decisions go together, however the history was made."""

import datetime

from support.rollback import in_force, sources
from throughline import clients


def carry_out(project, title):
    decision = project.decide(title)
    project.write(f"src/{title}", title)
    project.commit(f"{title}\n\nDecision: {decision}")
    return decision


def test_a_decision_that_was_merged_later_goes_with_its_code(make_project):
    project = make_project(record_layout="files")
    carry_out(project, "Base")
    project.git("switch", "-qc", "side")
    kafka = carry_out(project, "Kafka")
    project.git("switch", "-q", "main")
    earlier = project.decide("Cents")
    cache = carry_out(project, "Cache")
    project.git("merge", "-q", "--no-edit", "side")
    assert kafka < earlier < cache
    assert sorted(project.json("rollback", cache, "--apply")["superseded"]) == [kafka, cache]
    assert sources(project) == ["Base"]


def test_a_decision_from_a_time_zone_where_it_is_yesterday_ends_alone(project):
    carry_out(project, "Base")
    project.decide("Cents")
    cache = project.decide("Cache")
    today = project.json("show", cache)["date"]
    yesterday = str(datetime.date.fromisoformat(today) - datetime.timedelta(days=1))
    record = project.json("show", cache)["fields"]["recorded"][0]
    ledger = project.read("DOCS/DECISIONS.md")
    project.write("DOCS/DECISIONS.md", ledger.replace(record, record.replace(today, yesterday)))
    project.write("src/Cache", "x")
    project.commit()
    assert project.json("rollback", cache)["superseded"] == [cache]


def test_a_personal_decision_outlasts_a_rollback(project):
    cache = carry_out(project, "Cache")
    mine = project.decide("Answer in German", "--personal")
    assert project.json("rollback", cache)["superseded"] == [cache]
    assert "is personal" in project.run("rollback", mine, code=1).stderr


def test_a_team_that_squashes_can_roll_back(project):
    project.git("switch", "-qc", "side")
    cents = carry_out(project, "Cents")
    cache = carry_out(project, "Cache")
    project.write("src/typo", "x")
    project.commit("Mend a typo")
    project.git("switch", "-q", "main")
    project.git("merge", "-q", "--squash", "side")
    project.git("commit", "-q", "--no-edit")

    only = project.json("rollback", cache, "--only")
    assert len(only["commits"]) == 1 and only["superseded"] == [cache]
    assert (
        f"also carries out {cents}" in only["warnings"][0] and "other work" in only["warnings"][1]
    )

    offered = project.run("rollback", cache, code=1).stderr.split("`")[1::2]
    whole, own = (command.split() for command in offered)
    assert sorted(project.json(*whole)["superseded"]) == [cents, cache]
    project.run(*own, "--apply")
    assert sources(project) == ["Cents"] and "Cents" in in_force(project)
    assert "no commit" in project.run("rollback", cache, "--to", "nothing", code=1).stderr


def test_only_follows_a_file_that_was_renamed_and_edited_since(project):
    lines = [f"line {number}\n" for number in range(20)]
    project.write("src/old", "".join(lines))
    project.commit()
    decision = project.decide("Shout")
    project.write("src/old", "".join(["FIRST\n", *lines[1:]]))
    project.commit(f"Shout\n\nDecision: {decision}")
    project.git("mv", "src/old", "src/new")
    project.append("src/new", "last\n")
    project.commit()
    project.run("rollback", decision, "--only", "--apply")
    assert project.read("src/new") == "".join([*lines, "last\n"])


def test_work_that_was_uncommitted_at_the_decision_is_announced(project):
    project.write("src/earlier", "x")
    cache = carry_out(project, "Cache")
    assert "uncommitted changes in 1 of the files" in project.run("rollback", cache).stdout


def test_no_file_of_any_client_is_rolled_back(make_project):
    project = make_project(clients=list(clients.facts()))
    installed = project.git("ls-files", "--", ":!DOCS", ":!.agents/throughline").split("\n")
    decision = project.decide("Cache")
    for name in [*installed, "GEMINI.md", "cache"]:
        with open(project.root / name, "a") as file:
            file.write("\n")
    project.commit()
    assert len(installed) > len(clients.facts())
    assert [file["path"] for file in project.json("rollback", decision)["files"]] == ["cache"]
