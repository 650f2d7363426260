"""A tool is about to run."""

from ..briefing.delivery import deliver
from ..guard import before_tool as guard

STEPS = (*guard.STEPS, deliver)
