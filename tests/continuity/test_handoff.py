"""Parking work and picking it up again."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

NEXT = "write the tax test"
REF = "refs/throughline/handoffs/"
KEY = "ghp_" + "a1B2" * 9


def park(project, *flags, action=NEXT, **options):
    return project.json("handoff", "--stopped", "totals pass", "--next", action, *flags, **options)


def parked(project, client="claude", name="next"):
    """The brief's section on parked work."""
    brief = project.session(client, name).start().context
    assert project.errors == ""
    return brief.partition("Parked work")[2].partition("\n\n")[0]


def test_handoff_writes_the_note_the_journal_and_a_block_to_paste(project):
    project.decide("Prices are integers")
    flags = ("--why", "end of day", "--open", "VAT?", "--open", "Rounding?", "--runs", "job 41")
    printed = project.run("handoff", "--stopped", "totals pass", "--next", NEXT, *flags).stdout
    (note,) = project.json("list", "handoff")
    for said in ("totals pass", NEXT, "VAT?", "Rounding?", "job 41"):
        assert said in project.read(note["path"]) and said in printed
    assert "DEC-001 Prices are integers" in project.read(note["path"])
    assert f"resume {note['id']}" in printed
    (entry,) = project.json("list", "journal")
    assert list(entry["fields"])[:4] == ["moved", "runs", "next", "open"]
    project.run("check")


def test_checkpoint_holds_new_files_and_touches_nothing(project):
    project.write(".gitignore", "build/\n")
    project.write("a.py", "one\n")
    project.write("gone.py", "old\n")
    head = project.commit()
    project.write("a.py", "staged\n")
    project.git("add", "a.py")
    project.write("a.py", "unstaged\n")
    project.write("new file.py", "new\n")
    project.write("build/out.js", "built\n")
    (project.root / "gone.py").unlink()
    project.session().prompt("private words")
    index = (project.root / ".git/index").read_bytes()
    ref = REF + park(project)["name"]
    assert (project.root / ".git/index").read_bytes() == index
    assert project.git("rev-parse", "HEAD") == project.git("rev-parse", f"{ref}^") == head
    assert project.read("a.py") == "unstaged\n" == project.git("show", f"{ref}:a.py") + "\n"
    saved = project.git("ls-tree", "-r", "--name-only", ref)
    assert "new file.py" in saved and "DOCS/handoffs/" in saved
    assert "build/" not in saved and "gone.py" not in saved and "_raw" not in saved


def test_checkpoint_needs_no_commit_and_no_identity(project):
    shutil.rmtree(project.root / ".git")
    project.git("init", "-q")
    project.git("config", "user.useConfigOnly", "true")
    project.env = {k: v for k, v in project.env.items() if "_NAME" not in k and "_EMAIL" not in k}
    assert park(project)["checkpoint"]
    assert project.git("branch", "--list") == ""
    assert "Nothing has changed" in project.run("resume").stdout


def test_a_project_in_a_subfolder_of_its_repository_hands_off_and_is_audited(make_project):
    project = make_project("repo/my app")
    shutil.move(project.root / ".git", project.root.parent / ".git")
    project.write("cart.py", "one\n")
    project.decide("Sum in one place", "--affects", "cart.py", why="simple")
    project.commit()
    assert park(project)["checkpoint"]
    (project.root / "cart.py").unlink()
    assert project.json("resume")["files"] == ["missing: my app/cart.py"]
    project.write("DOCS/DECISIONS.md", project.read("DOCS/DECISIONS.md").replace("simple", "fast"))
    found = project.run("check", code=1).stdout
    assert "names cart.py" in found and "rewritten" in found and "2 to mend" in found


def test_without_git_the_note_is_written_and_the_gap_stated(project):
    shutil.rmtree(project.root / ".git")
    assert "not in a git repository" in park(project)["gap"]
    assert NEXT in parked(project)
    assert NEXT in project.run("resume").stdout
    assert parked(project, name="later") == ""


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("app.py", f'x = 1\nclient = Client("{KEY}")\n'),
        ("app.py", 'x = 1\nDB_PASSWORD = "k8Hq2vLw9zXp"\n'),
        ("app.ini", "DEBUG=1\nDB_PASSWORD=k9$Tq2test{Lx8Zr\n"),
        ("db.yml", "db:\n  url: postgres://shop:k8Hq2vLw@db.internal/shop\n"),
        ("pod.yaml", "- name: DB_PASSWORD\n  value: k8Hq2vLw\n"),
        ("NOTES.md", "Staging\nthe password for staging is k8Hq2vLw\n"),
        ("deploy", "\n-----BEGIN RSA PRIVATE KEY-----\n" + "MIIEow1B" * 8 + "\n"),
    ],
)
def test_checkpoint_stops_at_a_secret_and_the_note_is_still_written(project, name, text):
    project.write(name, text)
    objects = project.git("count-objects")
    made = park(project, code=1)
    assert f"{name}:2" in made["gap"] and "secret" in project.read(made["path"])
    assert project.git("count-objects") == objects and project.git("for-each-ref", REF) == ""
    (project.root / name).unlink()
    again = park(project)
    assert again["checkpoint"] and again["name"] == made["name"]
    assert len(project.json("list", "journal")) == 1


def test_ordinary_code_and_what_is_already_committed_are_no_secret(project):
    project.write("old.py", f'KEY = "{KEY}"\n')
    project.commit()
    project.append("old.py", "x = 1\n")
    project.write(
        "auth.ts",
        'const token = base64url;\nlet secret: Uint8Array;\nconst TOKEN = "token";\n'
        'login({ password: "password", apiKey: process.env.API_KEY });\nPASSWORD = password1\n'
        'if (pem.startsWith("-----BEGIN PRIVATE KEY-----")) token = "test-token-123";\n',
    )
    project.write("compose.yml", "url: postgres://postgres:postgres@db/x\nDB_PASSWORD: ${PW}\n")
    project.write(".env.example", "API_TOKEN=changeme\n")
    assert park(project)["checkpoint"]


def test_a_secret_in_the_words_of_a_handoff_is_never_written(project):
    park(project, action=f"{KEY} must be rotated")
    for path in project.memory.rglob("*.md"):
        assert "a1b2a1b2" not in (str(path) + path.read_text("utf-8")).lower()


def test_every_worktree_and_client_is_told_of_all_parked_work(project, client):
    other = project.worktree("other")
    park(project)
    park(other, action="profile the search")
    for place in (project, other):
        assert NEXT in parked(place, client) and "profile the search" in parked(place, client)
    assert "Parked work" not in project.session(client, agent="child").start().context


def test_resume_in_another_worktree_unparks_it_for_all(project):
    name = park(project)["name"]
    project.commit()
    other, third = project.worktree("other"), project.worktree("third")
    assert NEXT in parked(third)
    assert NEXT in other.run("resume", name).stdout
    assert [parked(place) for place in (project, other, third)] == ["", "", ""]
    assert project.git("status", "--porcelain") == ""


def test_parked_work_outlives_its_worktree(project):
    other = project.worktree("other")
    other.write("tax.py", "rate = 20\n")
    name = park(other)["name"]
    project.git("worktree", "remove", "--force", other.root)
    assert NEXT in parked(project)
    assert "missing: tax.py" in project.run("resume").stdout
    assert project.git("show", f"{REF}{name}:tax.py") == "rate = 20"
    assert parked(project) == ""


def test_a_note_edited_or_deleted_by_hand_is_seen(project):
    path = park(project)["path"]
    assert NEXT in parked(project)
    project.write(path, project.read(path).replace(NEXT, "ask about VAT"))
    assert "ask about VAT" in parked(project)
    (project.root / path).unlink()
    assert parked(project) == ""


def test_a_hand_typed_note_is_parked_work(project):
    project.write(
        "DOCS/handoffs/tax.md", "\ufeff# Tax\r\n\r\n## Next action\r\n\r\nAsk Finance.\r\n"
    )
    assert "next: Ask Finance." in parked(project)
    project.run("resume", "tax")
    assert parked(project) == ""


def test_resume_says_what_has_changed_since(project):
    project.decide("Prices are floats")
    project.write("kept.py", "same\n")
    project.write("cart.py", "one\n")
    park(project)
    project.write("cart.py", "two\n")
    project.git("add", "cart.py")
    project.git("commit", "-qm", "Round the total")
    project.write("tax.py", "new\n")
    project.decide("Prices are integers", "--supersedes", "DEC-001")
    since = project.run("resume").stdout.partition("Changed since")[2]
    for said in ("Round the total", "changed: cart.py", "new: tax.py", "new: DEC-002"):
        assert said in since
    assert "now superseded: DEC-001" in since and "kept.py" not in since
    assert project.run("resume").stdout == "Nothing is parked.\n"


def test_resume_asks_which_when_several_are_parked(project):
    park(project, "--name", "tax")
    park(project, "--name", "tax", action="profile the search")
    assert "tax-2" in project.run("resume", code=1).stderr
    assert NEXT in project.run("resume", "tax").stdout
    assert [note["id"] for note in project.json("resume", "--list")["parked"]] == ["tax-2"]


def test_a_name_never_reaches_outside_its_folder(project):
    assert park(project, "--name", "../../escape")["path"] == "DOCS/handoffs/escape.md"
    project.run("resume", "../INDEX", code=1)
    project.run("handoff", "--stopped", "x", "--next", "y", "--name", "../..", code=1)
    project.run("handoff", "--stopped", "x", "--next", " ", code=2)
    for kind in ("fact", "runbook", "plan", "change"):
        made = project.json("add", kind, "../../up", "--name", os.path.abspath("/tmp/../x"))
        assert made["path"].count("/") == 2 and ".." not in made["path"]
    project.run("gotcha", "../INDEX", "text", code=1)
    project.run("forget", "../INDEX", code=1)


def test_only_the_bare_word_asks_for_a_handoff(session):
    session.start()
    for word in ("handoff", "Handover.", "hand off, please"):
        assert "handoff --stopped" in session.prompt(word).context
    for other in ("what is a handoff?", "fix the handover page", "ok"):
        assert session.prompt(other).context == ""


def test_an_id_in_a_title_is_no_settled_decision(project):
    project.decide("Use a cache")
    project.decide("Finish the DEC-001 removal", "--supersedes", "DEC-001")
    project.run("handoff", "--stopped", "Halfway", "--next", "Go on")
    assert "now superseded" not in project.run("resume").stdout


def test_parked_work_outlives_a_stash(project):
    project.write("tax.py", "rate = 20\n")
    park(project)
    project.git("stash", "-u")
    assert NEXT in parked(project)
    assert "missing: tax.py" in project.run("resume").stdout
    project.git("stash", "pop")
    assert parked(project, name="later") == ""


def test_two_projects_in_one_repository_keep_their_own_checkpoints(make_project):
    api, web = make_project("repo/api"), make_project("repo/web")
    shutil.move(api.root / ".git", api.root.parent / ".git")
    shutil.rmtree(web.root / ".git")
    made = {park(project)["checkpoint"] for project in (api, web)}
    assert set(api.git("for-each-ref", "--format=%(objectname)", REF).split()) == made


def test_a_resumed_handoffs_next_step_and_questions_leave_the_brief(project):
    park(project, "--open", "Is VAT due?")
    before = project.run("brief").stdout
    assert before.count(NEXT) == before.count("Is VAT due?") == 1
    project.run("resume")
    after = project.run("brief").stdout
    assert "totals pass" in after and NEXT not in after and "VAT" not in after


def test_untracked_files_for_secrets_never_enter_a_checkpoint_and_are_named(project):
    private = [".env", "api/.ENV.local", "prod.env", "config/master.key", "id_ed25519", "a.p12"]
    private += [".git-credentials", "prod.tfvars.json"]
    for name in [*private, "keys.py"]:
        project.write(name, "k9$Tq2vLx8Zr\n")
    project.git("add", ".env")
    made = park(project)
    saved = project.git("ls-tree", "-r", "--name-only", made["checkpoint"]).split("\n")
    assert "keys.py" in saved and not set(private) & set(saved)
    assert all(name in made["gap"] for name in private)
    assert "Nothing has changed" in project.run("resume").stdout


def test_no_checkpoint_replaces_another(project):
    places = [project, project.worktree("other")]
    for place in places:
        place.write("tax.py", f"# {place.root.name}\n")
    with ThreadPoolExecutor() as pool:
        made = list(pool.map(park, places))
    assert made[0]["name"] != made[1]["name"]
    (project.root / "tax.py").unlink()
    made.append(park(project))
    # With its note and the private copy gone, the name is free again, but its ref is not.
    for note in project.memory.glob(f"**/handoffs/{made[0]['name']}.*"):
        note.unlink()
    made.append(park(project, "--name", made[0]["name"]))
    reachable = project.git("rev-list", "--glob", REF).split()
    assert len({each["checkpoint"] for each in made}.intersection(reachable)) == 4
    assert "Nothing has changed" in project.run("resume", made[0]["name"]).stdout


@pytest.mark.skipif(os.name == "nt", reason="makes a named pipe")
def test_a_checkpoint_is_made_beside_devices_inner_repositories_and_a_sparse_checkout(project):
    for name in ("hidden.txt", "far/away.py", "near/a.py"):
        project.write(name, "old\n")
    project.commit()
    project.git("sparse-checkout", "set", "near", "DOCS", ".agents")
    project.git("init", "-q", "inner")
    (project.root / "hidden.txt").unlink()
    for name in ("hidden.txt", ".bashrc"):
        os.mkfifo(project.root / name)
    project.write("outside/new.py", "new\n")
    made = park(project)
    changed = project.git("diff", "--name-status", "HEAD", made["checkpoint"], "--", ":!DOCS")
    assert changed == "A\toutside/new.py" and "inner/" in made["gap"]
