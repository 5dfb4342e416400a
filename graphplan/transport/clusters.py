"""Groups of similar plans, each with its most typical member."""

from typing import NamedTuple

import numpy as np

from graphplan.model.arrays import Floats, Integers
from graphplan.transport.energy import sums_to

_MOST_ROUNDS = 100


class Clustering(NamedTuple):
    labels: Integers
    """From 0, with the largest cluster first."""
    medoids: Integers
    silhouette: float


def cluster(distances: Floats, clusters: int) -> Clustering:
    """scikit-learn's complete linkage, refined until each plan is with its nearest medoid.

    There must be at least as many plans at a distance from each other as clusters.
    """
    from sklearn.cluster import AgglomerativeClustering
    from sklearn.metrics import silhouette_score

    linkage = AgglomerativeClustering(clusters, metric="precomputed", linkage="complete")
    labels = linkage.fit_predict(distances)
    for _ in range(_MOST_ROUNDS):
        medoids = np.array(
            [medoid(distances, np.flatnonzero(labels == c)) for c in range(clusters)]
        )
        before, labels = labels, distances[:, medoids].argmin(axis=1)
        if np.array_equal(before, labels):
            break
    order = np.argsort(-np.bincount(labels), kind="stable")
    silhouette = float(silhouette_score(distances, labels, metric="precomputed"))
    return Clustering(np.argsort(order)[labels], medoids[order], silhouette)


def medoid(distances: Floats, rows: Integers) -> int:
    """The row with the least total distance to the others."""
    return int(rows[sums_to(distances, rows)[rows].argmin()])
