"""Seeded damage to a file's bytes."""

import random

_EDGES = [
    b"\0",
    b"\1",
    b"\x7f",
    b"\x80",
    b"\xff",
    b"\0\0",
    b"\xff\xff",
    b"\xff" * 4,
    b"9" * 9,
    b"-1",
]


def mutations(sound, count, seed=0):
    """Copies of `sound`, each with a few bytes changed, cut, added or repeated."""
    rng = random.Random(seed)
    for _ in range(count):
        content = bytearray(sound)
        for _ in range(rng.choice([1, 1, 2, 5])):
            at = rng.randrange(len(content) + 1)
            other = rng.randrange(len(sound))
            new = rng.choice(
                [rng.randbytes(1), rng.choice(_EDGES), sound[other : other + rng.randrange(40)]]
            )
            replaced = rng.choice([len(new)] * 6 + [0, rng.randrange(40)])
            content[at : at + replaced] = new
        yield bytes(content)
