"""Steps at the prompt event."""

STEPS = ()
