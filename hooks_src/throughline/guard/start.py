"""At the start: note which rules block, so that the user can be told when one ends."""

from .rules import watch

STEPS = (watch,)
