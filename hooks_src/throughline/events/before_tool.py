"""A tool is about to run."""

from ..briefing.delivery import deliver
from ..continuity.model import mind_model
from ..guard import before_tool as guard

STEPS = (*guard.STEPS, deliver, mind_model)
