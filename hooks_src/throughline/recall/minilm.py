"""Installing and starting the model all-MiniLM-L6-v2, in an environment of its own."""

from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path

from ..base import Refusal, files
from .setting import cache

NAME = "Xenova/all-MiniLM-L6-v2"
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
#: A range, as no one release has wheels for every Python and platform. 1.19 is the last for 3.9.
_RUNTIME = "onnxruntime>=1.19.2,<=1.32.0"
_CHECKSUMS = {
    "onnx/model_quantized.onnx": "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
    "vocab.txt": "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3",
}
_LARGEST_DOWNLOAD = 50_000_000
_PYTHON = "env/Scripts/python.exe" if os.name == "nt" else "env/bin/python"


def install() -> None:
    """Fetch what is missing of the model's files, and of the environment that runs it."""
    python = cache("minilm", _PYTHON)
    with files.Locked(cache("minilm.lock"), 600):
        for name, checksum in _CHECKSUMS.items():
            _download(name, checksum)
        if os.path.exists(python) and not _failure_of(python, "-c", "import onnxruntime"):
            return
        print(f"Installing onnxruntime in {cache('minilm')}", file=sys.stderr, flush=True)
        make = (sys.executable, "-m", "venv", "--clear", cache("minilm", "env"))
        pip = (python, "-m", "pip", "install", "--only-binary=:all:", _RUNTIME)
        if why := _failure_of(*make) or _failure_of(*pip):
            raise Refusal(f"Cannot install onnxruntime: {why}")


def start() -> subprocess.Popen[bytes]:
    python, pipe = cache("minilm", _PYTHON), subprocess.PIPE
    if not os.path.exists(python):
        raise Refusal("its environment is missing; run `semantic enable` again")
    command = [python, "-I", str(Path(__file__).resolve().with_name("minilm_server.py"))]
    return subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, cwd=cache("minilm")
    )


def _download(name: str, checksum: str) -> None:
    from hashlib import sha256
    from http.client import HTTPException
    from urllib.request import urlopen

    path = Path(cache("minilm", os.path.basename(name)))
    if path.exists() and sha256(path.read_bytes()).hexdigest() == checksum:
        return
    hub = os.environ.get("HF_ENDPOINT", "").rstrip("/") or "https://huggingface.co"
    url = f"{hub}/{NAME}/resolve/{_REVISION}/{name}"
    print(f"Downloading {url}", file=sys.stderr, flush=True)
    try:
        with urlopen(url, timeout=60) as response:
            data = response.read(_LARGEST_DOWNLOAD)
    except (OSError, ValueError, HTTPException) as error:
        raise Refusal(f"Cannot download {url} ({error}). HF_ENDPOINT can name a mirror") from None
    if sha256(data).hexdigest() != checksum:
        raise Refusal(f"{url} is not the expected file: its checksum differs. Try again")
    files.write(str(path), data)


def _failure_of(python: str, *arguments: str) -> str:
    """Run Python, and return the end of its complaint, or "" if it worked."""
    done = subprocess.run(
        [python, "-I", *arguments], capture_output=True, text=True, errors="replace"
    )
    if not done.returncode:
        return ""
    said = done.stderr or done.stdout or "it failed"
    # pip also finds no distribution when it is offline, and then says that it has retried.
    if "No matching distribution" in said and "Retrying" not in said:
        version = "{}.{}".format(*sys.version_info)
        return (
            f"it has no build for Python {version} on this machine. Run this with an older Python"
        )
    if "Retrying" in said:
        return "pip cannot reach its index. Check the network"
    return said[-400:].strip()
