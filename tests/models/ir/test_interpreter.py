import pytest

from models.ir.conditions import CounterBitSet
from models.ir.interpreter import ArchitecturalState, KeyCacheState, interpret_program
from models.ir.ops import Sum
from models.ir.resources import get_resources
from tests.support.compiler_inputs import StubRequest, create_builder


def test_loop_counter_indexes_a_mask_once_per_iteration():
    builder = create_builder()
    with builder.emit_loop(5), builder.emit_if(CounterBitSet(0b1_10011)):
        builder.emit_op(marker := Sum(builder.program.create_register(), (0,)))
    builder.emit_return(is_valid=True)
    assert interpret_program(builder.program, StubRequest((0, 0, 0))).execution_counts[marker] == 3


def test_claiming_a_key_slot_invalidates_the_oldest():
    key_cache = KeyCacheState()
    for action in ("claim", "seal", "claim", "seal", "claim"):
        key_cache.apply_action(action, slot_count=2, curve_index=0)
    assert (key_cache.current_slot, key_cache.valid_slots) == (0, {1: 0})


def test_unknown_condition_or_action_does_not_fall_through():
    state = ArchitecturalState(create_builder().program, StubRequest((0, 0, 0)))
    for consume in (
        state.evaluate_condition,
        get_resources,
        lambda name: KeyCacheState().apply_action(name, 2, 0),
    ):
        with pytest.raises(AssertionError, match="unknown"):
            consume("unknown")
