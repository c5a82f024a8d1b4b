"""The tables of docs/energy.md, from what `benchmarks.energy` wrote."""

import pandas as pd

from benchmarks.catalog import RESULTS_DIRECTORY
from benchmarks.tables.markdown import FragmentBuilders, TableRows


def _read_rows(comparison: str) -> list[dict]:
    return pd.read_csv(RESULTS_DIRECTORY / f"energy/{comparison}.csv").to_dict("records")


def build_opensta_table() -> TableRows:
    yield ["Design", "Library", "Clock, MHz", "`energy_nj`", "`power_mw`", "OpenSTA, mW", "Difference"]
    for row in _read_rows("opensta"):
        figures = (row[key] for key in ("target", "clock_mhz", "energy_nj", "power_mw", "opensta_mw"))
        yield [f"`{row['design']}`", *figures, f"{row['power_mw'] / row['opensta_mw'] - 1:+.2%}"]


def build_sampling_table() -> TableRows:
    yield ["Design", "Sampled, nJ", "Whole, nJ", "Difference", "`energy_error`"]
    for row in _read_rows("sampling"):
        difference, bound = f"{row['energy_nj'] / row['whole_nj'] - 1:+.2%}", f"{row['energy_error']:.2%}"
        yield [f"`{row['design']}`", row["energy_nj"], row["whole_nj"], difference, bound]


def build_glitch_table() -> TableRows:
    yield ["Multiplier", "Without delays, nJ", "With delays, nJ", "Ratio", "Share of glitches"]
    for row in _read_rows("glitches"):
        without, including = row["zero_delay_nj"], row["with_delays_nj"]
        yield [
            f"`{row['design']}`",
            without,
            including,
            f"{including / without:.2f}",
            f"{1 - without / including:.0%}",
        ]


BUILDERS: FragmentBuilders = {
    "energy_opensta": build_opensta_table,
    "energy_sampling": build_sampling_table,
    "energy_glitches": build_glitch_table,
}
