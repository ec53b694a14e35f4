"""What a model is told about the data."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from bilink.models.grid import Floats


@dataclass(frozen=True)
class Totals:
    """Each node's degree or strength. `matrix` is there for the models that need more."""

    agents: Floats
    events: Floats
    n_links: int | None
    matrix: csr_array | None = None
    n_types: int = 0

    @property
    def n_free(self) -> int:
        """How many of the totals are free: the last follows from the rest."""
        return len(self.agents) + len(self.events) - 1


def degrees(matrix: csr_array) -> tuple[Floats, Floats]:
    """The number of links of each agent and of each event."""
    of_events = np.bincount(matrix.indices, minlength=matrix.shape[1])
    return np.diff(matrix.indptr).astype(float), of_events.astype(float)
