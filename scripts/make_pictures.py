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
from fpcore.training.synthesis.fingers import joint, synthesise

ROOT = Path(__file__).parents[1]
SAMPLES, PICTURES = ROOT / "python/fpcore/samples", ROOT / "docs/pictures"
WHORL, LOOP, LATENT = 2, 2, 4  # seeds


# A right hand: each finger's pattern, the middle of its crease, its lean in degrees, and its size.
HAND = (
    ("whorl", (300, 760), 3, 0.98),
    ("right_loop", (640, 570), 0, 1),
    ("right_loop", (970, 650), -4, 0.96),
    ("right_loop", (1310, 940), -9, 0.86),
)


def coverage(pattern, rolled, seed, rng):
    grower = np.random.default_rng(seed)
    master = synthesise(pattern, rolled, grower) if pattern else joint(grower)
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


def slap():
    page, rng = Image.new("L", (1600, 1100)), np.random.default_rng(0)
    for seed, (pattern, (x, y), lean, size) in enumerate(HAND, 20):
        tip, below = (coverage(kind, False, seed, rng) for kind in (pattern, None))
        below = below[:, 16:-16] * ramp((125 - np.abs(np.arange(320) - 160)) / 20) * 0.7
        strip = np.pad(np.vstack([tip[:-8], below, np.zeros((120, 320))]), ((0, 0), (100, 100)))
        finger = Image.fromarray(np.uint8(255 * strip)).rotate(lean, Image.Resampling.BICUBIC)
        finger = finger.resize([round(side * size) for side in finger.size])
        page.paste(255, (x - finger.width // 2, y - finger.height // 2), finger)
    return Image.fromarray(np.uint8(15.5 - np.asarray(page) / 19) * 17)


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
    slap().save(SAMPLES / "slap.png", optimize=True)
    latent(LATENT).save(SAMPLES / "latent.png", optimize=True)


def docs():
    whorl, lifted = (SAMPLES / f"{name}.png" for name in ("whorl", "latent"))
    marked = fpcore.draw(whorl, fpcore.detect(whorl))
    hand = fpcore.draw(SAMPLES / "slap.png", fpcore.slap(SAMPLES / "slap.png"))
    in_a_row([marked, hand, fpcore.draw(lifted, fpcore.segment(lifted))], "overview.jpg")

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
