"""A rule that guards nothing is named at the start, and `check --fix` follows a rename."""

import os
import shutil

import pytest


@pytest.fixture
def shop(project):
    for name in ("vendor/lib/a.js", "vendor/b.js", "src/cart.py", "src/api/orders.js"):
        project.write(name, f"The content of {name}\n" * 5)
    project.commit()
    return project


def start(project):
    answer = project.session().start()
    assert project.errors == ""
    return answer


def affects(project):
    return project.json("show", "DEC-001")["fields"]["affects"]


@pytest.mark.parametrize("how", ["committed", "staged", "unstaged"])
def test_a_protected_folder_is_named_and_followed(shop, how):
    shop.decide("Leave the vendor folder", "--forbid-path", "vendor/**")
    shop.commit()
    assert "guards nothing" not in start(shop).context
    (shop.root / "vendor").rename(shop.root / "third_party")
    if how != "unstaged":
        shop.git("add", "-A")
    if how == "committed":
        shop.commit()
    status, told = shop.git("status", "--porcelain"), start(shop)
    assert "DEC-001 names vendor/**" in told.context and "third_party/**" in told.notice
    assert shop.git("status", "--porcelain") == status
    shop.run("check", code=1)
    assert len(shop.json("check", "--fix")["fixed"]) == 1
    for folder in ("third_party", "vendor"):
        assert shop.session().before_edit(f"{folder}/new.js", "x").denial
    assert "guards nothing" not in start(shop).context


@pytest.mark.parametrize(
    ("pattern", "moves", "followed"),
    [
        ("src/cart.py", ["src/cart.py src/bag.py", "src/bag.py src/basket.py"], "src/basket.py"),
        ("cart.py", ["src/cart.py src/basket.py"], "src/basket.py"),
        ("src/api/*.js", ["src/api/orders.js src/api/orders.ts"], "src/api/*.ts"),
        ("src/api/", ["src app"], "app/api/"),
        # `vendor/**` would also cover what was there before.
        ("src/api/**", ["src/api/orders.js vendor/orders.js"], "vendor/orders.js"),
    ],
)
def test_affects_follows_its_files_and_grows_no_wider(shop, pattern, moves, followed):
    shop.decide("Sum in one place", "--affects", f"{pattern}, web/**")
    for move in moves:
        start(shop)
        shop.git("mv", *move.split())
        shop.commit()
    told = start(shop)
    assert f"renamed to {followed}" in told.context and not told.notice
    shop.run("check", "--fix")
    assert affects(shop) == [f"{followed}, web/**"]


@pytest.mark.parametrize("typed", [True, False])
def test_a_rule_against_bringing_a_folder_back_does_not_follow_it(shop, typed):
    shop.git("mv", "vendor", "third_party")
    shop.commit()
    if typed:
        shop.append("DOCS/DECISIONS.md", "\n## DEC-1 - Gone\n- Why: w\n- Forbid path: vendor/**\n")
    else:
        shop.decide("Gone", "--forbid-path", "vendor/**")
    assert "guards nothing" not in start(shop).context
    assert shop.json("check", "--fix")["fixed"] == []


def test_a_rule_that_cannot_be_used_is_told_to_the_user(shop):
    shop.append("DOCS/DECISIONS.md", "\n## DEC-1 - No eval\n- Why: w\n- Forbid pattern: `eval(`\n")
    assert "DEC-001 cannot be used" in start(shop).notice


def test_a_start_after_a_commit_does_not_look_for_renames_again(shop):
    shop.decide("Later", "--affects", "web/**")
    start(shop)
    shop.commit()
    spy = shop.scratch / "spy/git"
    spy.parent.mkdir()
    spy.write_text(f'#!/bin/sh\necho "$@" >> {spy}.log\nexec {shutil.which("git")} "$@"\n')
    spy.chmod(0o755)
    shop.session(env={"PATH": f"{spy.parent}{os.pathsep}{shop.env['PATH']}"}).start()
    log = spy.with_suffix(".log")
    assert not log.exists() or "diff" not in log.read_text()
