"""The models by name."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from types import MappingProxyType

from bilink.models import binary, fixed, typed, weighted
from bilink.models.curveball import Curveball
from bilink.models.laws import Solution
from bilink.models.totals import Totals


@dataclass(frozen=True)
class ModelInfo:
    """What a model keeps, and what it is a model of.

    Attributes
    ----------
    keeps : str
        The totals that it keeps: in every sample if it is `exact`, and otherwise on average.
    outcome : {"binary", "whole-number", "continuous", "typed"}
        What a cell holds.
    from_totals : bool
        Whether `reconstruct` can build it.

    Examples
    --------
    >>> MODELS["bicm"].keeps, MODELS["bicm"].exact, MODELS["fixed-degrees"].exact
    ("both layers' degrees", False, True)
    """

    keeps: str
    outcome: str
    solve: Callable[[Totals], Solution] = field(repr=False)
    from_totals: bool = True
    sampler: type[Curveball | fixed.Pairing] | None = field(default=None, repr=False)

    @property
    def exact(self) -> bool:
        """Whether every sample has the totals that the model keeps, not just the mean sample."""
        return self.sampler is not None

    @property
    def kinds(self) -> tuple[str, ...]:
        """The kinds of data that it can be fitted to."""
        if self.outcome == "binary":
            return ("binary", "weighted", "typed")
        return ("typed",) if self.outcome == "typed" else ("binary", "weighted")


_DEGREES = "both layers' degrees"
_STRENGTHS = "both layers' strengths"
_COUNTS = "both layers' counts of each type"

MODELS: Mapping[str, ModelInfo] = MappingProxyType(
    {
        "birg": ModelInfo("the number of links", "binary", binary.birg),
        "bipcm": ModelInfo("the agents' degrees", "binary", binary.bipcm),
        "bipcm-events": ModelInfo("the events' degrees", "binary", binary.bipcm_events),
        "bicm": ModelInfo(_DEGREES, "binary", binary.bicm),
        "fixed-degrees": ModelInfo(_DEGREES, "binary", fixed.fixed_degrees, False, Curveball),
        "biwcm": ModelInfo(_STRENGTHS, "whole-number", weighted.biwcm),
        "biwcm-continuous": ModelInfo(_STRENGTHS, "continuous", weighted.biwcm_continuous),
        "biecm": ModelInfo(f"{_STRENGTHS} and degrees", "whole-number", weighted.biecm, False),
        "mecapm": ModelInfo(f"{_STRENGTHS}, as the CAPM does", "whole-number", weighted.mecapm),
        "ecapm": ModelInfo(f"{_STRENGTHS} and the number of links", "continuous", weighted.ecapm),
        "fixed-totals": ModelInfo(
            _STRENGTHS, "whole-number", fixed.fixed_totals, False, fixed.Pairing
        ),
        "typed-bicm": ModelInfo(_COUNTS, "typed", typed.typed_bicm, False),
        "typed-bicm-present": ModelInfo(
            f"{_COUNTS}, given who attended", "typed", typed.typed_bicm_present, False
        ),
    }
)
