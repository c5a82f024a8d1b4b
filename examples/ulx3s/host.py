"""Verify on the board an image that was signed with `openssl dgst -sha256 -sign`. Requires pyserial.

python host.py /dev/ttyUSB0 public.pem firmware.bin firmware.sig
"""

import hashlib
import sys
from pathlib import Path
from typing import Protocol

from cryptography.hazmat.primitives.asymmetric import ec, utils
from cryptography.hazmat.primitives.serialization import load_pem_public_key

BAUD, ACCEPT, REJECT = 115_200, b"\xa5", b"\x5a"


class SerialPort(Protocol):
    def write(self, data: bytes, /) -> object: ...
    def read(self, size: int, /) -> bytes: ...


def verify_signature(
    port: SerialPort, curve_bits: int, key: tuple[int, int], digest: bytes, signature: bytes
) -> bool:
    """Return whether the board at `port` accepts the DER-encoded `signature` of `digest` under `key`.

    The curve's p and n must both have `curve_bits` bits.
    """
    try:
        r, s = utils.decode_dss_signature(signature)
        truncated_digest = int.from_bytes(digest) >> max(0, 8 * len(digest) - curve_bits)
        request = b"".join(number.to_bytes(-(-curve_bits // 8)) for number in (*key, truncated_digest, r, s))
    except ValueError, OverflowError:
        return False
    port.write(request)
    if (response := port.read(1)) not in (ACCEPT, REJECT):
        raise OSError(
            "the board returned no verdict; check that it is loaded with a core for this key's curve"
        )
    return response == ACCEPT


def verify_files(port: SerialPort, key_file: str, image_file: str, signature_file: str) -> bool:
    key = load_pem_public_key(Path(key_file).read_bytes())
    if not isinstance(key, ec.EllipticCurvePublicKey):
        raise ValueError(f"{key_file} is not an ECDSA public key")
    point, digest = key.public_numbers(), hashlib.sha256(Path(image_file).read_bytes()).digest()
    return verify_signature(port, key.key_size, (point.x, point.y), digest, Path(signature_file).read_bytes())


if __name__ == "__main__":
    import serial

    with serial.Serial(sys.argv[1], BAUD, timeout=2) as serial_port:
        is_accepted = verify_files(serial_port, *sys.argv[2:])
    print("accepted" if is_accepted else "NOT accepted")
    sys.exit(0 if is_accepted else 1)
