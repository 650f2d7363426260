"""Paths, files, text and git. Nothing here knows what a record is."""

#: Where this code is, from a project's root.
VENDORED = ".agents/throughline"
#: What to do when this code is damaged.
RESTORE = f"Run `throughline update`, or restore {VENDORED} from git"


class Refusal(Exception):
    """A request that cannot be met. The message gives the cause and the way forward."""


class UsageError(Refusal):
    """Arguments that make no sense together."""
