"""Setting up search by meaning, and taking it down."""

from __future__ import annotations

import hashlib
import ipaddress
import os
import subprocess
import sys
from http.client import HTTPException
from itertools import combinations
from typing import Any
from urllib.parse import urlsplit
from urllib.request import urlopen

from ...base import Refusal, files, jsonio
from ...base.text import Bar
from ...memory.project import Project
from .. import index
from . import meaning, switch
from .meaning import Embedder

MODEL = "Xenova/all-MiniLM-L6-v2"
_FILES = {
    "onnx/model_quantized.onnx": "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
    "vocab.txt": "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3",
}
_UNRELATED = ["The soup needs salt.", "Who won the match?", "Tulips flower in spring.", "A violin"]


def enable(project: Project, ollama: str | None) -> dict[str, Any]:
    """Nothing is switched on, or over, until the model has answered."""
    setting: dict[str, Any] = {"model": ollama, **_loopback()} if ollama else {"model": MODEL}
    try:
        if not ollama:
            with files.Locked(switch.cache("minilm.lock"), 600):
                _install()
        with Embedder(setting, 120) as embed:
            pairs = [meaning.cosine(*pair) for pair in combinations(embed(_UNRELATED), 2)]
    except Refusal as error:
        advice = f" Is it running, and has `ollama pull {ollama}` been run?" * bool(ollama)
        raise Refusal(f"{error}.{advice} Recall by keywords still works.") from None
    # Some models put even unrelated texts close together.
    setting["floor"] = round(min(0.9, max(0, sum(pairs) / len(pairs))), 2) if ollama else 0
    if switch.setting(project).get("model") != setting["model"]:
        disable(project)
    files.write(switch.setting_path(project), jsonio.dumps(setting))
    try:
        embedded = meaning.catch_up(project, Bar("Indexing"))
    except Exception as error:  # noqa: BLE001
        if isinstance(error, Refusal) or not index.mend(project, error):
            raise Refusal(f"Indexing stopped: {error}. Run it again to go on.") from None
        index.discard(project, switch.VECTORS)
        embedded = meaning.catch_up(project, Bar("Indexing"))
    return {"enabled": True, "model": setting["model"], "embedded": embedded}


def disable(project: Project) -> None:
    files.remove(switch.setting_path(project))
    for checkout in index.checkouts(project):
        if os.path.exists(checkout.path(switch.VECTORS)):
            with files.Locked(checkout.path(switch.LOCK), 60):
                index.discard(checkout, switch.VECTORS)


def _loopback() -> dict[str, Any]:
    """Ollama's address. No name is looked up: only a written-out address can be trusted."""
    given = os.environ.get("OLLAMA_HOST", "").strip() or "127.0.0.1"
    try:
        url = urlsplit(given if "://" in given else f"http://{given}")
        host = "127.0.0.1" if url.hostname in (None, "localhost", "0.0.0.0") else str(url.hostname)
        if url.scheme == "http" and ipaddress.ip_address(host).is_loopback:
            return {"host": host, "port": url.port or 11434}
    except ValueError:
        pass
    raise Refusal(
        f"OLLAMA_HOST is {given}, which is not plain HTTP on loopback, and the memory must not "
        "leave this machine. Set it to 127.0.0.1:PORT, or unset it."
    )


def _install() -> None:
    hub = os.environ.get("HF_ENDPOINT", "").rstrip("/") or "https://huggingface.co"
    for name, digest in _FILES.items():
        path, url = (
            switch.cache("minilm", os.path.basename(name)),
            f"{hub}/{MODEL}/resolve/main/{name}",
        )
        if os.path.exists(path):
            with open(path, "rb") as file:
                if hashlib.sha256(file.read()).hexdigest() == digest:
                    continue
        print(f"Downloading {url}", file=sys.stderr, flush=True)
        try:
            with urlopen(url, timeout=60) as response:
                data = response.read(50_000_000)
        except (OSError, ValueError, HTTPException) as error:
            raise Refusal(
                f"Cannot download {url} ({error}). HF_ENDPOINT can name a mirror"
            ) from None
        if hashlib.sha256(data).hexdigest() != digest:
            raise Refusal(f"{url} is not the expected file: its checksum differs. Try again")
        files.write(path, data)
    if _failure(switch.python(), "-I", "-c", "import onnxruntime"):
        print(f"Installing onnxruntime in {switch.cache('minilm')}", file=sys.stderr, flush=True)
        make = (sys.executable, "-I", "-m", "venv", "--clear", switch.cache("minilm", "env"))
        pip = (
            switch.python(),
            "-I",
            "-m",
            "pip",
            "install",
            "--only-binary=:all:",
            "onnxruntime",
        )
        if failure := _failure(*make) or _failure(*pip):
            raise Refusal(
                f"Cannot install onnxruntime, which takes venv, pip and a network: {failure}"
            )


def _failure(*command: str) -> str:
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, errors="replace", check=False
        )
    except OSError as error:
        return str(error)
    return ((done.stderr or done.stdout).strip()[-400:] or "it failed") if done.returncode else ""
