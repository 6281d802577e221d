"""Fits each region's confidence: the probability that it is skin."""

from __future__ import annotations

import json

import numpy as np
from sklearn.linear_model import LogisticRegression
from tqdm import tqdm

from fpcore.errors import InputError
from fpcore.inference import model
from fpcore.inference.networks import Networks
from fpcore.pipeline import regions
from fpcore.training.heads.impressions import surveyed
from fpcore.training.render.media import Medium
from fpcore.training.render.noise import pick
from fpcore.training.render.renderer import Renderer

# Most images without a print give no region at all, so they are drawn often.
_MEDIA: dict[Medium, float] = {"decoy": 3, "latent": 3.5, "live": 2, "card": 1, "photograph": 0.5}
_SHAPE = (448, 448)


def fit(renderer: Renderer, networks: Networks, pictures: int) -> dict[str, bytes]:
    rng, table, skin = np.random.default_rng(0), [], []
    for number in tqdm(range(pictures), "regions", disable=None):
        picture = renderer(number, _SHAPE, pick(_MEDIA, rng), off_scale=False)
        seen, labels = surveyed(picture.grey, networks)
        for own, evidence in enumerate(regions.evidence(labels, seen.area), 1):
            truth = picture.truth.area[labels == own]
            if np.mean(truth == 1) > 0.4 or np.mean(truth == 0) > 0.6:
                table.append(evidence)
                skin.append(np.mean(truth == 1) > 0.4)
    if len(set(skin)) < 2:
        raise InputError("the pictures gave no false region or no true one; raise --steps")
    line = LogisticRegression(C=100, fit_intercept=False, max_iter=1000).fit(table, skin)
    return {model.REGIONS: json.dumps(line.coef_[0].round(4).tolist()).encode() + b"\n"}
