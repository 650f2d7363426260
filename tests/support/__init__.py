"""What the tests and benchmarks share: generated projects, and the real clients."""
