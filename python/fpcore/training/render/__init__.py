"""Turns clean prints into live scans, ink cards and latents, and makes images with no print."""
