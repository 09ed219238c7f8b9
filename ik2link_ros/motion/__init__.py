"""Paths through joint space, and their timing."""
