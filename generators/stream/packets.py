"""The packets of the AXI4-Stream engine: the one source of the hardware, the codec and the datasheet."""

import struct
from dataclasses import dataclass
from typing import NamedTuple

from generators.bus.register_map import ACCEPT, NO_VERDICT, REJECT, WORD_BITS
from models.ecc.curves import Curve
from models.ir.interface import CoreInterface, OperationRequest, OperationSpec
from models.programs.operations import (
    COMPRESSED_PIN,
    MODE_PINS,
    MSG_HASH,
    OPTIONAL_OPERATIONS,
    PUB_KEY,
    RECONSTRUCT,
    VERIFY,
)

STREAM_BUS = "axi4-stream"
WORD_BYTES = WORD_BITS // 8
MAX_DIGEST_BYTES = 64
#: The flag that marks the payload as a message, which the engine hashes.
MESSAGE_FLAG = 0x01
#: The flag of each mode pin.
MODE_FLAGS = {pin: 0x02 << index for index, pin in enumerate(MODE_PINS)}

#: The first word of a request and of its response: the tag, the curve index and the flags.
HEADER = struct.Struct("<HBB")


class StreamBeat(NamedTuple):
    """One transfer on a stream: `tdata`, `tkeep` and `tlast`."""

    data: int
    keep: int
    is_last: bool


class RequestLayout(NamedTuple):
    """The contents of a request for `operation`, after its header."""

    operation: OperationSpec
    #: The ports whose numbers are the packet's fields, in packet order.
    field_ports: tuple[str, ...]
    field_count: int

    @property
    def has_payload(self) -> bool:
        """Whether a digest or a message follows the fields."""
        return MSG_HASH in self.operation.inputs


class StreamResponse(NamedTuple):
    """A decoded response. `verdict` is ACCEPT, REJECT, or NO_VERDICT for a malformed request."""

    tag: int
    curve_index: int
    flags: int
    verdict: int
    #: The numbers of the operation's output: (r, s) or (x, y). They are 0 after a reject.
    output: tuple[int, ...] = ()

    @property
    def is_accepted(self) -> bool:
        return self.verdict == ACCEPT

    @property
    def is_malformed(self) -> bool:
        return self.verdict == NO_VERDICT


@dataclass(frozen=True)
class PacketFormat:
    """The packets of an engine whose cores have `interface` and serve `curves`."""

    curves: tuple[Curve, ...]
    interface: CoreInterface
    #: The only key under which the cores verify, if there is one. Requests then omit it.
    required_key: tuple[int, int] | None = None
    has_hash: bool = False

    @property
    def layouts(self) -> dict[int, RequestLayout]:
        """The layout for each valid value of the flags byte."""
        modes, layouts = self.interface.modes, dict[int, RequestLayout]()
        for operation in (VERIFY, *(OPTIONAL_OPERATIONS[pin] for pin in modes if pin != COMPRESSED_PIN)):
            omitted = {MSG_HASH, PUB_KEY} if operation is VERIFY and self.required_key else {MSG_HASH}
            ports = tuple(port for port in operation.inputs if port not in omitted)
            layout = RequestLayout(operation, ports, sum(len(self.interface.inputs[port]) for port in ports))
            flag_values = [MODE_FLAGS.get(operation.name, 0)]
            if COMPRESSED_PIN in modes and PUB_KEY in ports:
                flag_values += [flags | MODE_FLAGS[COMPRESSED_PIN] for flags in flag_values]
            # SEC 4 keeps fewer bits of a certificate's hash than FIPS 186-5 does, so the host computes it.
            if self.has_hash and layout.has_payload and operation is not RECONSTRUCT:
                flag_values += [flags | MESSAGE_FLAG for flags in flag_values]
            layouts |= dict.fromkeys(flag_values, layout)
        return dict(sorted(layouts.items()))

    @property
    def field_word_counts(self) -> list[int]:
        """For each curve, the number of 32-bit words in a field."""
        return [-(-max(curve.field_bits, curve.n.bit_length()) // WORD_BITS) for curve in self.curves]

    @property
    def digest_widths(self) -> list[int]:
        """For each curve, the most bits of a digest that reach the core: N, unless no digest is as long."""
        return [min(curve.n.bit_length(), 8 * MAX_DIGEST_BYTES) for curve in self.curves]

    def encode_request(
        self,
        request: OperationRequest,
        *,
        tag: int = 0,
        curve_index: int = 0,
        digest: bytes | None = None,
        message: bytes | None = None,
    ) -> bytes:
        """Return the packet of `request`. Raise ValueError if no packet can carry it.

        A `digest`, which the engine truncates, or a `message`, which it hashes, replaces that of `request`.
        """
        packet = self._encode_fields(request, tag, curve_index, 0 if message is None else MESSAGE_FLAG)
        if digest is None:
            if message is None and MSG_HASH in request.port_values:
                return packet + self._encode_digest(request.port_values[MSG_HASH][0], curve_index)
            return packet + (message or b"")
        if message is not None or MSG_HASH not in request.port_values:
            raise ValueError("a request with a message, or for a public key, takes no digest")
        if not 1 <= len(digest) <= MAX_DIGEST_BYTES:
            raise ValueError(f"a digest has 1 to {MAX_DIGEST_BYTES} bytes, not {len(digest)}")
        return packet + digest

    def decode_response(self, packet: bytes) -> StreamResponse:
        """Return the response in `packet`. Raise ValueError if the engine cannot have sent it."""
        if len(packet) < 2 * WORD_BYTES:
            raise ValueError(f"a response has at least {2 * WORD_BYTES} bytes, not {len(packet)}")
        tag, curve_index, flags = HEADER.unpack_from(packet)
        verdict = int.from_bytes(packet[WORD_BYTES : 2 * WORD_BYTES], "little")
        if verdict not in (ACCEPT, REJECT, NO_VERDICT):
            raise ValueError(f"the verdict word {verdict:#010x} is neither accept, reject nor 0")
        fields, field_bytes, field_count = packet[2 * WORD_BYTES :], 0, 0
        if verdict != NO_VERDICT:
            field_bytes, port = self._count_field_bytes(curve_index), self._get_layout(flags).operation.output
            field_count = len(self.interface.outputs[port]) if port else 0
        if len(fields) != field_count * field_bytes:
            expected_length = 2 * WORD_BYTES + field_count * field_bytes
            raise ValueError(f"the response has {len(packet)} bytes, not {expected_length}")
        output = (int.from_bytes(fields[index * field_bytes :][:field_bytes]) for index in range(field_count))
        return StreamResponse(tag, curve_index, flags, verdict, tuple(output))

    def _encode_fields(self, request: OperationRequest, tag: int, curve_index: int, flags: int) -> bytes:
        """Return the header and the fields of `request`, with `flags` beside those of its mode pins."""
        if not 0 <= tag < 2**16:
            raise ValueError(f"the tag {tag} does not fit 16 bits")
        flags |= sum(MODE_FLAGS[pin] for pin in request.modes)
        layout, field_bytes = self._get_layout(flags), self._count_field_bytes(curve_index)
        omits_key = self.required_key and layout.operation is VERIFY
        if omits_key and tuple(request.port_values[PUB_KEY]) != self.required_key:
            raise ValueError("the key is not the engine's fixed key")
        packet = HEADER.pack(tag, curve_index, flags)
        for port in layout.field_ports:
            for value in request.port_values[port]:
                if not 0 <= value < 256**field_bytes:
                    raise ValueError(f"a number of {port} does not fit a field of {field_bytes} bytes")
                packet += value.to_bytes(field_bytes)
        return packet

    def _encode_digest(self, digest: int, curve_index: int) -> bytes:
        """Return a digest that FIPS 186-5 truncates to the integer `digest`."""
        digest_bits = self.digest_widths[curve_index]
        if not 0 <= digest < 2**digest_bits:
            raise ValueError(f"the digest does not fit {digest_bits} bits")
        return (digest << -digest_bits % 8).to_bytes(-(-digest_bits // 8))

    def _get_layout(self, flags: int) -> RequestLayout:
        if flags not in (layouts := self.layouts):
            valid_values = ", ".join(f"{value:#04x}" for value in layouts)
            raise ValueError(f"the engine has no operation with the flags {flags:#04x}, only {valid_values}")
        return layouts[flags]

    def _count_field_bytes(self, curve_index: int) -> int:
        if not 0 <= curve_index < len(self.curves):
            raise ValueError(f"curve_index must be from 0 to {len(self.curves) - 1}, not {curve_index}")
        return WORD_BYTES * self.field_word_counts[curve_index]


def split_beats(packet: bytes) -> list[StreamBeat]:
    """Return the transfers that carry `packet`. An empty packet is one transfer with no byte."""
    words = [packet[start : start + WORD_BYTES] for start in range(0, len(packet), WORD_BYTES)] or [b""]
    return [
        StreamBeat(int.from_bytes(word, "little"), 2 ** len(word) - 1, index == len(words) - 1)
        for index, word in enumerate(words)
    ]
