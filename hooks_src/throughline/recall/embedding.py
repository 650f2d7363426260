"""Turning texts into vectors, with MiniLM in a child process or with an Ollama on this machine."""

from __future__ import annotations

import json
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from ..base import Refusal, files
from ..project.project import Project
from . import minilm, setting

if TYPE_CHECKING:
    from subprocess import Popen

#: `model`; for Ollama `host` and `port`; and `floor`, the cosine that unrelated texts get.
Model = dict[str, Any]
#: It gives a vector of signed bytes for each text.
Embed = Callable[[list[str]], list[bytes]]

_OLLAMA_PORT = 11434
#: Ollama's words for a text that it did not shorten, though it was asked to.
_TOO_LONG = "exceeds the context length"
#: Any model takes so many characters.
_SHORT_TEXT = 32


def chosen(project: Project) -> Model:
    """Empty where search by meaning is off."""
    try:
        return dict(json.loads(files.read_text(setting.path(project)) or "{}"))
    except (OSError, ValueError, TypeError):
        raise Refusal("its setting cannot be read; run `semantic enable` again") from None


@contextmanager
def running(model: Model, patience: float) -> Iterator[Embed]:
    """Start the model, which loads while the caller works on. `patience` is for each call."""
    child = None if "host" in model else minilm.start()
    ask = partial(_ask_minilm, child, patience) if child else partial(_ask_ollama, model, patience)

    def embed(texts: list[str]) -> list[bytes]:
        vectors = ask(texts)
        if len(vectors) != len(texts) or not all(vectors):
            raise Refusal("the model gave no vector for a text")
        scales = (127 / (max(map(abs, vector)) or 1) for vector in vectors)
        return [bytes(round(x * scale) & 0xFF for x in v) for v, scale in zip(vectors, scales)]

    try:
        yield embed
    finally:
        if child:
            child.kill()
            child.communicate()


def health(project: Project) -> tuple[bool, str]:
    """For `doctor`: whether the model is well, and a sentence on it."""
    try:
        if not (model := chosen(project)):
            return True, "Search by meaning is off. `semantic enable` turns it on."
        with running(model, 10) as embed:
            embed(["Is it working?"])
    except (Refusal, OSError) as error:
        remedy = "Recall falls back on keywords; `semantic disable` turns it off"
        return False, f"Search by meaning is broken: {error}. {remedy}."
    return True, f"Search by meaning is on, with {model['model']}."


def ollama(model: str) -> Model:
    """No host name is looked up: only a written-out address is sure to be this machine."""
    import ipaddress
    from urllib.parse import urlsplit

    given = os.environ.get("OLLAMA_HOST", "").strip() or "127.0.0.1"
    try:
        url = urlsplit(given if "://" in given else f"http://{given}")
        host = "127.0.0.1" if url.hostname in (None, "localhost", "0.0.0.0") else str(url.hostname)
        if url.scheme == "http" and ipaddress.ip_address(host).is_loopback:
            return {"model": model, "host": host, "port": url.port or _OLLAMA_PORT}
    except ValueError:
        pass
    raise Refusal(
        f"OLLAMA_HOST is {given}, which is not plain HTTP on loopback, and the memory must not "
        "leave this machine. Set it to 127.0.0.1:PORT, or unset it."
    )


def _ask_minilm(child: Popen[bytes], patience: float, texts: list[str]) -> Any:
    assert child.stdin and child.stdout
    timer = threading.Timer(patience, child.kill)
    timer.start()
    try:
        child.stdin.write(json.dumps(texts).encode() + b"\n")
        child.stdin.flush()
        return json.loads(child.stdout.readline())
    except (OSError, ValueError):
        raise Refusal(
            f"no answer within {patience:g} s; `semantic enable` mends the model"
        ) from None
    finally:
        timer.cancel()


def _ask_ollama(model: Model, patience: float, texts: list[str]) -> Any:
    # Unlike urllib, this follows no proxy and no redirect, so the text stays on this machine.
    from http.client import HTTPConnection, HTTPException

    body = json.dumps({"model": model["model"], "input": texts, "truncate": True})
    connection = HTTPConnection(model["host"], model["port"], timeout=patience)
    try:
        connection.request("POST", "/api/embed", body, {"Content-Type": "application/json"})
        answer = dict(json.loads(connection.getresponse().read()))
    except (OSError, ValueError, TypeError, HTTPException) as error:
        raise Refusal(
            f"Ollama does not answer at {model['host']}:{model['port']}: {error}"
        ) from None
    finally:
        connection.close()
    if "embeddings" in answer:
        return answer["embeddings"]
    if _TOO_LONG not in str(answer.get("error")) or max(map(len, texts)) <= _SHORT_TEXT:
        raise Refusal(f"Ollama says: {answer.get('error', 'no embeddings')}")
    # It does not say which text is too long, so each is tried alone, and then halved.
    shorter = texts if len(texts) > 1 else [texts[0][: len(texts[0]) // 2]]
    return [vector for text in shorter for vector in _ask_ollama(model, patience, [text])]
