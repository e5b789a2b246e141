"""Checks, sweeps and their statistics."""
