"""Steps at the stop event."""

STEPS = ()
