"""What `check` finds when the memory and the code part ways, and what it must leave alone."""

import os
import shutil

import pytest

from support.project import Project, git

LEDGER = "DOCS/DECISIONS.md"


def problems(project):
    found = project.json("check", code=None)["findings"]
    return [f"{finding['path']}:{finding['line']} {finding['problem']}" for finding in found]


def the_problem(project):
    (problem,) = problems(project)
    return problem


def edit(project, name, old, new):
    assert old in project.read(name)
    project.write(name, project.read(name).replace(old, new))


def brief(project):
    context = project.session().start().context
    assert project.errors == ""
    return context


@pytest.fixture
def shop(project):
    project.write("src/cart.py", "def total():\n    return 1\n")
    project.commit()
    return project


def test_a_path_that_is_gone_is_found_and_one_yet_to_come_is_not(shop):
    shop.decide("Sum in one place", "--affects", "src/cart.py")
    shop.decide("Strict types", "--affects", "web/**, src/new.py, all the payment code, billing")
    shop.run(
        "add", "runbook", "Export", "--body", "Open out/report.csv with Node.js\ncurl a.io:ssh"
    )
    assert problems(shop) == []
    shop.git("mv", "src/cart.py", "src/basket.py")
    assert "DEC-001 names src/cart.py, which no longer exists" in the_problem(shop)
    shop.commit()
    assert "src/cart.py" in the_problem(shop)
    shop.run("set", "DEC-001", "--affects", "src/basket.py")
    assert problems(shop) == []


def test_a_function_that_a_flow_names_must_exist(shop):
    shop.run("add", "flow", "Checkout", "--body", "`cart.py:total` sums it, see src/cart.py:2")
    assert problems(shop) == []
    edit(shop, "src/cart.py", "total", "subtotal")
    assert "cart.py:total" in the_problem(shop)


def test_a_fact_must_name_source_that_exists_unless_git_ignores_it(shop):
    shop.write(".gitignore", "src/built.py\n")
    shop.run("add", "fact", "The build writes src/built.py from upstream's lib/core.js")
    assert problems(shop) == []
    shop.run("add", "fact", "Rates live in src/rates.py")
    assert "src/rates.py" in the_problem(shop)


def test_documents_that_were_in_the_folder_before_the_memory_are_left_alone(project):
    shutil.rmtree(project.root / ".git")
    project.git("init", "-q")
    project.write("DOCS/guide.md", "See [the API](api.html).\n")
    project.git("add", "DOCS/guide.md")
    project.git("commit", "-qm", "Write a guide")
    assert problems(project) == []
    project.write("DOCS/stray.md", "See [more](more.md).\n")
    project.commit()
    assert "DOCS/stray.md" in the_problem(project)


def test_a_dangling_link_is_found(shop):
    body = (
        "See [the cart](../../src/cart.py), [docs](https://a.invalid/x.md), `[x](y.md)`, a[i](b.c)"
    )
    shop.run("add", "runbook", "Deploy", "--body", body)
    assert problems(shop) == []
    shop.append("DOCS/runbooks/deploy.md", "See [the notes](notes.md).\n")
    assert "dangling link to notes.md" in the_problem(shop)


def test_a_file_that_git_ignores_may_link_to_nothing(project):
    project.write("DOCS/mine.local.md", "See [more](more.md).\n")
    assert "dangling link" in the_problem(project)
    project.write(".gitignore", "*.local.md\n")
    assert problems(project) == []


def test_fix_marks_a_finished_plan_and_lists_a_stray_one(project):
    project.run("add", "plan", "Get it done", "--body", "Sum the cart")
    edit(project, "DOCS/plans/get-it-done.md", "[ ]", "[x]")
    assert "finished but listed as in progress" in the_problem(project)
    project.write("DOCS/plans/search.md", "# Search\n- [ ] Index\n")
    assert len(project.json("check", "--fix")["fixed"]) == 2
    assert project.read("DOCS/BUILD_TRACKER.md").endswith(
        "1. [Get it done](plans/get-it-done.md) — done\n"
        "2. [Search](plans/search.md) — in progress\n"
    )


def test_a_plan_with_no_items_is_named(project):
    project.write("DOCS/plans/search.md", "# Search\nSome day.\n")
    project.append("DOCS/BUILD_TRACKER.md", "1. Search\n")
    assert "no checkable item" in the_problem(project)


@pytest.mark.parametrize("layout", ["ledger", "files"])
def test_a_rewritten_decision_is_found_until_it_is_restored(make_project, layout):
    project = make_project(record_layout=layout)
    project.decide("Package manager", "--chosen", "pnpm")
    path = project.json("show", "DEC-001")["path"]
    project.commit()
    edit(project, path, "Chosen: pnpm", "Chosen: npm")
    assert "DEC-001 was rewritten" in the_problem(project)
    project.commit()
    project.decide("Tabs")
    project.commit()
    assert "`Chosen`" in the_problem(project)
    edit(project, path, "Chosen: npm", "Chosen: pnpm")
    project.commit()
    assert problems(project) == []


def test_a_removed_decision_is_found_but_not_a_reverted_or_amended_one(project):
    project.decide("pnpm only", why="two lokfiles")
    project.commit()
    project.decide("Tabs")
    project.commit()
    project.git("revert", "--no-edit", "HEAD")
    edit(project, LEDGER, "lokfiles", "lockfiles\n- Amended: a typo")
    assert problems(project) == []
    project.write(LEDGER, "# Decisions\n")
    assert "removed" in the_problem(project)


def test_ordinary_upkeep_is_no_rewrite(project):
    project.decide("Draft", "--status", "proposed", why="unsure")
    project.decide("pnpm only", "--tags", "tools", why="two lockfiles drifted and broke CI")
    project.commit()
    project.run("set", "DEC-001", "--why", "sure", "--status", "active")
    project.run("set", "DEC-002", "--tags", "ci", "--pin", "--forbid-command", "npm i")
    project.decide("Bun only", "--supersedes", "DEC-002")
    project.commit()
    edit(project, LEDGER, "drifted and", "drifted\n  and")
    project.write(LEDGER, "\ufeff" + project.read(LEDGER).replace("\n", "\r\n"))
    project.commit()
    assert problems(project) == []
    project.write(
        "DOCS/decisions/DEC-001-moved.md", project.read(LEDGER).replace("(INDEX", "(../INDEX")
    )
    project.write(LEDGER, "# Decisions\n")
    project.commit()
    assert problems(project) == []
    git(project.scratch, "clone", "-q", "--depth", "1", project.root.as_uri(), "shallow")
    assert problems(Project(project.scratch / "shallow", project.scratch)) == []


def test_renumbering_is_no_rewrite(project):
    other = project.clone("other")
    for place, title in ((project, "pnpm only"), (other, "Tabs")):
        place.decide(title)
        place.commit()
    project.git("pull", "-q", "--no-rebase", "--no-edit", other.root, check=False)
    project.run("check", "--fix")
    project.commit()
    assert problems(project) == []


def test_a_fact_is_stale_once_its_file_changes_and_until_it_is_confirmed(shop):
    shop.append("src/cart.py", "# not yet committed\n")
    shop.run("add", "fact", "Totals are in pence", "--affects", "src/**")
    assert "STALE" not in brief(shop)
    edit(shop, "src/cart.py", "1", "2")
    assert "Totals are in pence (STALE" in brief(shop)
    shop.commit()
    shop.run("set", "totals-are-in-pence", "--tags", "money")
    assert "stale: src/cart.py changed" in the_problem(shop)
    shop.run("set", "totals-are-in-pence", "--status", "active")
    assert problems(shop) == [] and "STALE" not in brief(shop)


@pytest.mark.parametrize("committed", [True, False])
def test_a_hand_typed_fact_is_stale_until_it_is_edited(shop, committed):
    fact = shop.write("DOCS/facts/pence.md", "# Totals are in pence\nSee `src/cart.py`.\n")
    if committed:
        shop.commit()
    assert problems(shop) == []
    edit(shop, "src/cart.py", "1", "2")
    assert "stale" in the_problem(shop)
    fact.write_text("# Totals are in pounds\nSee `src/cart.py`.\n")
    assert problems(shop) == []
    shop.commit()
    assert problems(shop) == []


def test_a_clone_or_a_checkout_makes_no_fact_stale(shop):
    shop.run("add", "fact", "Totals are in pence", "--body", "See src/cart.py")
    shop.write("DOCS/facts/typed.md", "# Carts expire\n- Affects: src/cart.py\n")
    shop.commit()
    git(shop.scratch, "clone", "-q", "-c", "core.autocrlf=true", shop.root, "windows")
    clone = Project(shop.scratch / "windows", shop.scratch)
    later = (clone.root / "src/cart.py").stat().st_mtime + 60
    os.utime(clone.root / "src/cart.py", (later, later))
    assert problems(clone) == [] and "STALE" not in brief(clone)


def test_the_audit_works_without_git(shop):
    shutil.rmtree(shop.root / ".git")
    shop.run("add", "fact", "Totals are in pence", "--affects", "src/cart.py")
    edit(shop, "src/cart.py", "1", "2")
    assert "stale" in the_problem(shop)


def test_a_secret_in_any_memory_file_is_found_and_never_repeated(project):
    key = "ghp_" + "a1B2" * 9
    project.write("DOCS/facts/ci.md", f"# CI\n\n- Description: it uses {key}\n")
    project.append("DOCS/STATECHART.md", f"{key}\n")
    assert len(problems(project)) == 2 and "DOCS/facts/ci.md:3" in problems(project)[1]
    assert key not in project.run("check", code=1).stdout + brief(project)


def test_a_damaged_cache_costs_nothing(shop):
    shop.run("add", "fact", "Totals are in pence")
    brief(shop)
    shop.write("DOCS/.cache/facts.table", "3 ")
    assert "Totals are in pence" in brief(shop)


def test_a_path_that_is_meant_to_be_gone_is_no_finding(shop):
    shop.decide("No cart", "--affects", "src/cart.py", "--forbid-path", "src/cart.py")
    shop.git("rm", "-q", "src/cart.py")
    shop.commit()
    shop.run("add", "fact", "The basket replaced src/cart.py")
    assert problems(shop) == []


@pytest.mark.parametrize(
    "path", ["app/(shop)/cart/page.tsx", "src/routes/+page.ts", "src/[id].tsx", "src/$id/a.tsx"]
)
def test_a_route_file_is_read_as_one_path(shop, path):
    shop.write(path, "export function load() {}\n")
    shop.run("add", "flow", "Cart", "--body", f"It starts ({path}:load)")
    assert problems(shop) == []
    (shop.root / path).unlink()
    shop.write("app/other.ts", "")
    assert f"names {path}," in the_problem(shop)


def test_code_in_double_brackets_is_no_link(project):
    project.decide("Mark results [[nodiscard]], and index as x[[1]] or x[[name]]")
    assert problems(project) == []


def test_a_comparison_that_was_turned_round_is_a_rewrite(project):
    project.decide("Keep retries <= 3")
    project.commit()
    edit(project, LEDGER, "<= 3", ">= 3")
    assert "rewritten" in the_problem(project)
