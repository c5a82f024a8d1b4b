"""Operands for field units. Some carries occur once in 2³² random operands, so most are not random."""

import random
from collections.abc import Iterator


def generate_operand_pairs(modulus: int, bound: int, count: int, seed: int = 0) -> list[tuple[int, int]]:
    """Return `count` pairs below `bound`, the extremes first, or all pairs if there are at most `count`."""
    if bound * bound <= count:
        return [(a, b) for a in range(bound) for b in range(bound)]
    rng = random.Random(seed)
    top_bit = 1 << (bound - 1).bit_length() - 1
    extremes = [0, 1, 2, modulus // 2, modulus - 1, modulus, modulus + 1, top_bit - 1, top_bit, bound - 1]
    pairs = list(dict.fromkeys((a, b) for a in extremes for b in extremes if max(a, b) < bound))
    values = _generate_values(modulus, bound, rng)
    while len(pairs) < count:
        a, b = next(values), next(values)
        if rng.randrange(4) == 0 and a % modulus:
            # The product then has the extreme value, which exercises the final steps of a reduction.
            b = b * pow(a, -1, modulus) % modulus
        pairs.append((a, b))
    return pairs[:count]


def _generate_values(modulus: int, bound: int, rng: random.Random) -> Iterator[int]:
    bits = (bound - 1).bit_length()
    while True:
        match rng.randrange(4):
            case 0:
                value = rng.randrange(bound)
            case 1:
                center = rng.choice([modulus * rng.randrange(bound // modulus + 1), bound])
                value = center + rng.choice([1, -1]) * rng.getrandbits(rng.choice([2, 8, bits // 2]))
            case _:
                value = _draw_patterned_value(modulus, bits, rng.choice([8, 16, 17, 32, 32, 64]), rng)
        yield value % bound


def _draw_patterned_value(modulus: int, bits: int, width: int, rng: random.Random) -> int:
    """Return a value whose words of `width` bits are near 0, near all ones, random or from `modulus`."""
    ones, value = (1 << width) - 1, 0
    for shift in range(0, bits, width):
        words = (0, 0, ones, ones, 1, ones - 1, rng.getrandbits(width), modulus >> shift & ones)
        value |= rng.choice(words) << shift
    return value & (1 << bits) - 1
