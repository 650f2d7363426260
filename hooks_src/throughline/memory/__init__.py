"""Records, the transcript and session state: the only code that knows the stored formats."""
