"""Runs Rankloop and its peers side by side. scripts/bench starts it; docs/speed.md gives the method."""
