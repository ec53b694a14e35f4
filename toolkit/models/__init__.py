"""Maximum-entropy ensembles of two-mode data, and their one solver."""

from bilink.models.catalogue import MODELS
from bilink.models.comparison import compare_models
from bilink.models.fitting import ConvergenceError, fit, reconstruct
from bilink.models.model import Model

__all__ = ["MODELS", "ConvergenceError", "Model", "compare_models", "fit", "reconstruct"]
