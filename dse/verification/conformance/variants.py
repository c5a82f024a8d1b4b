"""The entry point that runs a built-in or user-defined variant through the suite of its family."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from dse.errors import InputError, resolve_name
from dse.study.extensions import build_variant_tables
from dse.study.parser import flatten_document, parse_value
from dse.verification.checks import CheckReport
from dse.verification.conformance.formulas import run_formula_suite
from dse.verification.conformance.inverters import run_inverter_suite
from dse.verification.conformance.multipliers import run_multiplier_suite
from generators.options import InverterOptions, MultiplierOptions


def check_variant(name: str, options: Mapping[str, object] | None = None) -> CheckReport:
    """Run the multiplier, inverter or point formulas registered as `name` through its conformance suite.

    `options` are keys of that family's table, such as `{"reduction": "barrett"}`.
    """
    variants = build_variant_tables()
    name = resolve_name("variant", name, (*variants.multipliers, *variants.inverters, *variants.formulas))
    outcomes: Iterator[str | None]
    if name in variants.multipliers:
        outcomes = run_multiplier_suite(
            MultiplierOptions(name, **_parse_options("multiplier", options)), variants
        )
    elif name in variants.inverters:
        outcomes = run_inverter_suite(InverterOptions(name, **_parse_options("inverter", options)), variants)
    else:
        outcomes = run_formula_suite(variants.formulas[name])
    if not (cases := list(outcomes)):
        raise InputError(f"{name} is impossible in every case of its suite; give it other options")
    return CheckReport(len(cases), tuple(filter(None, cases)))


def _parse_options(table: str, options: Mapping[str, object] | None) -> dict[str, Any]:
    values = flatten_document({table: options or {}})
    return {key.partition(".")[2]: parse_value(key, value, Path()) for key, value in values.items()}
