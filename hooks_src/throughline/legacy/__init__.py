"""Taking over a project made from the PowerShell templates that had this layout first."""
