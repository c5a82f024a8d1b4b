"""The generator of RFC 6979 nonces and of masks, as scripts of SHA-2 messages with a fixed layout.

`GeneratorState` executes a script on integers, and `generators.units.nonce_generator` in hardware.
"""

import hashlib
from collections import Counter
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple, Protocol

from models.arithmetic.sha2 import Sha2Algorithm, choose_algorithm
from models.ecc.ecdsa import NonceSource

WORD_BYTES = 4
COUNTER_BITS = 8 * WORD_BYTES
#: The registers that the core writes, in the order in which RFC 6979 hashes them.
INPUT_REGISTERS = ("priv_key", "msg_hash", "nonce")
#: HMAC_DRBG's K and V, the inner digest of an HMAC, and the number of mask messages since reset.
HMAC_KEY, HMAC_VALUE, INNER_DIGEST, MASK_COUNTER = "hmac_key", "hmac_value", "inner_digest", "mask_counter"

_INNER_PAD, _OUTER_PAD, _INITIAL_VALUE, _SEPARATOR_ONE = 0x36363636, 0x5C5C5C5C, 0x01010101, 0x01000000
#: The cycles that a message takes beyond those of the hash: one to fetch a word, and one to store the digest.
_MESSAGE_OVERHEAD_CYCLES = 2


class HashTiming(Protocol):
    """The timing of a SHA-2 unit."""

    @property
    def CLEAR_CYCLES(self) -> int: ...

    def count_cycles(self, algorithm: Sha2Algorithm, byte_count: int) -> int: ...


class GeneratorCommand(StrEnum):
    #: Abort, and zeroize the hash, K and V. `DERIVE` must follow it directly.
    CLEAR = "clear"
    #: Steps b to h of RFC 6979, section 3.2: output the first candidate for k.
    DERIVE = "derive"
    #: Step h.3: output the next candidate.
    RETRY = "retry"
    #: Output a mask for a signing. K and V do not change.
    SIGNING_MASK = "signing_mask"
    #: Output a mask for a key derivation.
    KEY_MASK = "key_mask"


class RegisterField(NamedTuple):
    """The low `bit_count` bits of `register`, big-endian in whole bytes. A `register` of None is zero."""

    register: str | None
    bit_count: int

    @property
    def byte_count(self) -> int:
        return -(-self.bit_count // 8)


#: A byte string: the concatenation of fields, followed by zeros.
type ByteLayout = tuple[RegisterField, ...]


class MessageSegment(NamedTuple):
    """Bytes `start` to `stop` of `layout`, with each big-endian word XORed with `xor_word`.

    `start` is a multiple of `WORD_BYTES`. So is `stop`, except in the last segment of a message.
    """

    layout: ByteLayout
    start: int
    stop: int
    xor_word: int = 0


class HashMessage(NamedTuple):
    """A message whose digest is stored in the registers `targets`. `MASK_COUNTER` is incremented instead."""

    segments: tuple[MessageSegment, ...]
    targets: tuple[str, ...]

    @property
    def byte_count(self) -> int:
        return sum(segment.stop - segment.start for segment in self.segments)


@dataclass(frozen=True)
class GeneratorScript:
    """`command` for an order of `order_bits` bits and the nonces of `source`.

    Its output is the leftmost `order_bits` bits of the `prefix_registers` followed by the last digest.
    """

    command: GeneratorCommand
    order_bits: int = 0
    source: NonceSource = NonceSource.HEDGED

    @property
    def name(self) -> str:
        return f"{self.command}{self.order_bits or ''}"

    @property
    def algorithm(self) -> Sha2Algorithm:
        return choose_algorithm(self.order_bits)

    @property
    def prefix_registers(self) -> list[str]:
        """The registers for all digests of an output but the last. P-521 needs one."""
        return [f"prefix{index}" for index in range((self.order_bits - 1) // self.algorithm.digest_bits)]

    def count_cycles(self, timing: HashTiming) -> int:
        """Return the cycles for which the generator is busy, with a hash unit of `timing`."""
        return sum(
            timing.count_cycles(self.algorithm, message.byte_count) + _MESSAGE_OVERHEAD_CYCLES
            for message in self.list_messages()
        )

    def list_messages(self) -> list[HashMessage]:
        """Return the messages in the order in which they are hashed."""
        if self.command == GeneratorCommand.CLEAR:
            return []
        output_targets = [*((prefix,) for prefix in self.prefix_registers), ()]
        if self.command in (GeneratorCommand.SIGNING_MASK, GeneratorCommand.KEY_MASK):
            segments = (*self._list_mask_secrets(), self._select_register(MASK_COUNTER, COUNTER_BITS))
            return [HashMessage(segments, (MASK_COUNTER, *targets)) for targets in output_targets]

        seed, value_bytes = self._seed_layout, self.algorithm.digest_bits // 8
        value = MessageSegment(seed, 0, value_bytes)
        updates: list[tuple[MessageSegment, tuple[MessageSegment, ...]]]
        if self.command == GeneratorCommand.RETRY:
            updates = [(value, (MessageSegment(seed, value_bytes, value_bytes + 1),))]
        else:
            stop = self._locate_input("nonce" if self.source == NonceSource.HEDGED else "msg_hash").stop
            separator_stop = min(value_bytes + WORD_BYTES, stop)
            with_separator_one = (
                MessageSegment(seed, value_bytes, separator_stop, _SEPARATOR_ONE),
                MessageSegment(seed, separator_stop, stop),
            )
            # A clear has zeroed K and V, and V's initial value is 0x01 in each byte.
            updates = [
                (value._replace(xor_word=_INITIAL_VALUE), (MessageSegment(seed, value_bytes, stop),)),
                (value, tuple(segment for segment in with_separator_one if segment.start < stop)),
            ]
        messages = []
        for old_value, suffix in updates:
            messages += self._list_hmac_messages((old_value, *suffix), (HMAC_KEY,))
            messages += self._list_hmac_messages((old_value,), (HMAC_VALUE,))
        for targets in output_targets:
            messages += self._list_hmac_messages((value,), (HMAC_VALUE, *targets))
        return messages

    @property
    def _seed_layout(self) -> ByteLayout:
        """V ‖ 0x00 ‖ int2octets(x) ‖ bits2octets(h1) ‖ k'."""
        inputs = (RegisterField(register, self.order_bits) for register in INPUT_REGISTERS)
        return RegisterField(HMAC_VALUE, self.algorithm.digest_bits), RegisterField(None, 8), *inputs

    def _locate_input(self, register: str) -> MessageSegment:
        """Return the bytes of the input `register` in the seed's layout, without alignment."""
        layout = self._seed_layout
        index = [field.register for field in layout].index(register)
        start = sum(field.byte_count for field in layout[:index])
        return MessageSegment(layout, start, start + layout[index].byte_count)

    def _select_register(self, register: str, bit_count: int) -> MessageSegment:
        return MessageSegment((RegisterField(register, bit_count),), 0, bit_count // 8)

    def _list_hmac_messages(
        self, text: tuple[MessageSegment, ...], targets: tuple[str, ...]
    ) -> list[HashMessage]:
        """Return the two messages that store HMAC(K, `text`) in `targets`."""
        digest_bits = self.algorithm.digest_bits
        key = self._select_register(HMAC_KEY, digest_bits)._replace(stop=self.algorithm.block_bytes)
        inner_digest = self._select_register(INNER_DIGEST, digest_bits)
        return [
            HashMessage((key._replace(xor_word=_INNER_PAD), *text), (INNER_DIGEST,)),
            HashMessage((key._replace(xor_word=_OUTER_PAD), inner_digest), targets),
        ]

    def _list_mask_secrets(self) -> list[MessageSegment]:
        """Return what a mask's message has before the counter. A hedged K depends on the `nonce` input."""

        def select_words(register: str) -> MessageSegment:
            # Whole words of the seed's layout, which the hardware can select already.
            layout, start, stop, _ = self._locate_input(register)
            return MessageSegment(layout, start - start % WORD_BYTES, stop + -stop % WORD_BYTES)

        if self.command == GeneratorCommand.KEY_MASK:
            return [select_words("priv_key")]
        key, nonce = self._select_register(HMAC_KEY, self.algorithm.digest_bits), select_words("nonce")
        return {
            NonceSource.HEDGED: [key],
            NonceSource.DETERMINISTIC: [key, nonce],
            NonceSource.EXTERNAL: [nonce],
        }[self.source]


CLEAR_SCRIPT = GeneratorScript(GeneratorCommand.CLEAR)


class GeneratorState:
    """The generator's `registers` by name, as they are after a reset."""

    def __init__(self) -> None:
        self.registers: Counter[str | None] = Counter()

    def run_script(self, script: GeneratorScript) -> int:
        """Execute `script`, and return its output."""
        if script == CLEAR_SCRIPT:
            self.registers[HMAC_KEY] = self.registers[HMAC_VALUE] = 0
            return 0
        digest_bits = script.algorithm.digest_bits
        for message in script.list_messages():
            text = b"".join(map(self._read_segment, message.segments))
            digest = int.from_bytes(hashlib.new(script.algorithm.hashlib_name, text).digest())
            for target in message.targets:
                self.registers[target] = self.registers[target] + 1 if target == MASK_COUNTER else digest
        output = 0
        for part in (*(self.registers[prefix] for prefix in script.prefix_registers), digest):
            output = output << digest_bits | part
        return output >> -script.order_bits % digest_bits

    def _read_segment(self, segment: MessageSegment) -> bytes:
        layout, start, stop, xor_word = segment
        contents = b"".join(
            (self.registers[field.register] % 2**field.bit_count).to_bytes(field.byte_count)
            for field in layout
        )
        pattern = xor_word.to_bytes(WORD_BYTES)
        selected = contents.ljust(stop, b"\0")[start:stop]
        return bytes(byte ^ pattern[index % WORD_BYTES] for index, byte in enumerate(selected))
