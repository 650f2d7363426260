"""The door for agent events: `hook.py claude|codex`, with the payload on standard input."""

import os
import sys

if __name__ == "__main__":
    try:
        # Last on the path, so that nothing beside the package can shadow the standard library.
        sys.path.append(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
        from throughline.events import main

        main(sys.argv[1:])
    finally:
        # Both clients read exit 2 as "block". This also skips the interpreter's slow teardown.
        os._exit(0)
