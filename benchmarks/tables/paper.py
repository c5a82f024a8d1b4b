"""The tables and figures of docs/paper.md."""

import dse
from benchmarks.catalog import RESULTS_DIRECTORY, CoreBenchmark
from benchmarks.published import PAPER_CORES, PAPER_CYCLES, PAPER_INVERTER_CYCLES
from benchmarks.tables.markdown import FragmentBuilders, TableRows
from benchmarks.tables.result_rows import (
    build_study_table,
    format_titles,
    get_metric,
    list_power_metrics,
    read_rows,
)
from dse.results.labels import format_design_label
from dse.results.record import ResultStatus
from dse.results.row import parse_breakdown

_MULTIPLIER_KEYS = ("multiplier.architecture", "multiplier.word")


def build_paper_core_table() -> TableRows:
    power_keys = list_power_metrics(read_rows("paper-cores"))
    yield [
        "Design",
        "MHz",
        "Cycles",
        "Published",
        "µs",
        "Published",
        "kGE",
        "Published",
        *format_titles(power_keys),
    ]
    for name, published_cycles in PAPER_CYCLES.items():
        settings, published = CoreBenchmark(name).load_design().settings, PAPER_CORES.get(name)
        (row,) = (row for row in read_rows("paper-cores") if settings.items() <= row.items())
        yield [
            f"`{name}`",
            row["clock_mhz"],
            *(row["cycles_mean"], published_cycles),
            *(row["latency_us"], published and published.latency_us),
            *(row["area_kge"], published and published.area_kge),
            *(row[key] for key in power_keys),
        ]


def build_variant_table() -> TableRows:
    """The variants of the sweep's first core are the rows that have its multiplier."""
    rows = read_rows("paper-cores")
    power_keys = list_power_metrics(rows)
    yield ["Design", "kGE", "Mean cycles", "In doublings", "In additions", *format_titles(power_keys)]
    for row in rows:
        if all(row[key] == rows[0][key] for key in _MULTIPLIER_KEYS):
            phases = dict(parse_breakdown(str(row["cycles_by_phase"])))
            label = format_design_label(row, ("core.method", "core.multipliers", "core.shared_storage"))
            cycles = row["cycles_mean"], phases["double"], phases["add"]
            yield [label, row["area_kge"], *cycles, *(row[key] for key in power_keys)]


def build_multiplier_choice_table() -> TableRows:
    power_keys = list_power_metrics(read_rows("paper-multipliers"))
    yield ["Clock", "Smallest within 250 ns", "kGE", "ns", *format_titles(power_keys)]
    results = dse.read_results(RESULTS_DIRECTORY / "paper-multipliers")
    for clock, frame in results.groupby("clock", sort=False):
        row = dse.choose(frame).row
        assert row, f"no multiplier meets the goal at {clock}"
        latency_ns = 1000 * get_metric(row, "latency_us")
        label = format_design_label(row, _MULTIPLIER_KEYS)
        yield [clock, label, row["area_kge"], latency_ns, *(row[key] for key in power_keys)]


def format_impossible_count() -> str:
    rows = read_rows("paper-multipliers")
    return f"{sum(str(row['status']).startswith(ResultStatus.IMPOSSIBLE) for row in rows)} of the {len(rows)}"


def build_inverter_table() -> TableRows:
    return build_study_table(
        (
            row
            for row in read_rows("paper-inverters")
            if (row["clock"], row["inverter.modulus"]) == ("125 MHz", "n")
        ),
        ("inverter.algorithm", "inverter.steps", "inverter.constant_time"),
        ("cycles_mean", "cycles_worst", *list_power_metrics(read_rows("paper-inverters"))),
    )


def build_fpga_unit_table() -> TableRows:
    label_keys = (*_MULTIPLIER_KEYS, "inverter.algorithm")
    return build_study_table(read_rows("paper-ecp5"), label_keys, ("clock_mhz", "latency_us"))


def build_reduction_table() -> TableRows:
    rows = [row for row in read_rows("p224-reductions") if row["clock"] == "250 MHz"]
    return build_study_table(
        rows, ("multiplier.word", "multiplier.reduction"), ("interval", *list_power_metrics(rows))
    )


BUILDERS: FragmentBuilders = {
    "paper_cores": build_paper_core_table,
    "paper_variants": build_variant_table,
    "multiplier_choices": build_multiplier_choice_table,
    "impossible_multipliers": format_impossible_count,
    "published_inverter_cycles": lambda: str(PAPER_INVERTER_CYCLES),
    "inverters": build_inverter_table,
    "fpga_units": build_fpga_unit_table,
    "reductions": build_reduction_table,
}
