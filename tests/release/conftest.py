"""A project that a release made and filled, and the same project after each kind of update."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from support import unavailable
from support.copies import installer, plain_copier
from support.history import record_everything, record_what_came_later
from support.project import REPO, Project, copy_project, git, settle

#: Oldest first.
RELEASES = ("4230ebe", "c0b3e2b")


@pytest.fixture(scope="session")
def checkout(template, once):
    """The latest release with its history, and then the working tree as one commit."""
    for release in RELEASES:
        if not git(REPO, "rev-parse", "--verify", "-q", f"{release}^{{commit}}", check=False):
            unavailable(f"this clone lacks the release {release}; run `git fetch --unshallow`")

    def fill(folder):
        git(folder, "clone", "-q", "--no-tags", "--no-checkout", REPO, ".")
        git(folder, "reset", "-q", "--soft", RELEASES[-1])
        shutil.copytree(template, folder, ignore=shutil.ignore_patterns(".git"), dirs_exist_ok=True)
        git(folder, "add", "-A")
        git(folder, "commit", "-qm", "Today")

    return once("release-checkout", fill)


@pytest.fixture(scope="session", params=RELEASES)
def release(request):
    return request.param


@pytest.fixture(scope="session")
def released(release, checkout, once):
    def fill(folder):
        root = folder / "shop"
        answers = ("-d", "goal=Sell books online.", "-d", "agent=both", "-d", "record_layout=files")
        done = plain_copier("copy", "--defaults", "--vcs-ref", release, *answers, checkout, root)
        assert done.returncode == 0, done.stderr
        settle(root)
        project = Project(root, folder / "home")
        record_everything(project)
        if release != RELEASES[0]:
            record_what_came_later(project)

    return once(f"release-{release}", fill) / "shop"


@dataclass
class Update:
    #: Copies from just before and just after the update. Only read them.
    before: Path
    after: Path
    #: Where it took place, with a session under way and the release's caches still valid.
    in_place: Path


@pytest.fixture(scope="session", params=["throughline", "copier"])
def updater(request):
    return request.param


@pytest.fixture(scope="session")
def run_update(updater, checkout):
    def run(root):
        if updater == "throughline":
            done = installer(checkout, "update", root)
        else:
            done = plain_copier("update", "--defaults", cwd=root)
        assert done.returncode == 0, done.stdout + done.stderr

    return run


@pytest.fixture(scope="session")
def update(release, updater, run_update, released, once):
    def fill(folder):
        root = folder / "shop"
        copy_project(released, root)
        _begin_a_session(Project(root, folder / "home"))
        copy_project(root, folder / "before")
        run_update(root)
        copy_project(root, folder / "after")

    folder = once(f"release-{release}-{updater}", fill)
    return Update(folder / "before", folder / "after", folder / "shop")


def _begin_a_session(project):
    session = project.session(name="live")
    session.start()
    session.prompt("Why pnpm? Then reproduce the lockfile bug.")
    project.run("allow", "DEC-001", "--why", "the user asked", session=session.id)
    assert not session.before_shell("npm install").denial
    session.after_shell("npm install", 1, "ERESOLVE")
    project.commit()


@pytest.fixture
def old(update, tmp_path):
    """A copy of the project that still runs the release."""
    copy_project(update.before, tmp_path / "old")
    return Project(tmp_path / "old", tmp_path / "old-home")


@pytest.fixture
def project(update, tmp_path):
    """A copy of the updated project, with the update committed."""
    copy_project(update.after, tmp_path / "shop")
    updated = Project(tmp_path / "shop", tmp_path / "home")
    updated.commit("Update Throughline")
    yield updated
    assert updated.errors == ""
