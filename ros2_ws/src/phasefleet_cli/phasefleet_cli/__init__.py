"""The `phasefleet` command."""
