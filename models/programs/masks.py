"""The nonce generator as a traced program sees it: candidates for k, and masks."""

from dataclasses import replace
from typing import NamedTuple

from models.ecc.nonce_generator import CLEAR_SCRIPT, GeneratorCommand, GeneratorScript
from models.frontend.field import FieldElement, PrimeField
from models.ir.conditions import GeneratorIdle
from models.ir.operands import VirtualRegister
from models.ir.ops import GeneratorOp, select_generator_output
from models.programs.context import TraceContext

NONCE_PHASE, MASK_PHASE = "nonce", "masks"


class PointMasks(NamedTuple):
    """The masks of one scalar multiplication."""

    #: The first share of the scalar, uniform mod n.
    share: FieldElement
    #: The nonzero factor of the accumulator's initial coordinates.
    coordinates: FieldElement


class GeneratorHandle:
    """Emits commands to the nonce generator. Its masks are those of `mask_command`."""

    def __init__(self, context: TraceContext, mask_command: GeneratorCommand) -> None:
        self._context, self._mask_command = context, mask_command

    def start_derivation(self) -> None:
        """Start deriving the first candidate for k. The clear makes it independent of any earlier state."""
        self._start_script(CLEAR_SCRIPT, NONCE_PHASE)
        self.start_command(GeneratorCommand.DERIVE, NONCE_PHASE)

    def start_command(self, command: GeneratorCommand, phase: str) -> None:
        context = self._context
        self._start_script(GeneratorScript(command, context.scalar_bits, context.config.nonce), phase)

    def await_output(self, phase: str) -> VirtualRegister:
        """Wait for the last command, and return its output, which has as many bits as n."""
        self._wait_until_idle(phase)
        return self._context.builder.emit_copy(select_generator_output(self._context.scalar_bits))

    def draw_nonzero_mask(self, field: PrimeField) -> FieldElement:
        """Return a random element of `field`, with 1 in place of 0."""
        integers = replace(field, radix=1)
        value = integers(self._draw_integer()).emit_integer()
        is_zero = field.builder.emit_less_than(value, 1)
        return field(integers.select_element(is_zero, integers(1), integers(value)).emit_operand())

    def draw_point_masks(self) -> PointMasks:
        context = self._context
        # One output mod n would be biased unless n is close to a power of two, and the other share with it.
        high = context.mod_n(self._draw_integer()).emit_constant_product(2**context.scalar_bits)
        share = high + context.mod_n(self._draw_integer())
        return PointMasks(share, self.draw_nonzero_mask(context.mod_p))

    def _draw_integer(self) -> VirtualRegister:
        self.start_command(self._mask_command, MASK_PHASE)
        return self.await_output(MASK_PHASE)

    def _start_script(self, script: GeneratorScript, phase: str) -> None:
        timing = self._context.config.hash_timing
        assert timing, "a program that uses the nonce generator needs the timing of its hash"
        # A wait also drains the pipeline, so the generator's inputs are written and its output is read.
        self._wait_until_idle(phase)
        self._context.builder.emit_op(GeneratorOp(script=script, hash_timing=timing))

    def _wait_until_idle(self, phase: str) -> None:
        self._context.builder.wait_until(GeneratorIdle(), phase)
        self._context.builder.set_phase(phase)
