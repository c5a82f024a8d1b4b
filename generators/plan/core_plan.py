"""The plan of a core: its resolved options, its compiled program and its component."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from generators.core.config import CoreConfig
from generators.core.control_store import ControlStore
from generators.core.datapath import Datapath, TracedSignal
from generators.core.encoding import MicrocodeEncoding
from generators.core.full_width.datapath import FullWidthDatapath
from generators.core.multi_curve.datapath import share_datapaths
from generators.core.top import INSTRUCTION_REGISTER, EcdsaCore
from generators.core.word_serial.datapath import WordSerialDatapath
from generators.core.word_serial.sram_datapath import SramDatapath
from generators.options import CoreOptions, CoreOptionTables, HashOptions, InverterOptions, MultiplierOptions
from generators.plan import resolve
from generators.plan.curve_sets import resolve_shared_core_options, resolve_shared_multiplier_options
from generators.plan.signing import needs_nonce_generator
from generators.plan.unit_plan import choose_limb_format
from generators.plan.variants import BUILT_IN_VARIANTS, VariantTables
from generators.units.multipliers.factory import create_multiplier
from generators.units.sha2 import Sha2Config, plan_sha2
from models.compiler.driver import assemble_program, lower_program
from models.compiler.emulator import EmulationResult, emulate_microcode
from models.compiler.microcode import Microcode
from models.ecc.curves import Curve
from models.ecc.ecdsa import NonceSource
from models.errors import Impossible, RangeOverflow
from models.ir.interface import CoreInterface, CurveRequest, OperationRequest, merge_interfaces
from models.ir.interpreter import KeyCacheState
from models.ir.program import Program
from models.programs.config import FinalComparison, ProgramConfig, ScalarMethod, TableCoordinates
from models.programs.core import trace_core_program
from models.programs.curve_dispatch import link_curve_programs
from models.programs.operations import build_interface

#: How many register widths are tried before a program's values count as unbounded.
_MAX_WIDTH_ATTEMPTS = 12
_DEFAULT_HASH_OPTIONS = HashOptions()


class _CompiledCore(NamedTuple):
    datapath: Datapath
    microcode: Microcode


@dataclass(frozen=True, eq=False)
class CorePlan:
    """A core with resolved options. Its program is compiled on first use, which can raise `Impossible`."""

    #: In the order of `curve_select`.
    curves: tuple[Curve, ...]
    #: The resolved options, as designs and results show them: keys that do not apply are None.
    options: CoreOptionTables
    config: CoreConfig
    program_config: ProgramConfig
    #: For each curve alone, the datapath with the narrowest registers. Compilation widens them if range
    #: analysis requires it.
    initial_datapaths: tuple[Datapath, ...]
    #: The SHA-2 unit of the nonce generator, if the core has one.
    hash_config: Sha2Config | None = None

    @property
    def curve(self) -> Curve:
        """The first curve, which a request without an index selects."""
        return self.curves[0]

    @cached_property
    def _compiled(self) -> _CompiledCore:
        """The narrowest datapath on which range analysis proves that nothing overflows, and its microcode."""
        parts = list(self.initial_datapaths)
        for _ in range(_MAX_WIDTH_ATTEMPTS):
            datapath, targets = share_datapaths(parts)
            programs: list[Program] = []
            for index, (curve, target) in enumerate(zip(self.curves, targets, strict=True)):
                program = trace_core_program(curve, replace(self.program_config, radices=target.radices))
                try:
                    lower_program(program, target.machine)
                except RangeOverflow:
                    parts[index] = parts[index].widen_registers()
                else:
                    programs.append(program)
            if len(programs) == len(self.curves):
                program = link_curve_programs(self.curves, programs) if programs[1:] else programs[0]
                datapath = datapath.bind_program(program)
                return _CompiledCore(datapath, assemble_program(program, datapath.machine))
        raise Impossible(
            f"the program overflows its registers at each of {_MAX_WIDTH_ATTEMPTS} widths; "
            "try multiplier.ranges = lazy"
        )

    @cached_property
    def _control_store(self) -> ControlStore:
        return ControlStore(
            MicrocodeEncoding(self.microcode),
            has_parity=self.config.verify_after_sign,
            holds_sources=self.config.isolation,
        )

    @property
    def microcode(self) -> Microcode:
        return self._compiled.microcode

    @property
    def cycles_worst(self) -> int:
        return self.microcode.cycles_worst

    @property
    def interface(self) -> CoreInterface:
        return merge_interfaces([build_interface(curve, self.program_config.modes) for curve in self.curves])

    @property
    def program_key(self) -> Hashable:
        """A value that is equal for plans that can share one compilation. Reading it compiles nothing.

        Such plans can differ in the multiplier's internal structure, which decides only the guard bits and
        the value of Montgomery's R, and in `shared_storage`. Plain verifiers can also differ in the inverter,
        since `division_slacks` converts the cycles of a verification from one inverter to another.
        """
        inverter = None if self.config.is_plain_verifier else self.options.inverter
        config = replace(self.config, shared_storage=False)
        machine_keys = tuple(target.machine_key for target in share_datapaths(self.initial_datapaths)[1])
        return self.curves, self.program_config, config, machine_keys, inverter

    @property
    def traced_signals(self) -> list[TracedSignal]:
        """The instruction register and the operand address registers, which the leakage check traces."""
        addresses = self._compiled.datapath.list_traced_signals(self._control_store.encoding)
        return [INSTRUCTION_REGISTER, *addresses]

    @property
    def digit_signals(self) -> list[TracedSignal]:
        """The sequencer's port for each recoder's digit, which the leakage campaign observes."""
        recoders = range(len(self.microcode.program.recodings))
        return [TracedSignal(("sequencer", f"digit{index}")) for index in recoders]

    @property
    def phases_by_word(self) -> dict[int, str]:
        """The phase of each value of the instruction register."""
        phases = (instruction.phase for instruction in self.microcode.instructions)
        return dict(zip(self._control_store.encode_instructions(), phases, strict=True))

    @property
    def inventory(self) -> dict[str, int]:
        """The counts for the area model, which leave out the field multipliers, inverter and SHA-2 unit."""
        store, (datapath, microcode) = self._control_store, self._compiled
        encoding, program = store.encoding, microcode.program
        counts = datapath.count_resources(encoding)
        prime_bits = fmean(curve.p.bit_length() for curve in self.curves)
        # A recoder holds its scalars or, for the joint sparse form, a stack for each of a digit's 4 bits.
        recoder_bits = sum(
            (4 if recoding.needs_precomputation else recoding.scalar_count) * recoding.bits
            for recoding in program.recodings
        )
        # The nonce generator has three inputs, K, V and a digest. Its SHA-2 unit is measured.
        algorithms = self.hash_config.algorithms if self.hash_config else ()
        order_bits = max(curve.n.bit_length() for curve in self.curves)
        return counts | {
            "register_bits": counts["register_bits"] + recoder_bits,
            "multiplexer_bits": counts["multiplexer_bits"] + 2 * recoder_bits,
            "generator_bits": max((3 * (order_bits + each.digest_bits) for each in algorithms), default=0),
            "table_bits": round(len(encoding.constants + encoding.table_entries) * prime_bits),
            "microcode_bits": len(microcode.instructions) * store.layout.size,
            "key_sram_bits" if self.config.storage == "sram" else "key_store_bits": program.key_slot_count
            * program.words_per_key_slot
            * datapath.word_count
            * datapath.word_width,
        }

    def select_curve(self, request: OperationRequest, curve_index: int) -> OperationRequest:
        """Return `request` for the curve `curve_index`. With only one curve, that is `request` itself."""
        return CurveRequest(request, curve_index) if len(self.curves) > 1 else request

    def run_microcode(self, request: OperationRequest, keys: KeyCacheState | None = None) -> EmulationResult:
        """Return the result and the cycle count that the RTL gives for `request`, if no input is late.

        `keys` is the state of the key cache, which carries over between calls. By default it is empty.
        """
        return emulate_microcode(self.microcode, request, keys)

    def create_component(self) -> EcdsaCore:
        return EcdsaCore(self._control_store, self._compiled.datapath, self.hash_config)


def plan_core(
    curves: Curve | Sequence[Curve],
    multiplier_options: MultiplierOptions,
    inverter_options: InverterOptions,
    core_options: CoreOptions,
    variants: VariantTables = BUILT_IN_VARIANTS,
    hash_options: HashOptions = _DEFAULT_HASH_OPTIONS,
) -> CorePlan:
    """Resolve the three tables of options, and return the plan of that core on one or more `curves`.

    Raises `Impossible` if the options are invalid. The program is not compiled yet.
    """
    curves = (curves,) if isinstance(curves, Curve) else tuple(curves)
    is_word_serial = multiplier_options.architecture == resolve.WORD_SERIAL
    inverter_options = resolve.resolve_inverter_options(
        inverter_options, variants, is_word_serial=is_word_serial, signing=bool(core_options.signing)
    )
    has_divider = inverter_options.algorithm != resolve.FERMAT
    core_options = resolve_shared_core_options(
        core_options, curves, is_word_serial=is_word_serial, has_divider=has_divider
    )
    config = CoreConfig.from_options(core_options)
    program_config = _configure_program(
        curves[0], config, variants, has_divider, is_word_serial or config.mod_n_word > 0
    )

    datapaths: Sequence[Datapath]
    if is_word_serial:
        multiplier_options = resolve.resolve_word_serial_options(multiplier_options)
        datapath_class = SramDatapath if config.storage == "sram" else WordSerialDatapath
        datapaths = [
            datapath_class(choose_limb_format(curve, multiplier_options), config, curve.p) for curve in curves
        ]
    else:
        multiplier_options = resolve_shared_multiplier_options(multiplier_options, curves)
        datapaths = [
            _plan_full_width_datapath(curve, multiplier_options, inverter_options, config, variants)
            for curve in curves
        ]
        multiplier_options = max(datapaths, key=lambda datapath: datapath.curve.p).field_multiplier.options
    options = CoreOptionTables(multiplier_options, inverter_options, core_options)
    hash_config = None
    if needs_nonce_generator(core_options):
        hash_config = plan_sha2(
            [curve.n.bit_length() for curve in curves],
            resolve.resolve_hash_options(hash_options, multiplier_options),
        )
    return CorePlan(
        curves,
        options,
        config,
        replace(program_config, hash_timing=hash_config),
        tuple(datapaths),
        hash_config,
    )


def _plan_full_width_datapath(
    curve: Curve,
    multiplier_options: MultiplierOptions,
    inverter_options: InverterOptions,
    config: CoreConfig,
    variants: VariantTables,
) -> FullWidthDatapath:
    scalar_width = curve.n.bit_length()
    # Over F(p²), integers as wide as n are folded before they reach the multiplier.
    variant = create_multiplier(
        curve.p, multiplier_options, scalar_width if curve.degree == 1 else 0, variants.multipliers
    )
    replace(variant, squares=config.squarers > 0).check()
    inverter = None
    if inverter_options.algorithm != resolve.FERMAT:
        inverter = variants.inverters[str(inverter_options.algorithm)]((curve.p, curve.n), inverter_options)
    return FullWidthDatapath(
        curve, variant, inverter, config, max(variant.width, curve.field_bits, scalar_width)
    )


def _configure_program(
    curve: Curve, config: CoreConfig, variants: VariantTables, has_divider: bool, multiplies_mod_n: bool
) -> ProgramConfig:
    return ProgramConfig(
        method=ScalarMethod(config.method),
        window=config.window,
        base_window=config.base_window,
        formulas=variants.formulas[config.formulas],
        table=TableCoordinates(config.table),
        comparison=FinalComparison(config.comparison),
        endomorphism=config.endomorphism,
        teeth=config.teeth,
        base_teeth=config.base_teeth,
        combs=config.combs,
        known_keys=config.known_keys,
        fixed_key=resolve.decode_fixed_key(config.fixed_key, curve) if config.fixed_key else None,
        other_keys=config.other_keys,
        modes=config.mode_pins,
        compact_reconstruction=config.compact_reconstruction,
        sign_window=config.sign_window,
        sign_formulas=variants.formulas[config.sign_formulas],
        sign_teeth=config.sign_teeth,
        nonce=NonceSource(config.nonce),
        blinding=config.blinding,
        verify_after_sign=config.verify_after_sign,
        has_divider=has_divider,
        multiplies_mod_n=multiplies_mod_n,
    )
