#!/usr/bin/env python3
"""What `jostle analyze --json` computes, in NumPy and SciPy: the baseline of analyze.py.

Usage: analyze_scipy.py TRACE.csv RADIUS,RADIUS,...

It takes the same short cut as Jostle: one triangulation per timestamp for all radii, and more only
where that leaves doubt. Everything but the call to Qhull is vectorised over the whole trace. It
expects a clean `t,id,x,y` with whole-number ids, on a regular clock.
"""

import json
import sys

import numpy as np
from scipy.spatial import Delaunay, QhullError

CLOSED = 1e-9


def triangulate(sites):
    """For each (t, x, y) site: how far its Voronoi cell reaches, and its farthest Delaunay neighbour."""
    starts = np.flatnonzero(np.diff(sites[:, 0], prepend=-np.inf, append=np.inf))
    triangles, across = [], []
    for first, end in zip(starts[:-1], starts[1:]):
        try:
            mesh = Delaunay(sites[first:end, 1:])
        except QhullError:  # Too few points, or all on one line: nobody is covered.
            continue
        triangles.append(mesh.simplices + first)
        across.append(mesh.neighbors)
    triangles, across = np.concatenate(triangles), np.concatenate(across)

    corners = sites[triangles, 1:]
    edges = np.roll(corners, -1, axis=1) - np.roll(corners, -2, axis=1)
    opposite = np.hypot(edges[..., 0], edges[..., 1])
    twice_area = np.abs(edges[:, 0, 0] * edges[:, 1, 1] - edges[:, 0, 1] * edges[:, 1, 0])
    with np.errstate(divide="ignore"):
        circumradius = opposite.prod(axis=1) / (2 * twice_area)

    reach, neighbour = np.zeros(len(sites)), np.zeros(len(sites))
    adjacent = np.maximum(np.roll(opposite, 1, axis=1), np.roll(opposite, 2, axis=1))
    np.maximum.at(reach, triangles.ravel(), np.repeat(circumradius, 3))
    np.maximum.at(neighbour, triangles.ravel(), adjacent.ravel())
    outer = across < 0
    reach[triangles[np.roll(outer, 1, axis=1) | np.roll(outer, 2, axis=1)]] = np.inf
    reach[neighbour == 0] = np.inf
    return reach, neighbour


def arcs_close(sites, doubtful, radius):
    """The necessary condition for the doubtful sites, from the arcs of their neighbours within 2r."""
    times = np.ascontiguousarray(sites[:, 0])
    first, end = (np.searchsorted(times, times[doubtful], side) for side in ("left", "right"))
    owner = np.repeat(np.arange(len(doubtful)), end - first)
    other = np.arange(len(owner)) + np.repeat(end - np.cumsum(end - first), end - first)
    dx, dy = (sites[other, 1:] - sites[doubtful[owner], 1:]).T
    distance = np.hypot(dx, dy)
    near = (distance > 0) & (distance <= 2 * radius * (1 + CLOSED))
    if not near.any():
        return np.zeros(len(doubtful), bool)

    # Moving each owner's arcs to a stretch of their own lets one sweep serve them all.
    owner = owner[near]
    middle = np.arctan2(dy[near], dx[near]) + 32.0 * owner
    half = np.arccos(distance[near] / (4 * radius))
    order = np.argsort(middle - half)
    start, stop = (middle - half)[order], (middle + half)[order]
    reached = np.maximum.accumulate(stop)
    wrapped = reached[np.searchsorted(owner, owner, "right") - 1] - 2 * np.pi
    gap = start > np.maximum(np.append(-np.inf, reached[:-1]), wrapped) + CLOSED
    count = len(doubtful)
    return (np.bincount(owner, minlength=count) > 0) & (np.bincount(owner, gap, count) == 0)


def main(path, radii):
    t, avatar, x, y = np.loadtxt(path, delimiter=",", skiprows=1, usecols=range(4), unpack=True)
    by_place = np.lexsort((y, x, t))
    rows = np.column_stack((t, x, y))[by_place]
    distinct = np.append(True, np.diff(rows, axis=0).any(axis=1))
    sites, site_of = rows[distinct], np.empty(len(t), int)
    site_of[by_place] = np.cumsum(distinct) - 1
    reach, neighbour = triangulate(sites)

    by_avatar = np.lexsort((t, avatar))
    same_avatar, step = np.diff(avatar[by_avatar]) == 0, np.diff(t[by_avatar]).round(6)
    steps, counts = np.unique(step[same_avatar], return_counts=True)
    interval = steps[counts.argmax()]
    same_visit = same_avatar & (step <= 1.5 * interval)
    _, frame, online = np.unique(t, return_inverse=True, return_counts=True)

    results = []
    for radius in radii:
        closed = radius * (1 + CLOSED)
        necessary = reach <= 2 * closed
        doubtful = np.flatnonzero(necessary & (neighbour > 2 * closed))
        necessary[doubtful] = arcs_close(sites, doubtful, radius)
        for condition, verdict in (("sufficient", reach <= closed), ("necessary", necessary)):
            covered = verdict[site_of]
            per_frame, ordered = np.bincount(frame, covered), covered[by_avatar]
            periods = covered.sum() - (ordered[1:] & ordered[:-1] & same_visit).sum()
            results.append(
                {
                    "aoi_radius": radius,
                    "condition": condition,
                    "cluster_ratio": (per_frame / online).mean(),
                    "backbone_mean": (online - per_frame).mean(),
                    "period_mean_s": interval * covered.sum() / max(periods, 1),
                }
            )
    json.dump({"results": results}, sys.stdout, indent=2)


if __name__ == "__main__":
    main(sys.argv[1], [float(radius) for radius in sys.argv[2].split(",")])
