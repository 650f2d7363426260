"""Is it working here? Each check gives lines of (state, text): "ok", "note" or "problem"."""

Line = tuple[str, str]
