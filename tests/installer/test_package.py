"""The package as users get it. These tests install its dependencies from the package index."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path

import pytest
import yaml

from support.copies import clone, commit, findings, improve, plain_copier, read, succeed

SCRIPTS = "Scripts" if os.name == "nt" else "bin"


def uvx(package, *args, **options):
    run = [sys.executable, "-m", "uv", "tool", "run", "--python", sys.executable]
    return succeed(*run, "--from", package, "throughline", *args, **options)


def wheel_from(checkout, folder, through_sdist=False):
    only_wheel = [] if through_sdist else ["--wheel"]
    succeed(sys.executable, "-m", "build", "--no-isolation", *only_wheel, "-o", folder, checkout)
    return next(folder.glob("*.whl"))


def assert_improved(project):
    assert "A better rule." in read(project / "CLAUDE.md")
    assert (project / ".agents/throughline/base/later.py").exists()
    assert findings(project) == ""


def assert_plain_copier_updates(project):
    result = plain_copier("update", "--defaults", cwd=commit(project))
    assert result.returncode == 0, result.stderr
    assert_improved(project)


@pytest.fixture(scope="session")
def dependencies(once):
    """This environment's packages, but for ours. With them pip has little to fetch or compile."""

    def fill(folder):
        if os.name == "nt":
            return  # Links need a privilege there.
        for path in Path(sysconfig.get_path("purelib")).iterdir():
            if "throughline" not in path.name:
                (folder / path.name).symlink_to(path)

    return once("dependencies", fill)


@pytest.fixture
def checkout(template, dependencies, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(dependencies))
    monkeypatch.setenv("PIP_COMPILE", "false")
    monkeypatch.setenv("COPIER_CACHE_DIR", str(tmp_path / "mirrors"))
    return clone(template, tmp_path / "checkout")


def test_wheels_through_pip_and_uvx_make_and_update_with_the_checkout_gone(checkout, tmp_path):
    first = wheel_from(checkout, tmp_path / "first")
    second = wheel_from(improve(checkout), tmp_path / "second", through_sdist=True)
    checkout.rename(tmp_path / "away")
    succeed(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    pip = [sys.executable, "-m", "pip", "--python", tmp_path / "venv"]
    succeed(*pip, "install", first)

    made = succeed(tmp_path / "venv" / SCRIPTS / "throughline", "init", "project", cwd=tmp_path)
    assert "All checks passed" in made.stdout
    twin = shutil.copytree(tmp_path / "project", tmp_path / "twin")
    # This run has only the dependencies that the wheel declares.
    uvx(second, "update", tmp_path / "project", env={"PYTHONPATH": ""})

    assert_improved(tmp_path / "project")
    (tmp_path / "away").rename(checkout)
    assert_plain_copier_updates(twin)


def test_git_url_through_pipx_and_uvx_makes_a_project_that_updates_either_way(checkout, tmp_path):
    url, project = f"git+{checkout.as_uri()}", tmp_path / "project"
    homes = {name: str(tmp_path / name) for name in ("PIPX_HOME", "PIPX_BIN_DIR", "PIPX_MAN_DIR")}
    succeed(sys.executable, "-m", "pipx", "install", url, env=homes)
    succeed(tmp_path / "PIPX_BIN_DIR/throughline", "init", project, "--defaults")
    assert yaml.safe_load(read(project / ".copier-answers.yml"))["_src_path"] == url
    twin = shutil.copytree(project, tmp_path / "twin")

    improve(checkout)
    uvx(url, "update", project)

    assert_improved(project)
    assert_plain_copier_updates(twin)


def test_the_readme_command_makes_a_project_that_updates_either_way(checkout, tmp_path):
    bootstrap = [sys.executable, "bootstrap.py"]
    made = succeed(*bootstrap, "init", "../my-project", cwd=checkout)
    assert "All checks passed" in made.stdout
    twin = shutil.copytree(tmp_path / "my-project", tmp_path / "twin")

    improve(checkout)
    again = succeed(*bootstrap, "update", "../my-project", cwd=checkout)

    assert "Installing" not in again.stderr
    assert_improved(tmp_path / "my-project")
    assert_plain_copier_updates(twin)
