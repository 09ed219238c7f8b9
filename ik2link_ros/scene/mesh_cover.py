"""A few capsules that hold all of a mesh, and little else."""

import math

import numpy as np

from .shapes import Capsule

_MOST_CAPSULES = 4
_COST_OF_ONE_MORE = 1.04
"""Another capsule must save this factor of the volume."""


def cover(triangles: np.ndarray) -> list[Capsule]:
    """For triangles (n, 3, 3). The mesh is cut into slabs, and a capsule holds each slab's convex hull."""
    corners = np.unique(triangles.reshape(-1, 3), axis=0)
    edges = triangles.reshape(-1, 3), triangles[:, [1, 2, 0]].reshape(-1, 3)
    covers = [[_capsule(corners)]]
    for axis in _principal_axes(corners):
        heights = corners @ axis
        for count in range(2, _MOST_CAPSULES + 1):
            cuts = np.linspace(heights.min(), heights.max(), count + 1)
            rims = [_crossings(*edges, axis, cut) for cut in cuts]
            inside = (corners[(cuts[k] <= heights) & (heights <= cuts[k + 1])] for k in range(count))
            slabs = (np.vstack([points, rims[k], rims[k + 1]]) for k, points in enumerate(inside))
            covers.append([_capsule(slab) for slab in slabs if len(slab)])
    # Volumes are compared by counting the same random points.
    whole = covers[0][0]
    ends = np.array([whole.start, whole.end])
    low, high = ends.min(axis=0) - 1.3 * whole.radius, ends.max(axis=0) + 1.3 * whole.radius
    samples = np.random.default_rng(0).uniform(low, high, (6000, 3))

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
    centred = points - points.mean(axis=0)
    return np.linalg.eigh(centred.T @ centred)[1].T


def _distances(points: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    step = end - start
    shares = np.clip((points - start) @ step / (step @ step or 1.0), 0.0, 1.0)
    return np.linalg.norm(points - start - shares[:, None] * step, axis=1)
