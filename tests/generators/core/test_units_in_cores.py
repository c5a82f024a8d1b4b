"""Each reduction, architecture and inverter inside a whole core."""

import pytest

from dse.rtl.emit import emit_verilog
from dse.verification.checks import check_core
from dse.verification.vectors.signatures import generate_random_vectors
from generators.options import CoreOptions, InverterOptions, MultiplierOptions, OperandWidths
from generators.plan.core_plan import plan_core
from models.ecc.standard_curves import STANDARD_CURVES
from models.ecc.toy_curves import find_toy_curve
from tests.support.bundles import export_test_bundle, require_programs, run_command

PAPER_CORE = CoreOptions("jsf", comparison="affine", mod_n_word=1)
FUSED_CORE = CoreOptions(fused_addend=True, sau_terms=3)
#: The architecture, reduction and ranges of the multiplier, the inverter's options and the core's.
DESIGNS = [
    ("interleaved", "tanik", "lazy", InverterOptions("radix-4"), FUSED_CORE),
    ("karatsuba-2", "barrett", "reduced", InverterOptions("compact-binary"), PAPER_CORE),
    ("interleaved", "montgomery", "reduced", InverterOptions("kaliski"), PAPER_CORE),
    ("interleaved", "montgomery", "lazy", InverterOptions("fermat"), CoreOptions()),
    ("interleaved", "tanik", "reduced", InverterOptions("divstep", constant_time=True), FUSED_CORE),
    ("interleaved", "barrett", "lazy", InverterOptions("jump-divstep", constant_time=True), PAPER_CORE),
    ("karatsuba-1", None, "lazy", InverterOptions("kaliski"), FUSED_CORE),
    ("multiply-then-reduce", "table", "reduced", InverterOptions("radix-4"), PAPER_CORE),
    ("word-serial", "montgomery", None, InverterOptions(), CoreOptions()),
]
SLOW_DESIGNS = [pytest.param(design, marks=pytest.mark.slow) for design in DESIGNS]


def format_design_id(design):
    return f"{design[0]}-{design[1]}-{design[2]}"


def plan_design(curve, design, word):
    architecture, reduction, ranges, inverter, core = design
    word = OperandWidths(word.b, word.b) if architecture == "word-serial" else word
    return plan_core(
        curve, MultiplierOptions(architecture, word, ranges=ranges, reduction=reduction), inverter, core
    )


@pytest.mark.parametrize("design", [DESIGNS[0], *SLOW_DESIGNS[1:]], ids=format_design_id)
@pytest.mark.parametrize(
    "curve",
    [
        pytest.param(find_toy_curve(11, p_above_n=True), id="p above n"),
        pytest.param(
            find_toy_curve(11, p_above_n=False, same_length=False), id="n longer", marks=pytest.mark.slow
        ),
    ],
)
def test_rtl_passes_the_edge_cases_of_a_toy_curve(design, curve):
    plan = plan_design(curve, design, OperandWidths(3, 5))
    assert check_core(plan, emit_verilog(plan.create_component(), "ecdsa_core")).failures == ()


@pytest.mark.slow
@require_programs("iverilog")
@pytest.mark.parametrize("design", DESIGNS, ids=format_design_id)
def test_rtl_propagates_no_x_to_an_output(design, tmp_path):
    tables = plan_design(find_toy_curve(10, p_above_n=True), design, OperandWidths(3, 5)).options
    settings = {
        f"{name}.{key}": str(value)
        for name, table in tables.items()
        for key, value in vars(table).items()
        if value is not None
    }
    assert "PASSED" in run_command(
        export_test_bundle(tmp_path, {"curve": "toy-10", **settings}), "make", "icarus"
    )


@pytest.mark.slow
@pytest.mark.parametrize("design", DESIGNS, ids=format_design_id)
@pytest.mark.parametrize("curve", STANDARD_CURVES, ids=lambda curve: curve.name)
def test_microcode_verifies_on_every_standard_curve(design, curve):
    plan, vectors = plan_design(curve, design, OperandWidths(40, 60)), generate_random_vectors(curve, 2)
    assert [plan.run_microcode(vector.inputs).verdict for vector in vectors] == [
        vector.valid for vector in vectors
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("design", "curve"),
    [
        pytest.param(*pair, id=f"{format_design_id(pair[0])}-{pair[1].name}")
        for pair in zip(DESIGNS, STANDARD_CURVES, strict=False)
    ],
)
def test_rtl_verifies_openssl_signatures(design, curve):
    plan = plan_design(curve, design, OperandWidths(100, 90))
    assert (
        check_core(
            plan, emit_verilog(plan.create_component(), "ecdsa_core"), generate_random_vectors(curve, 4)
        ).failures
        == ()
    )
