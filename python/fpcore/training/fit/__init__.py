"""Batches, losses and the loops that learn from them."""
