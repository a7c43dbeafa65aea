"""Runs: one agent on one release, as episodes that are claimed, played, graded and committed as they end."""
