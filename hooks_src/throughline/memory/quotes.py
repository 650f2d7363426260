"""Did the user really say it?"""

from __future__ import annotations

from ..base.secrets import redact
from ..base.text import words
from .project import Project
from .transcript import Transcript


def source(project: Project, quote: str) -> str:
    """The `Source` field for a quote. Letter case, spacing and punctuation do not count."""
    if not project.keeps_transcript:
        return "unchecked (no transcript is kept)"
    wanted = " ".join(words(redact(quote)))
    # Whole words only, except in scripts that put no spaces between them.
    wanted = wanted if max(wanted, default="") >= "\u2e80" else f" {wanted} "
    transcript = Transcript(project)
    for message in transcript.backwards() if wanted.strip() else ():
        if wanted in f" {' '.join(words(message.text))} ":
            return f"user (quote verified in msg {message.number}@{transcript.tag()})"
    return "agent (quote not found in the transcript)"
