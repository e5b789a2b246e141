"""Each make's firmware on a pseudo-terminal, moving a simulated body."""
