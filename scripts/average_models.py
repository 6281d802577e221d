"""Writes a model whose two steps lie halfway between its own and those of a format 1 ancestor.

    python scripts/average_models.py MODEL ANCESTOR OUT

A short run forgets some of what a long one taught, and the mean of the two keeps more of both. What
the ancestor lacks stays as MODEL has it. Train the result briefly, so that those layers fit again.
"""

import sys
from pathlib import Path

from fpcore.inference.model import WEIGHTS, Model
from fpcore.training import runs
from fpcore.training.export import graphs, restoring, weights

trained, ancestor, out = Model.open(Path(sys.argv[1])), Model.open(Path(sys.argv[2])), sys.argv[3]
runs.require_no_model(Path(out))
network = restoring.restored(trained, None)
own = network.state_dict()
for name, values in restoring.carried_over(weights.tensors(ancestor.read(WEIGHTS))).items():
    if values.is_floating_point():
        own[name][: len(values)].lerp_(values.float(), 0.5)
files = graphs.graphs(network) | {WEIGHTS: weights.packed(network)}
runs.write_model(Path(out), trained, files, {"method": "average", "with": ancestor.version})
