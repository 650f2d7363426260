import compileall
import itertools
import os
import shutil
import subprocess

import pytest
from hypothesis import HealthCheck, settings

from support.project import CLIENTS, Project, git, render, snapshot_template

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    return snapshot_template(tmp_path_factory.mktemp("template"))


@pytest.fixture(scope="session")
def rendered(template, tmp_path_factory):
    """Render each set of answers once; tests work on copies."""
    made = {}

    def get(**answers):
        key = repr(sorted(answers.items()))
        if key not in made:
            made[key] = root = render(template, tmp_path_factory.mktemp("rendered"), **answers)
            compileall.compile_dir(root / ".agents/throughline", quiet=2)
            git(root, "init", "-qb", "main")
            git(root, "add", "-A")
            git(root, "commit", "-qm", "Add Throughline")
        return made[key]

    return get


@pytest.fixture
def make_project(rendered, tmp_path):
    """A committed project from these answers; `agent` is `both` unless given."""
    numbers = itertools.count(1)

    def make(folder="", **answers):
        number = next(numbers)
        root = tmp_path / (folder or f"project{number}")
        shutil.copytree(rendered(**answers), root, symlinks=True)
        return Project(root, tmp_path / f"scratch{number}")

    return make


@pytest.fixture
def project(make_project):
    return make_project()


@pytest.fixture(params=CLIENTS)
def client(request):
    return request.param


@pytest.fixture
def session(project, client):
    """A session of each client in turn, not yet started."""
    return project.session(client)


def _real_client(variable):
    """Skip where a client cannot run, except in CI, where that is a failure."""
    stop = pytest.fail if os.environ.get("THROUGHLINE_REQUIRE_CLIENTS") else pytest.skip
    if not os.path.isfile(os.environ.get(variable, "")):
        stop(f"{variable} names no client; .ci/run installs the pinned one from npm")
    isolate = ["unshare", "--net", "--map-root-user", "true"]
    if not shutil.which("unshare") or subprocess.run(isolate, capture_output=True).returncode:
        stop("the real clients need Linux with unshare, for a network namespace and a sandbox")


@pytest.fixture(scope="session")
def real_claude():
    _real_client("CLAUDE_CODE_BIN")
    from support import claude_client

    return claude_client


@pytest.fixture(scope="session")
def real_codex():
    _real_client("CODEX_BIN")
    from support import codex_client

    return codex_client
