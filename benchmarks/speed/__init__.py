"""clawlive's speed beside Inspect AI's. docs/speed.md gives the method."""
