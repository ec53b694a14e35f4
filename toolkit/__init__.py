"""Exact tests of which ties in two-mode data are more than chance."""

from bilink import data, datasets, io, models, projection, studies
from bilink._checks import TooLargeError
from bilink._tasks import report_progress
from bilink.data import *  # noqa: F403
from bilink.io import *  # noqa: F403
from bilink.models import *  # noqa: F403
from bilink.projection import *  # noqa: F403
from bilink.studies import *  # noqa: F403

__version__ = "0.2.0"

__all__ = ["TooLargeError", "datasets", "report_progress"]
__all__ += data.__all__
__all__ += io.__all__
__all__ += models.__all__
__all__ += projection.__all__
__all__ += studies.__all__
