"""Teaches the glance where ridges are, and how far apart."""
