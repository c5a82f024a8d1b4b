"""A word-wide RAM and ROM around the multiply-accumulate unit."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property

from amaranth import Cat, Module, Value
from amaranth.lib import data

from generators.core.config import CoreConfig
from generators.core.datapath import Datapath, DatapathInterface, TracedSignal
from generators.core.encoding import MicrocodeEncoding, UnitModel, name_location
from generators.core.word_serial.unit_models import MacModel
from generators.lib.logic import (
    add_control_register,
    add_data_register,
    build_mux,
    build_one_hot_mux,
    split_limbs,
)
from generators.lib.memories import Ram, Rom, add_rom
from generators.lib.naming import name_value
from generators.units.mac import MacMode, MacUnit
from models.arithmetic.intervals import Interval
from models.arithmetic.word_serial import STORE_TO_LOAD_LATENCY, LimbFormat
from models.compiler.disassembly import format_operand
from models.compiler.machine import Machine
from models.ir import operands as ir


@dataclass(eq=False)
class WordSerialDatapath(Datapath):
    """A `MacUnit` on numbers in `limb_format`. Port x reads only registers, port y any source."""

    limb_format: LimbFormat
    config: CoreConfig
    field_prime: int

    def __post_init__(self) -> None:
        self.word_width, self.word_count = self.limb_format.width, self.limb_format.count
        self._mac_model: UnitModel[MacMode] = self._create_mac_model()

    @cached_property
    def machine(self) -> Machine:
        half_radix = self.limb_format.radix // 2
        register_range = Interval(-half_radix, half_radix - 1)
        return Machine(
            (self._mac_model,), register_range, None, self.config.overlap, STORE_TO_LOAD_LATENCY + 1
        )

    @property
    def radices(self) -> tuple[int, int]:
        return self.limb_format.radix, self.limb_format.radix

    @property
    def machine_key(self) -> Hashable:
        return self.limb_format

    def widen_registers(self) -> WordSerialDatapath:
        return replace(self, limb_format=replace(self.limb_format, count=self.word_count + 1))

    def count_resources(self, encoding: MicrocodeEncoding) -> dict[str, int]:
        number_width, register_count = self.word_width * self.word_count, encoding.microcode.register_count
        step_sequences = {mode.steps for mode in encoding.get_modes(self._mac_model)}
        return {
            # The multiplier's measured area includes its harness: two operand registers and one result.
            "register_bits": (register_count - 3) * number_width,
            "multiplexer_bits": (2 * register_count + len(encoding.ports) - 2) * number_width,
            "step_words": sum(map(len, step_sequences)),
        }

    def list_traced_signals(self, encoding: MicrocodeEncoding) -> list[TracedSignal]:
        ports = range(len(encoding.list_port_sources(self._mac_model)))
        return [TracedSignal((f"operand_source{port}",), encoding.microcode.register_count) for port in ports]

    def build(self, m: Module, core: DatapathInterface) -> None:
        issued = core.sequencer.get_command(self._mac_model)
        command = add_data_register(m, "command", issued)
        start = self._get_mac_start(m, core, issued)
        mac = self._add_mac(m, core, start, command)
        sources = [
            add_data_register(m, f"operand_source{port}", source, start)
            for port, source in enumerate(command.sources)
        ]
        y_source = build_mux(m, "y_source", mac.y_operand, sources)
        register_data = self._add_register_file(m, core, mac, sources[0], y_source)
        self._connect_y_port(m, core, mac, y_source, register_data)
        self._connect_sinks(m, core, mac)

    def _create_mac_model(self) -> MacModel:
        return MacModel(self.limb_format, self.config.sau_terms, self.field_prime)

    def _get_mac_start(self, m: Module, core: DatapathInterface, issued: data.View) -> Value:
        """Return the unit's `start`, a cycle after the command `issued`."""
        return add_control_register(m, "mac_start", issued.valid)

    def _add_mac(self, m: Module, core: DatapathInterface, start: Value, command: data.View) -> MacUnit:
        modes = core.encoding.get_modes(self._mac_model)
        m.submodules.mac = mac = MacUnit(
            self.limb_format, modes, core.encoding.target_enum, restarts_index=self.config.verify_after_sign
        )
        m.d.comb += [mac.start.eq(start), mac.mode.eq(command.mode), mac.tag.eq(command.target)]
        return mac

    def _add_register_file(
        self, m: Module, core: DatapathInterface, mac: MacUnit, x_source: Value, y_source: Value
    ) -> Value:
        """Add the registers, drive `mac.x` from `x_source`, and return the read data for `y_source`."""
        encoding, register_count = core.encoding, core.encoding.microcode.register_count
        m.submodules.registers = registers = Ram(
            self.word_width,
            register_count * self.word_count,
            read_port_count=2,
            description=f"The register file: {register_count} numbers of {self.word_count} words each.",
        )
        m.d.comb += [
            registers.address[0].eq(self._compute_address(m, x_source, mac.x_index, register_count)),
            registers.address[1].eq(self._compute_address(m, y_source, mac.y_index, register_count)),
            registers.write_address.eq(
                self._compute_address(m, mac.result_tag, mac.result_index, register_count)
            ),
            registers.write_data.eq(mac.result),
            registers.write.eq(
                mac.write & (mac.result_tag < encoding.define_target_bound("first_flag", register_count))
            ),
            mac.x.eq(registers.data[0]),
        ]
        return registers.data[1]

    def _connect_y_port(
        self, m: Module, core: DatapathInterface, mac: MacUnit, next_source: Value, register_data: Value
    ) -> None:
        """Drive `mac.y`, a cycle after `next_source`, from a register, the ROM, the key cache or an input."""
        encoding = core.encoding
        first_input = encoding.define_source_bound("first_input", encoding.microcode.register_count)
        first_constant = encoding.define_source_bound("first_constant", encoding.first_constant_source)
        rom = self._create_constant_rom(encoding, 2 ** len(mac.y_index))
        rom_data = add_rom(m, "constants", rom, Cat(mac.y_index, next_source - first_constant))
        source = add_data_register(m, "y_source_stage1", next_source, shape=encoding.source_enum)
        word_index = add_data_register(m, "y_index_stage1", mac.y_index)
        cases = [(source < first_input, register_data), (source >= first_constant, rom_data)]
        if cache := core.key_cache:
            depth = encoding.microcode.program.words_per_key_slot
            first_source = encoding.define_source_bound("first_key_cache", encoding.first_key_cache_source)
            first_target = encoding.define_target_bound("first_key_cache", encoding.first_key_cache_target)
            m.d.comb += [
                cache.address.eq(self._compute_address(m, next_source - first_source, mac.y_index, depth)),
                cache.write_address.eq(
                    self._compute_address(m, mac.result_tag - first_target, mac.result_index, depth)
                ),
                cache.write.eq(mac.write & (mac.result_tag >= first_target)),
            ]
            cases.append(((source >= first_source) & (source < first_constant), cache.data))
        for port in encoding.ports:
            words = [*split_limbs(core.inputs[port], self.word_width), 0][: self.word_count]
            is_selected = source == encoding.encode_source(port)
            cases.append(
                (
                    is_selected,
                    build_mux(
                        m, f"{name_location(port, encoding.microcode.program)}_word", word_index, words
                    ),
                )
            )
        m.d.comb += mac.y.eq(build_one_hot_mux(cases))

    def _create_constant_rom(self, encoding: MicrocodeEncoding, stride: int) -> Rom:
        """Return a ROM with `stride` words for each constant and each table entry."""
        names = [
            f"constant {index} = {format_operand(value)}" for index, value in enumerate(encoding.constants)
        ]
        padding, contents, comments = stride - self.word_count, [], []
        for name, value in zip(
            names + encoding.describe_table_entries(),
            encoding.constants + encoding.table_entries,
            strict=True,
        ):
            contents += self.limb_format.split_unsigned(value) + [0] * padding
            comments += [f"{name}, word {index}" for index in range(self.word_count)] + ["padding"] * padding
        description = "The program's constants and precomputed points, least significant word first."
        return Rom(contents, self.word_width, description, comments)

    def _connect_sinks(self, m: Module, core: DatapathInterface, mac: MacUnit) -> None:
        """Connect the result of `mac` to the flags, the recoders and the outputs."""

        def is_writing(target: ir.Destination, is_word: Value) -> Value:
            target_number = core.encoding.encode_target(target)
            is_target = mac.write & (mac.result_tag == target_number)
            if not isinstance(target, ir.Flag):
                name_value(f"write_{name_location(target, core.encoding.microcode.program)}", is_target)
            return is_target & is_word

        for index, flag in enumerate(core.sequencer.flags):
            enable = is_writing(ir.Flag(index), mac.is_top_word(mac.result_index))
            m.d.comb += flag.eq(add_data_register(m, f"flag{index}", mac.negative, enable))
        for sink, enables in core.write_enables.items():
            m.d.comb += enables.eq(
                Cat(is_writing(sink, mac.result_index == index) for index in range(len(enables)))
            )
        m.d.comb += core.write_data.eq(mac.result)

    def _compute_address(self, m: Module, index: Value, word_index: Value, number_count: int) -> Value:
        """Return the address of word `word_index` of number `index`, in a RAM of `number_count` numbers."""
        if self.word_count == 2 ** len(word_index):
            return Cat(word_index, index)
        base_addresses = range(0, number_count * self.word_count, self.word_count)
        return (
            build_mux(m, "base_address", index[: (number_count - 1).bit_length()], base_addresses)
            + word_index
        )
