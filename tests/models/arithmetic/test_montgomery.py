from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from models.arithmetic.montgomery import CiosRound, CiosStepKind
from models.ecc.standard_curves import STANDARD_CURVES, get_curve


def test_all_p224_reduction_products_are_trivial():
    plain, sparse = (
        CiosRound(get_curve("P-224").p, 32, 7, 32, 0, skip_trivial) for skip_trivial in (False, True)
    )
    assert Counter(step.kind for step in plain.steps) == {
        CiosStepKind.OPERAND: 7,
        CiosStepKind.QUOTIENT: 1,
        CiosStepKind.MODULUS: 7,
    }
    assert Counter(step.kind for step in sparse.steps) == {CiosStepKind.OPERAND: 7}
    assert (sparse.quotient_factor, sparse.sparse_part) == (-1, 2**224 - 2**96 + 1)


def test_only_lowest_secp256k1_limb_is_dense():
    cios_round = CiosRound(get_curve("secp256k1").p, 32, 8, 32, 0, skip_trivial_products=True)
    assert cios_round.dense_limbs == {0: 2**32 - 977}


@given(st.sampled_from(STANDARD_CURVES), st.integers(2, 130), st.integers(0, 3), st.booleans())
def test_schedule_has_no_read_after_write_hazard(curve, limb_width, product_latency, skip_trivial):
    limb_count = -(-curve.p.bit_length() // limb_width)
    cios_round = CiosRound(
        curve.p, limb_width, limb_count, limb_width // 2 + 1, product_latency, skip_trivial
    )
    steps = cios_round.steps
    operand_cycles, quotient_cycles, modulus_cycles = (
        [cycle for cycle, step in enumerate(steps) if step.kind == kind]
        for kind in (CiosStepKind.OPERAND, CiosStepKind.QUOTIENT, CiosStepKind.MODULUS)
    )
    assert [steps[cycle].limb_index for cycle in operand_cycles] == list(range(limb_count))
    assert all(cycle > operand_cycles[0] + product_latency for cycle in quotient_cycles)
    assert all(cycle > cios_round.quotient_step + product_latency for cycle in modulus_cycles)
    dense_part = sum(
        steps[cycle].constant << limb_width * steps[cycle].limb_index for cycle in modulus_cycles
    )
    assert dense_part + cios_round.sparse_part == curve.p
    assert (cios_round.quotient_factor * curve.p + 1) % 2**cios_round.digit_width == 0
