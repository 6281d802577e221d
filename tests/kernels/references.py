"""Plain NumPy and SciPy versions of the kernels, written from their documented definitions."""

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage.feature import graycomatrix, graycoprops


def normalise(grey):
    grey = grey.astype(float)
    detail = grey - ndimage.uniform_filter(grey, 15, mode="nearest")
    return np.clip(detail / (ndimage.uniform_filter(abs(detail), 31, mode="nearest") + 4), -4, 4)


def decode_grid(grid, threshold, stride):
    ys, xs = np.nonzero(grid[0] >= np.float32(threshold))
    centres = (np.stack([xs, ys]) + 0.5) * stride - 0.5
    return np.vstack([centres + grid[1:, ys, xs], grid[0, ys, xs]]).T


def nms(proposals, radius, limit):
    left, kept = np.argsort(-proposals[:, 2], kind="stable"), []
    while len(left) and len(kept) < limit:
        kept.append(left[0])
        left = left[1:][np.hypot(*(proposals[left[1:], :2] - proposals[left[0], :2]).T) >= radius]
    return kept


def roi_align(features, box, bins, scale, samples):
    steps = (np.arange(bins * samples) + 0.5) / (bins * samples)
    xs, ys = ((low + steps * (high - low)) * scale - 0.5 for low, high in (box[::2], box[1::2]))
    y, x = np.meshgrid(ys, xs, indexing="ij")
    on_map = (y >= -1) & (y <= features.shape[1]) & (x >= -1) & (x <= features.shape[2])
    read = [ndimage.map_coordinates(plane, [y, x], order=1, mode="nearest") for plane in features]
    return (np.array(read) * on_map).reshape(-1, bins, samples, bins, samples).mean(axis=(2, 4))


def label_regions(mask, join, largest_hole, smallest_area):
    frame = join + 1
    closed = ndimage.binary_closing(np.pad(mask, frame), np.ones((2 * join + 1,) * 2))
    gaps, _ = ndimage.label(~closed)
    filled = closed | ((np.bincount(gaps.ravel()) <= largest_hole)[gaps] & (gaps != gaps[0, 0]))
    labels, count = ndimage.label(filled[frame:-frame, frame:-frame])
    areas, result = np.bincount(labels.ravel()), np.zeros(mask.shape, int)
    kept = [label for label in range(1, count + 1) if areas[label] >= smallest_area]
    for number, label in enumerate(sorted(kept, key=lambda label: -areas[label]), 1):
        result[labels == label] = number
    return result


def windows(image, block, step):
    return np.lib.stride_tricks.sliding_window_view(image, (block, block))[::step, ::step]


def glcm(grey, block, step):
    blocks = windows(grey // 16, block, step)
    result = np.zeros((2, *blocks.shape[:2]))
    for at in np.ndindex(blocks.shape[:2]):
        matrix = graycomatrix(
            blocks[at].copy(), [1], [0, np.pi / 2], 16, symmetric=True, normed=True
        )
        result[:, *at] = [graycoprops(matrix, name).mean() for name in ("homogeneity", "energy")]
    return {"glcm_idm": result[0], "glcm_energy": result[1]}


def _saliency(grey):
    rows, columns = (np.arange(n) * min(n, 64) // n for n in grey.shape)
    bins = rows[:, None] * (columns[-1] + 1) + columns
    small = np.bincount(bins.ravel(), grey.ravel()) / np.bincount(bins.ravel())
    spectrum = np.fft.fft2(small.reshape(rows[-1] + 1, -1))
    expected = ndimage.uniform_filter(np.log1p(abs(spectrum)), 3, mode="wrap")
    surprise = abs(np.fft.ifft2(spectrum / np.exp(expected))) ** 2
    salient = ndimage.gaussian_filter(surprise, 2.5, mode="wrap", radius=7)
    return (salient / salient.mean()).ravel()[bins]


def _ridge_band(grey, block, step):
    at = np.arange(block)
    window = np.sin(np.pi * (at + 0.5) / block) * np.pi / (2 * block)
    waves = np.array(
        [
            u + 1j * v
            for v in range(6)
            for u in range(-5, 6)
            if 4 <= u * u + v * v <= 29 and (v or u > 0)
        ]
    )
    phases = waves.real[:, None, None] * at + waves.imag[:, None, None] * at[:, None]
    basis = np.exp(2j * np.pi * phases / 32) * np.outer(window, window)
    power = abs(np.einsum("rcyx,kyx->rck", windows(normalise(grey), block, step), basis)) ** 2
    energy = power.sum(axis=2)
    flow = power @ (waves / abs(waves)) ** 2 / (energy + 1e-3)
    own = {"energy": energy, "peak": power.max(axis=2), "coherence": abs(flow)}
    result = {f"band_{name}": values for name, values in own.items()}
    result["band_period"] = 32 * energy / (power @ abs(waves) + 1e-3)
    for prefix, reach in (("near", 1), ("far", 3)):
        for name, values in (own | {"flow": flow}).items():
            result[f"{prefix}_{name}"] = abs(_around(values, reach))
    return result


def _around(values, reach):
    inside, total = (
        ndimage.uniform_filter(own, 2 * reach + 1, mode="constant")
        for own in (np.ones(values.shape), values)
    )
    return total / inside


def _halves(values):
    """At half the size, and mirrored for 12 halves beyond each edge."""
    return np.pad(windows(values.astype(float), 2, 2).mean(axis=(2, 3)), 12, "symmetric")


def _centred(halves, side, shape, block, step):
    rows, columns = (
        (np.arange(0, n - block + 1, step) + block // 2) // 2 + 12 - side // 2 for n in shape
    )
    return windows(halves, side, 1)[rows][:, columns]


def _waves(squares):
    window = np.sin(np.pi * (np.arange(24) + 0.5) / 24) * np.pi / 48
    spectrum = abs(np.fft.fft2(squares * np.outer(window, window))) ** 2
    waves = np.array([u + 1j * v for v in range(12) for u in range(-11, 12) if v or u > 0])
    every, periods = spectrum[..., waves.imag.astype(int), waves.real.astype(int)], 48 / abs(waves)
    band = (periods >= 5.8) & (periods <= 15)
    power, waves = every[..., band], waves[band]
    energy, peak, strongest = power.sum(2), power.max(2), waves[power.argmax(2)]
    shares, own = power / (energy[..., None] + 1e-4), strongest[..., None]
    close = np.minimum(abs(waves - own), abs(waves + own)) < 1.5
    ray = (abs(np.angle((waves / own) ** 2, deg=True)) < 30) & ~close
    flow = np.pad(shares @ (waves / abs(waves)) ** 2, 2)
    pairs = flow[2:-2, 2:-2] * np.conj(
        [flow[:-4, 2:-2], flow[4:, 2:-2], flow[2:-2, :-4], flow[2:-2, 4:]]
    )

    def ratio(a, b):
        return np.log((a + 1e-4) / (b + 1e-4))

    def along(factor):
        at = np.rint(strongest * factor)
        return spectrum[*np.indices(at.shape), at.imag.astype(int), at.real.astype(int)]

    return {
        "wave_peak": np.log(peak + 1e-4),
        "wave_purity": shares.max(2),
        "wave_period": 48 / abs(strongest),
        "wave_width": np.sqrt(shares @ abs(waves) ** 2 - (shares @ abs(waves)) ** 2),
        "wave_coarse": ratio(every @ (periods > 15), energy),
        "wave_fine": ratio(every @ ((periods < 5.8) & (periods >= 4)), energy),
        "wave_inner": ratio(along(0.55), peak),
        "wave_outer": ratio(along(1.4), peak),
        "wave_ray": ratio((power * ray).sum(2), (power * close).sum(2)),
        "flow_agreement": pairs.real.sum(0),
        "flow_bend": (abs(pairs.imag) * (pairs.real > 0)).sum(0),
    }


def _waves_and_tone(grey, block, step):
    def middle(halves):
        return _centred(halves, 8, grey.shape, block, step).mean(axis=(2, 3))

    level, tone = _halves(normalise(grey)), _halves(grey)
    beside = sum(np.roll(tone, shift, axis) for shift in (-2, 2) for axis in (0, 1)) / 4
    variance = middle(level**2) + 0.01
    own = {"light": middle(tone), "contrast": np.log(middle(abs(tone - beside)) + 0.5)}
    return {
        **_waves(_centred(level, 24, grey.shape, block, step)),
        "grain": np.log((middle(_halves(normalise(grey) ** 2)) + 0.01) / variance),
        "fullness": middle(abs(level)) / np.sqrt(variance),
        "skew": abs(_around(middle(level**3) / variance**1.5, 1)),
        **own,
        **{f"relative_{name}": _around(v, 1) - _around(v, 10) for name, v in own.items()},
    }


def block_features(image, block, step):
    def mean(values, weights=1 / block**2):
        return (windows(values.astype(float), block, step) * weights).sum(axis=(2, 3))

    eight_bit = np.asarray(Image.fromarray(image).convert("L"))
    grey = eight_bit.astype(float)
    variance, salient = windows(grey, block, step).var(axis=(2, 3)), _saliency(grey)
    dark = grey < grey.mean()
    dark_around = ndimage.convolve(dark.astype(int), np.ones((3, 3), int), mode="nearest")

    bell = np.exp(-0.5 * ((np.arange(block) - (block - 1) / 2) / (block / 4)) ** 2)
    bell = np.outer(bell, bell) / bell.sum() ** 2
    across, down = (ndimage.sobel(grey, axis, mode="nearest") for axis in (1, 0))
    doubled = mean(down**2 - across**2, bell) + 2j * mean(across * down, bell)

    lifted = np.asarray(Image.fromarray(image).convert("RGB")) + 16.0
    dominant = lifted.mean(axis=(0, 1))
    apart = lifted / lifted.sum(axis=2, keepdims=True) - dominant / dominant.sum()
    return {
        "saliency": mean(salient),
        "saliency_count": mean(salient > 3),
        "mean": mean(grey),
        "variance": variance,
        "relative_mean": mean(grey) - grey.mean(),
        "relative_variance": variance / (grey.var() + 1),
        "ridge_cluster": mean(dark & (dark_around >= 5)),
        "orientation": np.angle(doubled, deg=True) / 2 % 180,
        "coherence": abs(doubled) / (mean(across**2 + down**2, bell) + 1),
        "colour_map": mean(abs(apart[..., 0]) + abs(apart[..., 2]) > 0.04),
        **glcm(eight_bit, block, step),
        **_ridge_band(eight_bit, block, step),
        **_waves_and_tone(eight_bit, block, step),
    }


def marked_extent(grey, least):
    grey = grey.astype(int)
    here = grey[:-2, :-2]
    marked = np.maximum(abs(here - grey[:-2, 2:]), abs(here - grey[2:, :-2])) > 1
    columns, rows = (np.flatnonzero(marked.sum(axis) >= least) for axis in (0, 1))
    if not (len(columns) and len(rows)):
        return (0, 0, 0, 0)
    return (columns[0], rows[0], columns[-1] + 3, rows[-1] + 3)


def sharpest_bend(planes):
    def blurred(values, sigma):
        return ndimage.gaussian_filter(
            values, sigma, mode="constant", radius=int(np.ceil(2.5 * sigma))
        )

    cos, sin, inside = planes.astype(float)
    flow = blurred(cos + 1j * sin, 0.7)
    across, down = (ndimage.correlate1d(flow, [-1, 0, 1], axis, mode="nearest") for axis in (1, 0))
    along = np.sqrt(flow)
    turn = ((across * along.real + down * along.imag) * flow.conj()).imag
    interior = blurred(inside, 2.5)
    bend = (abs(blurred(turn * along * inside, 2)) * interior**4 + 1e-6 * interior) * inside
    rows, columns = np.indices(bend.shape)
    at = columns + 1j * rows
    return np.average(at, weights=bend**12 * (abs(at - at.flat[bend.argmax()]) < 7))
