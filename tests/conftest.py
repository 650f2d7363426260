import hashlib
import itertools
import os
import shutil
import subprocess
import sys

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings

from support import unavailable
from support.project import CLIENTS, Project, copy_project, render, settle, snapshot_template

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# Container images often set this. Every program that a test starts would be compiled each time.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


@pytest.hookimpl(wrapper=True, optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One worker more than there are cores, as tests often wait for the disk or a client."""
    cores = yield
    return cores + 1


@pytest.fixture(scope="session")
def once(tmp_path_factory):
    """`once(name, fill)` is a folder that `fill` has filled, once for all workers. Only read it."""
    shared = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        shared = shared.parent

    def get(name, fill):
        folder, receipt = shared / name, shared / f"{name}.done"
        with FileLock(shared / f"{name}.lock"):
            if not receipt.exists():
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                fill(folder)
                receipt.touch()
        return folder

    return get


@pytest.fixture(scope="session")
def template(once):
    return once("template", snapshot_template)


@pytest.fixture(scope="session")
def rendered(template, once):
    """Render each set of answers once; tests work on copies."""

    def get(**answers):
        key = hashlib.sha256(repr(sorted(answers.items())).encode()).hexdigest()[:8]
        return once(f"rendered-{key}", lambda root: settle(render(template, root, **answers)))

    return get


@pytest.fixture
def make_project(rendered, tmp_path):
    """A committed project from these answers; `agent` is `both` unless given."""
    numbers = itertools.count(1)

    def make(folder="", **answers):
        number = next(numbers)
        root = tmp_path / (folder or f"project{number}")
        copy_project(rendered(**answers), root)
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


@pytest.fixture(scope="session")
def find_tool():
    """`find_tool("prettier")` is that program's path."""

    def find(name):
        beside_python = shutil.which(name, path=os.path.dirname(sys.executable))
        return beside_python or shutil.which(name) or unavailable(f"{name} is not on PATH")

    return find


def _real_client(variable):
    if not os.path.isfile(os.environ.get(variable, "")):
        unavailable(f"{variable} names no client; .ci/run installs the pinned one from npm")
    isolate = ["unshare", "--net", "--map-root-user", "true"]
    if not shutil.which("unshare") or subprocess.run(isolate, capture_output=True).returncode:
        unavailable(
            "the real clients need Linux with unshare, for a network namespace and a sandbox"
        )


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


@pytest.fixture(scope="session")
def real(once):
    """`real("gemini")` plays scripts on that client: see `support/any_client.py`."""
    from support.any_client import REAL

    def get(name):
        client = REAL[name]
        _real_client(client.variable)
        if name == "copilot":
            client.cache = once("copilot-unpacked", client.unpack)
        return client

    return get
