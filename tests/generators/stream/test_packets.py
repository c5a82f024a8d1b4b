import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dse.verification.vectors.signatures import truncate_digest
from generators.stream.packets import PacketFormat, StreamBeat, split_beats
from models.ecc.ecdsa import VerifyRequest
from models.ecc.standard_curves import get_curve
from models.ecc.toy_curves import find_toy_curve
from models.programs.operations import (
    MODE_PINS,
    CompressedRequest,
    DeriveRequest,
    SignRequest,
    build_interface,
)

TOY = find_toy_curve(12, p_above_n=True)
REQUEST = VerifyRequest(0x123, 0x456, 0xABC, 0x789, 0x0DE)


def build_format(curve=TOY, modes=(), **options):
    return PacketFormat((curve,), build_interface(curve, modes), **options)


def test_verification_has_header_big_endian_fields_and_left_aligned_digest():
    packet = build_format().encode_request(REQUEST, tag=0xBEEF)
    assert packet == bytes.fromhex("efbe0000 00000123 00000456 00000789 000000de abc0")


def test_fixed_key_request_omits_the_key():
    packet = build_format(required_key=(0x123, 0x456), has_hash=True).encode_request(REQUEST, message=b"abc")
    assert packet == bytes.fromhex("00000001 00000789 000000de 616263")


def test_other_operations_have_their_flags_and_fields():
    encode_request = build_format(modes=MODE_PINS).encode_request
    assert encode_request(SignRequest(1, 2, 3)) == bytes.fromhex("00000002 00000001 00000002 0030")
    assert encode_request(DeriveRequest(7)) == bytes.fromhex("00000004 00000007")
    assert encode_request(CompressedRequest(REQUEST, 1))[:12] == bytes.fromhex("00000010 00000123 00000001")


def test_only_verification_and_signing_take_a_message():
    layouts = build_format(modes=MODE_PINS, has_hash=True).layouts
    assert list(layouts) == [0x00, 0x01, 0x02, 0x03, 0x04, 0x08, 0x10, 0x11, 0x18]


@pytest.mark.parametrize(
    ("name", "field_bytes"), [("P-224", 28), ("P-256", 32), ("P-384", 48), ("P-521", 68)]
)
@given(st.binary(min_size=1, max_size=64))
def test_encoded_digest_truncates_to_the_same_integer(name, field_bytes, digest):
    curve = get_curve(name)
    request = REQUEST._replace(digest=truncate_digest(curve, digest))
    payload = build_format(curve).encode_request(request)[4 + 4 * field_bytes :]
    assert 1 <= len(payload) <= 64
    assert truncate_digest(curve, payload) == request.digest


@pytest.mark.parametrize(
    ("request_", "arguments", "message"),
    [
        (REQUEST, {"tag": 2**16}, "the tag 65536 does not fit 16 bits"),
        (REQUEST, {"curve_index": 1}, "curve_index must be from 0 to 0, not 1"),
        (REQUEST, {"digest": b""}, "a digest has 1 to 64 bytes, not 0"),
        (REQUEST, {"digest": bytes(65)}, "a digest has 1 to 64 bytes, not 65"),
        (REQUEST, {"message": b""}, "no operation with the flags 0x01, only 0x00"),
        (REQUEST._replace(r=2**32), {}, "a number of msg_sign does not fit a field of 4 bytes"),
        (REQUEST._replace(x=-1), {}, "a number of pub_key does not fit a field of 4 bytes"),
        (REQUEST._replace(digest=2**12), {}, "the digest does not fit 12 bits"),
        (DeriveRequest(1), {}, "no operation with the flags 0x04"),
    ],
)
def test_request_that_no_packet_can_carry_is_refused(request_, arguments, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        build_format().encode_request(request_, **arguments)


def test_other_key_is_refused_with_a_fixed_key():
    with pytest.raises(ValueError, match="not the engine's fixed key"):
        build_format(required_key=TOY.g).encode_request(REQUEST)


def test_response_is_decoded():
    decode_response = build_format(modes=MODE_PINS).decode_response
    signed = decode_response(bytes.fromhex("efbe0002 e196c35a 00000789 000000de"))
    assert (signed.tag, signed.is_accepted, signed.output) == (0xBEEF, True, (0x789, 0xDE))
    rejected = decode_response(bytes.fromhex("00000000 1e693ca5"))
    assert (rejected.is_accepted, rejected.is_malformed, rejected.output) == (False, False, ())
    assert decode_response(bytes.fromhex("000009ff 00000000")).is_malformed


@pytest.mark.parametrize(
    ("packet", "message"),
    [
        ("00000000", "at least 8 bytes, not 4"),
        ("00000000 e096c35a", "0x5ac396e0 is neither accept, reject nor 0"),
        ("00000000 e196c35a 00000000", "has 12 bytes, not 8"),
    ],
)
def test_corrupted_response_is_refused(packet, message):
    with pytest.raises(ValueError, match=message):
        build_format().decode_response(bytes.fromhex(packet))


def test_first_byte_is_the_low_byte_of_the_first_beat():
    assert split_beats(b"\1\2\3\4\5\6") == [StreamBeat(0x04030201, 15, False), StreamBeat(0x0605, 3, True)]
    assert split_beats(b"") == [StreamBeat(0, 0, True)]
