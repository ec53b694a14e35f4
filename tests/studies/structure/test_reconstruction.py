import numpy as np
import pandas as pd
import pytest
from scipy.spatial import distance

from bilink import Bipartite, fit, reconstruct, score_reconstruction

TRUE = pd.DataFrame([[5, 0, 3, 1], [0, 2, 4, 0], [1, 3, 0, 9]], list("zam"), list("wxyz"))
TRUTH = Bipartite.from_matrix(TRUE, kind="weighted")
MODEL = reconstruct(TRUE.sum(axis=1), TRUE.sum(), n_links=6)


def test_scores_follow_their_definitions():
    p, mean = MODEL.link_probabilities().to_numpy(), MODEL.expected_weights().to_numpy()
    weights, linked = TRUE.to_numpy(), TRUE.to_numpy() > 0
    precision, recall = p[linked].sum() / 6, p[linked].mean()
    assert score_reconstruction(MODEL, TRUTH).to_dict() == pytest.approx(
        {
            "precision": precision,
            "recall": recall,
            "f1": 2 / (1 / precision + 1 / recall),
            "specificity": 1 - p[~linked].mean(),
            "accuracy": np.where(linked, p, 1 - p).mean(),
            "correlation": np.cov(p.ravel(), linked.ravel(), ddof=0)[0, 1] / (0.5 * linked.std()),
            "expected_links": 6,
            "true_links": 8,
            "cosine": 1 - distance.cosine(mean.ravel(), weights.ravel()),
            "jaccard": np.minimum(mean, weights).sum() / np.maximum(mean, weights).sum(),
        }
    )


def test_nodes_match_by_label_or_else_by_position():
    scores = score_reconstruction(MODEL, TRUTH)
    moved = TRUTH.take([2, 0, 1], [3, 2, 1, 0])
    unlabelled = reconstruct(TRUE.sum(axis=1).tolist(), TRUE.sum().to_numpy(), n_links=6)
    pd.testing.assert_series_equal(score_reconstruction(MODEL, moved), scores)
    pd.testing.assert_series_equal(score_reconstruction(unlabelled, TRUTH), scores)
    with pytest.raises(ValueError, match="same agents, but only one has 'm'"):
        score_reconstruction(MODEL, TRUTH.take([0, 1]))


def test_binary_models_have_no_weight_scores():
    nested = Bipartite.from_matrix(np.tril(np.ones((3, 3))))
    scores = score_reconstruction(fit(nested, "bicm"), nested)
    assert scores[["precision", "recall", "specificity"]].tolist() == [1, 1, 1]
    assert scores[["cosine", "jaccard"]].isna().all()
