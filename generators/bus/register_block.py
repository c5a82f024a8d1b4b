"""The control and status registers, through which every bus reaches a core."""

from collections.abc import Callable, Iterator

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from generators.bus.message_buffer import MessageBuffer
from generators.bus.register_map import (
    ACCEPT,
    ADDRESS_BITS,
    CORE_ID,
    NO_VERDICT,
    PORT_REGISTERS,
    REJECT,
    VERSION,
    WORD_BITS,
    WORD_BYTES,
    BusRegister,
    RegisterConfig,
    WriteCondition,
    build_register_map,
)
from generators.core.top import build_core_signature, get_member_name
from generators.lib.logic import add_wire, build_one_hot_mux, matches_any, split_limbs
from generators.lib.naming import add_comment, define_constant, define_enum, define_member, name_value
from generators.units.sha2 import build_sha2_signature
from models.programs.operations import MSG_HASH, SECRET_PORTS


class RegisterBlock(wiring.Component):
    """The control, status and operand registers of the core. datasheet.md has the register map.

    Ports:
        read, write, address: Access the word at the word address `address`.
        write_data, write_strobes, read_data: The data, with one write strobe for each byte.
        error: The access is refused: it is to no register, or it is a partial write, a write to a read-only
            register, or a write that would change an operation in progress. A refused write only sets
            STATUS.REFUSED.
        stall: `write` must stay low. This rises only in the cycle after a write.
        irq: High while an enabled interrupt is pending.
        core, core_reset: The ports of the core, and a registered pulse that resets it after an abort.
        hash: The ports of the SHA-2 unit, if there is one.

    Latency: `read_data` and `error` are combinational. A write takes effect on the next edge.
    """

    def __init__(self, config: RegisterConfig) -> None:
        self._config, self._interface, self._registers = config, config.interface, build_register_map(config)
        addresses = {
            f"{name}_word{index}" if register.words > 1 else name: register.offset // WORD_BYTES + index
            for name, register in self._registers.items()
            for index in range(register.words)
        }
        super().__init__(
            {
                "read": In(1),
                "write": In(1),
                "address": In(define_enum("addr", addresses, 2 ** (ADDRESS_BITS - 2))),
                "write_data": In(WORD_BITS),
                "write_strobes": In(WORD_BYTES),
                "read_data": Out(WORD_BITS),
                "error": Out(1),
                "stall": Out(1),
                "irq": Out(1),
                "core": In(build_core_signature(config.interface)),
                "core_reset": Out(1),
                **({"hash": In(build_sha2_signature(config.hash_config))} if config.hash_config else {}),
            }
        )
        self._write_enable = Signal(name="write_enable")

    def elaborate(self, platform: object) -> Module:
        m, core, config = Module(), self.core, self._config
        running = Signal()
        message_open = Signal()
        refused = Signal()
        irq_enable = Signal()
        irq_pending = Signal()
        sequence = Signal(self._registers["SEQUENCE"].get_field("COUNT").width, name="sequence_count")
        abort_timer = add_comment(
            Signal(range(config.abort_cycles + 1), name="abort_timer"),
            "The cycles until an abort has wiped all secrets.",
        )
        busy = add_wire(m, "busy", running | abort_timer.any())
        # Without `keep`, synthesis would merge the verdict's equivalent flip-flops.
        verdict_enum = define_enum(
            "verdict", {"none": NO_VERDICT, "accept": ACCEPT, "reject": REJECT}, 2**WORD_BITS
        )
        verdict = Signal(verdict_enum, attrs={"keep": 1})
        add_comment(verdict, "Redundant against faults: any two values differ in at least 16 bits.")

        # Address decoding. The inputs of an operation are COMMAND and the numbers.
        is_operation_input = add_wire(m, "is_operation_input", self._is_write_only("idle"))
        is_writable = self.write_strobes.all() & (
            is_operation_input & ~busy
            | self._is_write_only("message") & message_open
            | self._is_write_only("always")
            | self._matches_register(lambda register: register.access in ("both", "clear"))
        )
        name_value("is_writable", is_writable)
        is_mapped = name_value("is_mapped", self._matches_register(lambda register: True))
        m.d.comb += [
            self._write_enable.eq(self.write & is_writable),
            self.error.eq(Mux(self.write, ~is_writable, ~is_mapped)),
        ]

        # Control and status.
        start_pulse = add_wire(m, "start_pulse", self._is_writing_one("COMMAND", "START"))
        abort_pulse = add_wire(m, "abort_pulse", self._is_writing_one("ABORT", "REQUEST"))
        # Until the core has sampled `start`, its `verif_ready` is still that of the previous operation.
        done_pulse = add_wire(m, "done_pulse", running & ~core.start & core.verif_ready & ~abort_pulse)
        clears_irq = start_pulse | abort_pulse | self._is_writing_one("IRQ_PENDING", "DONE")
        m.d.sync += [
            core.start.eq(start_pulse),
            *(
                getattr(core, pin).eq(self._is_writing_one("COMMAND", pin.upper()))
                for pin in self._interface.modes
            ),
            self.core_reset.eq(abort_pulse),
            abort_timer.eq(Mux(abort_pulse, config.abort_cycles, abort_timer - abort_timer.any())),
            running.eq(start_pulse | running & ~done_pulse & ~abort_pulse),
            refused.eq(~start_pulse & (refused | self.write & ~is_writable)),
            irq_pending.eq(done_pulse | irq_pending & ~clears_irq),
        ]
        with m.If(start_pulse | abort_pulse):
            m.d.sync += sequence.eq(sequence + 1)
        curve_index = core.curve_select if len(config.curves) > 1 else Const(0)
        if len(config.curves) > 1:
            with m.If(start_pulse):
                m.d.sync += curve_index.eq(self._get_written_field("COMMAND", "CURVE"))
        with m.If(self._is_writing("IRQ_ENABLE")):
            m.d.sync += irq_enable.eq(self.write_data[0])
        with m.If(self._write_enable & is_operation_input | abort_pulse):
            m.d.sync += verdict.eq(NO_VERDICT)
        with m.If(done_pulse):
            m.d.sync += verdict.eq(
                Mux(core.verif_result, *(define_member(verdict_enum, code) for code in (ACCEPT, REJECT)))
            )
        m.d.comb += self.irq.eq(irq_enable & irq_pending)

        ends_operation = add_wire(m, "ends_operation", done_pulse | self.core_reset)
        held = {port: self._add_input_register(m, port, ends_operation) for port in self._interface.inputs}

        # The read multiplexer.
        readable = {
            "STATUS": Cat(busy, refused, message_open, self.stall),
            "VERDICT": verdict,
            "IRQ_ENABLE": irq_enable,
            "IRQ_PENDING": irq_pending,
            "ID": define_constant("core_id", CORE_ID, WORD_BITS),
            "VERSION": define_constant("map_version", VERSION, WORD_BITS),
            "FINGERPRINT": define_constant("fingerprint", config.fingerprint, WORD_BITS),
            "SEQUENCE": sequence,
        }
        cases = [(self._is_addressed(name), value) for name, value in readable.items()]
        for port in self._interface.outputs:
            words = self._decode_port_words(port, getattr(core, get_member_name(port)))
            cases += [(is_addressed & (verdict == ACCEPT), word) for is_addressed, word in words]
        if config.hash_config:
            buffer = self._add_message_buffer(m, held[MSG_HASH], curve_index)
            m.d.comb += [
                buffer.start.eq(start_pulse),
                buffer.stop.eq(ends_operation),
                message_open.eq(buffer.is_open),
            ]
            shows_digest = add_wire(m, "shows_digest", buffer.has_digest & (verdict != NO_VERDICT))
            cases += [
                (self._is_addressed("DIGEST", index) & shows_digest, word)
                for index, word in enumerate(split_limbs(held[MSG_HASH], WORD_BITS))
            ]
        m.d.comb += self.read_data.eq(build_one_hot_mux(cases))
        return m

    def _add_input_register(self, m: Module, port: str, ends_operation: Value) -> Signal:
        """Return the register that drives the core's input `port`. A secret is cleared once accepted."""
        core_input, is_secret = getattr(self.core, port), port in SECRET_PORTS
        holding_register = Signal(len(core_input), name=f"held_{port}", reset_less=not is_secret)
        for is_addressed, word in self._decode_port_words(port, holding_register):
            with m.If(self._write_enable & is_addressed):
                m.d.sync += word.eq(self.write_data)
        if is_secret:
            with m.If(getattr(self.core, f"{port}_accept") | ends_operation):
                m.d.sync += holding_register.eq(0)
        m.d.comb += core_input.eq(holding_register)
        if port != MSG_HASH or not self._config.hash_config:
            m.d.comb += getattr(self.core, f"{port}_valid").eq(1)
        return holding_register

    def _add_message_buffer(self, m: Module, held_hash: Signal, curve_index: Value) -> MessageBuffer:
        """Return the buffer of the message registers, whose digest is loaded into `held_hash`."""
        m.submodules.message = buffer = MessageBuffer(self._config)
        wiring.connect(m, wiring.flipped(self.hash), buffer.hash)
        m.d.comb += [
            buffer.curve_index.eq(curve_index),
            buffer.has_message.eq(self._get_written_field("COMMAND", "MESSAGE")),
            buffer.write_word.eq(self._is_writing("MESSAGE_DATA")),
            buffer.write_end.eq(self._is_writing("MESSAGE_END")),
            buffer.write_data.eq(self.write_data),
            buffer.end_count.eq(self._get_written_field("MESSAGE_END", "COUNT")),
            self.stall.eq(buffer.is_full),
            self.core.msg_hash_valid.eq(~buffer.is_hashing),
        ]
        with m.If(buffer.load_hash):
            m.d.sync += held_hash.eq(buffer.msg_hash)
        return buffer

    def _decode_port_words(self, port: str, value: Value) -> Iterator[tuple[Value, Value]]:
        """Yield each bus word of `value`, which holds the numbers on `port`, after its address match."""
        for name in reversed(PORT_REGISTERS[port]):
            width = self._registers[name].bits
            for index, word in enumerate(split_limbs(value[:width], WORD_BITS)):
                yield self._is_addressed(name, index), word
            value = value[width:]

    def _is_addressed(self, name: str, word_index: int = 0) -> Value:
        return self.address == self._registers[name].offset // WORD_BYTES + word_index

    def _is_writing(self, name: str) -> Value:
        return self._write_enable & self._is_addressed(name)

    def _is_writing_one(self, name: str, field: str) -> Value:
        return self._is_writing(name) & self._get_written_field(name, field)

    def _get_written_field(self, name: str, field: str) -> Value:
        return self._registers[name].get_field(field).extract_from(self.write_data)

    def _is_write_only(self, condition: WriteCondition) -> Value:
        return self._matches_register(
            lambda register: (register.access, register.writable) == ("write", condition)
        )

    def _matches_register(self, predicate: Callable[[BusRegister], bool]) -> Value:
        """Return whether `address` is in a register that satisfies `predicate`."""
        addresses = {
            register.offset // WORD_BYTES + index
            for register in filter(predicate, self._registers.values())
            for index in range(register.words)
        }
        return matches_any(
            self.address, (address in addresses for address in range(max(addresses, default=0) + 1))
        )
