import pytest

import dse
from tests.support.bundles import TOY_DESIGN
from tests.support.engines import ENGINE_DESIGNS


def test_each_operation_is_encoded():
    codec = dse.PacketCodec(ENGINE_DESIGNS["all operations"])
    packets = {
        "07000011 00000001 00000001 00000003 00000004 6162": codec.encode_verification(
            (1, 5), (3, 4), message=b"ab", compressed=True, tag=7
        ),
        "00000002 00000001 00000002 ff": codec.encode_signing(1, 2, digest=b"\xff"),
        "00000004 00000009": codec.encode_derivation(9),
        "00000008 00000001 00000002 00000003 00000004 0050": codec.encode_reconstruction((1, 2), (3, 4), 5),
    }
    assert list(map(bytes.fromhex, packets)) == list(packets.values())


def test_fixed_key_is_the_default_key():
    packet = dse.PacketCodec(ENGINE_DESIGNS["fixed key"]).encode_verification(None, (3, 4), message=b"")
    assert packet == bytes.fromhex("00000001 00000003 00000004")


@pytest.mark.parametrize(
    ("key", "arguments", "message"),
    [
        ((1, 2), {}, "give either digest or message"),
        ((1, 2), {"digest": b"a", "message": b"a"}, "give either digest or message"),
        ((1, 2), {"message": b"a"}, "no operation with the flags 0x01"),
        (None, {"digest": b"a"}, "key is None"),
    ],
)
def test_invalid_request_is_an_input_error(key, arguments, message):
    with pytest.raises(dse.InputError, match=message):
        dse.PacketCodec(ENGINE_DESIGNS["plain"]).encode_verification(key, (3, 4), **arguments)


def test_design_without_a_stream_is_refused():
    with pytest.raises(dse.InputError, match='needs a design with bus = "axi4-stream"'):
        dse.PacketCodec(TOY_DESIGN)
