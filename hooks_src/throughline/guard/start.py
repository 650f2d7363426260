"""Steps at the start event."""

STEPS = ()
