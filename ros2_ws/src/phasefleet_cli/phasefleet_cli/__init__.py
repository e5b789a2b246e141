"""The `phasefleet` command. Each module holds one or two of its subcommands, and imports what they need late."""
