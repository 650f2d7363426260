"""Steps at the after_tool event."""

STEPS = ()
