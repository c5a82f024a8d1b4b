"""Names and values of the bits in a snapshot of a simulated core, as stored_state.h lays it out."""

import re
from bisect import bisect_right
from typing import NamedTuple


class StateElement(NamedTuple):
    """A register, a slice of one that begins at bit `first_bit`, or a memory of `depth` words."""

    name: str
    #: The position of its first bit in a snapshot. Each word is padded to a multiple of 32 bits.
    position: int
    width: int
    first_bit: int
    #: 0 for a register.
    depth: int


class StoredBit(NamedTuple):
    """Bit `bit` of the register or memory word `register`, which holds `value` in `width` bits."""

    register: str
    bit: int
    value: int
    width: int

    def find_source_bits(self, number: int, number_width: int) -> list[int]:
        """Return each index in `number` of which this bit can be a copy, as the bits around it agree too.

        At least 8 consecutive bits must agree, or all bits of the register or `number` if that has fewer.
        """
        run_length = min(8, self.width, number_width)
        mask = 2**run_length - 1
        first_starts = range(max(0, self.bit - run_length + 1), min(self.bit, self.width - run_length) + 1)
        indices = {
            number_start + self.bit - start
            for start in first_starts
            for number_start in range(number_width)
            if self.value >> start & mask == number >> number_start & mask
        }
        return sorted(index for index in indices if index < number_width)


class StateLayout:
    """The elements that a simulator's `log` lists."""

    def __init__(self, log: str) -> None:
        # Yosys appends a bit range to the name of each slice of a register that it splits.
        pattern = r"(?m)^element (\d+) (\d+) (\d+) (\d+) (.*?)(?:\[[\d:]+\])?$"
        self._elements = [
            StateElement(name.replace(" ", "."), 32 * int(offset), int(width), int(first_bit), int(depth))
            for offset, width, first_bit, depth, name in re.findall(pattern, log)
        ]

    @property
    def bit_count(self) -> int:
        return sum(element.width * max(1, element.depth) for element in self._elements)

    def read_bit(self, snapshot: int, position: int) -> StoredBit:
        """Return the stored bit at `position`, with the value that its whole word has in `snapshot`."""
        element = self._elements[bisect_right(self._elements, position, key=lambda item: item.position) - 1]
        word_index, bit = divmod(position - element.position, -(-element.width // 32) * 32)
        if element.depth:
            value = snapshot >> position - bit & 2**element.width - 1
            return StoredBit(f"{element.name}[{word_index}]", bit, value, element.width)
        slices = [item for item in self._elements if item.name == element.name]
        value = sum((snapshot >> item.position & 2**item.width - 1) << item.first_bit for item in slices)
        width = max(item.first_bit + item.width for item in slices)
        return StoredBit(element.name, element.first_bit + bit, value, width)
