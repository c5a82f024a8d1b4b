"""The parameters of SHA-256, SHA-384 and SHA-512, with constants derived as FIPS 180-4 defines them."""

from dataclasses import dataclass
from functools import cache
from itertools import count, islice
from typing import NamedTuple

#: The words in a message block, and in the chaining value.
BLOCK_WORDS, STATE_WORDS = 16, 8


class SigmaAmounts(NamedTuple):
    """A sigma function: the XOR of its operand's right `rotations` and its optional right `shift`."""

    rotations: tuple[int, ...]
    shift: int | None = None


#: By word width: sections 4.1.2 and 4.1.3 of FIPS 180-4. `sum` is the upper-case sigma.
SIGMA_FUNCTIONS = {
    "sum0": {32: SigmaAmounts((2, 13, 22)), 64: SigmaAmounts((28, 34, 39))},
    "sum1": {32: SigmaAmounts((6, 11, 25)), 64: SigmaAmounts((14, 18, 41))},
    "sigma0": {32: SigmaAmounts((7, 18), 3), 64: SigmaAmounts((1, 8), 7)},
    "sigma1": {32: SigmaAmounts((17, 19), 10), 64: SigmaAmounts((19, 61), 6)},
}


@dataclass(frozen=True, order=True)
class Sha2Algorithm:
    digest_bits: int
    word_bits: int
    round_count: int
    #: The index of the first of the eight primes whose square roots give the initial value.
    first_prime_index: int = 0

    @property
    def name(self) -> str:
        return f"SHA-{self.digest_bits}"

    @property
    def hashlib_name(self) -> str:
        return f"sha{self.digest_bits}"

    @property
    def block_bytes(self) -> int:
        return BLOCK_WORDS * self.word_bits // 8

    @property
    def length_bytes(self) -> int:
        """The size of the length field that ends the padding."""
        return 2 * self.word_bits // 8

    @property
    def round_constants(self) -> tuple[int, ...]:
        return _derive_root_fractions(3, self.word_bits, 0, self.round_count)

    @property
    def initial_value(self) -> tuple[int, ...]:
        return _derive_root_fractions(2, self.word_bits, self.first_prime_index, STATE_WORDS)

    def count_blocks(self, byte_count: int) -> int:
        """Return the number of blocks in a message of `byte_count` bytes with its padding."""
        return (byte_count + self.length_bytes) // self.block_bytes + 1


SHA256 = Sha2Algorithm(digest_bits=256, word_bits=32, round_count=64)
SHA384 = Sha2Algorithm(digest_bits=384, word_bits=64, round_count=80, first_prime_index=8)
SHA512 = Sha2Algorithm(digest_bits=512, word_bits=64, round_count=80)
SHA2_ALGORITHMS = {algorithm.name: algorithm for algorithm in (SHA256, SHA384, SHA512)}


def choose_algorithm(order_bits: int) -> Sha2Algorithm:
    """Return the algorithm with the shortest digest of at least `order_bits` bits, or else SHA-512."""
    return next((algorithm for algorithm in (SHA256, SHA384) if order_bits <= algorithm.digest_bits), SHA512)


@cache
def _derive_root_fractions(degree: int, width: int, first_index: int, prime_count: int) -> tuple[int, ...]:
    """Return the first `width` fraction bits of the `degree`-th roots of `prime_count` consecutive primes."""
    primes = (number for number in count(2) if all(number % divisor for divisor in range(2, number)))
    return tuple(
        _compute_integer_root(prime << degree * width, degree) % 2**width
        for prime in islice(primes, first_index, first_index + prime_count)
    )


def _compute_integer_root(value: int, degree: int) -> int:
    root = 0
    for bit in reversed(range(value.bit_length() // degree + 1)):
        if (root | 1 << bit) ** degree <= value:
            root |= 1 << bit
    return root
