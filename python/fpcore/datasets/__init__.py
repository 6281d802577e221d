"""Labelled folders and their tables."""
