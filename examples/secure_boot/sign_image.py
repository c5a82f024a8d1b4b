"""Sign an image, and write the bytes to program into the flash."""

import argparse
import sys
from getpass import getpass
from pathlib import Path

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, utils

from examples.secure_boot.image_format import IMAGE_ADDRESS, MAX_IMAGE_BYTES, pack_image


def load_key(path: Path, *, is_private: bool) -> ec.EllipticCurvePrivateKey | ec.EllipticCurvePublicKey:
    """Return the key in the PEM file `path`. The passphrase of an encrypted key is read from the terminal."""
    pem = path.read_bytes()
    try:
        if is_private:
            passphrase = getpass(f"Passphrase of {path}: ").encode() if b"ENCRYPTED" in pem else None
            key = serialization.load_pem_private_key(pem, passphrase)
        else:
            key = serialization.load_pem_public_key(pem)
    except (ValueError, TypeError, UnsupportedAlgorithm) as error:
        kind = "private" if is_private else "public"
        raise ValueError(f"cannot read {path} as a {kind} key in PEM: {error}") from None
    if not isinstance(key, ec.EllipticCurvePrivateKey | ec.EllipticCurvePublicKey):
        raise ValueError(f"{path} is not an ECDSA key")
    return key


def sign_image(key_path: Path, image_path: Path, signature_path: Path | None = None) -> bytes:
    """Return the image in `image_path` with its length and its signature by the private key in `key_path`.

    With the DER signature in `signature_path`, `key_path` is the public key, under which it must be valid.
    """
    with image_path.open("rb") as image_file:
        image = image_file.read(MAX_IMAGE_BYTES + 1)
    if not 1 <= len(image) <= MAX_IMAGE_BYTES:
        raise ValueError(f"{image_path} must have 1 to {MAX_IMAGE_BYTES:,} bytes")
    key = load_key(key_path, is_private=signature_path is None)
    # The engine chooses the hash in the same way.
    digest = hashes.SHA256 if key.key_size <= 256 else hashes.SHA384 if key.key_size <= 384 else hashes.SHA512
    if signature_path is None:
        signature = key.sign(image, ec.ECDSA(digest()))
    else:
        signature = signature_path.read_bytes()
        try:
            key.verify(signature, image, ec.ECDSA(digest()))
        except InvalidSignature:
            raise ValueError(
                f"{signature_path} is not a DER signature of {image_path} with {digest.name} under {key_path}"
            ) from None
    return pack_image(image, utils.decode_dss_signature(signature), key.key_size)


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("key", type=Path, help="the private key in PEM, or with --signature the public key")
    parser.add_argument("image", type=Path, help="the firmware")
    parser.add_argument("output", type=Path, help="the file to write")
    parser.add_argument(
        "--signature", type=Path, help="a DER signature, as from `openssl dgst -sha256 -sign`"
    )
    options = parser.parse_args(arguments)
    inputs = options.key, options.image, options.signature
    try:
        signed_image = sign_image(*inputs)
        if options.output.exists() and any(options.output.samefile(path) for path in inputs if path):
            raise ValueError(f"the output {options.output} is also an input")
        options.output.write_bytes(signed_image)
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")
    print(f"Wrote {options.output}. Program it at flash address {IMAGE_ADDRESS:#x}.")


if __name__ == "__main__":
    main(sys.argv[1:])
