"""Simulated trade, as an example of weighted data."""

import numpy as np
import pandas as pd

from bilink._checks import check_seed
from bilink.data.provenance import mark_simulated


def exports(seed: int | None = 0) -> pd.DataFrame:
    """Invented exports of 60 countries in 400 products over ten years.

    Able countries make complex products too, which nests the matrix. Each of four regions has an
    edge in one sector, and that edge grows over the years.

    Parameters
    ----------
    seed : int or None
        The seed of the simulation; None for fresh randomness.

    Returns
    -------
    pandas.DataFrame
        A row for each `year`, `country` and `product` with any `exports`, and the `region`.

    Examples
    --------
    >>> exports()["country"].nunique()
    60
    """
    check_seed(seed)
    rng = np.random.default_rng(seed)
    n_countries, n_products, years = 60, 400, np.arange(2011, 2021)
    ability, complexity = rng.normal(size=(n_countries, 1)), rng.normal(size=n_products)
    region, sector = np.arange(n_countries) % 4, np.arange(n_products) % 4
    edge = np.linspace(0.2, 1.8, len(years))[:, None, None] * (region[:, None] == sector)
    luck = rng.normal(size=(n_countries, n_products)) + rng.normal(0, 0.4, edge.shape)
    skill = 1.3 * ability - complexity + edge + luck
    size = 4 + 1.2 * ability + rng.normal(0, 1, n_products) + 0.6 * (edge + luck)
    year, country, product = np.nonzero(skill > 1.8)
    table = pd.DataFrame(
        {
            "year": years[year],
            "country": [f"Country {number + 1:02}" for number in country],
            "region": np.array(["North", "East", "South", "West"])[region[country]],
            "product": [f"Product {number + 1:03}" for number in product],
            "exports": np.ceil(np.exp(size[year, country, product])),
        }
    )
    return mark_simulated(table)
