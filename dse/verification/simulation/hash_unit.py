"""Running messages through the RTL of a SHA-2 unit."""

import hashlib
import random
import struct
from collections.abc import Iterator, Sequence
from itertools import batched
from typing import NamedTuple

from dse.rtl.source import Rtl
from dse.verification.simulation.build import SimulatorName, build_simulator, format_ports_header
from dse.verification.simulation.recording import RtlRecorder
from dse.verification.simulation.run import UnitResult, run_simulator
from generators.units.sha2 import Sha2Config
from generators.units.sha2.compressor import PORT_BYTES
from models.arithmetic.sha2 import Sha2Algorithm

_PORTS = ("clear", "clearing", "valid", "ready", "data", "keep", "last", "done", "digest")


class HashMessage(NamedTuple):
    algorithm: Sha2Algorithm
    content: bytes
    #: Whether a last word with no bytes follows a message of whole words.
    has_empty_word: bool = False

    def __str__(self) -> str:
        return f"{self.algorithm.name} of {len(self.content)} bytes"

    def compute_digest(self) -> int:
        return int.from_bytes(hashlib.new(self.algorithm.hashlib_name, self.content).digest())


def generate_messages(config: Sha2Config, seed: int = 0) -> list[HashMessage]:
    """Return a random message of every length up to two blocks and a word, for each algorithm, shuffled."""
    rng = random.Random(seed)
    messages = [
        HashMessage(algorithm, rng.randbytes(length), has_empty_word)
        for algorithm in config.algorithms
        for length in range(2 * algorithm.block_bytes + PORT_BYTES + 1)
        for has_empty_word in ((False,) if length % PORT_BYTES else (False, True))
    ]
    return rng.sample(messages, len(messages))


def run_hash_unit(
    rtl: Rtl,
    config: Sha2Config,
    messages: Sequence[HashMessage],
    *,
    simulator: SimulatorName = "cxxrtl",
    stress_seed: int | None = None,
    recorder: RtlRecorder | None = None,
) -> list[UnitResult]:
    """Return the digest and the cycles of each of `messages`, hashed back to back. Raises ProtocolViolation.

    With a `stress_seed`, words come with gaps, and `clear` and resets interrupt messages, which then restart.
    """
    ports = (*_PORTS, "algorithm") if len(config.algorithms) > 1 else _PORTS
    executable = build_simulator(rtl, "hash_bench.cc", simulator, format_ports_header(rtl, ports))
    timeout = max(
        config.count_cycles(algorithm, 2 * algorithm.block_bytes) for algorithm in config.algorithms
    )
    values = (value for message in messages for value in _encode_message(config, message))
    response, _ = run_simulator(
        executable, values, 64, (stress_seed or 0, timeout, int(stress_seed is not None)), recorder=recorder
    )
    return [
        UnitResult(int.from_bytes(digest, "little"), cycles)
        for cycles, digest in struct.iter_unpack("<Q64s", response)
    ]


def _encode_message(config: Sha2Config, message: HashMessage) -> Iterator[int]:
    """Yield data, keep, last and the algorithm's index for each word of `message`."""
    words = [*map(bytes, batched(message.content, PORT_BYTES, strict=False))]
    if not words or (message.has_empty_word and len(words[-1]) == PORT_BYTES):
        words.append(b"")
    for number, word in enumerate(words, 1):
        # The unit must ignore the bytes outside `keep`.
        yield int.from_bytes(word.ljust(PORT_BYTES, b"\xff"), "little")
        yield from (2 ** len(word) - 1, int(number == len(words)), config.algorithms.index(message.algorithm))
