"""A piece and its anatomy as a `Print`, in the caller's pixels."""

from __future__ import annotations

from fpcore.inference.runtime import Head
from fpcore.pipeline import ridge_counts, vectors
from fpcore.pipeline.anatomy import Anatomy
from fpcore.pipeline.candidates import Candidate
from fpcore.pipeline.conventions import Role
from fpcore.pipeline.coordinates import Frame, degrees
from fpcore.pipeline.pieces import Piece
from fpcore.results import Point, Print, Reference, RidgeCount


def report(piece: Piece, read: Anatomy, with_counts: bool, embedder: Head | None) -> Print:
    frame, region = piece.survey.frame, piece.region
    ranked = sorted(read.points, key=lambda pair: -pair[0].score)
    points = {one: _point(one, role, read.down, frame) for one, role in ranked}
    exact, kept = frame.to_caller(read.reference), _inside(read.reference, frame)
    counts = None
    if with_counts:
        counts = tuple(
            RidgeCount(
                points[core], points[delta], ridge_counts.between(piece.survey, core.at, delta.at)
            )
            for core in points
            for delta in points
            if (core.kind, delta.kind) == ("core", "delta")
        )
    return Print(
        tuple(points.values()),
        read.pattern,
        Reference(*kept, frame.angle(read.heading)),
        region.quality,
        region.box,
        region.outline,
        tuple(round(chance, 4) for chance in read.chances),
        part="other" if read.centre is None else "fingertip",
        centre=None if read.centre is None else _rounded(frame.to_caller(read.centre)),
        reference_source=read.source,
        reference_radius=_radius(read.radius, frame, abs(exact - complex(*kept))),
        rotation=round(180 - (450 - degrees(frame.stretched(read.down))) % 360, 1),
        rotation_margin=read.margin and round(min(read.margin, 180), 1),
        ridge_counts=counts,
        vector=vectors.embed(piece.sampler, read, embedder)
        if embedder and read.centre is not None
        else None,
    )


def _rounded(at: complex) -> tuple[float, float]:
    return round(at.real, 2), round(at.imag, 2)


def _inside(at: complex, frame: Frame) -> tuple[float, float]:
    at = frame.to_caller(at)
    x, y = min(max(at.real, 0.0), frame.width - 1.0), min(max(at.imag, 0.0), frame.height - 1.0)
    return _rounded(complex(x, y))


def _radius(px: float, frame: Frame, moved: float = 0) -> float | None:
    return round(frame.length(px) + moved, 1) if px else None


def _point(one: Candidate, role: Role, down: complex, frame: Frame) -> Point:
    position, score, radius = (
        _inside(one.at, frame),
        round(min(one.score, 1.0), 4),
        _radius(one.radius, frame),
    )
    if one.kind == "core":
        return Point("core", *position, score, role, frame.angle(one.direction), radius=radius)
    # Up the finger first, then left and right: counter-clockwise, as the EFS orders them.
    arms = [frame.angle(arm) for arm in sorted(one.arms(), key=lambda a: (a / abs(a) / down).real)]
    ordered = sorted(arms, key=lambda arm: (arm - arms[0]) % 360)
    return Point("delta", *position, score, role, arms=tuple(ordered) or None, radius=radius)
