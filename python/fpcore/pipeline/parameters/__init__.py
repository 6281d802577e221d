"""Every tuned constant of the pipeline, by stage. A name ends in its unit; pixels are at 500 dpi.

The thresholds that belong to one set of weights are in that model's manifest.
"""

# Proposals
PROPOSALS_PER_PRINT = 100

# Candidates
NEGLIGIBLE_SCORE = 0.01
SAME_POINT_PX = 22  # two deltas this near are one, and so are two cores unless they face each other
PROPOSAL_POWER = 3  # weak proposals lie off to one side, and their answers lean that way
TWIN_WEIGHT_SHARE = 0.02  # any direct sighting places a core better than its twin's word
WEAKEST_SCORE = 0.05  # under the threshold, but still shown to the whole-print head

# Regions
JOIN_CELLS = 2  # closes gaps of 16 px
LARGEST_HOLE_CELLS = 40 * 40
SMALLEST_REGION_CELLS = 14 * 14
CERTAIN_SCORE = 0.97

# Fingers
ONE_FINGER_PX = 520  # ridges that span no more than this are not searched for several fingers
SAME_FINGER_PX = 110  # votes this near are for one fingertip
LEAST_FINGER_VOTES = 10.0  # each from a square of 32 px
FINGER_REACH_SHARE = (
    1.5  # of its box: how far a fingertip's ridges may stray, except past the crease
)
FINGER_JOIN_CELLS = 5  # the pieces of a dry fingertip are one across gaps of 40 px
SMALLEST_JOINT_CELLS = 28 * 28  # less than this stays with its fingertip

# Anatomy
UPRIGHT_DEGREES, CENTRED_PX = 15, 16  # a first look at cores that is posed this well will do
FURTHEST_LOOK_PX = 160  # a second look at a print starts no further than this from the first
HEAD_HEADING_SHARE = 1.1  # of a whorl's direction; over 1, to prevail over a core that opposes it

# Hands. Evidence is in natural logarithms of odds.
MOST_FINGERTIPS = 8  # an image with more is no slap
MISSING_FINGER_NATS = -4.0
STRAY_PRINT_NATS = -3.0  # for a sure fingertip that is not the hand's
LOOP_SIDE_NATS = 1.0  # most loops open towards the little finger
PLAIN_CONFLICT_NATS = 6.0
ASTRAY_DEGREES = 50  # a finger that seems to point further from its hand's direction takes that

# Ridge counts
COUNT_LIGHT_PX = 24  # a ridge is darker than the mean this far around it
CLEAR_QUALITY = 0.75  # the next three apply in full at quality 0, and not at all from here up
COUNT_ALONG_PX = 13  # the profile is averaged this far either way along the ridges
COUNT_SWING_SHARE = 0.5  # of the usual swing: a ridge or a valley must pass this
SAME_RIDGE_PERIODS = 0.6  # crests closer than this are one ridge
MISSED_RIDGE_PERIODS = 1.7  # a wider gap between two ridges hides others
COUNT_LEAN_SHARE = 5.0  # of the mean doubt along the line
