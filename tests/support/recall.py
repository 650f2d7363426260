"""Helpers for the tests of recall."""

import json
import threading
import zlib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_SENSES = {"login": "auth", "automobile": "car"}
_LONGEST_INPUT = 1000


def recalled(answer):
    """Recall's part of a prompt hook's reply, without any rule reminders after it."""
    _, heading, rest = answer.context.partition("Throughline recall")
    return heading + rest.partition("\nThroughline")[0]


def ask(project, prompt, name="asker"):
    return recalled(project.session(name=name).prompt(prompt))


def ids(project, query, *flags, **options):
    """The hits that are given as answers."""
    found = project.json("recall", *flags, "--", query, **options)
    assert found["found"] == any(hit["answers"] for hit in found["hits"])
    return [hit["id"] for hit in found["hits"] if hit["answers"]]


def say(project, *messages, when="2026-01-05 10:00:00"):
    """Add messages straight to the transcript's file."""
    first = project.transcript.count("===== [") + 1
    entries = (
        f"===== [{when}] session=old msg={number} =====\n{text}\n\n"
        for number, text in enumerate(messages, first)
    )
    project.write("DOCS/_raw/user_messages.txt", project.transcript + "".join(entries))


def holding(word, *folders):
    """The files with `word` in any of their bytes."""
    found = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return [path for path in found if word.encode() in path.read_bytes().lower()]


class _Ollama(BaseHTTPRequestHandler):
    """POST /api/embed, as Ollama's API documentation gives it."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.texts += request["input"]
        status, body = 404, {"error": f"model '{request['model']}' not found"}
        if any(len(text) > _LONGEST_INPUT for text in request["input"]):
            # Since 0.13.5 it does so whatever `truncate` says: ollama/ollama#14186.
            status, body = 400, {"error": "the input length exceeds the context length"}
        elif self.path == "/api/embed" and request["model"] == "tiny-embed":
            vectors = [_vector(text) for text in request["input"]]
            status, body = 200, {"model": request["model"], "embeddings": vectors}
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def do_GET(self):
        self.server.paths.append(self.path)
        self.send_error(404)

    def log_message(self, *args):
        pass


def _vector(text):
    vector = [0.0] * 512
    for word in (word.strip(".,?:") for word in text.lower().split()):
        word = _SENSES.get(word, word)
        vector[zlib.crc32(word.encode()) % 512] += 5 if word in _SENSES.values() else 1
    return vector


@contextmanager
def mock_ollama():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Ollama) as server:
        server.texts, server.env = [], {"OLLAMA_HOST": f"127.0.0.1:{server.server_port}"}
        server.paths = []
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
