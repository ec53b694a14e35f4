"""The papers' studies as library functions."""

from bilink.studies.ensembles import Ensemble, ensemble
from bilink.studies.patterns import (
    motif_counts,
    motifs,
    nestedness,
    nodf,
    structure,
    structure_over_time,
)
from bilink.studies.reconstruction import score_reconstruction
from bilink.studies.recovery import RecoveryStudy, recovery_study, recovery_sweep
from bilink.studies.rolling import (
    Rolling,
    RollingNetworks,
    RollingTests,
    rolling_pair_tests,
    rolling_project,
    rolling_windows,
)
from bilink.studies.scoring import Recovery, score_recovery
from bilink.studies.simulator import Cascades, record_cascades, simulate
from bilink.studies.single_link import SingleLinkStudy, single_link_study
from bilink.studies.switching import SwitchingStudy, switching_study
from bilink.studies.watch import WatchBacktest, watch_backtest, watch_list

__all__ = [
    "Cascades",
    "Ensemble",
    "Recovery",
    "RecoveryStudy",
    "Rolling",
    "RollingNetworks",
    "RollingTests",
    "SingleLinkStudy",
    "SwitchingStudy",
    "WatchBacktest",
    "ensemble",
    "motif_counts",
    "motifs",
    "nestedness",
    "nodf",
    "record_cascades",
    "recovery_study",
    "recovery_sweep",
    "rolling_pair_tests",
    "rolling_project",
    "rolling_windows",
    "score_reconstruction",
    "score_recovery",
    "simulate",
    "single_link_study",
    "structure",
    "structure_over_time",
    "switching_study",
    "watch_backtest",
    "watch_list",
]
