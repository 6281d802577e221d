"""Names and sizes that training and inference must agree on. Lengths are at 500 dpi."""

from typing import Literal

Kind = Literal["core", "delta"]
Role = Literal["upper", "lower", "left", "right"]

DPI = 500
CELL_PX = 4
PATCH_PX = 48
PATCH_BINS = PATCH_PX // CELL_PX
# The coarsest level of the pyramid: a network's input is padded to a multiple of it.
INPUT_MULTIPLE_PX = 32
# The median distance between ridges.
USUAL_PERIOD_PX = 9.2
# Proposals closer than this are one proposal.
PROPOSAL_RADIUS_PX = 6.0

# The compact backbone's activations are bytes from 0 to this, and its input is in these steps.
CEILING, INPUT_STEP = 6.0, 1 / 32
# What one level of each channel of its grid stands for: see cpp/include/fpcore/grid.hpp.
GRID_STEPS = (*[1 / 12] * 8, *[1 / 8] * 8, 1 / 12, 1 / 112, 1 / 112, 1 / 6, 1 / 120)

# The whole-print head sees a square around a print: this many planes and samples, this far apart.
VIEW_PLANES, VIEW_SAMPLES, VIEW_STEP_PX = 9, 56, 8
# The search vector is made from the first planes of a smaller one.
VECTOR_PLANES, VECTOR_SAMPLES = 5, 48
# The layout network sees a whole image in these steps, padded to a multiple of this many.
LAYOUT_STEP_PX, LAYOUT_MULTIPLE = 16, 16

# Step two's classes, after the background.
ROLES: tuple[Role, ...] = ("upper", "lower", "left", "right")
KIND_OF: dict[Role, Kind] = {"upper": "core", "lower": "core", "left": "delta", "right": "delta"}
PATTERNS = ("arch", "tented_arch", "left_loop", "right_loop", "whorl")
