"""The door for commands: `python3 .agents/throughline VERB`."""

import os
import sys

if __name__ == "__main__":
    here = os.path.dirname(os.path.abspath(__file__))
    # Python has put this folder on the path, where its modules would shadow the standard library.
    sys.path = [entry for entry in sys.path if os.path.abspath(entry) != here]
    sys.path.insert(0, os.path.dirname(here))
    try:
        from throughline.commands import main
    except Exception as error:  # noqa: BLE001
        sys.exit(
            f"throughline: the code in {here} cannot be loaded ({error}), so no rule blocks. "
            "Run `throughline update`, or restore that folder from git."
        )

    del sys.path[0]
    sys.exit(main(sys.argv[1:]))
