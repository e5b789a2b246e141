"""Predictions from closed forms and solvers."""
