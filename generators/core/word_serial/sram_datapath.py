"""The word-serial datapath with `core.storage = "sram"`: two single-port memories around the unit."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data

from generators.core.datapath import DatapathInterface
from generators.core.encoding import MicrocodeEncoding
from generators.core.word_serial.datapath import WordSerialDatapath
from generators.core.word_serial.sram_units import SinglePortMacUnit, StreamedRecoder
from generators.core.word_serial.unit_models import ScalarDoublingModel, SinglePortMacModel
from generators.lib.logic import add_data_register, add_wire, build_one_hot_mux
from generators.lib.memories import Sram
from generators.lib.naming import add_comment
from generators.units.mac import MacUnit
from generators.units.recoders import Recoder
from models.compiler.machine import Machine
from models.ecc.recoding import Recoding, SlidingWindowRecoding
from models.ir.operands import RecoderScalar
from models.ir.program import Program


@dataclass(eq=False)
class SramDatapath(WordSerialDatapath):
    """A `SinglePortMacUnit` on one SRAM, which holds the registers and then the streamed recoders' scalars.

    The step of such a recoder is an instruction without a command, so its source and target are register 0.
    The strobe starts the unit in the mode that doubles, and redirects both addresses to the scalar.
    """

    #: The indices of the recoders whose scalars are in the SRAM.
    streamed_recoders: tuple[int, ...] = ()

    @cached_property
    def machine(self) -> Machine:
        return replace(super().machine, has_output_latches=True)

    @property
    def machine_key(self) -> Hashable:
        return super().machine_key, "sram"

    def bind_program(self, program: Program) -> SramDatapath:
        recodings = enumerate(program.recodings)
        indices = tuple(index for index, recoding in recodings if isinstance(recoding, SlidingWindowRecoding))
        bound = replace(self, streamed_recoders=indices)
        bound._mac_model = ScalarDoublingModel(self._mac_model, indices)
        bound.curve_read_widths = self.curve_read_widths
        return bound

    def create_recoder(self, recoding: Recoding, curve_recodings: Sequence[Recoding]) -> Recoder:
        if isinstance(recoding, SlidingWindowRecoding):
            return StreamedRecoder(recoding, self.word_width, curve_recodings)
        return super().create_recoder(recoding, curve_recodings)

    def count_resources(self, encoding: MicrocodeEncoding) -> dict[str, int]:
        number_width, register_count = self.word_width * self.word_count, encoding.microcode.register_count
        scalar_bits = sum(encoding.microcode.program.recodings[i].bits for i in self.streamed_recoders)
        return super().count_resources(encoding) | {
            # Neither the harness's three registers, nor the quotient, nor these scalars are flip-flops here.
            "register_bits": -4 * number_width - scalar_bits,
            "multiplexer_bits": (len(encoding.ports) - 3) * number_width - 2 * scalar_bits,
            "sram_bits": (register_count + len(self.streamed_recoders) + 4) * number_width,
        }

    def _create_mac_model(self) -> SinglePortMacModel:
        return SinglePortMacModel(self.limb_format, self.config.sau_terms, self.field_prime)

    def _add_mac(self, m: Module, core: DatapathInterface, start: Value, command: data.View) -> MacUnit:
        encoding, model = core.encoding, self._mac_model
        assert isinstance(model, ScalarDoublingModel)
        modes, mode = encoding.get_modes(model), Value.cast(command.mode)
        if self.streamed_recoders:
            mode = Mux(self._get_recoder_steps(core).any(), modes.index(model.doubling_mode), mode)
        m.submodules.mac = mac = SinglePortMacUnit(
            self.limb_format, modes, encoding.target_enum, restarts_index=self.config.verify_after_sign
        )
        m.d.comb += [mac.start.eq(start), mac.mode.eq(mode), mac.tag.eq(command.target)]
        return mac

    def _get_mac_start(self, m: Module, core: DatapathInterface, issued: data.View) -> Value:
        start = super()._get_mac_start(m, core, issued)
        return add_wire(m, "command_or_step", start | self._get_recoder_steps(core).any())

    def _get_recoder_steps(self, core: DatapathInterface) -> Value:
        return Cat(core.recoders[index].step for index in self.streamed_recoders)

    def _add_register_file(
        self, m: Module, core: DatapathInterface, mac: MacUnit, x_source: Value, y_source: Value
    ) -> Value:
        assert isinstance(mac, SinglePortMacUnit)
        encoding, register_count = core.encoding, core.encoding.microcode.register_count
        row_count = register_count + len(self.streamed_recoders)
        description = f"The register file: {register_count} numbers of {self.word_count} words each"
        description += f", then {len(self.streamed_recoders)} scalars" * bool(self.streamed_recoders)
        m.submodules.registers = ram = Sram(self.word_width, row_count * self.word_count, f"{description}.")

        first_flag = encoding.define_target_bound("first_flag", register_count)
        first_input = encoding.define_source_bound("first_input", register_count)
        scalar_rows = list(enumerate(self._select_scalars(m, core, mac), register_count))
        is_scalar = add_wire(m, "is_scalar", Cat(select for _, select in scalar_rows).any())
        row = Mux(
            is_scalar,
            build_one_hot_mux((select, row) for row, select in scalar_rows),
            Mux(mac.write, mac.result_tag, y_source),
        )
        word_index = add_wire(m, "word_index", Mux(mac.write, mac.result_index, mac.y_index))
        m.d.comb += [
            ram.write.eq(mac.write & ((mac.result_tag < first_flag) | is_scalar)),
            ram.enable.eq(ram.write | mac.y_read & (y_source < first_input)),
            ram.address.eq(self._compute_address(m, add_wire(m, "row", row), word_index, row_count)),
            ram.write_data.eq(mac.result),
        ]
        if core.key_cache:
            first = encoding.define_source_bound("first_key_cache", encoding.first_key_cache_source)
            end = encoding.define_source_bound("first_constant", encoding.first_constant_source)
            m.d.comb += core.key_cache.read.eq(mac.y_read & (y_source >= first) & (y_source < end))
        return ram.read_data

    def _select_scalars(self, m: Module, core: DatapathInterface, mac: MacUnit) -> list[Signal]:
        """Refill each streamed recoder, and return for each whether the unit accesses its scalar."""
        selects = []
        for index in self.streamed_recoders:
            recoder = core.recoders[index]
            assert isinstance(recoder, StreamedRecoder)
            is_doubling = add_data_register(m, f"doubling_scalar{index}", recoder.step, mac.start)
            add_comment(is_doubling, f"The unit is doubling the scalar of recoder {index}.")
            is_refilling = add_wire(m, f"refill_recoder{index}", is_doubling & mac.write)
            words = range(len(recoder.refill))
            m.d.comb += recoder.refill.eq(Cat(is_refilling & (mac.result_index == word) for word in words))
            is_loading = mac.write & (mac.result_tag == core.encoding.encode_target(RecoderScalar(index, 0)))
            selects.append(add_wire(m, f"select_scalar{index}", is_doubling | is_loading))
        return selects
