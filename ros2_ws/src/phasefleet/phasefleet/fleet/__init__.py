"""The fleet file: its schema, loading, overrides and the fleet it resolves to."""
