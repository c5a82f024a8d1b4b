"""Addition chains for a fixed exponent, by the dictionary method with a limit on the dictionary's size.

Each dictionary entry occupies a register during the exponentiation.
"""

from functools import cache
from itertools import product
from typing import NamedTuple

#: The maximum number of squarings in one dictionary entry. They are unrolled in the microcode.
_MAX_SHIFT = 8


class ChainLink(NamedTuple):
    """The dictionary entry `high`·2^`shift` + `low`, where `high` and `low` are earlier entries."""

    high: int
    shift: int
    low: int

    @property
    def exponent(self) -> int:
        return (self.high << self.shift) + self.low


class AdditionChain(NamedTuple):
    """The dictionary `links`, then one squaring for each of `length` bit positions, most significant first.

    The power starts as x. After the squaring for bit i, it is multiplied by x^k if bit i of
    `window_masks[k]` is set.
    """

    links: tuple[ChainLink, ...]
    window_masks: dict[int, int]
    length: int

    @property
    def multiplication_count(self) -> int:
        """The number of products, including squarings."""
        dictionary_cost = sum(link.shift + 1 for link in self.links)
        return dictionary_cost + self.length + sum(mask.bit_count() for mask in self.window_masks.values())


@cache
def find_addition_chain(exponent: int, max_entries: int = 3) -> AdditionChain:
    """Return a short chain for `exponent` with at most `max_entries` dictionary entries, including x¹.

    The search is greedy: each iteration adds the link that saves the most multiplications.
    """
    best = _cover_exponent(exponent, ())
    while len(best.links) + 1 < max_entries:
        entries = [1, *(link.exponent for link in best.links)]
        links = [ChainLink(*fields) for fields in product(entries, range(1, _MAX_SHIFT + 1), entries)]
        extended = min(
            (_cover_exponent(exponent, (*best.links, link)) for link in links),
            key=lambda chain: chain.multiplication_count,
        )
        if extended.multiplication_count >= best.multiplication_count:
            break
        best = extended
    return best


def _cover_exponent(exponent: int, links: tuple[ChainLink, ...]) -> AdditionChain:
    """Return the chain that covers `exponent` below its leading bit with the fewest windows from `links`."""
    length, entries = exponent.bit_length() - 1, [1, *(link.exponent for link in links)]
    # covers[i] is the shortest cover of the low i bits, as (entry, bit position) pairs.
    covers: list[tuple[tuple[int, int], ...]] = [()]
    for bit_count in range(1, length + 1):
        low_bits = exponent % 2**bit_count
        windows = [(entry, bit_count - entry.bit_length()) for entry in entries]
        candidates = [
            (*covers[start], (entry, start))
            for entry, start in windows
            if start >= 0 and low_bits >> start == entry
        ]
        covers.append(min(candidates, key=len, default=covers[-1]))
    window_masks: dict[int, int] = {}
    for entry, bit_position in covers[-1]:
        window_masks[entry] = window_masks.get(entry, 0) | 1 << bit_position
    return AdditionChain(links, window_masks, length)
