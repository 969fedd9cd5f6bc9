"""Small studies that the tests of estimation make."""

import numpy as np

from idme_asp import Table


def counts(variables, values):
    return Table(list(variables), values)


def sampled(joint, variables, people, seed=0):
    drawn = np.random.default_rng(seed).multinomial(people, joint.ravel() / joint.sum())
    return counts(variables, drawn.reshape(joint.shape))


def width(interval):
    return interval.upper - interval.lower


def two_proxies(w_u, z_u):
    """P(x,y,z,w), in a model whose risk difference is 0.2."""
    x_u = np.array([[0.7, 0.3], [0.3, 0.7]])
    risk = np.array([[0.1, 0.3], [0.5, 0.7]])
    return np.einsum("ux,yux,uz,uw->xyzw", x_u, np.stack([1 - risk, risk]), z_u, w_u)


def coins(rng, chances):
    return (rng.random(len(chances)) < chances).astype(int)
