"""Loading a weighted matrix, or one for each year."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import bilink
from bilink import Bipartite
from bilink.data.dates import periods, to_times
from bilink.data.filters import filter_rows
from bilink.data.labels import find_column
from bilink.data.provenance import mark_simulated
from bilink.notebooks.cases import common
from bilink.notebooks.parameters import Date, File, Names, Text, as_names


class Matrices(NamedTuple):
    """A matrix for each year (or one, under None), and plural nouns for its rows and columns."""

    name: str
    by_year: dict[Any, Bipartite]
    rows: str
    columns: str

    @property
    def year(self) -> Any:
        return next(reversed(self.by_year))

    @property
    def latest(self) -> Bipartite:
        return self.by_year[self.year]


def simulated_exports(seed: int = 0) -> pd.DataFrame:
    """Invented exports of 60 countries in 400 products over ten years.

    Able countries make complex products too, which nests the matrix. Each of four regions has an
    edge in one sector, and that edge grows over the years.

    >>> list(simulated_exports())
    ['year', 'country', 'region', 'product', 'exports']
    """
    rng = np.random.default_rng(seed)
    n_countries, n_products, years = 60, 400, np.arange(2011, 2021)
    ability, complexity = rng.normal(size=(n_countries, 1)), rng.normal(size=n_products)
    region, sector = np.arange(n_countries) % 4, np.arange(n_products) % 4
    edge = np.linspace(0.2, 1.8, len(years))[:, None, None] * (region[:, None] == sector)
    luck = rng.normal(size=(n_countries, n_products)) + rng.normal(0, 0.4, edge.shape)
    skill = 1.3 * ability - complexity + edge + luck
    size = 4 + 1.2 * ability + rng.normal(0, 1, n_products) + 0.6 * (edge + luck)
    year, country, product = np.nonzero(skill > 1.8)
    exports = pd.DataFrame(
        {
            "year": years[year],
            "country": [f"Country {number + 1:02}" for number in country],
            "region": np.array(["North", "East", "South", "West"])[region[country]],
            "product": [f"Product {number + 1:03}" for number in product],
            "exports": np.ceil(np.exp(size[year, country, product])),
        }
    )
    return mark_simulated(exports)


def load(
    file: File = None,
    *,
    agent: Names = None,
    event: Names = None,
    weight: Text = None,
    time: Text = None,
    where: Text = None,
    start: Date = None,
    end: Date = None,
    attributes: File = None,
    color: Text = None,
    duplicates: str = "error",
    negative: str = "error",
    nouns: Names = None,
    saved: common.Saved = common.PLAIN,
    seed: int = 0,
) -> Matrices:
    """The matrices that the parameters of the `null-models` report describe.

    >>> list(load(start=2019).by_year)
    [2019, 2020]
    """
    columns = {"agent": agent, "event": event, "weight": weight, "time": time}
    common.refuse_without_file(file, **columns, attributes=attributes)
    words = as_names(nouns) or (["agents", "events"] if file else ["countries", "products"])
    if len(words) != 2:
        raise ValueError('nouns takes two plurals, for rows and columns, as in "plants,insects".')
    if file and not time and (start or end):
        raise ValueError("start and end need dated rows: set time to the column of years or dates.")
    name = common.source_name(file, where)
    described = saved.attributes(attributes, as_names(agent)) if attributes else color and [color]
    if file is None:
        name, frame = "Simulated exports", filter_rows(simulated_exports(seed), where)
        agent, event, weight, time, described = "country", "product", "exports", "year", ["region"]
    elif agent and event and weight:
        ids = [*as_names(agent), *as_names(event)]
        frame = bilink.read_table(file, text=ids, where=where, **saved.options())
    elif any(columns.values()):
        raise ValueError(
            "For a table with a row per cell, set agent, event and weight. For a matrix, set none "
            "of these, and no time."
        )
    else:
        matrix = bilink.read_matrix(
            file,
            "weighted",
            where=where,
            agent_attributes=described,
            negative=negative,
            **saved.options(),
        )
        return Matrices(name, {None: _linked(matrix, words)}, *words)

    tables: dict[Any, pd.DataFrame] = {None: frame}
    if time:
        frame = filter_rows(frame, common.date_filter(time, start, end), saved.dayfirst)
        times = to_times(frame[find_column(frame, time)], saved.dayfirst)
        if times.hasnans:
            raise ValueError(f"Some rows have no {time}. Fill it in, or leave them out with where.")
        years = periods(times, "year") if times.dtype.kind == "M" else times
        tables = {year: frame[years == year] for year in sorted(set(years.tolist()))}
    options: dict[str, Any] = {"weight": weight, "duplicates": duplicates, "negative": negative}
    by_year = {
        year: Bipartite.from_table(
            table, as_names(agent), as_names(event), agent_attributes=described, **options
        )
        for year, table in tables.items()
    }
    return Matrices(name, {year: _linked(data, words) for year, data in by_year.items()}, *words)


def _linked(data: Bipartite, nouns: list[str]) -> Bipartite:
    data = data.select(min_agents_per_event=1, min_events_per_agent=1)
    return common.check_enough(data, nouns, "Rows and columns of zeros do not count.")
