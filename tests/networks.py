"""Networks with given links, for testing what is measured on them."""

from dataclasses import replace

import numpy as np
import pandas as pd

import bilink


class Directed(bilink.Network):
    directed = True


def network(signs, labels=None, directed=False):
    """The network of a matrix of 1, 0 and -1: its upper triangle, unless it is directed."""
    signs = np.asarray(signs) if directed else np.triu(signs, 1)
    data = bilink.Bipartite.from_matrix(pd.DataFrame({"event": 1}, labels or range(len(signs))))
    ends = np.nonzero(signs)
    links = {"source": data.agents[ends[0]], "target": data.agents[ends[1]], "sign": signs[ends]}
    edges = pd.DataFrame(links | {"log10_p": -3.0, "ambivalent": False})
    net = replace(bilink.project(data, "hypergeometric", signed=True), _edges=edges, _ends=ends)
    return Directed(net._family, net.alpha, net.correction, edges, ends) if directed else net


def random_signs(seed, n_agents, density=0.6, negative=0.5):
    chances = [density * negative, 1 - density, density * (1 - negative)]
    signs = np.random.default_rng(seed).choice([-1, 0, 1], (n_agents,) * 2, p=chances)
    np.fill_diagonal(signs, 0)
    return signs
