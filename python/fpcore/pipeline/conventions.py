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

# The print head sees a square of flow around a print: this many samples, this far apart.
VIEW_SAMPLES, VIEW_STEP_PX = 56, 8

# Step two's classes, after the background.
ROLES: tuple[Role, ...] = ("upper", "lower", "left", "right")
KIND_OF: dict[Role, Kind] = {"upper": "core", "lower": "core", "left": "delta", "right": "delta"}
PATTERNS = ("arch", "tented_arch", "left_loop", "right_loop", "whorl")
