"""Trying robots one at a time, before they run as a fleet."""
