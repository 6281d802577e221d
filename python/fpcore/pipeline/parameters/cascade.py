"""The cascade. What a fitted one depends on is also written into its `cascade.json`."""

BLOCK_PX, STEP_PX = 32, 16

FEATURES = (
    *("variance", "colour_map", "light", "contrast", "relative_light", "relative_contrast"),
    *("wave_peak", "wave_purity", "wave_period", "wave_width", "wave_coarse", "wave_fine"),
    *("wave_inner", "wave_outer", "wave_ray", "flow_agreement", "flow_bend"),
    *("grain", "fullness", "skew"),
)
# Each feature and prediction is averaged over the blocks up to this many rows and columns away.
REACHES_BLOCKS = (0, 1, 2, 5)
# The features that a mark's edge follows, each with the difference that is too small to count.
GUIDES = {"light": 8.0, "contrast": 0.16}
GUIDE_REACHES_BLOCKS = (4, 8)
# Where the mask is cut, among equally many blocks of ridge and of background.
BALANCED_CUT = 0.8

# Clarity is the root of the strongest wave's share of the power. Quality is 0 and 1 at these.
CLARITY = (0.21, 0.52)
