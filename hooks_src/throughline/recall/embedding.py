"""The model that turns texts into vectors: which one is chosen, installing, running and asking it.

The choice is kept in the user's cache folder, never in the project: it names a program for hooks
to run, and the agent or a pull request can write the project. Most searches only read the choice,
so the slow imports are inside the functions.
"""

from __future__ import annotations

import os
import sys
import time
import zlib

from ..base import Refusal, files, jsonio

TYPE_CHECKING = False
if TYPE_CHECKING:
    import subprocess
    from collections.abc import Callable
    from typing import Any, TypedDict

    from ..project.project import Project

    class Setting(TypedDict, total=False):
        model: str
        #: Where Ollama listens. MiniLM has neither.
        host: str
        port: int
        #: The cosine that the model gives to unrelated texts.
        floor: float
        #: Why the stored setting is of no use.
        broken: str


MINILM = "Xenova/all-MiniLM-L6-v2"
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
#: A range, as no one release has wheels for every Python and platform. 1.19 is the last for 3.9.
_RUNTIME = "onnxruntime>=1.19.2,<=1.32.0"
_CHECKSUMS = {
    "onnx/model_quantized.onnx": "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
    "vocab.txt": "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3",
}
_LARGEST_DOWNLOAD = 50_000_000
#: MiniLM's limits: the tokens of a text, and the letters of one token.
_MOST_TOKENS, _LONGEST_PIECE = 200, 20
_OLLAMA_PORT = 11434
#: Ollama's words for a text that it did not shorten, though it was asked to.
_TOO_LONG = "exceeds the context length"
#: Any model takes so many characters.
_SHORT_TEXT = 32
_CACHE_FOLDERS = {"win32": "~/AppData/Local", "darwin": "~/Library/Caches"}


class Embedder:
    """`with Embedder(setting, seconds) as embed:`, and then `embed(texts)`."""

    def __init__(self, setting: Setting, patience: float) -> None:
        """Start the model, which loads while the caller works on. `patience` is for each call."""
        self._setting, self._patience = setting, patience
        if "broken" in setting:
            raise Refusal(setting["broken"])
        self._minilm = None if "host" in setting else _start_minilm()

    def __enter__(self) -> Embedder:  # noqa: PYI034
        return self

    def __exit__(self, *error: object) -> None:
        if self._minilm:
            self._minilm.kill()
            self._minilm.communicate()

    def __call__(self, texts: list[str]) -> list[bytes]:
        """A vector for each text, as signed bytes."""
        vectors = self._ask_minilm(texts) if self._minilm else self._ask_ollama(texts)
        if len(vectors) != len(texts) or not all(vectors):
            raise Refusal("the model gave no vector for a text")
        return [_quantised(vector) for vector in vectors]

    def _ask_minilm(self, texts: list[str]) -> Any:
        import threading

        child: Any = self._minilm
        deadline = time.monotonic() + self._patience
        timer = threading.Timer(self._patience, child.kill)
        timer.start()
        try:
            child.stdin.write(jsonio.dumps(texts).encode() + b"\n")
            child.stdin.flush()
            return jsonio.loads(child.stdout.readline().decode())
        except (OSError, ValueError):
            if time.monotonic() >= deadline:
                raise Refusal(f"the model took over {self._patience:g} seconds") from None
            raise Refusal("the model does not answer; run `semantic enable` again") from None
        finally:
            timer.cancel()

    def _ask_ollama(self, texts: list[str]) -> Any:
        answer = self._post(texts)
        if "embeddings" in answer:
            return answer["embeddings"]
        error = str(answer.get("error", "no embeddings"))
        if _TOO_LONG not in error or max(map(len, texts)) <= _SHORT_TEXT:
            raise Refusal(f"Ollama says: {error}")
        # It does not say which text is too long.
        if len(texts) > 1:
            return [vector for text in texts for vector in self._ask_ollama([text])]
        return self._ask_ollama([texts[0][: len(texts[0]) // 2]])

    def _post(self, texts: list[str]) -> dict[str, Any]:
        # Unlike urllib, this follows no proxy and no redirect, so the text stays on this machine.
        from http.client import HTTPConnection, HTTPException

        host, port = self._setting["host"], self._setting["port"]
        body = jsonio.dumps({"model": self._setting["model"], "input": texts, "truncate": True})
        connection = HTTPConnection(host, port, timeout=self._patience)
        try:
            connection.request("POST", "/api/embed", body, {"Content-Type": "application/json"})
            return dict(jsonio.loads(connection.getresponse().read().decode()))
        except (OSError, ValueError, TypeError, HTTPException) as error:
            raise Refusal(f"Ollama does not answer at {host}:{port}: {error}") from None
        finally:
            connection.close()


def cache(*names: str) -> str:
    """A path in Throughline's part of the user's cache folder."""
    folder = os.path.expanduser(_CACHE_FOLDERS.get(sys.platform, "~/.cache"))
    chosen = (os.environ.get(name, "") for name in ("XDG_CACHE_HOME", "LOCALAPPDATA"))
    return os.path.join(next(filter(os.path.isabs, chosen), folder), "throughline", *names)


def setting_path(project: Project) -> str:
    root = os.fsencode(os.path.realpath(project.main_root))
    return cache("projects", f"{zlib.crc32(root):08x}{zlib.adler32(root):08x}.json")


def setting(project: Project) -> Setting:
    """Empty where search by meaning is off."""
    try:
        stored: Any = dict(jsonio.loads(files.read_text(setting_path(project)) or "{}"))
    except (OSError, ValueError, TypeError):
        return {"model": "", "broken": "its setting cannot be read; run `semantic enable` again"}
    found: Setting = stored
    return found


def health(project: Project) -> tuple[bool, str]:
    """For `doctor`: whether the model is well, and a sentence on it."""
    chosen = setting(project)
    if not chosen:
        return True, "Search by meaning is off. `semantic enable` turns it on."
    try:
        with Embedder(chosen, 10) as embed:
            embed(["Is it working?"])
    except (Refusal, OSError) as error:
        remedy = "Recall falls back on keywords; `semantic disable` turns it off"
        return False, f"Search by meaning is broken: {error}. {remedy}."
    return True, f"Search by meaning is on, with {chosen['model']}."


def call_of(function: Callable[[str], None], argument: str) -> list[str]:
    """The arguments with which another interpreter calls one of this package's functions."""
    above_package = os.path.abspath(os.path.join(os.path.dirname(__file__), "..", ".."))
    code = (
        "import sys; sys.path.append(sys.argv[1]); "
        f"from {function.__module__} import {function.__name__} as call; call(sys.argv[2])"
    )
    return ["-c", code, above_package, argument]


def ollama_setting(model: str) -> Setting:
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


def install_minilm() -> None:
    """Fetch what is missing of the model's files, and of the environment that runs it."""
    with files.Locked(cache("minilm.lock"), 600):
        for name, checksum in _CHECKSUMS.items():
            _download(name, checksum)
        if not _failure_of(_python(), "-I", "-c", "import onnxruntime"):
            return
        print(f"Installing onnxruntime in {cache('minilm')}", file=sys.stderr, flush=True)
        make = (sys.executable, "-I", "-m", "venv", "--clear", cache("minilm", "env"))
        pip = (_python(), "-I", "-m", "pip", "install", "--only-binary=:all:", _RUNTIME)
        if why := _failure_of(*make) or _failure_of(*pip):
            raise Refusal(f"Cannot install onnxruntime, which takes venv, pip and a network: {why}")


def _download(name: str, checksum: str) -> None:
    from hashlib import sha256
    from http.client import HTTPException
    from urllib.request import urlopen

    path = cache("minilm", os.path.basename(name))
    if os.path.exists(path):
        with open(path, "rb") as file:
            if sha256(file.read()).hexdigest() == checksum:
                return
    hub = os.environ.get("HF_ENDPOINT", "").rstrip("/") or "https://huggingface.co"
    url = f"{hub}/{MINILM}/resolve/{_REVISION}/{name}"
    print(f"Downloading {url}", file=sys.stderr, flush=True)
    try:
        with urlopen(url, timeout=60) as response:
            data = response.read(_LARGEST_DOWNLOAD)
    except (OSError, ValueError, HTTPException) as error:
        raise Refusal(f"Cannot download {url} ({error}). HF_ENDPOINT can name a mirror") from None
    if sha256(data).hexdigest() != checksum:
        raise Refusal(f"{url} is not the expected file: its checksum differs. Try again")
    files.write(path, data)


def _failure_of(*command: str) -> str:
    """Run a command, and return the end of its complaint, or "" if it worked."""
    import subprocess

    try:
        done = subprocess.run(
            command, capture_output=True, text=True, errors="replace", check=False
        )
    except OSError as error:
        return str(error)
    if done.returncode == 0:
        return ""
    return (done.stderr or done.stdout).strip()[-400:] or "it failed"


def _python() -> str:
    """The interpreter of MiniLM's private environment."""
    if os.name == "nt":
        return cache("minilm", "env", "Scripts", "python.exe")
    return cache("minilm", "env", "bin", "python")


def _start_minilm() -> subprocess.Popen[bytes]:
    import subprocess

    if not os.path.exists(_python()):
        raise Refusal("its environment is missing; run `semantic enable` again")
    return subprocess.Popen(
        [_python(), "-I", "-B", *call_of(serve_minilm, cache("minilm"))],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        cwd=cache("minilm"),
    )


def _quantised(vector: list[float]) -> bytes:
    scale = 127 / (max(map(abs, vector)) or 1)
    return bytes(round(value * scale) & 0xFF for value in vector)


# In the private environment


def _tokens(text: str, vocabulary: dict[str, int]) -> list[int]:
    """BERT's uncased WordPiece, which spares the environment a second compiled package."""
    import unicodedata

    spaced = ""
    for letter in unicodedata.normalize("NFD", text[:2000].lower()):
        if not unicodedata.combining(letter):
            alone = not letter.isalnum() or "\u3400" <= letter <= "\u9fff"
            spaced += f" {letter} " if alone else letter
    found = [vocabulary["[CLS]"]]
    for word in spaced.split():
        found += _pieces(word, vocabulary)
    return [*found[:_MOST_TOKENS], vocabulary["[SEP]"]]


def _pieces(word: str, vocabulary: dict[str, int]) -> list[int]:
    """A word as its longest known pieces. The vocabulary marks all but a first piece with "##"."""
    found: list[int] = []
    while word:
        mark = "##" if found else ""
        lengths = range(min(len(word), _LONGEST_PIECE), 0, -1)
        length = next((n for n in lengths if mark + word[:n] in vocabulary), None)
        if length is None:
            return [*found, vocabulary["[UNK]"]]
        found.append(vocabulary[mark + word[:length]])
        word = word[length:]
    return found


def serve_minilm(folder: str) -> None:
    """Run in the private environment: lines of JSON texts in, lines of JSON vectors out."""
    import gc
    import importlib

    # Starting up is most of the work, and collecting, threads and optimising only add to it.
    gc.disable()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    numpy, runtime = map(importlib.import_module, ("numpy", "onnxruntime"))
    runtime.disable_telemetry_events()
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
    model = runtime.InferenceSession(
        os.path.join(folder, "model_quantized.onnx"), options, ["CPUExecutionProvider"]
    )
    with open(os.path.join(folder, "vocab.txt"), encoding="utf-8") as file:
        vocabulary = {piece: number for number, piece in enumerate(file.read().split("\n"))}
    for line in sys.stdin:
        vectors = []
        # One at a time: in a batch, the int8 model's result depends on the other texts.
        for text in jsonio.loads(line):
            ids = numpy.array([_tokens(text, vocabulary)], numpy.int64)
            given = {
                "input_ids": ids,
                "attention_mask": numpy.ones_like(ids),
                "token_type_ids": numpy.zeros_like(ids),
            }
            by_token = model.run(None, given)[0][0]
            # Whole numbers are shorter to print, and only the direction matters.
            vectors.append((by_token.mean(0) * 1000).astype(int).tolist())
        print(jsonio.dumps(vectors), flush=True)
    # Unloading the runtime in the orderly way is slow, and nothing is left to save.
    os._exit(0)
