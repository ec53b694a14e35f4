"""Exact tests of which ties in two-mode data are more than chance."""

from bilink._checks import TooLargeError as TooLargeError
from bilink._tasks import report_progress as report_progress
from bilink.data import *  # noqa: F403
from bilink.models import *  # noqa: F403
from bilink.projection import *  # noqa: F403
from bilink.studies import *  # noqa: F403

__version__ = "0.1.0"
