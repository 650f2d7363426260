"""Search by meaning, with the real MiniLM and with a mock of Ollama."""

import os
import re
import sqlite3
import sys
from contextlib import closing

import pytest

from support.recall import ask, ids, mock_ollama, say
from throughline.base import Refusal
from throughline.recall import embedding
from throughline.recall.minilm import _failure_of

_PASSED_ON = ("PIP_", "HF_", "SSL_", "REQUESTS_", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
OLLAMA = ("semantic", "enable", "--ollama", "tiny-embed")


@pytest.fixture
def project(project):
    project.decide("Auth uses JWT", why="stateless servers")
    project.decide("pnpm only", why="two lockfiles drifted")
    project.decide("Use Postgres", why="we need transactions")
    return project


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def minilm(project, shared_cache):
    project.env["XDG_CACHE_HOME"] = str(shared_cache)
    network = {k: v for k, v in os.environ.items() if k.upper().startswith(_PASSED_ON)}
    done = project.run("semantic", "enable", env=network, code=None)
    if "Cannot download" in done.stderr or "Cannot install" in done.stderr:
        pytest.skip(f"the model cannot be fetched here: {done.stderr[-300:]}")
    assert done.returncode == 0 and "100%" in done.stderr, done.stderr


@pytest.fixture
def ollama(project):
    with mock_ollama() as server:
        project.run(*OLLAMA, env=server.env)
        server.texts.clear()
        yield server


def test_a_python_with_no_build_of_the_runtime_is_named_and_not_the_network():
    pip = ("-m", "pip", "install", "--no-index", "--dry-run", "onnxruntime==0")
    why = _failure_of(sys._base_executable, *pip)
    assert f"no build for Python 3.{sys.version_info.minor}" in why and "network" not in why


def embedded(project):
    with closing(sqlite3.connect(project.memory / ".cache/vectors.db")) as db:
        return {key for (key,) in db.execute("SELECT key FROM vectors WHERE key < 1000")}


def test_login_finds_auth_until_it_is_disabled(project, minilm):
    """By the command, which waits for the model. A prompt gives up on a busy machine."""
    assert ids(project, "what did we decide about login?") == ["DEC-001"]
    assert ids(project, "login") == ["DEC-001"]
    assert ids(project, "what did we decide about the mascot?") == []
    project.decide("Puppies are welcome in the office")
    assert "DEC-004" in ids(project, "did we allow dogs at the workplace?")
    project.run("semantic", "disable")
    assert ids(project, "login") == [] and project.errors == ""


def test_new_text_is_found_by_meaning_at_the_next_prompt(project, ollama):
    project.decide("One car for the team")
    assert "DEC-004" in ask(project, "what did we decide about the automobile?")


def test_a_broken_environment_falls_back_on_keywords_and_says_so(project, minilm, shared_cache):
    model = shared_cache / "throughline/minilm/model_quantized.onnx"
    aside = model.rename(model.with_suffix(".aside"))
    try:
        told = ask(project, "what did we decide about pnpm workspaces?")
    finally:
        aside.rename(model)
    assert "DEC-002" in told and "keywords only" in told


def test_ollama_is_asked_only_where_a_look_back_is_in_doubt(project, ollama):
    for prompt in ("make this button blue", "what is a closure?", "why pnpm?"):
        ask(project, prompt)
    assert ollama.texts == []
    assert "DEC-001" in ask(project, "what did we decide about login?")


def test_keywords_answer_when_ollama_is_gone(project):
    with mock_ollama() as server:
        project.run(*OLLAMA, env=server.env)
    answer = project.json("recall", "pnpm workspaces")
    assert answer["found"] and "Ollama does not answer" in answer["notes"][0]


def test_look_backs_work_off_a_backlog_from_its_newest_end(project, ollama):
    say(project, *(f"note {number}" for number in range(99)), "my car is red")
    assert "my car is red" in ask(project, "what did I say about the automobile?")
    project.run("recall", "login")
    assert len(embedded(project)) == 100


def test_forgetting_removes_the_vector_and_no_other(project, ollama):
    say(project, "my car is red", "the sky is blue")
    assert ids(project, "automobile") == ["msg 1"]
    project.run("forget", "--msg", 1)
    assert embedded(project) == {2} and ids(project, "automobile") == []


def test_a_text_that_ollama_refuses_as_too_long_is_shortened(project):
    say(project, "my car is red " + "0123456789" * 140, "the sky is blue")
    with mock_ollama() as server:
        project.run(*OLLAMA, env=server.env)
        assert embedded(project) == {1, 2} and ids(project, "automobile") == ["msg 1"]


def test_damaged_vectors_change_no_answer(project, ollama):
    whole = (project.memory / ".cache/vectors.db").read_bytes()
    for damaged in (b"\xa5" * 9000, whole[:-900] + bytes(900), b""):
        project.write("DOCS/.cache/vectors.db", damaged)
        assert ids(project, "login") == ["DEC-001"]


def test_the_setting_does_not_travel_with_the_project(project, ollama):
    project.commit()
    assert ids(project.clone("other"), "login") == [] and ollama.texts == []


def test_a_model_that_ollama_lacks_is_refused(project):
    with mock_ollama() as server:
        done = project.run("semantic", "enable", "--ollama", "absent", env=server.env, code=1)
    assert "ollama pull absent" in done.stderr
    assert project.json("recall", "login")["notes"] == []


@pytest.mark.parametrize("host", ["ollama.invalid:1", "192.0.2.1", "127.0.0.1.invalid", "[::1"])
def test_only_loopback_is_accepted(monkeypatch, host):
    monkeypatch.delattr("socket.socket")
    monkeypatch.delattr("socket.getaddrinfo")
    monkeypatch.setenv("OLLAMA_HOST", host)
    with pytest.raises(Refusal, match="must not leave this machine"):
        embedding.ollama("tiny-embed")


def test_the_model_is_sought_at_one_commit_and_a_failed_download_leaves_it_off(project):
    with mock_ollama() as server:
        mirror = {"HF_ENDPOINT": f"http://{server.env['OLLAMA_HOST']}"}
        assert "Cannot download" in project.run("semantic", "enable", env=mirror, code=1).stderr
    assert re.search(r"/resolve/[0-9a-f]{40}/", server.paths[0])
    assert project.json("recall", "login")["notes"] == []
