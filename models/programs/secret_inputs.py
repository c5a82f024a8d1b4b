"""The inputs of an operation on secrets: their range checks, their storage and their checksum."""

from collections.abc import Collection
from dataclasses import replace

from models.frontend.builder import INPUT_PHASE, Not, ProgramBuilder
from models.frontend.field import FieldElement
from models.ir.conditions import InputValid
from models.ir.operands import InputSlice, UnitRegister, VirtualRegister
from models.programs.context import TraceContext
from models.programs.operations import MSG_HASH


class SecretInputs:
    """Reads ports, and holds their values until the operation ends.

    Those in `hashed_ports` are stored in the nonce generator, and only there. If `has_checksum`, each port is
    also read a second time into a checksum, so that a fault in a value or in its transfer is detected.
    """

    def __init__(self, context: TraceContext, hashed_ports: Collection[str], has_checksum: bool) -> None:
        self._context, self._hashed_ports, self._has_checksum = context, hashed_ports, has_checksum
        self._locations: dict[str, UnitRegister | VirtualRegister | int] = {}
        self._converted_scalars: dict[str, FieldElement] = {}
        # The checksum's terms are plain integers, whatever the representation of the field.
        self._checksum_field = replace(context.mod_p, radix=1)
        self._checksum = self._checksum_field(0)

    def read_port(self, port: str, *, is_scalar: bool) -> None:
        """Accept the input `port`. If `is_scalar`, reject a value outside [1, n − 1]."""
        context, builder = self._context, self._context.builder
        if self._has_checksum:
            builder.wait_until(InputValid(port), phase=INPUT_PHASE)
            copy = self._convert_for_storage(port, builder.emit_copy(InputSlice(port)))
            self._checksum += self._checksum_field(copy)
        value = self._convert_for_storage(port, *builder.read_input(port))
        if is_scalar:
            require_scalar(context, value)
        self._locations[port] = value
        if port in self._hashed_ports:
            self._locations[port] = register = UnitRegister(port, width=context.scalar_bits)
            builder.emit_move(register, value)
        elif not self._has_checksum:
            self._converted_scalars[port] = context.mod_n(value)

    def load_scalar(self, port: str) -> FieldElement:
        """Return the value of `port` mod n. If the port has not been accepted, wait for it."""
        if port not in self._locations:
            self.read_port(port, is_scalar=False)
        return self._converted_scalars.get(port) or self._context.mod_n(self._load_integer(port))

    def require_unchanged(self) -> None:
        """Reject unless the stored values still have their checksum."""
        builder, field = self._context.builder, self._checksum_field
        difference = sum((-field(self._load_integer(port)) for port in self._locations), self._checksum)
        is_zero = replace(difference, field=self._context.mod_p).emit_is_zero()
        builder.reject_unless(builder.declassify_flag(is_zero))

    def _convert_for_storage(self, port: str, value: VirtualRegister) -> VirtualRegister | int:
        """Return `value`, reduced mod n if it is a digest that the generator hashes (bits2octets)."""
        if port == MSG_HASH and port in self._hashed_ports:
            return replace(self._context.mod_n, radix=1)(value).emit_integer()
        return value

    def _load_integer(self, port: str) -> VirtualRegister | int:
        location = self._locations[port]
        return self._context.builder.emit_copy(location) if isinstance(location, UnitRegister) else location


def require_scalar(context: TraceContext, value: VirtualRegister | int) -> None:
    """Reject unless the secret `value` is in [1, n − 1]."""
    builder = context.builder
    builder.reject_unless(builder.declassify_flag(builder.emit_less_than(value, context.curve.n)))
    reject_zero(builder, value)


def reject_zero(builder: ProgramBuilder, value: VirtualRegister | int) -> None:
    builder.reject_unless(Not(builder.declassify_flag(builder.emit_less_than(value, 1))))
