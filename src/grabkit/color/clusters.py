"""The first clusters of a mixture, as moments (see gmm.py). Every start is repeatable."""

import numpy as np

from grabkit.color.gmm import Mixture, gather_moments, spheres

_SAMPLES = 5000
_KMEANS_ROUNDS = 4
_EM_ROUNDS = 12
_EM_SAMPLES = 1000


def first_moments(colors: np.ndarray, members: np.ndarray, count: int, init: str) -> np.ndarray:
    """At most `count` clusters of `colors[:, members]`, by one of the values of `Options.init`."""
    step = 1 + np.count_nonzero(members) // _SAMPLES
    samples = colors.take(np.flatnonzero(members)[::step], axis=1)
    start = {"kmeans": _kmeans, "split": _split, "em": _em}[init]
    return gather_moments(start(samples, count), colors, members)


def _kmeans(samples: np.ndarray, count: int) -> np.ndarray:
    """Lloyd's rounds, from equal shares along the brightness axis."""
    everyone = np.ones(samples.shape[1], bool)
    ranked = samples.take(np.argsort(samples.sum(0, np.uint16), kind="stable"), axis=1)
    shares = np.arange(count) * everyone.size // count
    sizes = np.maximum(np.diff(shares, append=everyone.size), 1)
    centres = spheres((np.add.reduceat(ranked, shares, axis=1, dtype=np.int64) / sizes).T)
    for _ in range(_KMEANS_ROUNDS):
        moments = gather_moments(centres, samples, everyone)
        centres = spheres(moments[:, 1:4] / moments[:, :1])
    return centres


def _split(samples: np.ndarray, count: int) -> np.ndarray:
    """Halve the most scattered cluster across its principal axis (Orchard and Bouman, 1991)."""

    def described(points: np.ndarray) -> tuple[float, np.ndarray, np.ndarray, np.ndarray]:
        mean = points.mean(axis=1)
        # Sums of whole numbers are exact, however BLAS orders them.
        scatters, axes = np.linalg.eigh(points @ points.T - points.shape[1] * np.outer(mean, mean))
        return scatters[-1], axes[:, -1], mean, points

    clusters = [described(samples.astype(float))]
    while len(clusters) < count and clusters[-1][0] > 0.1:
        _, axis, mean, points = clusters.pop()
        beyond = np.einsum("c,cn->n", axis, points) > axis @ mean
        clusters += [described(points.compress(half, axis=1)) for half in (beyond, ~beyond)]
        clusters.sort(key=lambda cluster: cluster[0])
    return spheres(np.array([mean for _, _, mean, _ in clusters]))


def _em(samples: np.ndarray, count: int) -> np.ndarray:
    """Expectation-maximisation, from wide Gaussians at samples drawn with a fixed seed."""
    samples = samples[:, :: 1 + samples.shape[1] // _EM_SAMPLES].copy()
    points = samples.astype(float)
    terms = np.vstack(
        [np.ones_like(points[0]), points, *(points[: i + 1] * points[i] for i in range(3))]
    )
    means = np.random.default_rng(0).permutation(points.T)[:count]
    components = spheres(means, radius=np.sqrt(points.var(axis=1).sum() / count + 1))
    for _ in range(_EM_ROUNDS):
        costs = np.array([Mixture(one[None], 0).cost(samples) for one in components], float)
        shares = np.exp(np.maximum(costs.min(axis=0) - costs, -50))
        moments = np.einsum("kn,tn->kt", shares / shares.sum(axis=0), terms)
        components = Mixture.from_moments(moments[moments[:, 0] > 1e-3], noise=1.0).components
    return components
