import shutil

from support.project import Project
from support.rollback import code, everything, in_force, sources

DEAD_END = "Dead end: DEC-002 (Use a cache)"


def test_a_preview_names_commits_files_and_decisions_and_changes_nothing(built):
    before = everything(built)
    preview = built.json("rollback", "--msg", 2)
    assert [commit["subject"] for commit in preview["commits"]][-1] == "Use a cache"
    assert len(preview["commits"]) == len(preview["files"]) == 4
    assert (preview["superseded"], preview["pinned"]) == (
        ["DEC-002", "DEC-003", "DEC-004"],
        ["DEC-005"],
    )
    assert "src/cache.py" in built.run("rollback", "DEC-002").stdout
    assert everything(built) == before


def test_apply_makes_a_new_commit_and_notes_the_dead_end(built):
    built.append("AGENTS.md", "- Our own rule.\n")
    head = built.commit()
    built.run("rollback", "DEC-002", "--apply", "--why", "stale prices")
    assert built.git("rev-parse", "HEAD^") == head and sources(built) == ["base.py"]
    assert in_force(built) == ["Base", DEAD_END, "Never force-push"]
    assert "Our own rule" in built.read("AGENTS.md")
    assert "stale prices" in built.session(name="next").start().context
    assert "Use a cache  [superseded by DEC-006]" in built.read("DOCS/decision_tree.txt")
    built.run("check")


def test_keep_leaves_the_decision_itself_in_force(built):
    built.run("rollback", "DEC-002", "--keep", "--apply")
    assert "Use a cache" in in_force(built) and "Warm it nightly" not in in_force(built)


def test_a_pinned_child_falls_and_what_was_replaced_returns(built):
    built.decide("Pinned child", "--pin", "--parent", "DEC-003", "--supersedes", "DEC-001")
    built.run("rollback", "DEC-002", "--apply")
    assert in_force(built) == ["Base", DEAD_END, "Never force-push"]


def test_only_keeps_unrelated_later_work(built):
    built.run("rollback", "DEC-002", "--only", "--apply")
    assert sources(built) == ["base.py", "ci.yml", "theme.css"]
    assert in_force(built) == ["Base", "Dark theme", DEAD_END, "Never force-push"]


def test_undo_restores_code_and_decisions_and_keeps_later_work(built):
    before, rules = code(built), in_force(built)
    built.run("rollback", "DEC-002", "--apply")
    built.write("later.txt", "later")
    built.commit()
    shutil.rmtree(built.memory / ".cache")
    built.run("rollback", "--undo")
    assert (code(built), in_force(built)) == ({**before, "later.txt": b"later"}, rules)
    assert "no rollback to undo" in built.run("rollback", "--undo", code=1).stderr
    built.run("check")


def test_untracked_and_ignored_files_and_uncommitted_memory_are_kept(built):
    built.append(".git/info/exclude", "*.env\n")
    built.write("src/notes.txt", "mine")
    built.write("src/local.env", "mine")
    built.append("DOCS/CURRENT_STATE.md", "\nAn uncommitted note.\n")
    built.git("add", "DOCS/CURRENT_STATE.md")
    built.run("rollback", "DEC-001", "--apply")
    assert sources(built) == ["local.env", "notes.txt"]
    assert "M  DOCS/CURRENT_STATE.md" in built.git("status", "--porcelain")
    assert "uncommitted note" in built.read("DOCS/CURRENT_STATE.md")


def test_merges_binary_files_and_renames_are_undone(built):
    built.write("logo.png", b"\x89PNG\0\1")
    built.commit()
    before = code(built)
    decision = built.decide("Rebrand")
    built.commit()
    built.git("switch", "-qc", "brand")
    built.write("logo.png", b"\x89PNG\0\2")
    built.git("mv", "src/base.py", "src/çore file.py")
    built.commit()
    built.git("switch", "-q", "main")
    built.git("merge", "--no-ff", "-qm", f"Rebrand\n\nDecision: {decision}", "brand")
    for flags in (["--only"], []):
        built.run("rollback", decision, "--apply", *flags)
        assert code(built) == before
        built.run("rollback", "--undo")
        assert "çore file.py" in sources(built)


def test_a_project_in_a_subfolder_leaves_its_siblings_alone(make_project):
    project = make_project("repo/apps/shop")
    top = Project(project.root.parents[1], project.scratch)
    shutil.move(project.root / ".git", top.root / ".git")
    top.commit()
    decision = project.decide("Use a cache")
    project.write("src/cache.py", "x")
    top.write("apps/blog/post.md", "committed")
    top.commit(f"Both\n\nDecision: {decision}")
    top.write("apps/blog/post.md", "uncommitted")
    for flags in (["--only"], []):
        project.run("rollback", decision, "--apply", *flags)
        assert sources(project) == [] and top.read("apps/blog/post.md") == "uncommitted"
        assert top.git("show", "HEAD:apps/blog/post.md") == "committed"
        project.run("rollback", "--undo")


def test_only_undoes_a_commit_with_several_trailers_once(project):
    for title in "ABC":
        project.decide(title)
    for name, trailers in (("ab", "DEC-001\nDecision: DEC-002"), ("c", "dec-003, DEC-0021")):
        project.write(f"src/{name}", "the same text\n")
        project.commit(f"Work\n\nDecision: {trailers}")
    assert "also carries out DEC-001" in project.run("rollback", "DEC-002", "--only").stdout
    project.run("rollback", "DEC-002", "--only", "--apply")
    assert project.json("rollback", "DEC-001", "--only", "--apply")["commits"] == []
    assert sources(project) == ["c"] and "A" not in in_force(project)
    project.run("rollback", "--undo")
    project.run("rollback", "--undo")
    project.run("rollback", "DEC-001", "--only", "--apply")
    assert sources(project) == ["c"]


def test_only_undoes_just_the_second_try_at_a_kept_decision(built):
    built.run("rollback", "DEC-004", "--keep", "--apply")
    built.write("src/theme.css", "Another try\n")
    built.commit("Again\n\nDecision: DEC-004")
    built.write("src/later.py", "Dark theme\n")
    built.commit()
    undone = built.json("rollback", "DEC-004", "--only", "--apply")["commits"]
    assert [commit["subject"] for commit in undone] == ["Again"]
    assert sources(built) == ["base.py", "cache.py", "later.py", "warm.py"]


def test_keep_leaves_every_decision_of_the_message_in_force(project):
    project.session().prompt("Use Postgres, and cents.")
    project.decide("Postgres")
    project.decide("Cents")
    project.write("src/db.py", "work")
    project.commit()
    assert project.json("rollback", "--msg", 1, "--keep", "--apply")["superseded"] == []
    assert sources(project) == []


def test_the_file_that_a_rulebook_links_to_is_not_rolled_back(built):
    built.write("team/rules.md", built.read("AGENTS.md"))
    (built.root / "AGENTS.md").unlink()
    (built.root / "AGENTS.md").symlink_to("team/rules.md")
    built.commit()
    built.run("rollback", "DEC-002", "--apply")
    assert "working agreement" in built.read("AGENTS.md")


def test_files_folders_and_links_swap_places_on_a_detached_head(project):
    src = project.root / "src"
    project.write("src/file", "file")
    project.write("src/folder/inner", "inner")
    (src / "link").symlink_to("folder")
    project.commit()
    project.decide("Reshape")
    before = code(project)
    shutil.rmtree(src)
    for name in ("file/inner", "folder", "link/inner"):
        project.write(f"src/{name}", "new")
    project.commit()
    project.git("switch", "-q", "--detach")
    after = code(project)
    project.run("rollback", "DEC-001", "--apply", cwd=src / "file")
    assert code(project) == before and (src / "link").is_symlink()
    project.run("rollback", "--undo")
    assert code(project) == after


def test_two_rollbacks_in_a_worktree_with_the_files_layout_undo_in_turn(make_project):
    main = make_project(record_layout="files")
    for title in "ABC":
        main.decide(title)
        main.write(f"src/{title}", title)
        main.commit()
    side = main.worktree("side")
    side.run("rollback", "DEC-003", "--apply")
    side.run("rollback", "DEC-002", "--apply")
    assert (sources(side), sources(main)) == (["A"], ["A", "B", "C"])
    side.run("rollback", "--undo")
    assert sources(side) == ["A", "B"]
    side.run("rollback", "--undo")
    assert sources(side) == in_force(side) == ["A", "B", "C"]


def test_the_dead_end_rejects_no_later_decision_on_another_matter(built):
    built.run("rollback", "DEC-002", "--apply")
    rejected = built.json("show", "DEC-006")["fields"]["rejected"]
    assert rejected == ["redis — rolled back", "Warm it nightly — rolled back"]


def test_undo_says_so_when_a_stash_has_taken_the_note(built):
    built.run("rollback", "DEC-004", "--apply")
    built.git("stash")
    assert "is not in the memory" in built.run("rollback", "--undo").stdout
    assert "theme.css" in sources(built)


def test_our_marked_lines_outlast_a_rollback_and_its_undoing(project):
    project.write("Dockerfile", "COPY . .\n")
    project.write(".dockerignore", "old\n")
    project.commit()
    decision = project.decide("Ship it")
    project.write(".dockerignore", "new\n")
    project.write(".containerignore", "new\n")
    project.run("check", "--fix", code=None)
    project.commit()
    before = code(project)
    project.run("rollback", decision, "--apply")
    assert project.read(".dockerignore").startswith("old\n")
    for name in (".dockerignore", ".containerignore"):
        assert "/DOCS/_raw/" in project.read(name) and "new" not in project.read(name)
    project.run("rollback", "--undo")
    assert code(project) == before


def test_its_commit_keeps_the_rules_on_branches_and_messages(built):
    flags = ("--protect-branch", "main", "--require-message", r"^(fix|revert): ")
    rule = built.decide("Reviewed and conventional", "--pin", *flags)
    head = built.commit()
    assert rule in built.json("rollback", "DEC-004")["obstacle"]
    assert "git switch -c" in built.run("rollback", "DEC-004", "--apply", code=1).stderr
    assert built.git("rev-parse", "HEAD") == head
    built.git("switch", "-qc", "back")
    for flags in (["DEC-004", "--apply"], ["--undo"]):
        built.run("rollback", *flags)
        assert built.git("log", "-1", "--format=%s").startswith("revert: ")
