"""What an evaluation found."""

from dataclasses import dataclass
from statistics import fmean, median
from typing import Any

from trsm_search.evaluation.measures import MEASURES, Difference, difference, holm


@dataclass(frozen=True, repr=False)
class Evaluation:
    """Print it for tables. `per_query[system][query]` has each measure, hits, share_searched and milliseconds.

    A gain is relative to the baseline's mean. p is from a two-sided paired t-test, with Holm's correction across the
    systems. Times are for ranking `depth` hits; a page of ten takes less.
    """

    per_query: dict[str, dict[str, dict[str, float]]]
    baseline: str
    warnings: list[str]  # about queries and documents that the files and the index do not share

    @property
    def queries(self) -> list[str]:
        return list(self.per_query[self.baseline])

    @property
    def summary(self) -> dict[str, dict[str, float]]:
        """By system: the means of the measures and of share_searched, the median milliseconds, and no_hits."""
        return {
            system: {name: fmean(self._values(system, name)) for name in (*MEASURES, "share_searched")}
            | {"milliseconds": median(self._values(system, "milliseconds"))}
            | {"no_hits": self._values(system, "hits").count(0)}
            for system in self.per_query
        }

    @property
    def differences(self) -> dict[str, dict[str, Difference]]:
        """By system and measure: gain, wins, losses and ties against the baseline, and a Holm-corrected p."""
        found: dict[str, dict[str, Difference]] = {system: {} for system in self.per_query if system != self.baseline}
        for name in MEASURES if found else ():
            raw = [difference(self._values(system, name), self._values(self.baseline, name)) for system in found]
            for system, one, p in zip(found, raw, holm([one.p for one in raw]), strict=True):
                found[system][name] = one._replace(p=p)
        return found

    def to_dict(self) -> dict[str, Any]:
        """Everything, as plain values that JSON can hold."""
        differences = {system: {n: d._asdict() for n, d in by.items()} for system, by in self.differences.items()}
        return {
            "queries": len(self.queries),
            "baseline": self.baseline,
            "summary": self.summary,
            "differences": differences,
            "per_query": self.per_query,
            "warnings": self.warnings,
        }

    def __repr__(self) -> str:
        means = [[f"{len(self.queries):,} queries", *MEASURES, "no hits", "searched", "ms"]]
        for system, of in self.summary.items():
            facts = [f"{of['no_hits']:,}", f"{of['share_searched']:.1%}", f"{of['milliseconds']:.2f}"]
            means.append([system, *(f"{of[name]:.4f}" for name in MEASURES), *facts])
        changes = [[f"against {self.baseline}", "measure", "gain", "wins", "losses", "ties", "p"]]
        for system, by_measure in self.differences.items():
            for name in ("nDCG@10", "MAP"):
                gain, *counts, p = by_measure[name]
                shown = ["-" if gain is None else f"{gain:+.1%}", *map(str, counts)]
                changes.append([system, name, *shown, f"{p:.3f}" if p >= 0.001 else "<0.001"])
        return "\n\n".join(_aligned(table) for table in (means, changes) if len(table) > 1)

    def _values(self, system: str, name: str) -> list[float]:
        return [values[name] for values in self.per_query[system].values()]


def _aligned(rows: list[list[str]]) -> str:
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join("  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows)
