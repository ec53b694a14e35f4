"""The papers' studies as library functions."""

from bilink.studies.influence.recovery import RecoveryStudy, recovery_study, recovery_sweep
from bilink.studies.influence.scoring import Recovery, score_recovery
from bilink.studies.influence.simulator import Cascades, record_cascades, simulate
from bilink.studies.influence.single_link import SingleLinkStudy, single_link_study
from bilink.studies.polarisation import polarization
from bilink.studies.structure.ensembles import Ensemble, ensemble
from bilink.studies.structure.nodf import nodf
from bilink.studies.structure.patterns import (
    motif_counts,
    motifs,
    nestedness,
    structure,
    structure_over_time,
)
from bilink.studies.structure.reconstruction import score_reconstruction
from bilink.studies.switching.event_study import EventStudy
from bilink.studies.switching.rolling import (
    Rolling,
    RollingNetworks,
    RollingTests,
    rolling_pair_tests,
    rolling_project,
    rolling_windows,
)
from bilink.studies.switching.study import SwitchingStudy, switching_study
from bilink.studies.switching.watch import WatchBacktest, watch_backtest, watch_list
from bilink.studies.trading.leaders import lead_lag

__all__ = [
    "Cascades",
    "Ensemble",
    "EventStudy",
    "Recovery",
    "RecoveryStudy",
    "Rolling",
    "RollingNetworks",
    "RollingTests",
    "SingleLinkStudy",
    "SwitchingStudy",
    "WatchBacktest",
    "ensemble",
    "lead_lag",
    "motif_counts",
    "motifs",
    "nestedness",
    "nodf",
    "polarization",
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
