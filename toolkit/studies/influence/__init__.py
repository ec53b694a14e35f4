"""Influence simulated on a known graph, and how well the tests recover it."""
