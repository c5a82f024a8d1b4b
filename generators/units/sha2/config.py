"""The parameters of a SHA-2 unit, and its cycle counts."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import ClassVar

from generators.options import HashOptions
from generators.units.sha2 import compressor
from generators.units.sha2.iterative import IterativeCompressor, PipelinedCompressor
from generators.units.sha2.serial import SerialCompressor
from models.arithmetic.sha2 import SHA2_ALGORITHMS, Sha2Algorithm, choose_algorithm

COMPRESSORS: Mapping[str, type[compressor.Sha2Compressor]] = {
    "serial": SerialCompressor,
    "iterative": IterativeCompressor,
    "pipelined": PipelinedCompressor,
}


@dataclass(frozen=True)
class Sha2Config:
    """A unit of `architecture`, a value of `hash.architecture`, that serves `algorithms` on one datapath."""

    algorithms: tuple[Sha2Algorithm, ...]
    architecture: str

    CLEAR_CYCLES: ClassVar[int] = compressor.CLEAR_CYCLES

    @property
    def digest_bits(self) -> int:
        return max(self.algorithms).digest_bits

    def get_algorithm_index(self, order_bits: int) -> int:
        """Return the value of the `algorithm` port for a curve whose order has `order_bits` bits."""
        return self.algorithms.index(choose_algorithm(order_bits))

    def count_block_cycles(self, algorithm: Sha2Algorithm) -> int:
        return COMPRESSORS[self.architecture].count_block_cycles(algorithm)

    def count_cycles(self, algorithm: Sha2Algorithm, byte_count: int) -> int:
        """Return the edges from the first with `valid` high through the one that raises `done`.

        The message of `byte_count` bytes comes in whole words, each valid as soon as the unit is ready.
        """
        block_cycles = algorithm.count_blocks(byte_count) * self.count_block_cycles(algorithm)
        return 1 + COMPRESSORS[self.architecture].START_CYCLES + block_cycles

    def create_compressor(self) -> compressor.Sha2Compressor:
        return COMPRESSORS[self.architecture](self.algorithms)


def plan_sha2(order_widths: Iterable[int], options: HashOptions) -> Sha2Config:
    """Return the unit with `options`. By default it serves curves with orders of `order_widths` bits."""
    if options.algorithms:
        algorithms = {SHA2_ALGORITHMS[name] for name in options.algorithms.split(" + ")}
    else:
        algorithms = set(map(choose_algorithm, order_widths))
    return Sha2Config(tuple(sorted(algorithms)), options.architecture or "pipelined")
