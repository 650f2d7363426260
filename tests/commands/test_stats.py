import json


def test_stats_says_what_each_rule_did(project):
    wide = project.decide("pnpm only", "--forbid-command", "npm install")
    idle = project.decide("No sudo", "--forbid-command", "sudo")
    for name in ("one", "two"):
        session = project.session(name=name)
        session.start()
        assert session.before_shell("npm install").denial
        project.run("allow", wide, "--why", "the user said so", session=name)
    session.prompt("what did we decide about pnpm?")
    session.stop("I'll remember that.")

    stats = project.json("stats")
    first, second = stats["rules"]
    assert (first["id"], first["denied"], first["lifted"], first["recalled"]) == (wide, 2, 2, 1)
    assert (second["id"], second["denied"], second["injected"]) == (idle, 0, 2)
    assert (stats["often_lifted"], stats["never_mattered"]) == ([wide], [idle])
    assert (stats["sessions"], stats["totals"]["sent_back"]) == (2, 1)
    assert stats["checks"] == {"detect_stated_rule": 1}
    text = project.run("stats").stdout
    assert "2 denied" in text and f"{idle} No sudo" in text


def test_days_leaves_out_older_receipts_and_damage_is_skipped(project):
    project.decide("pnpm only", "--forbid-command", "npm install")
    assert project.json("stats")["sessions"] == 0
    project.session().before_shell("npm install")
    [path] = project.memory.glob("_raw/.state/receipts/*")
    receipt = json.loads(path.read_text())
    older = receipt | {"at": receipt["at"] - 10 * 86400}
    path.write_text(f'{json.dumps(older)}\n{{"at": 1\n[]\n{json.dumps(receipt)}\n')
    assert project.json("stats", "--days", "7")["totals"]["denied"] == 1
    assert project.json("stats")["totals"]["denied"] == 2
    assert "--days" in project.run("stats", "--days", "0", code=2).stderr
