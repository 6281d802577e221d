"""Our own validation set: fingers that no weight has learnt from, rendered from fixed seeds."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from fpcore.datasets.labels import LabelledImage
from fpcore.training.labels import composing, corpus
from fpcore.training.labels.flow import Array
from fpcore.training.labels.master import Master
from fpcore.training.render.hands import Composer, Shape
from fpcore.training.render.media import MEDIA
from fpcore.training.render.renderer import Renderer

# No command takes a seed this large, so no training run can draw these fingers or pictures.
SEED = 2**40
_FINGERS = 52


def masters(count: int = _FINGERS) -> list[Master]:
    return [corpus.synthetic(number, SEED) for number in range(count)]


def renderer(own: Sequence[Master], textures: Sequence[Array]) -> Renderer:
    return Renderer(own, textures, SEED)


def write(
    data: corpus.Corpus, out: Path, count: int, shapes: Sequence[Shape] = ()
) -> dict[str, list[LabelledImage]]:
    """A labelled folder for each medium, one of whole prints, and with `shapes` one of slaps.

    They show `count` new synthetic fingers, and the held-out ones that can be inked afresh.
    """
    corpus.require_empty(out)
    loaded = zip(corpus.load(data.held_out), data.held_out, strict=True)
    real = [(one, image.finger or image.name) for one, image in loaded if one.ridges is not None]
    made = masters(count)
    everyone = [one for one, _ in real] + made
    drawn = renderer(everyone, data.textures)
    sets: dict[str, list[LabelledImage]] = {
        medium: composing.write_pictures(drawn, out / medium, count, medium, SEED)
        for medium in MEDIA
    }
    twice = [(one, f"made{i}") for i, one in enumerate(made) if one.fingertip for _ in range(2)]
    whole = {
        "whole": composing.write_impressions(drawn, out / "whole", *zip(*real, *twice, strict=True))
    }
    if shapes:
        composer = Composer(everyone, shapes, data.textures, SEED)
        whole["slaps"] = composing.write_slaps(composer, out / "slaps", count)
    return {**sets, **whole}
