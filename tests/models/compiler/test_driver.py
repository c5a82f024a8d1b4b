from hypothesis import given, settings

from models.compiler.driver import assemble_program, lower_program
from models.compiler.emulator import emulate_microcode
from models.compiler.machine import Machine
from models.ir.program import Program
from tests.support.compiler_inputs import MODULUS, interpret_outputs, machines, programs, requests


@settings(max_examples=30)
@given(programs, machines, requests)
def test_microcode_matches_the_interpreter_within_the_wcet(program: Program, machine: Machine, request):
    expected = interpret_outputs(program, request)
    lower_program(program, machine)
    microcode = assemble_program(program, machine)
    result = emulate_microcode(microcode, request)
    assert [value % MODULUS for value in result.output] == expected
    assert 0 < result.cycles_after_input["data"] < result.cycles <= microcode.cycles_worst
