"""A fitted model, and what can be asked of it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from bilink._checks import check_choice, check_count, check_memory, check_seed
from bilink.data import Bipartite
from bilink.data.provenance import mark_simulated
from bilink.models.catalogue import MODELS
from bilink.models.curveball import Curveball
from bilink.models.fixed import Pairing
from bilink.models.grid import Floats, Grid, Integers
from bilink.models.laws import FixedWeights, Links, Types
from bilink.models.sampling import draw_matrix
from bilink.models.totals import degrees

Seed = int | np.random.SeedSequence | np.random.Generator | None


@dataclass(frozen=True, repr=False, eq=False)
class Model:
    """An ensemble of matrices that keeps chosen totals. Make one with `fit` or `reconstruct`.

    Attributes
    ----------
    name : str
        Its key in `MODELS`.
    data : Bipartite or None
        What was fitted, as the model saw it: links only under a binary model, and weights rounded
        to `unit` under a whole-number one. It is None for a reconstruction.
    unit : float or None
        What a whole-number model counts in.
    residual : float
        The largest relative error over the non-zero constraints.
    n_parameters : int
        How many of the constraints are free.

    Examples
    --------
    >>> import bilink
    >>> model = bilink.fit(bilink.Bipartite.from_matrix([[1, 1, 0], [1, 0, 1]]), "bicm")
    >>> model.link_probabilities()
         0    1    2
    0  1.0  0.5  0.5
    1  1.0  0.5  0.5
    """

    name: str
    data: Bipartite | None
    unit: float | None
    residual: float
    n_parameters: int
    _labels: Bipartite
    _grid: Grid
    _law: Links
    _notes: tuple[str, ...] = ()

    @property
    def agents(self) -> "pd.Index[Any]":
        """The labels of the rows."""
        return self._labels.agents

    @property
    def events(self) -> "pd.Index[Any]":
        """The labels of the columns."""
        return self._labels.events

    @property
    def types(self) -> tuple[Any, ...]:
        """The types of link; none unless the model is typed."""
        return self._labels.types

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of agents and of events."""
        return self._labels.shape

    @property
    def simulated(self) -> bool:
        """Whether the data were simulated."""
        return self._labels.simulated

    @property
    def exact(self) -> bool:
        """Whether every sample has the data's totals. Otherwise cells are independent."""
        return MODELS[self.name].exact

    @property
    def expected_links(self) -> float:
        """The mean number of links."""
        return self._grid.total(self._law.link)

    @property
    def likelihood_of(self) -> str:
        """What the likelihood covers. It and the AIC compare only where this is the same."""
        if self.exact:
            return "nothing"
        if isinstance(self._law, FixedWeights) or MODELS[self.name].outcome == "binary":
            return "links"
        if self.name == "typed-bicm-present":
            return "types, given links"
        if self.unit is not None:
            return f"weights in units of {self.unit:g}"
        return "links and types" if self.types else "continuous weights"

    @cached_property
    def log_likelihood(self) -> float:
        """The natural log of the data's probability or density.

        Totals alone decide it, except under "mecapm" and "ecapm", whose reconstructions give NaN.
        It is NaN too where totals are kept exactly, as such a model takes them as given.
        """
        if self.exact:
            return float("nan")
        sizes, law = self._grid.cell_sizes().ravel(), self._law
        if self.data is not None:
            cells, values = self._observed(self.data.matrix)
            gaps = sizes - self._grid.count(cells).ravel()
            of_links = law.log_probability(cells, values).sum()
        elif self.name in ("mecapm", "ecapm"):
            return float("nan")
        else:  # it is linear in the constraints, so the mean matrix stands in for the data
            cells, gaps = np.flatnonzero(law.link), sizes * law.empty.ravel()
            link = law.link.take(cells)
            of_links = (
                sizes[cells] * link @ law.log_probability(cells, law.mean().take(cells) / link)
            )
        gapped = np.flatnonzero(gaps)
        return float(of_links + gaps[gapped] @ law.log_empty(gapped))

    @property
    def aic(self) -> float:
        """Akaike's information criterion; lower is better. See `compare_models`."""
        return 2 * self.n_parameters - 2 * self.log_likelihood

    def classes(self) -> tuple[Integers, Integers, Floats]:
        """Link probabilities in compact form, which suits data of any size.

        Returns
        -------
        agent_class, event_class : numpy.ndarray
            Each node's class. Nodes with equal totals share one.
        chances : numpy.ndarray
            The chance of a link for each pair of classes.

        Examples
        --------
        >>> import bilink
        >>> bilink.reconstruct([1, 1], [1, 1, 0], model="bicm").classes()
        (array([0, 0]), array([1, 1, 0]), array([[0. , 0.5]]))
        """
        return self._grid.agent_class, self._grid.event_class, self._grid.table(self._law.link)

    def link_probabilities(self, type: object = None) -> pd.DataFrame:
        """Each cell's chance of a link.

        Under "fixed-degrees" these are approximate: they add up to the degrees, and are exact in
        cells that the degrees force.

        Parameters
        ----------
        type : optional
            Under a typed model, count only links of this type.

        Returns
        -------
        pandas.DataFrame
            Agents by events.

        Examples
        --------
        >>> import bilink
        >>> data = bilink.Bipartite.from_matrix([[4, 0], [2, 2]], kind="weighted")
        >>> bilink.fit(data, "birg").link_probabilities().loc[0].tolist()
        [0.75, 0.75]
        """
        if type is None:
            return self._frame(self._law.link)
        return self._frame(self._type_chances()[self._labels.type_code(type) - 1])

    def type_probabilities(self) -> Floats:
        """Each cell's chance of each type, under a typed model.

        Returns
        -------
        numpy.ndarray
            Agents by events by `types`.

        Examples
        --------
        >>> import bilink
        >>> data = bilink.Bipartite.from_matrix([["yes", "no"], ["no", "yes"]])
        >>> bilink.fit(data, "typed-bicm-present").type_probabilities()[0, 0].round(2).tolist()
        [0.5, 0.5]
        """
        return np.moveaxis(self._expanded(self._type_chances()), 0, -1)

    def expected_weights(self) -> pd.DataFrame:
        """Each cell's mean weight in the data's own unit. A link without a weight counts 1.

        Returns
        -------
        pandas.DataFrame
            Agents by events.

        Examples
        --------
        >>> import bilink
        >>> data = bilink.Bipartite.from_matrix([[4, 0], [2, 2]], kind="weighted")
        >>> bilink.fit(data, "fixed-totals").expected_weights().loc[0].tolist()
        [3.0, 1.0]
        """
        return self._frame(self._law.mean() * (self.unit or 1))

    def variances(self) -> pd.DataFrame:
        """The variance of each cell's weight.

        Returns
        -------
        pandas.DataFrame
            Agents by events.

        Examples
        --------
        >>> import bilink
        >>> data = bilink.Bipartite.from_matrix([[4, 0], [2, 2]], kind="weighted")
        >>> bilink.fit(data, "mecapm").variances().loc[0].tolist()
        [12.0, 2.0]
        """
        return self._frame(self._law.variance() * (self.unit or 1) ** 2)

    def node_totals(self, layer: str = "agents") -> pd.DataFrame:
        """Each node's expected and, where known, observed totals.

        Parameters
        ----------
        layer : {"agents", "events"}
            Whose totals.

        Returns
        -------
        pandas.DataFrame
            `degree` and `expected_degree`; for weights also `strength` and `expected_strength`.

        Examples
        --------
        >>> import bilink
        >>> bilink.fit(bilink.Bipartite.from_matrix([[1, 1], [1, 0]]), "birg").node_totals()
           degree  expected_degree
        0     2.0              1.5
        1     1.0              1.5
        """
        check_choice("layer", layer, ("agents", "events"))
        side = int(layer == "events")
        classes = self._grid.event_class if side else self._grid.agent_class

        def expected(cells: Floats) -> Floats:
            return self._grid.split(self._grid.totals(cells))[side].ravel()[classes]

        columns = {"expected_degree": expected(self._law.link)}
        if self.data is not None:
            columns = {"degree": degrees(self.data.matrix)[side], **columns}
        if self._labels.kind == "weighted":
            if self.data is not None:
                columns["strength"] = self.data.matrix.sum(axis=1 - side)
            columns["expected_strength"] = expected(self._law.mean()) * (self.unit or 1)
        return mark_simulated(
            pd.DataFrame(columns, self.events if side else self.agents), self.simulated
        )

    def cell_pvalues(self) -> pd.DataFrame:
        """A row for each link of the data, with its chance of being at least as heavy.

        Empty cells have p = 1 and no row, but belong to the family when correcting. Binary models
        and the ECAPM test the link alone. Typed models add up the outcomes that are no likelier
        than the observed one, whose chance is in `expected`.

        Returns
        -------
        pandas.DataFrame
            `agent`, `event`, `observed`, `expected`, `p_value` and `log10_p`.

        Examples
        --------
        >>> import bilink
        >>> data = bilink.Bipartite.from_matrix([[9, 0], [0, 9]], kind="weighted")
        >>> bilink.fit(data, "biwcm").cell_pvalues().round(3)
           agent  event  observed  expected  p_value  log10_p
        0      0      0       9.0       4.5    0.164   -0.784
        1      1      1       9.0       4.5    0.164   -0.784
        """
        if self.data is None:
            raise ValueError("A reconstruction has no observed cells to test. Use fit(data, ...).")
        links = self.data.matrix.tocoo()
        cells, values = self._observed(self.data.matrix)
        log_p = self._law.log_tail(cells, values)
        columns = {
            "agent": self.agents[links.row],
            "event": self.events[links.col],
            "observed": pd.Index(self.types)[links.data - 1] if self.types else links.data,
            "expected": self._law.expected(cells, values) * (self.unit or 1),
            "p_value": np.exp(log_p),
            "log10_p": log_p / np.log(10),
        }
        return mark_simulated(pd.DataFrame(columns), self.simulated)

    def sample(self, seed: Seed = 0) -> Bipartite:
        """Draw one matrix, which keeps every label and is marked as simulated.

        Parameters
        ----------
        seed : int or None
            The seed of the draw; None for a fresh one. A NumPy generator or seed sequence works
            too. Different seeds give independent draws.

        Returns
        -------
        Bipartite

        Examples
        --------
        >>> import bilink
        >>> bilink.reconstruct([2, 1], [2, 1], model="bicm").sample(seed=1)
        Bipartite (simulated, binary): 2 agents x 2 events, 3 links (75.0% of cells)
        """
        if not isinstance(seed, np.random.SeedSequence | np.random.Generator):
            check_seed(seed)
        return self._labelled(next(self._draws([seed])))

    def samples(self, draws: int, seed: int | None = 0) -> NDArray[Any]:
        """Draw many matrices into one array, which for small data is far quicker than `sample`.

        Parameters
        ----------
        draws : int
            How many matrices.
        seed : int or None
            The seed of the draws; None for fresh ones.

        Returns
        -------
        numpy.ndarray
            Draws by agents by events, with cells coded as in `Bipartite.matrix`.

        Examples
        --------
        >>> import bilink
        >>> drawn = bilink.fit(bilink.datasets.davis(), "fixed-degrees").samples(500)
        >>> drawn.shape, set(drawn[:, 0].sum(axis=1).tolist())
        ((500, 18, 14), {8})
        """
        check_count("draws", draws)
        check_seed(seed)
        (n, m), dtype = self.shape, self._labels.matrix.dtype
        check_memory(
            f"{draws:,} dense tables of {n:,} agents x {m:,} events",
            int(draws) * n * m * dtype.itemsize,
            "Ask for fewer, or use sample() or bilink.ensemble, which hold one at a time.",
        )
        out, rng = np.zeros((draws, n, m), dtype), np.random.default_rng(seed)
        if self._sampler:
            self._sampler.fill(out, rng)
        else:
            for cells in out:
                draw_matrix(self._grid, self._law, rng).toarray(out=cells)
        if self.unit not in (None, 1):
            out *= self.unit
        return out

    def _draws(self, seeds: Iterable[Seed]) -> Iterator[csr_array]:
        """Unlabelled samples. Under "fixed-degrees" they follow one chain, well spaced."""
        rngs = map(np.random.default_rng, seeds)
        independent = (draw_matrix(self._grid, self._law, rng) for rng in rngs)
        for matrix in self._sampler.draws(rngs) if self._sampler else independent:
            yield matrix if self.unit in (None, 1) else matrix * self.unit

    @cached_property
    def _sampler(self) -> Curveball | Pairing | None:
        sampler = MODELS[self.name].sampler
        if sampler is None or self.data is None:
            return None
        matrix = self.data.matrix
        return sampler((matrix / self.unit).rint() if self.unit else matrix, self._grid, self._law)

    def _labelled(self, matrix: csr_array) -> Bipartite:
        return self._template.with_matrix(matrix)

    @cached_property
    def _template(self) -> Bipartite:
        like = self._labels
        return Bipartite(
            csr_array(like.shape),
            like.agents,
            like.events,
            like.kind,
            like.types,
            agent_attributes=like.agent_attributes,
            event_attributes=like.event_attributes,
            times=like.times,
            simulated=True,
        )

    def _observed(self, matrix: csr_array) -> tuple[Integers, Floats]:
        values = np.rint(matrix.data / self.unit) if self.unit else matrix.data
        return self._grid.cells_of(matrix), values

    def _type_chances(self) -> Floats:
        if not isinstance(self._law, Types):
            raise ValueError(f"{self.name!r} has no types. Fit 'typed-bicm' to typed data.")
        return self._law.chances

    def _expanded(self, cells: Floats) -> Floats:
        n, m = self.shape
        check_memory(
            f"A dense table of {n:,} agents x {m:,} events",
            n * m * 8 * len(self._grid.flat(cells)),
            "Use classes(), node_totals(), cell_pvalues() or sample(), which stay small.",
        )
        table = self._grid.table(cells)
        return table.take(self._grid.event_class, axis=-1).take(self._grid.agent_class, axis=-2)

    def _frame(self, cells: Floats) -> pd.DataFrame:
        frame = pd.DataFrame(self._expanded(cells), self.agents, self.events, copy=False)
        return mark_simulated(frame, self.simulated)

    def __repr__(self) -> str:
        n, m = self.shape
        source = "totals alone" if self.data is None else "simulated " * self.simulated + "data"
        keeps = MODELS[self.name].keeps
        lines = [
            f"Model {self.name!r} of {n:,} agents x {m:,} events, fitted to {source}",
            f"keeps exactly {keeps}"
            if self.exact
            else f"keeps on average {keeps} (residual {self.residual:.0e})",
            f"expects {self.expected_links:,.1f} links",
        ]
        if self.data is not None:
            lines[-1] += f"; observed {self.data.n_links:,}"
        if not np.isnan(self.log_likelihood):
            lines.append(
                f"log-likelihood {self.log_likelihood:,.1f} ({self.likelihood_of}), "
                f"AIC {self.aic:,.1f}, parameters {self.n_parameters:,}"
            )
        return "\n  ".join([*lines, *self._notes])
