"""Fingers that no one has."""
