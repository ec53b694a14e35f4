"""Ensembles of two-mode data that keep chosen totals, on average or exactly."""

from bilink.models.catalogue import MODELS
from bilink.models.comparison import compare_models
from bilink.models.fitting import ConvergenceError, fit, reconstruct, suggested_unit
from bilink.models.model import Model

__all__ = [
    "MODELS",
    "ConvergenceError",
    "Model",
    "compare_models",
    "fit",
    "reconstruct",
    "suggested_unit",
]
