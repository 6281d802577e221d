"""How much of a gallery a search by vector must visit before it reaches the mate."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fpcore.evaluation.cases import Case
from fpcore.evaluation.impressions import mates

_SHARES = (2, 10)


def visited(cases: Sequence[Case]) -> list[float]:
    """For each ordered pair of mates, the per cent of other fingers' images that score as well.

    An image without a vector scores zero against all.
    """
    known = [case for case in cases if case.image.finger]
    found = [case.result.prints[0].vector if case.result.prints else None for case in known]
    blank = np.zeros_like(next((vector for vector in found if vector is not None), [0.0]))
    gallery = np.array([blank if vector is None else vector for vector in found])
    shares: list[float] = []
    for own in mates([case.image for case in known]):
        if len(own) == len(known):  # there is no other finger
            break
        for i, scores in enumerate(gallery[own] @ gallery.T):
            others, wanted = np.delete(scores, own), np.delete(scores[own], i)
            shares += (100 * (others >= wanted[:, None]).mean(axis=1)).tolist()
    return shares


def missed(shares: Sequence[float], limits: ArrayLike) -> NDArray[np.float64]:
    """The per cent of mates that are missed when a search visits each of `limits`, in per cent."""
    reached = np.searchsorted(np.sort(shares), limits, "right")
    return np.asarray(100 * (len(shares) - reached) / len(shares))


def summary(shares: Sequence[float]) -> dict[str, float]:
    rates = zip(_SHARES, missed(shares, _SHARES).tolist(), strict=True)
    return {
        "pairs": len(shares),
        "visited": float(np.mean(shares)),
        **{f"missed at {share}": rate for share, rate in rates},
    }
