"""Pictures and pages derived from the records."""
