"""The table of docs/engine.md."""

from benchmarks.tables.markdown import FragmentBuilders, TableRows
from benchmarks.tables.result_rows import format_area, get_metric, read_rows
from dse.results.row import parse_breakdown
from generators.stream.packets import STREAM_BUS


def build_engine_table() -> TableRows:
    """Each recorded stream engine has one row for each of its curves."""
    yield ["Design", "Cores", "Area", "Clock, MHz", "Payload", "Curve", "Rate, /s"]
    for row in (row for row in read_rows("cores") if row["bus"] == STREAM_BUS):
        label, payload = (
            f"`{row['study']}` on {row['target']}",
            "Messages" if row["engine.hash"] else "Digests",
        )
        design_cells = [label, row["engine.cores"], format_area(row), row["clock_mhz"], payload]
        rates = parse_breakdown(str(row["rate_by_curve"])) if row["rate_by_curve"] else None
        for curve_name, rate in rates or [(str(row["curve"]), get_metric(row, "rate_per_s"))]:
            yield [*design_cells, curve_name, rate]
            design_cells = [""] * len(design_cells)


BUILDERS: FragmentBuilders = {"engines": build_engine_table}
