"""The door for commands: `python3 .agents/throughline VERB`."""

import os
import sys

if __name__ == "__main__":
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path = [entry for entry in sys.path if os.path.abspath(entry) != here]
    sys.path.insert(0, os.path.dirname(here))
    from throughline.commands import main

    del sys.path[0]
    sys.exit(main(sys.argv[1:]))
