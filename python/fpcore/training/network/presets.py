"""The two configurations of the two steps. docs/method.md explains where they differ."""

from __future__ import annotations

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Preset:
    """`blocks` holds (width, convolutions) at strides 2, 4, 8 and so on.

    With `as_published`, the layers, targets, losses, sampling and optimiser are the paper's.
    """

    name: str
    as_published: bool
    blocks: tuple[tuple[int, int], ...]
    shared_width: int
    patch_convolutions: tuple[int, ...]
    patch_layers: tuple[int, ...]
    learning_rate: float

    @property
    def stages(self) -> list[tuple[int, int, int]]:
        """Each block's channels in, channels out and convolutions."""
        fan_ins = [1, *(width for width, _ in self.blocks)]
        return [(fan_in, *block) for fan_in, block in zip(fan_ins, self.blocks, strict=False)]

    def scaled(self, factor: float) -> Preset:
        """The same network with every layer `factor` times as wide."""

        def wide(width: int) -> int:
            return max(round(width * factor), 4)

        return replace(
            self,
            blocks=tuple((wide(width), depth) for width, depth in self.blocks),
            shared_width=wide(self.shared_width),
            patch_convolutions=tuple(map(wide, self.patch_convolutions)),
            patch_layers=tuple(map(wide, self.patch_layers)),
        )


PRESETS = {
    "compact": Preset(
        name="compact",
        as_published=False,
        blocks=((16, 1), (48, 1), (64, 3), (96, 3), (128, 3)),
        shared_width=32,
        patch_convolutions=(64, 64, 96),
        patch_layers=(128,),
        learning_rate=5e-3,
    ),
    "paper": Preset(
        name="paper",
        as_published=True,
        blocks=((64, 2), (128, 2), (256, 2)),
        shared_width=256,
        patch_convolutions=(),
        patch_layers=(256, 256),
        learning_rate=1e-3,
    ),
}
# What `--prune` aims for. The level at stride 8 keeps its width, since it loses most by narrowing.
PRUNED = replace(PRESETS["compact"], blocks=((16, 1), (32, 1), (64, 3), (80, 3), (128, 3)))
