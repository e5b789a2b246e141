"""The fleet file: its schema, loading and overrides, and the fleet it describes."""
