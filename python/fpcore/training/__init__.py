"""Labelling, synthesis and training. Needs the `train` extra; the runtime never imports it."""
