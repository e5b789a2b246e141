"""Predictions from closed forms and solvers. docs/theory.md has the notation.

Agent nodes load this package, so importing any of it needs NumPy alone.
"""
