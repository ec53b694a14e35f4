"""Comparing models of the same data."""

import pandas as pd

from bilink._checks import listing
from bilink.models.model import Model


def compare_models(*models: Model) -> pd.DataFrame:
    """Rank models by AIC, best first. Likelihoods of different things are refused.

    Parameters
    ----------
    *models : Model
        Fits to the same data, with the same `likelihood_of`. Models that keep their totals exactly
        have no likelihood.

    Returns
    -------
    pandas.DataFrame
        A row for each model, with `log_likelihood`, `n_parameters`, `aic` and `delta_aic`.

    Examples
    --------
    >>> import bilink
    >>> data = bilink.Bipartite.from_matrix([[1, 1, 1, 1], [0, 0, 0, 1]])
    >>> compare_models(bilink.fit(data, "birg"), bilink.fit(data, "bipcm")).round(1)
           log_likelihood  n_parameters   aic  delta_aic
    model
    bipcm            -2.2             2   8.5        0.0
    birg             -5.3             1  12.6        4.1
    """
    if not models or not all(isinstance(model, Model) for model in models):
        raise TypeError("Pass fitted models one by one, as in compare_models(first, second).")
    if exact := [model.name for model in models if model.exact]:
        raise ValueError(
            f"A model that takes the totals as given has no AIC. Leave out {listing(exact)}."
        )
    if len({model.likelihood_of for model in models}) > 1:
        covered = (f"{model.name}: {model.likelihood_of}" for model in models)
        raise ValueError(
            f"These likelihoods cover different things ({listing(covered)}), so their AICs do "
            "not compare. Compare models of one kind, fitted with one unit."
        )
    observed = []
    for model in models:
        if model.data is None:
            raise ValueError("Only models of the same data compare. Use fit(data, ...).")
        observed.append(model.data.binary() if model.likelihood_of == "links" else model.data)
    first = observed[0]
    if any(data.shape != first.shape or (data.matrix != first.matrix).nnz for data in observed):
        raise ValueError(
            "These models were fitted to different data, so their AICs do not compare."
        )
    table = pd.DataFrame(
        [(model.name, model.log_likelihood, model.n_parameters, model.aic) for model in models],
        columns=["model", "log_likelihood", "n_parameters", "aic"],
    ).set_index("model")
    return table.assign(delta_aic=table["aic"] - table["aic"].min()).sort_values("aic")
