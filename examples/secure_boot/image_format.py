"""The layout of a signed image in flash: its length, r and s, and then the image itself.

The length is 4 bytes, little-endian, and counts only the image. r and s are big-endian, as in a request.
"""

#: The flash address of the length. The FPGA's bitstream can take the 2 MiB below it.
IMAGE_ADDRESS = 0x20_0000
MAX_IMAGE_BYTES = 2**20
WORD_BYTES = 4


def count_field_bytes(curve_bits: int) -> int:
    """Return the size of r, and of s, on a curve whose p and n have at most `curve_bits` bits."""
    return WORD_BYTES * -(-curve_bits // (8 * WORD_BYTES))


def pack_image(image: bytes, signature: tuple[int, int], curve_bits: int) -> bytes:
    """Return what the flash holds from `IMAGE_ADDRESS`, for `image` and its `signature` = (r, s)."""
    fields = b"".join(number.to_bytes(count_field_bytes(curve_bits)) for number in signature)
    return len(image).to_bytes(WORD_BYTES, "little") + fields + image
