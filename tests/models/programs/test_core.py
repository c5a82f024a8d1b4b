import pytest

from models.ecc.toy_curves import find_toy_curve
from models.errors import Impossible
from models.programs.config import ProgramConfig, ScalarMethod
from models.programs.core import trace_core_program
from models.programs.operations import MODE_PINS
from models.programs.scalar_multiplication.methods import METHODS

CURVE = find_toy_curve(8, p_above_n=True)


def test_every_method_has_an_emitter():
    assert set(METHODS) == set(ScalarMethod)


@pytest.mark.parametrize("option", ["method", "table", "comparison"])
def test_unknown_choice_does_not_fall_through(option):
    config = ProgramConfig(**{"method": ScalarMethod.WNAF, "window": 3, option: "unknown"})
    with pytest.raises((KeyError, AssertionError), match="unknown"):
        trace_core_program(CURVE, config)


def test_oversized_window_names_its_option_and_the_maximum():
    with pytest.raises(Impossible, match=r"core.sign_window = 8 is too large for the 8-bit .* maximum is 7"):
        trace_core_program(CURVE, ProgramConfig(modes=("sign",), sign_window=8))
    assert trace_core_program(CURVE, ProgramConfig(modes=("sign",), sign_window=7)).recodings[0].width == 7


def test_oversized_comb_names_its_options():
    config = ProgramConfig(ScalarMethod.COMB, teeth=1, base_teeth=9, combs=1, known_keys=1)
    with pytest.raises(Impossible, match=r"core.base_teeth = 9 with core.combs = 1 is too large"):
        trace_core_program(CURVE, config)


@pytest.mark.parametrize("modes", [(), *((pin,) for pin in MODE_PINS), MODE_PINS], ids=str)
def test_every_block_has_a_phase(modes):
    curve = find_toy_curve(8, p_above_n=True, p_mod_4=3)
    program = trace_core_program(curve, ProgramConfig(modes=modes, sign_window=2))
    assert all(block.phase for block in program.blocks)
