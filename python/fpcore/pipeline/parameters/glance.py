"""The glance. Odds are its network's log odds of ridges, and lengths are at 500 dpi."""

# The network reads a copy at about this resolution, so a block is 16 px wide.
LEVEL_DPI = 250
# Under this resolution ridges are too fine for it, and the backbone reads everything.
LEAST_DPI = 150

# A window covers blocks over the first odds that are joined to one over the second.
DOUBTFUL_ODDS, PROMISING_ODDS = -2.0, -1.5
MARGIN_PX = 8
# Reading one more window takes as long as reading this many more pixels.
WINDOW_COST_PX = 24_000
# Boxes that meet, and that together fit in this many pixels, may be pieces of one print.
ONE_PRINT_PX = 512 * 640
# Where windows overlap, a patch keeps this many blocks around it in its own window, and is blanked
# with this many in the other.
KEPT_BLOCKS, BLANKED_BLOCKS = 1, 2
# An image of no more pixels than this gives too little to go by, and costs little to read.
ALWAYS_READ_PX = 128 * 128

# The resolution is judged by the largest patch of blocks over these odds, if it has this many.
SURE_ODDS, LEAST_BLOCKS = 0.0, 10
# With this many blocks over the first odds it ends the search, and over the second it is certain.
PLAIN_ODDS, CERTAIN_ODDS, PLAIN_BLOCKS = 2.0, 5.0, 60
# Any other patch changes the resolution only if the backbone, shown a square of this side around
# it, gives the middle quarter this mean probability. Of those not plain, so many have their turn.
SECOND_LOOK_PX, SECOND_LOOK_AREA, SECOND_LOOKS = 128, 0.7, 2
# Nor does it if a patch of half its area fits the presumed resolution and gets this probability.
RIVAL_AREA = 0.4

# Ridge periods that a resolution may imply and still be believed.
PLAUSIBLE_PERIOD_PX = (6.3, 15.0)
# Editors write 72, 96 and 300 on anything, so a tag under this many dpi has to earn its place.
TRUSTED_TAG_DPI = 400
