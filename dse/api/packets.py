"""The host's side of the AXI4-Stream engine: requests as bytes, and responses from bytes."""

from collections.abc import Mapping
from typing import TypedDict, Unpack

from dse.errors import InputError
from dse.study.design import Design
from dse.study.hardware import require_core
from dse.study.study import StudySource, load_design
from generators.stream.packets import STREAM_BUS, StreamResponse
from models.ecc.ecdsa import VerifyRequest
from models.ir.interface import OperationRequest
from models.programs.operations import CompressedRequest, DeriveRequest, ReconstructRequest, SignRequest

type _NumberPair = tuple[int, int]


class _HeaderArguments(TypedDict, total=False):
    tag: int
    curve_index: int


class _PayloadArguments(_HeaderArguments, total=False):
    digest: bytes
    message: bytes


class PacketCodec:
    """Encodes the requests and decodes the responses of the stream of `design`, with `overrides` applied.

    Every `encode_*` method takes a `tag` and a `curve_index`, both 0 by default. Every method raises
    `InputError` for a packet that the engine would find malformed, or cannot have sent.
    """

    def __init__(self, design: Design | StudySource, overrides: Mapping[str, object] | None = None) -> None:
        hardware = require_core(load_design(design, overrides).hardware, "dse.PacketCodec")
        if not hardware.has_stream:
            raise InputError(f'dse.PacketCodec needs a design with bus = "{STREAM_BUS}"')
        self._format = hardware.packet_format

    def encode_verification(
        self,
        key: _NumberPair | None,
        signature: _NumberPair,
        *,
        compressed: bool = False,
        **arguments: Unpack[_PayloadArguments],
    ) -> bytes:
        """Return the request to verify `signature` = (r, s) of a `digest` or a `message`.

        `key` is (x, y), or None for the design's fixed key. If `compressed`, only the parity of y is sent.
        """
        if not (key := key or self._format.required_key):
            raise InputError("key is None, but the design verifies under other keys than a fixed one")
        _require_one_payload(arguments)
        return self._encode_request(VerifyRequest(*key, 0, *signature), compressed, arguments)

    def encode_signing(self, private_key: int, nonce: int, **arguments: Unpack[_PayloadArguments]) -> bytes:
        """Return the request to sign a `digest` or a `message`. `nonce` is the core's input of that name."""
        _require_one_payload(arguments)
        return self._encode_request(SignRequest(private_key, nonce, 0), False, arguments)

    def encode_derivation(self, private_key: int, **arguments: Unpack[_HeaderArguments]) -> bytes:
        """Return the request for the public key of `private_key`."""
        return self._encode_request(DeriveRequest(private_key), False, {**arguments})

    def encode_reconstruction(
        self,
        point: _NumberPair,
        authority_key: _NumberPair,
        scalar: int,
        *,
        compressed: bool = False,
        **arguments: Unpack[_HeaderArguments],
    ) -> bytes:
        """Return the request for `scalar`·`point` + `authority_key`. `compressed` applies to `point`."""
        return self._encode_request(
            ReconstructRequest(point, authority_key, scalar), compressed, {**arguments}
        )

    def decode_response(self, packet: bytes) -> StreamResponse:
        try:
            return self._format.decode_response(packet)
        except ValueError as error:
            raise InputError(str(error)) from None

    def _encode_request(
        self, request: OperationRequest, compressed: bool, arguments: _PayloadArguments
    ) -> bytes:
        try:
            request = CompressedRequest.compress_request(request) if compressed else request
            return self._format.encode_request(request, **arguments)
        except ValueError as error:
            raise InputError(str(error)) from None


def _require_one_payload(arguments: _PayloadArguments) -> None:
    if (arguments.get("digest") is None) == (arguments.get("message") is None):
        raise InputError("give either digest or message")
