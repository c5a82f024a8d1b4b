"""Request packets for the AXI4-Stream engine, each with the response that it must get."""

import hashlib
import random
from collections.abc import Iterator
from typing import NamedTuple

from dse.verification.vectors.signatures import (
    MessageVerifyRequest,
    Vector,
    compute_expected_verdict,
    generate_valid_signatures,
    truncate_digest,
)
from generators.bus.register_map import ACCEPT, NO_VERDICT, REJECT
from generators.stream.packets import (
    HEADER,
    MAX_DIGEST_BYTES,
    MESSAGE_FLAG,
    WORD_BYTES,
    PacketFormat,
    StreamBeat,
    split_beats,
)
from models.arithmetic.sha2 import choose_algorithm
from models.ecc import ecdsa
from models.ecc.ecdsa import VerifyRequest
from models.ir.interface import CurveRequest, OperationRequest
from models.programs.operations import get_output_port


class PacketCase(NamedTuple):
    name: str
    beats: list[StreamBeat]
    response: bytes


class PacketCaseBuilder:
    """Builds seeded cases on the curve `curve_index` of `packet_format`. Each gets a random tag."""

    def __init__(self, packet_format: PacketFormat, curve_index: int = 0, seed: int = 0) -> None:
        self._format, self._curve_index = packet_format, curve_index
        self._rng = random.Random(f"packets {curve_index} {seed}")
        self.curve = packet_format.curves[curve_index]
        self.algorithm = choose_algorithm(self.curve.n.bit_length())
        self._field_bytes = WORD_BYTES * packet_format.field_word_counts[curve_index]

    def build_vector_case(self, vector: Vector) -> PacketCase:
        """Return the case for `vector`, with its message if it has one and the engine hashes.

        Raise ValueError if no packet can carry it.
        """
        assert vector.inputs
        request = vector.inputs.request if isinstance(vector.inputs, CurveRequest) else vector.inputs
        message = request.message if isinstance(request, MessageVerifyRequest) else None
        packet = self._encode_request(request, message=message if self._format.has_hash else None)
        output = (vector.output if vector.valid else (0, 0)) if get_output_port(vector.inputs) else ()
        return self._build_case(vector.name, packet, ACCEPT if vector.valid else REJECT, output)

    def build_digest_case(self, byte_count: int) -> tuple[PacketCase, VerifyRequest]:
        """Return a verification of a random digest of `byte_count` bytes, and the core's inputs for it."""
        digest = self._rng.randbytes(byte_count)
        if self._format.required_key and 8 * byte_count >= (order_bits := self.curve.n.bit_length()):
            # Without the private key, a valid signature determines the leftmost N bits of its digest.
            request, extra_bits = self._draw_valid_request(), 8 * byte_count - order_bits
            digest = (request.digest << extra_bits | self._rng.getrandbits(extra_bits)).to_bytes(byte_count)
        else:
            request = self._sign_digest(digest)
        packet = self._encode_request(request, digest=digest)
        return self._build_verification(f"a digest of {byte_count} bytes", packet, request), request

    def build_message_case(
        self, byte_count: int, is_corrupted: bool = False
    ) -> tuple[PacketCase, VerifyRequest]:
        """Return a verification of a random message of `byte_count` bytes, and the core's inputs for it."""
        message = self._rng.randbytes(byte_count)
        request = self._sign_digest(self._hash_message(message))
        if is_corrupted:
            message = (int.from_bytes(message) ^ 1 << self._rng.randrange(8 * byte_count)).to_bytes(
                byte_count
            )
            request = request._replace(digest=truncate_digest(self.curve, self._hash_message(message)))
        name = f"a {'corrupted ' * is_corrupted}message of {byte_count} bytes"
        return self._build_verification(
            name, self._encode_request(request, message=message), request
        ), request

    def generate_oversized_cases(self) -> Iterator[PacketCase]:
        """Yield valid signatures with one bit set above the width of a field: the lowest or the highest."""
        request = self._draw_valid_request()
        for field in ("r", "s") if self._format.required_key else ("x", "y", "r", "s"):
            width = self.curve.n.bit_length() if field in "rs" else self.curve.field_bits
            for bit in sorted({width, 8 * self._field_bytes - 1} if width < 8 * self._field_bytes else ()):
                oversized = request._replace(**{field: getattr(request, field) | 1 << bit})
                packet = self._encode_request(oversized)
                yield self._build_case(f"{field} with bit {bit} set", packet, REJECT)

    def generate_malformed_cases(self) -> Iterator[PacketCase]:
        """Yield a packet for each way to be malformed. Most would be accepted without their defect."""
        packet = self._encode_request(self._draw_valid_request())
        payload_start = HEADER.size + self._format.layouts[0].field_count * self._field_bytes
        packets = {
            f"a request cut to {length} bytes": packet[:length]
            for length in (0, 1, 3, 4, 7, payload_start - WORD_BYTES, payload_start - 1, payload_start)
        }
        for length in (MAX_DIGEST_BYTES + 1, MAX_DIGEST_BYTES + 2 * WORD_BYTES):
            packets[f"a digest of {length} bytes"] = packet.ljust(payload_start + length, b"\0")
        for index in (len(self._format.curves), 0x80 | self._curve_index):
            packets[f"the curve index {index}"] = packet[:2] + bytes([index]) + packet[3:]
        for flags in (*(1 << bit for bit in range(8)), 0xFF):
            if flags not in self._format.layouts:
                packets[f"the flags {flags:#04x}"] = packet[:3] + bytes([flags]) + packet[4:]
        for flags, layout in self._format.layouts.items():
            fields_end = HEADER.size + layout.field_count * self._field_bytes
            # A payload is required, optional for a message, or not allowed.
            length = fields_end - bool(flags & MESSAGE_FLAG) if layout.has_payload else fields_end + 1
            if flags:
                packets[f"{length} bytes with the flags {flags:#04x}"] = (
                    packet[:3] + bytes([flags]) + bytes(length - HEADER.size)
                )
        for name, malformed in packets.items():
            yield self._build_case(name, malformed, NO_VERDICT)

        case = self._build_case("", packet.ljust(payload_start + 2 * WORD_BYTES + 4 * 8, b"\0"), NO_VERDICT)
        for index, keep in ((1, 0b0111), (len(case.beats) - 2, 0b0011), (len(case.beats) - 1, 0b0101)):
            beats = [*case.beats[:index], case.beats[index]._replace(keep=keep), *case.beats[index + 1 :]]
            yield case._replace(name=f"tkeep = {keep:04b} in word {index}", beats=beats)

    def _encode_request(
        self, request: OperationRequest, digest: bytes | None = None, message: bytes | None = None
    ) -> bytes:
        tag = self._rng.getrandbits(16)
        return self._format.encode_request(
            request, tag=tag, curve_index=self._curve_index, digest=digest, message=message
        )

    def _hash_message(self, message: bytes) -> bytes:
        return hashlib.new(self.algorithm.hashlib_name, message).digest()

    def _draw_valid_request(self) -> VerifyRequest:
        """Return a valid signature whose digest a packet can carry."""
        while True:
            seed = self._rng.getrandbits(32)
            (request,) = generate_valid_signatures(self.curve, 1, seed, self._format.required_key)
            if request.digest < 256**MAX_DIGEST_BYTES:
                return request

    def _sign_digest(self, digest: bytes) -> VerifyRequest:
        """Return a signature of `digest`. Under a fixed key it is invalid, but passes every input check."""
        curve, truncated = self.curve, truncate_digest(self.curve, digest)
        while True:
            private_key, nonce = (self._rng.randrange(1, curve.n) for _ in range(2))
            public_key = self._format.required_key or curve.multiply(private_key, curve.g)
            if public_key and (signature := ecdsa.sign_digest(curve, private_key, truncated, nonce)):
                return VerifyRequest(*public_key, truncated, *signature)

    def _build_verification(self, name: str, packet: bytes, request: VerifyRequest) -> PacketCase:
        return self._build_case(
            name, packet, ACCEPT if compute_expected_verdict(self.curve, request) else REJECT
        )

    def _build_case(self, name: str, packet: bytes, verdict: int, output: tuple[int, ...] = ()) -> PacketCase:
        response = packet[: HEADER.size].ljust(HEADER.size, b"\0") + verdict.to_bytes(WORD_BYTES, "little")
        response += b"".join(number.to_bytes(self._field_bytes) for number in output)
        return PacketCase(name, split_beats(packet), response)
