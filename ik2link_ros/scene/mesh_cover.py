"""A few capsules that hold all of a mesh, and little else."""

import math
from itertools import pairwise, product

import numpy as np

from .shapes import Capsule

_EVEN = [np.linspace(0.0, 1.0, count + 1) for count in (2, 3, 4)]
_AT_THE_ENDS = [np.array([0.0, a, 1.0 - b, 1.0]) for a, b in product((0.12, 0.2, 0.28, 0.38), repeat=2)]
"""Where to cut, as shares of a mesh's extent. A link is often a tube, with a housing at each end."""

_COST_OF_ONE_MORE = 1.04
"""Another capsule must save this factor of the volume."""


def cover(triangles: np.ndarray) -> list[Capsule]:
    """For triangles (n, 3, 3). The mesh is cut into slabs, and a capsule holds each slab's convex hull."""
    corners = np.unique(triangles.reshape(-1, 3), axis=0)
    edges = triangles.reshape(-1, 3), triangles[:, [1, 2, 0]].reshape(-1, 3)
    covers = [[_capsule(corners)]]
    for axis, cuttings in zip(_principal_axes(corners), (_EVEN, _EVEN, _EVEN + _AT_THE_ENDS)):
        heights, capsules = corners @ axis, dict[tuple[float, float], list[Capsule]]()
        for shares in cuttings:
            slabs = list(pairwise(np.interp(shares, (0.0, 1.0), (heights.min(), heights.max())).tolist()))
            for slab in set(slabs) - capsules.keys():
                rims = (_crossings(*edges, axis, cut) for cut in slab)
                points = np.vstack([corners[(slab[0] <= heights) & (heights <= slab[1])], *rims])
                capsules[slab] = [_capsule(points)] if len(points) else []
            covers.append([capsule for slab in slabs for capsule in capsules[slab]])
    # Volumes are compared by counting the same random points.
    spheres = np.array([(*end, it.radius) for capsules in covers for it in capsules for end in it.corners()])
    low, high = (spheres[:, :3] - spheres[:, 3:]).min(axis=0), (spheres[:, :3] + spheres[:, 3:]).max(axis=0)
    samples = np.random.default_rng(0).uniform(low, high, (10_000, 3))

    def cost(capsules: list[Capsule]) -> float:
        held = np.any([_distances(samples, *np.array(it[:2])) <= it.radius for it in capsules], axis=0)
        return float(held.mean()) * _COST_OF_ONE_MORE ** len(capsules)

    return min(covers, key=cost)


def _crossings(starts: np.ndarray, ends: np.ndarray, axis: np.ndarray, height: float) -> np.ndarray:
    before, after = starts @ axis - height, ends @ axis - height
    cross = before * after < 0.0
    share = before[cross] / (before[cross] - after[cross])
    return starts[cross] + share[:, None] * (ends[cross] - starts[cross])


def _capsule(points: np.ndarray) -> Capsule:
    """It is fitted to the outermost points, and then widened to hold all."""
    directions = np.random.default_rng(0).normal(size=(128, 3))
    outermost = points[np.unique((directions @ points.T).argmax(axis=1))]
    fits = [fit for axis in (*_principal_axes(outermost), *np.eye(3)) for fit in _fits_along(axis, outermost)]
    _, start, end = min(fits, key=lambda fit: fit[0])
    return Capsule(tuple(start.tolist()), tuple(end.tolist()), float(_distances(points, start, end).max()) + 1e-9)


def _fits_along(axis: np.ndarray, points: np.ndarray) -> list[tuple[float, np.ndarray, np.ndarray]]:
    """Volumes and ends. A thicker capsule can be shorter."""
    heights = points @ axis
    flat = points - heights[:, None] * axis
    centre = 0.5 * (flat.min(axis=0) + flat.max(axis=0))
    for step in range(8, 28):  # toward the centre of the smallest circle
        centre = centre + (flat[((flat - centre) ** 2).sum(axis=1).argmax()] - centre) / (step * step / 4)
    centre -= (centre @ axis) * axis
    squares, fits = ((flat - centre) ** 2).sum(axis=1), []
    for radius in math.sqrt(squares.max()) * np.array([1.0, 1.05, 1.15]):
        spare = np.sqrt(np.maximum(radius**2 - squares, 0.0))
        low, high = (heights + spare).min(), (heights - spare).max()
        if low > high:
            low = high = 0.5 * (low + high)
        fits.append((radius**2 * (high - low + 4 / 3 * radius), centre + low * axis, centre + high * axis))
    return fits


def _principal_axes(points: np.ndarray) -> np.ndarray:
    """The longest comes last."""
    centred = points - points.mean(axis=0)
    return np.linalg.eigh(centred.T @ centred)[1].T


def _distances(points: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    step = end - start
    shares = np.clip((points - start) @ step / (step @ step or 1.0), 0.0, 1.0)
    return np.linalg.norm(points - start - shares[:, None] * step, axis=1)
