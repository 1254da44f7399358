"""Positions and communities for a graph of any size. The same graph gives the same map."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from operator import methodcaller
from typing import Any

import networkx
import numpy as np
from numpy.typing import NDArray
from scipy import fft, sparse, spatial

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Points = NDArray[np.complex128]
"""Positions as complex numbers, x + iy, which makes distances and rotations one operation."""

# Up to this many nodes, the repulsion of every pair is computed. That is quadratic, so a larger
# graph gets an approximation on a grid.
EXACT_NODES = 500
GRID = 256
GRAVITY = 0.25
# Nodes that are worked on at once: few enough for their arrays to stay in the CPU's cache.
CHUNK = 16384
# Louvain's method is slow on a large graph, so it runs on the best linked nodes only. Each other
# node joins the community that most of its neighbours are in.
LOUVAIN_NODES, LOUVAIN_EDGES = 3000, 60_000


def places(ids: Sequence[int], ends: Ints) -> Ints:
    """Where each id in `ends` stands among `ids`."""
    place = np.zeros(max(ids, default=0) + 1, np.int32)  # scipy is quicker with small indexes.
    place[np.array(ids, np.int64)] = np.arange(len(ids))
    return place.take(ends)


def undirected(count: int, sources: Ints, targets: Ints) -> Any:
    """The undirected graph. Weights are left out: one footer would outweigh many citations."""
    links = sparse.csr_array((np.ones(len(sources)), (sources, targets)), shape=(count, count))
    return (links + links.T).tocsr()


def communities(graph: Any) -> Ints:
    """Numbered from 1, the largest first. A node with no link to any of them has 0."""
    count = graph.shape[0]
    degree = np.diff(graph.indptr)
    best_linked = np.argsort(-degree, kind="stable")[: min(LOUVAIN_NODES, np.count_nonzero(degree))]
    while (inner := graph[best_linked][:, best_linked]).nnz > 2 * LOUVAIN_EDGES:
        best_linked = best_linked[: len(best_linked) * 3 // 4]
    group = np.zeros(count, np.int64)
    if inner.nnz:
        found = networkx.community.louvain_communities(
            networkx.from_scipy_sparse_array(inner), seed=1
        )
        for number, members in enumerate(found, 1):
            group[best_linked[list(members)]] = number
    for _ in range(5):
        placed, waiting = np.flatnonzero(group), np.flatnonzero((group == 0) & (degree > 0))
        if not len(waiting) or not len(placed):
            break
        member = sparse.csr_array(
            (np.ones(len(placed)), (placed, group[placed])), shape=(count, group.max() + 1)
        )
        group[waiting] = _largest_columns(graph[waiting] @ member)
    sizes = np.bincount(group, minlength=1)
    rank = np.zeros(len(sizes), np.int64)
    rank[1 + np.argsort(-sizes[1:], kind="stable")] = np.arange(1, len(sizes))
    return rank[group]


def _largest_columns(votes: Any) -> Ints:
    """As `argmax(axis=1)`, which scipy works out row by row in Python. No value is negative."""
    votes, width = votes.tocoo(), votes.shape[1]
    # The votes and the column are one number, in which the first column wins a tie.
    best = np.full(votes.shape[0], width - 1)
    np.maximum.at(best, votes.row, votes.data.astype(np.int64) * width + width - 1 - votes.col)
    columns: Ints = width - 1 - best % width
    return columns


def _chunks(count: int) -> list[slice]:
    return [slice(first, first + CHUNK) for first in range(0, count, CHUNK)]


def _pulls(graph: Any, group: Ints) -> Any:
    """Links inside a community pull harder, which is what sets camps apart to the eye."""
    inside = group.repeat(np.diff(graph.indptr)) == group[graph.indices]
    pulls = graph.data * np.where(inside, 1.0, 0.35)
    return sparse.csr_array((pulls, graph.indices, graph.indptr), shape=graph.shape)


def positions(graph: Any, group: Ints, on_step: Callable[[float], object] | None = None) -> Points:
    """ForceAtlas2's forces, from a start that keeps communities apart. Within the unit circle.

    `on_step` is told the share of the work that is done.
    """
    count = graph.shape[0]
    if count < 2:
        return np.zeros(count, np.complex128)
    graph = _pulls(graph, group)
    strength = graph.sum(axis=1)
    mass = 1 + strength
    random = np.random.default_rng(1)
    scatter = random.normal(size=count) + 1j * random.normal(size=count)
    spread = np.sqrt(mass.sum())
    points = (np.exp(2.4j * group) + scatter / 3) * spread
    repel = _repel_exactly if count <= EXACT_NODES else _GridRepulsion()
    # The oldest entities have most of the links, so their part is the last to be waited for.
    parts = _chunks(count)[::-1]
    # All of one type, or numpy and scipy would convert them at every step.
    rows = [graph[part].astype(complex) for part in parts]
    weight, lightness, inward = np.array([mass, 1 / mass, strength + GRAVITY * mass], complex)
    steps = np.linspace(0.9, 0.05, 250 if count <= EXACT_NODES else 120)
    with ThreadPoolExecutor(1) as second_core:
        for done, step in enumerate(steps, 1):
            # The second core works on a copy, so one part can move while it pulls the next.
            pulls = second_core.map(methodcaller("dot", points.copy()), rows)
            pushes = repel(points, mass)
            for part, pull in zip(parts, pulls, strict=True):
                move = pull - inward[part] * points[part] + weight[part] * pushes[part]
                move *= lightness[part]
                brake = 1 / np.maximum(1, np.abs(move) / (step * spread / 2))
                points[part] += move * step * brake
            if on_step:
                on_step(done / len(steps))
    points -= points.mean()
    # Turn the map so that it is wider than it is high, as a slide is.
    points *= np.exp(-0.5j * np.angle((points**2).sum()))
    scaled: Points = points / np.abs(points).max()
    return scaled


def _repel_exactly(points: Points, mass: Floats) -> Points:
    apart = points[:, None] - points
    pushes: Points = (apart / (apart.real**2 + apart.imag**2 + 1e-2)) @ mass
    return pushes


class _GridRepulsion:
    """Masses are spread on a grid, and the force is their convolution with 1/distance."""

    def __init__(self) -> None:
        steps = fft.fftfreq(2 * GRID, 1 / (2 * GRID))
        apart = steps[:, None] + 1j * steps
        self._kernel = fft.fft2(apart / (np.abs(apart) ** 2 + 0.25)).astype(np.complex64)

    def __call__(self, points: Points, mass: Floats) -> Points:
        left, bottom = points.real.min(), points.imag.min()
        cell = max(points.real.max() - left, points.imag.max() - bottom) / (GRID - 2)
        # Each node lies in a cell, and is shared between the four corners of that.
        cells, shares = np.empty(len(points), np.int64), np.empty((4, len(points)))
        for part in _chunks(len(points)):
            x, y = (points.real[part] - left) / cell, (points.imag[part] - bottom) / cell
            column, row = np.floor(x), np.floor(y)
            cells[part] = column * GRID + row
            dx, dy = x - column, y - row
            for share, (wide, high) in zip(
                shares, product((1 - dx, dx), (1 - dy, dy)), strict=True
            ):
                np.multiply(wide, high, out=share[part])
        corners, masses = (0, 1, GRID, GRID + 1), np.zeros(GRID * GRID)
        for corner, share in zip(corners, shares, strict=True):
            masses[corner:] += np.bincount(cells, mass * share, GRID * GRID - corner)
        spread = masses.reshape(GRID, GRID).astype(np.float32)
        field = fft.ifft2(fft.fft2(spread, self._kernel.shape) * self._kernel)[:GRID, :GRID]
        field = field.astype(complex).ravel()
        pushes = np.zeros(len(points), complex)
        for part in _chunks(len(points)):
            for corner, share in zip(corners, shares, strict=True):
                pushes[part] += field[corner:].take(cells[part]) * share[part]
            pushes[part] *= 1 / cell
        return pushes


def separate(points: Points, radii: Floats) -> Points:
    """Nudge overlapping discs apart."""
    points = points.copy()
    for _ in range(60 if len(points) > 1 else 0):
        plane = np.column_stack([points.real, points.imag])
        _, near = spatial.KDTree(plane).query(plane, min(9, len(points)))
        apart = points[:, None] - points[near[:, 1:]]
        distance = np.maximum(np.abs(apart), 1e-9)
        overlap = np.maximum(0, 1.15 * (radii[:, None] + radii[near[:, 1:]]) - distance)
        if overlap.max() < radii.min() / 10:
            break
        points += (apart / distance * overlap).sum(axis=1) / 2
    return points
