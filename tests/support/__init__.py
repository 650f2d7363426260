"""What the tests and benchmarks share: generated projects, and the real clients."""

import os

import pytest


def unavailable(reason):
    """Skip a test that this machine cannot run, except in CI, where that is a failure."""
    if os.environ.get("THROUGHLINE_REQUIRE_CLIENTS"):
        pytest.fail(reason)
    pytest.skip(reason)
