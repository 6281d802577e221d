"""Rebuilds the synthetic pictures: `samples` for the package, or `docs` for the manual."""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

import fpcore
from fpcore.training.labels.flow import smooth
from fpcore.training.labels.master import RIDGE_LEVELS
from fpcore.training.render import backdrop, clutter
from fpcore.training.render.noise import clouds, noise, ramp
from fpcore.training.synthesis.fingers import synthesise

ROOT = Path(__file__).parents[1]
SAMPLES, PICTURES = ROOT / "python/fpcore/samples", ROOT / "docs/pictures"
WHORL, LOOP, LATENT = 2, 2, 4  # seeds


def coverage(pattern, rolled, seed, rng):
    master = synthesise(pattern, rolled, np.random.default_rng(seed))
    shape, touch = master.grey.shape, smooth(master.area / 255, 5)
    height = (master.ridges - 128.0) / RIDGE_LEVELS + 2 * (touch - 1)
    height += 0.3 * noise(shape, 1.4, rng) + 0.15 * clouds(shape, 32, rng)
    return ramp(height) * touch


def eight_bit(picture):
    return Image.fromarray(np.uint8(np.clip(picture, 0, 1) * 63) * 4)  # 64 levels compress well


def scanned(pattern, rolled, seed, inking=0):
    return eight_bit(0.97 - 0.85 * coverage(pattern, rolled, seed, np.random.default_rng(inking)))


def latent(seed):
    rng, shape = np.random.default_rng(seed), (512, 512)
    touch = ramp(clutter.oval(shape, 256 + 240j, 115, rng) / 25)
    surface = backdrop.scene(shape, 1, [], rng)[..., 0]
    return eight_bit(surface * (1 - 0.55 * touch * coverage("right_loop", True, 1, rng)))


def in_a_row(pictures, name, height=360):
    scaled = [
        p.convert("RGB").resize((p.width * height // p.height, height), Image.Resampling.LANCZOS)
        for p in pictures
    ]
    gap = np.full((height, 8, 3), 255, np.uint8)
    strip = np.hstack([part for picture in scaled for part in (np.asarray(picture), gap)][:-1])
    Image.fromarray(strip).save(PICTURES / name, quality=85)


def samples():
    scanned("whorl", True, WHORL).save(SAMPLES / "whorl.png", optimize=True)
    scanned("left_loop", False, LOOP).save(SAMPLES / "loop.png", optimize=True)
    latent(LATENT).save(SAMPLES / "latent.png", optimize=True)


def docs():
    whorl, loop, lifted = (SAMPLES / f"{name}.png" for name in ("whorl", "loop", "latent"))
    marked = [fpcore.draw(path, fpcore.detect(path)) for path in (whorl, loop)]
    in_a_row([*marked, fpcore.draw(lifted, fpcore.segment(lifted))], "overview.jpg")

    pair = [
        scanned("left_loop", False, LOOP, inking).rotate(
            degrees, Image.Resampling.BICUBIC, True, fillcolor=244
        )
        for inking, degrees in ((1, 20), (2, -65))
    ]
    results = [fpcore.detect(image) for image in pair]
    first, second = (
        fpcore.align(*both, size=400).image for both in zip(pair, results, strict=True)
    )
    overlay = Image.fromarray(np.dstack([first, second, second]))
    in_a_row([*map(fpcore.draw, pair, results), overlay], "aligned.jpg")


if __name__ == "__main__":
    {"samples": samples, "docs": docs}[sys.argv[1]]()
