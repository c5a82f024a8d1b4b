"""The generator of RFC 6979 nonces and of masks: the hardware of `models.ecc.nonce_generator`."""

from collections.abc import Mapping, Sequence

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from generators.lib.logic import (
    add_control_register,
    add_wire,
    build_mux,
    build_one_hot_mux,
    split_limbs,
)
from generators.lib.memories import Rom, add_rom
from generators.lib.naming import add_comment, name_value
from generators.lib.sequences import deduplicate
from generators.units.sha2 import Sha2Config, Sha2Unit
from models.ecc.nonce_generator import (
    CLEAR_SCRIPT,
    COUNTER_BITS,
    MASK_COUNTER,
    WORD_BYTES,
    ByteLayout,
    GeneratorScript,
    MessageSegment,
)

_WORD_BITS = 8 * WORD_BYTES


class NonceGenerator(wiring.Component):
    """HMAC_DRBG for the nonces of RFC 6979, and a hash of a secret and a counter for each mask.

    A script is a list of messages, and a message a list of segments, each a row of a ROM. A segment is a
    range of the words that the registers form, XORed with a constant such as HMAC's pads.

    Ports:
        command: One strobe for each script. All but `clear` need `idle` high.
        idle: Low while a script runs.
        write_data, load: Bit i of `load_<input>` writes `write_data` to word i of that input's register.
        stored: The input registers, which only the core writes and zeroizes.
        output<N>: The N bits that the last script produced, held until the next command.

    Latency: for each message, the hash's cycles plus 2. It depends on no data.
    """

    def __init__(
        self,
        scripts: Sequence[GeneratorScript],
        input_widths: Mapping[str, int],
        word_width: int,
        hash_config: Sha2Config,
    ) -> None:
        self._scripts = [script for script in scripts if script != CLEAR_SCRIPT]
        self._input_widths, self._hash_config = input_widths, hash_config
        self._messages = [message for script in self._scripts for message in script.list_messages()]
        segments = [segment for message in self._messages for segment in message.segments]
        #: The words that some segment reads, as (layout, word index). Those of one segment are consecutive.
        self._words = [
            (layout, index)
            for layout in deduplicate(segment.layout for segment in segments)
            for index in sorted({i for s in segments if s.layout == layout for i in _get_word_indices(s)})
        ]
        self._xor_words = deduplicate(segment.xor_word for segment in segments)
        self._targets = deduplicate(target for message in self._messages for target in message.targets)
        word_counts = {name: -(-width // word_width) for name, width in input_widths.items()}
        super().__init__(
            {
                "command": In(data.StructLayout({script.name: 1 for script in scripts})),
                "idle": Out(1),
                "write_data": In(word_width),
                "load": In(data.StructLayout(word_counts)),
                "stored": Out(data.StructLayout(input_widths)),
                **{f"output{script.order_bits}": Out(script.order_bits) for script in self._scripts},
            }
        )

    def get_output(self, order_bits: int) -> Signal:
        return getattr(self, f"output{order_bits}")

    def elaborate(self, platform: object) -> Module:
        m, clear = Module(), self.command[CLEAR_SCRIPT.name]
        longest_message = max(message.byte_count for message in self._messages)
        m.submodules.hash = hash_unit = Sha2Unit(self._hash_config, max_message_bytes=longest_message)

        is_feeding = add_comment(Signal(name="feeding"), "The words of a message are being fetched.")
        is_waiting = add_comment(Signal(name="waiting"), "Its last word is fetched, and its digest is due.")
        word_valid, fetch_next = Signal(name="word_valid"), Signal(name="fetch_next")
        start = add_wire(m, "start", Cat(self.command[script.name] for script in self._scripts).any())
        segment = self._add_segment_rom(m, name_value("start_or_clear", start | clear), fetch_next)
        word_offset = Signal.like(segment.last_offset, name="word_offset")
        is_stalled = name_value("stalled", word_valid & ~hash_unit.ready)
        fetch_word = add_wire(m, "fetch_word", is_feeding & ~is_stalled)
        ends_segment = add_wire(m, "ends_segment", fetch_word & (word_offset == segment.last_offset))
        ends_message = add_wire(m, "ends_message", ends_segment & segment.ends_message)
        store_digest = add_wire(m, "store_digest", is_waiting & ~word_valid & hash_unit.done)
        next_message = name_value("next_message", store_digest & ~segment.ends_script)
        m.d.comb += [
            fetch_next.eq(ends_segment & ~segment.ends_message | next_message),
            self.idle.eq(~is_feeding & ~is_waiting),
        ]
        m.d.sync += [
            is_feeding.eq(start | next_message | is_feeding & ~ends_message),
            is_waiting.eq(ends_message | is_waiting & ~store_digest),
            word_valid.eq(fetch_word | is_stalled),
        ]

        registers = self._add_input_registers(m) | self._add_state_registers(
            m, hash_unit, segment, store_digest
        )
        words = [_select_word(registers, layout, index) for layout, index in self._words]
        source_word = build_mux(m, "source_word", (segment.first_word + word_offset)[:-1], words)
        xor_word = build_mux(m, "xor_word", segment.xor_index, self._xor_words)
        word, is_last_word = Signal(_WORD_BITS, reset_less=True), Signal(name="last_word")
        with m.If(fetch_word):
            m.d.sync += [
                word.eq(source_word ^ xor_word),
                is_last_word.eq(ends_message),
                word_offset.eq(Mux(ends_segment, 0, word_offset + 1)),
            ]
        with m.If(clear):
            m.d.sync += [signal.eq(0) for signal in (is_feeding, is_waiting, word_valid, word_offset, word)]
        m.d.comb += [
            hash_unit.clear.eq(clear),
            hash_unit.algorithm.eq(segment.algorithm),
            hash_unit.valid.eq(word_valid),
            hash_unit.data.eq(Cat(reversed(split_limbs(word, 8)))),
            hash_unit.last.eq(is_last_word),
            hash_unit.keep.eq(segment.keep),
        ]

        for script in {script.order_bits: script for script in self._scripts}.values():
            parts = [*(registers[prefix] for prefix in script.prefix_registers), hash_unit.digest]
            output = Cat(part[: script.algorithm.digest_bits] for part in reversed(parts))
            m.d.comb += self.get_output(script.order_bits).eq(output[-script.order_bits :])
        return m

    def _add_input_registers(self, m: Module) -> dict[str | None, Value]:
        registers: dict[str | None, Value] = {}
        for name, width in self._input_widths.items():
            registers[name] = register = Signal(width, name=f"{name}_register", reset_less=True)
            for word, enable in zip(
                split_limbs(register, len(self.write_data)), self.load[name], strict=True
            ):
                with m.If(enable):
                    m.d.sync += word.eq(self.write_data)
            m.d.comb += self.stored[name].eq(register)
        return registers

    def _add_state_registers(
        self, m: Module, hash_unit: Sha2Unit, segment: data.View, store_digest: Value
    ) -> dict[str | None, Value]:
        """Return the registers that messages target. Those for digests copy the hash's zero after a clear."""
        was_clearing = add_control_register(m, "was_clearing", hash_unit.clearing)
        registers: dict[str | None, Value] = {}
        for name in self._targets:
            is_target = store_digest & segment[f"to_{name}"]
            if name == MASK_COUNTER:
                registers[name] = counter = Signal(COUNTER_BITS, name=name)
                with m.If(is_target):
                    m.d.sync += counter.eq(counter + 1)
            else:
                registers[name] = register = Signal(len(hash_unit.digest), name=name, reset_less=True)
                with m.If(is_target | was_clearing):
                    m.d.sync += register.eq(hash_unit.digest)
        return registers

    def _add_segment_rom(self, m: Module, start: Value, fetch_next: Value) -> data.View:
        """Return the current segment: a script's first after `start`, and the next after `fetch_next`."""
        rows: list[dict[str, int]] = []
        comments, entry_points = [], []
        for script in self._scripts:
            entry_points.append((self.command[script.name], len(rows)))
            for message_index, message in enumerate(script.list_messages()):
                for segment in message.segments:
                    rows.append(self._encode_segment(script, segment))
                    comments.append(f"{script.name}, message {message_index}: {_describe_segment(segment)}")
                rows[-1] |= {"ends_message": 1, **{f"to_{target}": 1 for target in message.targets}}
            rows[-1]["ends_script"] = 1
        layout = data.StructLayout(
            {
                "first_word": range(len(self._words)),
                "last_offset": range(len(self._words)),
                "xor_index": range(len(self._xor_words)),
                "keep": WORD_BYTES,
                "algorithm": range(len(self._hash_config.algorithms)),
                **dict.fromkeys(
                    ("ends_message", "ends_script", *(f"to_{name}" for name in self._targets)), 1
                ),
            }
        )
        contents = [layout.const(row).as_bits() for row in rows]
        rom = Rom(
            contents, layout.size, "The segments of each script. `segment_*` are their fields.", comments
        )
        index = Signal(range(len(rows)), name="segment_index", reset_less=True)
        next_index = add_wire(
            m, "next_segment_index", Mux(start, build_one_hot_mux(entry_points), index + 1), index.shape()
        )
        with m.If(start | fetch_next):
            m.d.sync += index.eq(next_index)
        return add_wire(m, "segment", add_rom(m, "segments", rom, next_index, start | fetch_next), layout)

    def _encode_segment(self, script: GeneratorScript, segment: MessageSegment) -> dict[str, int]:
        indices = _get_word_indices(segment)
        return {
            "first_word": self._words.index((segment.layout, indices[0])),
            "last_offset": len(indices) - 1,
            "xor_index": self._xor_words.index(segment.xor_word),
            "keep": 2 ** (segment.stop - WORD_BYTES * indices[-1]) - 1,
            "algorithm": self._hash_config.algorithms.index(script.algorithm),
        }


def _get_word_indices(segment: MessageSegment) -> range:
    return range(segment.start // WORD_BYTES, -(-segment.stop // WORD_BYTES))


def _select_word(registers: Mapping[str | None, Value], layout: ByteLayout, index: int) -> Value:
    """Return the big-endian word `index` of `layout`. A register that is not in `registers` is zero."""
    octets: list[Value] = []
    for field in layout:
        bits = registers.get(field.register, Const(0, 0))[: field.bit_count]
        octets += reversed(split_limbs(Cat(bits, Const(0, 8 * field.byte_count - len(bits))), 8))
    word_octets = octets[WORD_BYTES * index :][:WORD_BYTES]
    return Cat(Const(0, 8 * (WORD_BYTES - len(word_octets))), *reversed(word_octets))


def _describe_segment(segment: MessageSegment) -> str:
    fields = " || ".join(field.register or "0x00" for field in segment.layout)
    pad = f", XOR {segment.xor_word:#010x}" if segment.xor_word else ""
    return f"bytes {segment.start} to {segment.stop - 1} of {fields}{pad}"
