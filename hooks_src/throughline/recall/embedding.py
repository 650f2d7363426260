"""Texts to vectors, by MiniLM in its private environment or by an Ollama on this machine."""

from __future__ import annotations

import os
import subprocess
import threading
from array import array

from ..base import Refusal, jsonio
from . import semantic

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Embedder:
    def __init__(self, setting: dict[str, Any], patience: float) -> None:
        """Start the model, which loads while the caller works on. `patience` is for each call."""
        self._setting, self._patience = setting, patience
        self._child: subprocess.Popen[bytes] | None = None
        if setting.get("broken"):
            raise Refusal(setting["broken"])
        if "host" not in setting:
            if not os.path.exists(semantic.python()):
                raise Refusal("its environment is missing; run `semantic enable` again")
            script = os.path.join(os.path.dirname(__file__), "minilm.py")
            self._child = subprocess.Popen(
                [semantic.python(), "-I", script, semantic.cache("minilm")],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                cwd=semantic.cache("minilm"),
            )

    def __enter__(self) -> Embedder:  # noqa: PYI034
        return self

    def __exit__(self, *error: object) -> None:
        if self._child:
            self._child.kill()
            self._child.communicate()

    def __call__(self, texts: list[str]) -> list[array[int]]:
        vectors = self._minilm(texts) if self._child else self._ollama(texts)
        if len(vectors) != len(texts) or not all(vectors):
            raise Refusal("the model gave no vector for a text")
        scales = [127 / (max(map(abs, vector)) or 1) for vector in vectors]
        return [array("b", [round(x * s) for x in v]) for s, v in zip(scales, vectors)]

    def _minilm(self, texts: list[str]) -> Any:
        child: Any = self._child
        timer = threading.Timer(self._patience, child.kill)
        timer.start()
        try:
            child.stdin.write(jsonio.dumps(texts).encode() + b"\n")
            child.stdin.flush()
            return jsonio.loads(child.stdout.readline().decode())
        except (OSError, ValueError):
            raise Refusal("the model does not answer; run `semantic enable` again") from None
        finally:
            timer.cancel()

    def _ollama(self, texts: list[str]) -> Any:
        # Unlike urllib, this follows no proxy and no redirect, so the text stays on this machine.
        from http.client import HTTPConnection, HTTPException

        host, port, model = (self._setting[name] for name in ("host", "port", "model"))
        connection = HTTPConnection(host, port, timeout=self._patience)
        try:
            body = jsonio.dumps({"model": model, "input": texts, "truncate": True})
            connection.request("POST", "/api/embed", body, {"Content-Type": "application/json"})
            answer = dict(jsonio.loads(connection.getresponse().read().decode()))
        except (OSError, ValueError, TypeError, HTTPException) as error:
            raise Refusal(f"Ollama does not answer at {host}:{port}: {error}") from None
        finally:
            connection.close()
        if "embeddings" not in answer:
            raise Refusal(f"Ollama says: {answer.get('error', 'no embeddings')}")
        return answer["embeddings"]
