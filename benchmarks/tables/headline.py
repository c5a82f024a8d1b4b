"""The tables and the plot of README.md and docs/results.md."""

from typing import NamedTuple

import pandas as pd

import dse
from benchmarks.catalog import (
    ASIC_HEADLINE_CORES,
    CORE_BENCHMARKS,
    ENERGY_CORES,
    EXPLORATIONS,
    OTHER_LIBRARIES,
    RESULTS_DIRECTORY,
    get_study_file,
)
from benchmarks.published import PAPER_CORES, TABLE_3_CORES, VIRTEX_4_LATENCY_US
from benchmarks.tables.markdown import FragmentBuilders, TableRows, format_cell
from benchmarks.tables.result_rows import build_core_table, format_area, get_core_row, get_metric, read_rows
from dse.metrics import ENERGY
from dse.report.plots import save_figure
from dse.results.row import parse_pairs
from dse.study.goal import Goal

STOCK_FLOW_PATH = RESULTS_DIRECTORY / "stock-flow.csv"


class PublishedBest(NamedTuple):
    """The best published `value` of `metric`, and how the README quotes it."""

    metric: str
    value: float
    text: str


def _find_published_bests() -> dict[str, PublishedBest | None]:
    fastest = min(TABLE_3_CORES, key=lambda core: core.latency_us)
    area_time_sge = min(core.area_kge * core.latency_us / 1000 for core in TABLE_3_CORES)
    area_kge = min(core.area_kge for core in TABLE_3_CORES)
    return {
        "fastest": PublishedBest(
            "latency_us",
            fastest.latency_us,
            f"{fastest.latency_us} µs in {format_cell(fastest.area_kge)} kGE",
        ),
        "efficient": PublishedBest("area_time_sge", area_time_sge, f"{format_cell(area_time_sge)} s·GE"),
        "smallest": PublishedBest("area_kge", area_kge, f"{format_cell(area_kge)} kGE"),
        "ecp5": PublishedBest(
            "latency_us",
            VIRTEX_4_LATENCY_US,
            f"{VIRTEX_4_LATENCY_US} µs on a Virtex-4, for u1·G + u2·Q alone",
        ),
        "boot": None,
    }


#: For each headline core, the published result for the metric that the core minimises.
HEADLINE_CORES = _find_published_bests()


def build_headline_table() -> TableRows:
    yield ["Design", "Target", "Latency", "Area", "Area × time", "Published", "Better by"]
    for name, published in HEADLINE_CORES.items():
        row = get_core_row(name)
        yield [
            f"[`{name}`](configs/cores/{name}.toml)",
            row["target"],
            f"{format_cell(row['latency_us'])} µs",
            format_area(row),
            row["area_time_sge"] and f"{format_cell(row['area_time_sge'])} s·GE",
            published and published.text,
            published and f"{published.value / get_metric(row, published.metric):.1f}×",
        ]


def build_detail_table() -> TableRows:
    names = [*HEADLINE_CORES, *(f"{name}-slow" for name in ASIC_HEADLINE_CORES)]
    return build_core_table(
        names, ("clock_mhz", "cycles_mean", "cycles_worst", "latency_us", "latency_worst_us")
    )


def build_energy_table() -> TableRows:
    names = sorted(ENERGY_CORES, key=lambda name: get_metric(get_core_row(name), ENERGY))
    return build_core_table(names, ("clock_mhz", "latency_us", ENERGY, "power_mw", "leakage_mw"))


def build_library_table() -> TableRows:
    yield ["Target", "Area, kGE", "Area, µm²", "Period, ns", "Mean latency, µs", "Corners", "Wire-load model"]
    for row in read_rows("cores"):
        if row["target"] in OTHER_LIBRARIES and row.get("core.storage") != "sram":
            conditions = dict(parse_pairs(str(row["conditions"])))
            corners = (
                f"{key.removeprefix('corner').strip() or 'typical'}: {value}"
                for key, value in conditions.items()
                if key.startswith("corner")
            )
            metrics = (row[key] for key in ("area_kge", "area_um2", "min_period_ns", "latency_us"))
            yield [f"`{row['target']}`", *metrics, "; ".join(corners), f"`{conditions['wire_load']}`"]


def build_sram_table() -> TableRows:
    yield [
        "Design",
        "Target",
        "Area, kGE",
        "Area, µm²",
        "Macros, µm²",
        "Clock, MHz",
        "Mean cycles",
        "Rate, /s",
    ]
    keys = ("target", "area_kge", "area_um2", "macro_area_um2", "clock_mhz", "cycles_mean", "rate_per_s")
    for row in read_rows("cores"):
        name = CORE_BENCHMARKS[str(row["study"])].design_name
        if name in ("smallest", "smallest-sram") and row["target"] in ("nangate45", "ihp-sg13g2"):
            yield [f"`{name}`", *(row[key] for key in keys)]


def build_stock_flow_table() -> TableRows:
    """Both designs are compared with the paper's smallest core, of which `paper-mtr-64x64` is a model."""
    yield ["Design", "Flow", "Area, kGE", "Area, µm²", "Period, ns", "Published area ÷ area", "CPU time, s"]
    if not STOCK_FLOW_PATH.exists():
        return
    published = PAPER_CORES["paper-mtr-64x64"]
    for run in pd.read_csv(STOCK_FLOW_PATH).to_dict("records"):
        if run["design"] in ("smallest", "paper-mtr-64x64"):
            metrics = (run[key] for key in ("area_kge", "area_um2", "period_ns"))
            ratio = f"{published.area_kge / run['area_kge']:.2f}×"
            yield [f"`{run['design']}`", run["flow"], *metrics, ratio, run["cpu_seconds"]]
    yield ["The paper's smallest", "Published", published.area_kge, "", 1000 / published.clock_mhz, "", ""]


def build_exploration_table() -> TableRows:
    yield ["Study", "Goal", "Target", "Cores built", "Chosen", "Mean latency, µs"]
    for name in EXPLORATIONS:
        choice = dse.choose(dse.read_results(RESULTS_DIRECTORY / name))
        assert choice.row, f"no row of results/{name} meets its goal"
        built_count = sum((row["kind"], row["source"]) == ("core", "measured") for row in read_rows(name))
        link = f"[`{get_study_file(name)}`](../results/{name}/pareto.png)"
        row = choice.row
        yield [link, choice.goal, row["target"], built_count, format_area(row), row["latency_us"]]


def build_command_table() -> TableRows:
    yield ["Command", "Seconds"]
    yield from pd.read_csv(RESULTS_DIRECTORY / "commands.csv").to_numpy().tolist()


def write_headline_plot() -> None:
    """Plot the Pareto front of the P-256 verifiers measured on nangate45, and label the headline cores."""
    cores, *studies = (
        dse.read_results(RESULTS_DIRECTORY / name) for name in ("cores", "paper-cores", "full-space")
    )
    frames = [
        cores[cores["study"].isin(ASIC_HEADLINE_CORES)],
        *(study.query("kind == 'core' and source == 'measured'").assign(study=None) for study in studies),
    ]
    # `pareto_front` has a separate front for each `flow`, and these files need not have the same one.
    front = dse.pareto_front(pd.concat(frames, ignore_index=True).assign(flow=None))
    figure = dse.plot(front, dse.Choice(Goal(), None, front.head(0), ()), names="study")
    save_figure(figure, RESULTS_DIRECTORY / "cores/pareto.png")


BUILDERS: FragmentBuilders = {
    "headline": build_headline_table,
    "details": build_detail_table,
    "core_energy": build_energy_table,
    "libraries": build_library_table,
    "sram": build_sram_table,
    "stock_flow": build_stock_flow_table,
    "explorations": build_exploration_table,
    "commands": build_command_table,
}
