"""The tables of docs/operations.md and docs/curves.md."""

import math

from benchmarks.tables.markdown import FragmentBuilders, TableRows
from benchmarks.tables.result_rows import (
    build_core_table,
    build_study_table,
    format_area,
    get_core_row,
    get_metric,
    read_rows,
)
from dse.results.labels import format_design_label
from dse.results.row import parse_breakdown

_P256_POINT_BYTES = 64


def build_signer_table() -> TableRows:
    return build_core_table(
        ["signer-hardened", "signer-small", "signer"],
        ("clock_mhz", "sign_us", "sign_after_hash_us", "derive_us", "latency_us"),
    )


def build_signing_table() -> TableRows:
    return build_study_table(read_rows("signing"), ("core.sign_window", "core.sign_formulas"), ("sign_us",))


def build_key_cache_table() -> TableRows:
    """Break-even is the least number of verifications under one key that take no longer than the baseline."""
    yield ["Design", "Area", "Table, bytes per key", "First, µs", "Later, µs", "Baseline, µs", "Break-even"]
    comparisons = [
        ("`known-key`: ", get_core_row("known-key"), get_core_row("fastest")),
        *(("", row, read_rows("signing")[0]) for row in read_rows("known-keys")),
    ]
    for prefix, row, baseline in comparisons:
        first_us, later_us = get_metric(row, "latency_us"), get_metric(row, "known_key_us")
        baseline_us = get_metric(baseline, "latency_us")
        label = prefix + format_design_label(row, ("core.teeth", "core.combs", "core.known_keys"))
        point_count = int(str(row["core.combs"])) * 2 ** (int(str(row["core.teeth"])) - 1) + 1
        break_even = max(1, math.ceil((first_us - later_us) / (baseline_us - later_us)))
        yield [
            label,
            format_area(row),
            _P256_POINT_BYTES * point_count,
            first_us,
            later_us,
            baseline_us,
            break_even,
        ]


def build_endomorphism_core_table() -> TableRows:
    return build_core_table(("secp256k1-glv", "gls127"), ("clock_mhz", "cycles_mean", "latency_us"))


def build_endomorphism_sweep_table() -> TableRows:
    label_keys = ("curve", "core.window", "core.endomorphism")
    return build_study_table(read_rows("endomorphisms"), label_keys, ("cycles_mean",))


def build_v2x_table() -> TableRows:
    yield ["Area", "Uncompressed key, µs", "Compressed key, µs", "Reconstruction, µs", "First message, µs"]
    row = get_core_row("v2x")
    first_message_us = get_metric(row, "reconstruct_us") + get_metric(row, "latency_us")
    yield [format_area(row), row["latency_us"], row["compressed_us"], row["reconstruct_us"], first_message_us]


def build_secure_boot_table() -> TableRows:
    return build_core_table(["secure-boot"], ("clock_mhz", "cycles_mean", "latency_us"))


def build_multi_curve_table() -> TableRows:
    row = get_core_row("multi-curve")
    rates = dict(parse_breakdown(str(row["rate_by_curve"])))
    yield ["Area", "Clock, MHz", *(f"{name}, verifications a second" for name in rates)]
    yield [format_area(row), row["clock_mhz"], *(f"{rate:,.0f}" for rate in rates.values())]


BUILDERS: FragmentBuilders = {
    "secure_boot": build_secure_boot_table,
    "signer": build_signer_table,
    "signing": build_signing_table,
    "known_keys": build_key_cache_table,
    "endomorphism_cores": build_endomorphism_core_table,
    "endomorphisms": build_endomorphism_sweep_table,
    "v2x": build_v2x_table,
    "multi_curve": build_multi_curve_table,
}
