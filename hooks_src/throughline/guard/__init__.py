"""Rules that hold: forbidden actions, three strikes, evidence and goal status."""
