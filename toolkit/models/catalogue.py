"""The models by name."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from types import MappingProxyType

from bilink.models import binary, typed, weighted
from bilink.models.laws import Solution
from bilink.models.totals import Totals


@dataclass(frozen=True)
class ModelInfo:
    """What a model keeps on average, and what it is a model of.

    `outcome` is "binary", "whole-number", "continuous" or "typed". `from_totals` says whether
    `reconstruct` can build it.

    >>> MODELS["bicm"].keeps
    "both layers' degrees"
    """

    keeps: str
    outcome: str
    solve: Callable[[Totals], Solution] = field(repr=False)
    from_totals: bool = True

    @property
    def kinds(self) -> tuple[str, ...]:
        """The kinds of data that it can be fitted to."""
        if self.outcome == "binary":
            return ("binary", "weighted", "typed")
        return ("typed",) if self.outcome == "typed" else ("binary", "weighted")


_STRENGTHS = "both layers' strengths"
_COUNTS = "both layers' counts of each type"

MODELS: Mapping[str, ModelInfo] = MappingProxyType(
    {
        "birg": ModelInfo("the number of links", "binary", binary.birg),
        "bipcm": ModelInfo("the agents' degrees", "binary", binary.bipcm),
        "bipcm-events": ModelInfo("the events' degrees", "binary", binary.bipcm_events),
        "bicm": ModelInfo("both layers' degrees", "binary", binary.bicm),
        "biwcm": ModelInfo(_STRENGTHS, "whole-number", weighted.biwcm),
        "biwcm-continuous": ModelInfo(_STRENGTHS, "continuous", weighted.biwcm_continuous),
        "biecm": ModelInfo(f"{_STRENGTHS} and degrees", "whole-number", weighted.biecm, False),
        "mecapm": ModelInfo(f"{_STRENGTHS}, as the CAPM does", "whole-number", weighted.mecapm),
        "ecapm": ModelInfo(f"{_STRENGTHS} and the number of links", "continuous", weighted.ecapm),
        "typed-bicm": ModelInfo(_COUNTS, "typed", typed.typed_bicm, False),
        "typed-bicm-present": ModelInfo(
            f"{_COUNTS}, given who attended", "typed", typed.typed_bicm_present, False
        ),
    }
)
