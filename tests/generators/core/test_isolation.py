"""`core.isolation` saves energy, and changes no result."""

from pathlib import Path

import pytest

import dse
from dse.rtl.emit import emit_verilog
from dse.verification.checks import check_core
from dse.verification.leakage import find_leaks
from models.ir.ops import Product
from tests.support.signing_oracles import list_equal_time_signings

LOW_ENERGY = Path(__file__).parents[3] / "configs/cores/low-energy.toml"
TOY = {"curve": "toy-16", "target": "generic45", "core.window": 3, "core.base_window": 4}


def test_every_square_executes_on_the_squarer():
    microcode = dse.load_design(LOW_ENERGY, TOY | {"core.formulas": "modified"}).hardware.plan.microcode
    units = {
        scheduled.unit.name
        for instruction in microcode.instructions
        for scheduled in instruction.scheduled_ops
        if isinstance(op := scheduled.op, Product) and op.is_square and not op.addend_coefficient
    }
    assert units == {"squarer"}


def test_isolated_signer_is_correct_and_keeps_no_secret():
    plan = dse.load_design(LOW_ENERGY, TOY | {"core.signing": True, "core.nonce": "external"}).hardware.plan
    rtl = emit_verilog(plan.create_component(), "ecdsa_core")
    assert check_core(plan, rtl).failures == ()
    assert find_leaks(plan, rtl, list_equal_time_signings(plan)) == []


@pytest.mark.slow
def test_isolation_lowers_the_energy():
    plain, isolated = (
        dse.measure(dse.load_design(LOW_ENERGY, TOY | {"core.isolation": value}))["energy_nj"]
        for value in (False, True)
    )
    assert isolated < 0.9 * plain
