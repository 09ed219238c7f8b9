"""Measurements and soak tests. They are not installed."""
