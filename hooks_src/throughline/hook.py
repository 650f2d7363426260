"""The door for agent events: `hook.py CLIENT`, with the payload on standard input."""

import gc
import os
import sys

MAX_PAYLOAD = 8_000_000
_DAMAGED = (
    '{"systemMessage": "Throughline is off: its code in .agents/throughline cannot be loaded, so '
    'no rule blocks. Run `throughline update`, or restore that folder from git."}'
)


def _read_payload() -> bytes:
    payload = sys.stdin.buffer.read(MAX_PAYLOAD + 1)
    # Read to the end even what will not be used, so that the client's write does not fail.
    while len(payload) > MAX_PAYLOAD and sys.stdin.buffer.read(1 << 16):
        pass
    return payload


def _answer(payload: bytes) -> str:
    if os.environ.get("THROUGHLINE", "").lower() == "off":
        return ""
    # Cursor denies a tool at an answer that it does not know. For it, the cut payload is logged.
    if len(payload) > MAX_PAYLOAD and sys.argv[1:] != ["cursor"]:
        return (
            '{"systemMessage": "Throughline neither logged nor checked an event over its limit of '
            f'{MAX_PAYLOAD:,} bytes."}}'
        )
    # Last on the path, so that nothing beside the package can shadow the standard library.
    sys.path.append(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    try:
        __import__("throughline")
        # The agent's sandbox may write beside the package, so nothing else is loaded from there.
        sys.path.pop()
        from throughline.events import answer
    except Exception:  # noqa: BLE001
        return _DAMAGED if b'"SessionStart"' in payload else ""
    return answer(sys.argv[1] if len(sys.argv) > 1 else "", payload)


if __name__ == "__main__":
    # The process is too short-lived to need it, and it would walk every parsed record many times.
    gc.disable()
    try:
        if text := _answer(_read_payload()):
            print(text, flush=True)
    finally:
        # Clients read exit 2 as "block". This also skips the interpreter's slow teardown.
        os._exit(0)
