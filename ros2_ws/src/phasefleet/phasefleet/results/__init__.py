"""What a run leaves behind: its trace, its summary and the folder that holds them."""
