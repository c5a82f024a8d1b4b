"""The state shared by all code that emits one program: its builder, fields, recoders and divider."""

from collections.abc import Callable
from functools import cache
from typing import Literal, cast

from models.arithmetic.addition_chains import find_addition_chain
from models.ecc.curves import Curve
from models.ecc.endomorphism import derive_endomorphism
from models.ecc.recoding import Recoding
from models.frontend.builder import ProgramBuilder
from models.frontend.extension_field import QuadraticElement, QuadraticField
from models.frontend.field import FieldElement, PrimeField
from models.frontend.variables import ElementVariable, RecoderHandle
from models.ir.conditions import CounterBitSet, DividerIdle
from models.ir.operands import QUOTIENT, DividerDenominator, DividerNumerator
from models.programs.config import ProgramConfig
from models.programs.formulas import Formulas
from models.programs.operations import VERIFY, build_interface

#: A result that may still be in progress. Calling it emits the wait, and returns the result.
type ElementFuture = Callable[[], FieldElement]
#: The point that a recoder's scalar multiplies: the base point G or a public key.
type PointRole = Literal["base", "key"]


class TraceContext:
    """A program being traced for `curve` and `config`.

    `field` is that of the coordinates: `mod_p`, or its quadratic extension.
    """

    def __init__(self, curve: Curve, config: ProgramConfig) -> None:
        self.curve, self.config, self.scalar_bits = curve, config, curve.n.bit_length()
        self.endomorphism = derive_endomorphism(curve) if config.endomorphism else None
        self.builder = ProgramBuilder(build_interface(curve, config.modes), VERIFY)
        self.mod_p = PrimeField(self.builder, curve.p, config.radices[0])
        self.mod_n = PrimeField(self.builder, curve.n, config.radices[1])
        self.field = (
            self.mod_p if curve.degree == 1 else cast(PrimeField, QuadraticField(self.mod_p, self.mod_n))
        )
        self._last_quotient: ElementFuture | None = None
        self._recoders: dict[tuple[Recoding, PointRole, int], RecoderHandle] = {}

    def create_formulas(self, zz: FieldElement | int = 1) -> Formulas:
        """Return the configured formulas for points whose common Z, with Z² = `zz`, is omitted."""
        return self.config.formulas(self.field(self.curve.a) * self.field(zz) ** 2)

    def get_recoder(self, recoding: Recoding, role: PointRole, lane: int = 0) -> RecoderHandle:
        """Return the recoder for these arguments, creating it on first use. Operations share recoders."""
        key = recoding, role, lane
        if key not in self._recoders:
            self._recoders[key] = RecoderHandle(self.builder, recoding)
        return self._recoders[key]

    def start_division(self, numerator: FieldElement | int, denominator: FieldElement) -> ElementFuture:
        """Start a division by the nonzero `denominator`. Later code overlaps it until it is awaited."""
        builder, field = self.builder, denominator.field
        if isinstance(denominator, QuadraticElement):
            await_inverse = self.start_division(1, denominator.compute_norm())
            return lambda: denominator.conjugate() * numerator * await_inverse()
        if not self.config.has_divider:
            quotient = field(numerator) * self.emit_power(denominator, field.modulus - 2, phase="division")
            return lambda: quotient
        operands = field(numerator).emit_integer(), denominator.emit_integer()
        if self._last_quotient:
            # The divider holds one result, so the previous quotient is read before it is overwritten.
            self._last_quotient()
        builder.emit_move(DividerNumerator(), operands[0])
        builder.emit_move(DividerDenominator(field.modulus), operands[1])

        @cache
        def await_quotient() -> FieldElement:
            builder.wait_until(DividerIdle(), phase="division")
            return field(builder.emit_copy(QUOTIENT))

        self._last_quotient = await_quotient
        return await_quotient

    def emit_power(self, base: FieldElement, exponent: int, phase: str) -> FieldElement:
        """Return `base`^`exponent` by an addition chain, in a time that depends only on `exponent`."""
        chain = find_addition_chain(exponent)
        powers = {1: base}
        for link in chain.links:
            high = powers[link.high]
            for _ in range(link.shift):
                high = high**2
            powers[link.exponent] = high * powers[link.low]
        result = ElementVariable(base)
        with self.builder.emit_loop(chain.length):
            self.builder.set_phase(phase)
            result.store_value(result.load_value() ** 2)
            for window, mask in chain.window_masks.items():
                with self.builder.emit_if(CounterBitSet(mask), max_taken=mask.bit_count()):
                    result.store_value(result.load_value() * powers[window])
        return result.load_value()
