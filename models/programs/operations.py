"""The table of a core's operations, ports and mode pins, and a request type for each operation."""

from collections.abc import Iterable
from typing import NamedTuple

from models.ecc.curves import Curve
from models.ir.interface import CoreInterface, OperationRequest, OperationSpec, PortSpec, PortValues
from models.ir.operands import Destination, InputSlice, Operand, OutputSlice

PUB_KEY, CA_KEY, KEY_OUT = "pub_key", "ca_key", "key_out"
MSG_HASH, MSG_SIGN, SIGNATURE = "msg_hash", "msg_sign", "signature"
PRIV_KEY, NONCE = "priv_key", "nonce"
SECRET_PORTS = (PRIV_KEY, NONCE)
#: The name of each integer on the ports that carry two, such as `pub_key.x`.
PORT_SYMBOLS: dict[Operand | Destination, str] = {
    slice_type(port, part): f"{port}.{letter}"
    for slice_type, letters, ports in (
        (InputSlice, "xy", (PUB_KEY, CA_KEY)),
        (InputSlice, "rs", (MSG_SIGN,)),
        (OutputSlice, "xy", (KEY_OUT,)),
        (OutputSlice, "rs", (SIGNATURE,)),
    )
    for port in ports
    for part, letter in enumerate(letters)
}

#: The default operation, which has no mode pin.
VERIFY = OperationSpec("verify", (PUB_KEY, MSG_HASH, MSG_SIGN))
SIGN = OperationSpec("sign", (PRIV_KEY, NONCE, MSG_HASH), SIGNATURE)
DERIVE = OperationSpec("derive", (PRIV_KEY,), KEY_OUT)
RECONSTRUCT = OperationSpec("reconstruct", (PUB_KEY, CA_KEY, MSG_HASH), KEY_OUT)

#: The operations that a mode pin selects, by pin name. If several pins are high, the first has priority.
OPTIONAL_OPERATIONS = {operation.name: operation for operation in (SIGN, DERIVE, RECONSTRUCT)}
#: A mode pin that modifies an operation: `pub_key` then carries x and the parity of y.
COMPRESSED_PIN = "compressed"
MODE_PINS = (*OPTIONAL_OPERATIONS, COMPRESSED_PIN)


def build_interface(curve: Curve, modes: Iterable[str] = ()) -> CoreInterface:
    """Return the interface of a core for `curve` that has the mode pins `modes`."""
    modes = tuple(modes)
    if unknown := [mode for mode in modes if mode not in MODE_PINS]:
        raise ValueError(f"unknown mode pin {unknown[0]!r}; expected one of {', '.join(MODE_PINS)}")
    point, scalar = (curve.field_bits,) * 2, (curve.n.bit_length(),)
    widths: dict[str, tuple[int, ...]] = dict.fromkeys((PUB_KEY, CA_KEY, KEY_OUT), point)
    widths |= dict.fromkeys((MSG_HASH, PRIV_KEY, NONCE), scalar)
    widths |= dict.fromkeys((MSG_SIGN, SIGNATURE), scalar * 2)

    def build_ports(names: Iterable[str]) -> tuple[PortSpec, ...]:
        return tuple(
            PortSpec(name, widths[name], name in SECRET_PORTS, ignores_high_bits=name == MSG_HASH)
            for name in dict.fromkeys(names)
        )

    operations = [VERIFY, *(OPTIONAL_OPERATIONS[mode] for mode in modes if mode != COMPRESSED_PIN)]
    return CoreInterface(
        modes,
        build_ports(name for operation in operations for name in operation.inputs),
        build_ports(operation.output for operation in operations if operation.output),
    )


def get_output_port(request: OperationRequest) -> str | None:
    """Return the port that carries the result of `request`, or None for a verification."""
    selected = (operation for pin, operation in OPTIONAL_OPERATIONS.items() if pin in request.modes)
    return next(selected, VERIFY).output


class SignRequest(NamedTuple):
    """A request to sign `digest` with the private `key` and `nonce`."""

    key: int
    nonce: int
    digest: int

    @property
    def modes(self) -> tuple[str, ...]:
        return (SIGN.name,)

    @property
    def port_values(self) -> PortValues:
        return {PRIV_KEY: (self.key,), NONCE: (self.nonce,), MSG_HASH: (self.digest,)}


class DeriveRequest(NamedTuple):
    """A request for the public key of the private `key`."""

    key: int

    @property
    def modes(self) -> tuple[str, ...]:
        return (DERIVE.name,)

    @property
    def port_values(self) -> PortValues:
        return {PRIV_KEY: (self.key,)}


class ReconstructRequest(NamedTuple):
    """A request for an implicit certificate's key, `digest`·`point` + `authority` (SEC 4, section 3.5)."""

    point: tuple[int, int]
    authority: tuple[int, int]
    digest: int

    @property
    def modes(self) -> tuple[str, ...]:
        return (RECONSTRUCT.name,)

    @property
    def port_values(self) -> PortValues:
        return {PUB_KEY: self.point, CA_KEY: self.authority, MSG_HASH: (self.digest,)}


class CompressedRequest(NamedTuple):
    """`request` with the y coordinate on `pub_key` replaced by `parity`, which is valid if it is 0 or 1."""

    request: OperationRequest
    parity: int

    @classmethod
    def compress_request(cls, request: OperationRequest) -> CompressedRequest:
        return cls(request, request.port_values[PUB_KEY][1] % 2)

    @property
    def modes(self) -> tuple[str, ...]:
        return (*self.request.modes, COMPRESSED_PIN)

    @property
    def port_values(self) -> PortValues:
        values = self.request.port_values
        return {**values, PUB_KEY: (values[PUB_KEY][0], self.parity)}
