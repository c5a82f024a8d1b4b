import pytest

from models.ecc.ecdsa import VerifyRequest
from models.ecc.standard_curves import get_curve
from models.ir.interface import OperationRequest
from models.programs.operations import (
    MODE_PINS,
    OPTIONAL_OPERATIONS,
    VERIFY,
    CompressedRequest,
    DeriveRequest,
    ReconstructRequest,
    SignRequest,
    build_interface,
    get_output_port,
)

P256 = get_curve("P-256")


def test_verifier_has_no_output_and_no_secret():
    interface = build_interface(P256)
    assert interface.inputs == {"pub_key": (256, 256), "msg_hash": (256,), "msg_sign": (256, 256)}
    assert (interface.outputs, interface.has_secrets) == ({}, False)


def test_operations_share_ports():
    interface = build_interface(P256, MODE_PINS)
    names = [port.name for port in interface.input_ports + interface.output_ports]
    assert names == ["pub_key", "msg_hash", "msg_sign", "priv_key", "nonce", "ca_key", "signature", "key_out"]
    assert interface.secret_inputs == {"priv_key", "nonce"}


def test_unknown_mode_pin_is_rejected():
    with pytest.raises(ValueError, match="unknown mode pin 'sing'"):
        build_interface(P256, ["sing"])


@pytest.mark.parametrize(
    ("invocation", "output_port"),
    [
        (SignRequest(1, 2, 3), "signature"),
        (DeriveRequest(1), "key_out"),
        (CompressedRequest(ReconstructRequest((1, 2), (3, 4), 5), 0), "key_out"),
    ],
)
def test_request_drives_the_inputs_of_its_operation(invocation: OperationRequest, output_port):
    assert set(invocation.port_values) == set(OPTIONAL_OPERATIONS[next(iter(invocation.modes))].inputs)
    assert get_output_port(invocation) == output_port


def test_verify_request_drives_the_inputs_of_verification():
    assert tuple(VerifyRequest(1, 2, 3, 4, 5).port_values) == VERIFY.inputs
