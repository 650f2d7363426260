"""The one error that the installer reports without a traceback."""


class Refusal(Exception):
    """Says what happened, why, and what to do. It is raised before the project is changed."""
