"""`python -m throughline_installer` is the `throughline` command."""

from .cli import main

raise SystemExit(main())
