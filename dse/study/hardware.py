"""The configuration that decides a design's RTL. With resolved options, equal hardware compares equal."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import ClassVar, Literal

from dse.errors import InputError
from dse.study.extensions import Extension, build_variant_tables, get_selected_extensions
from dse.study.schema import NO_BUS, OPTIONS, RESETS
from generators.bus.register_map import RegisterConfig
from generators.options import (
    CoreOptions,
    EngineOptions,
    HashOptions,
    InverterOptions,
    MultiplierOptions,
    OptionTable,
)
from generators.plan.core_plan import CorePlan, plan_core
from generators.plan.engine_plan import (
    HashPlan,
    plan_hash,
    plan_registers,
    resolve_engine_options,
)
from generators.plan.resolve import FERMAT, resolve_hash_options
from generators.plan.signing import needs_nonce_generator
from generators.plan.unit_plan import UnitPlan, plan_inverter, plan_multiplier
from generators.stream.packets import STREAM_BUS, PacketFormat
from generators.units.sha2 import Sha2Config, plan_sha2
from models.ecc.curves import Curve
from models.errors import Impossible

type HardwareConfig = CoreHardware | UnitHardware


@dataclass(frozen=True)
class _CurveHardware:
    #: In the order of `curve_select`. Only a core can have more than one.
    curves: tuple[Curve, ...]

    @property
    def curve(self) -> Curve:
        """The first curve, which a request without an index selects."""
        return self.curves[0]


@dataclass(frozen=True)
class UnitHardware(_CurveHardware):
    """A multiplier, an inverter or a SHA-2 unit that is measured on its own."""

    unit_options: MultiplierOptions | InverterOptions | HashOptions
    #: The user-defined variants that the options name.
    extensions: tuple[Extension, ...] = ()
    reset: ClassVar[str] = RESETS[0]
    bus: ClassVar[None] = None

    @property
    def kind(self) -> Literal["multiplier", "inverter", "hash"]:
        if isinstance(self.unit_options, HashOptions):
            return "hash"
        return "multiplier" if isinstance(self.unit_options, MultiplierOptions) else "inverter"

    @property
    def options(self) -> dict[str, object]:
        """The options that are set, by dotted key."""
        return _flatten_options(self.kind, self.unit_options)

    @property
    def plan(self) -> UnitPlan | HashPlan:
        """The generator's plan. Reading it can raise `Impossible`."""
        if len(self.curves) > 1:
            raise Impossible(
                f"kind = {self.kind} measures a unit for one modulus, not for {len(self.curves)} curves; "
                "set kind = core, or sweep a list of curves"
            )
        if isinstance(self.unit_options, HashOptions):
            return plan_hash(self.curve, self.unit_options)
        variants = build_variant_tables(self.extensions)
        if isinstance(self.unit_options, MultiplierOptions):
            return plan_multiplier(self.curve, self.unit_options, variants)
        return plan_inverter(self.curve, self.unit_options, variants)

    def resolve_options(self) -> UnitHardware:
        """Return it with defaults filled in, and keys that do not apply unset. Raises `Impossible`."""
        return replace(self, unit_options=self.plan.options)


@dataclass(frozen=True)
class CoreHardware(_CurveHardware):
    """A core, with its reset style and its bus wrapper."""

    multiplier: MultiplierOptions
    inverter: InverterOptions
    core: CoreOptions
    #: The user-defined variants that the options name.
    extensions: tuple[Extension, ...] = ()
    reset: str = RESETS[0]
    bus: str | None = None
    engine: EngineOptions = field(default_factory=EngineOptions)
    hash: HashOptions = field(default_factory=HashOptions)
    kind: ClassVar[Literal["core"]] = "core"

    @property
    def options(self) -> dict[str, object]:
        """The options that are set, by dotted key."""
        return {
            **_flatten_options("multiplier", self.multiplier),
            **_flatten_options("inverter", self.inverter),
            **_flatten_options("core", self.core),
            **_flatten_options("engine", self.engine),
            **_flatten_options("hash", self.hash),
        }

    @property
    def plan(self) -> CorePlan:
        """The generator's plan. Reading it can raise `Impossible`."""
        return _plan_cached_core(self.drop_wrapper())

    @property
    def hash_config(self) -> Sha2Config | None:
        """The SHA-2 unit that `engine.hash` adds."""
        options = resolve_hash_options(self.hash, self.multiplier)
        return (
            plan_sha2([curve.n.bit_length() for curve in self.curves], options) if self.engine.hash else None
        )

    @property
    def register_config(self) -> RegisterConfig:
        """The register block of a bus other than a stream."""
        return plan_registers(self.plan, self.hash_config)

    @property
    def has_stream(self) -> bool:
        return self.bus == STREAM_BUS

    @property
    def has_registers(self) -> bool:
        return bool(self.bus) and not self.has_stream

    @property
    def core_count(self) -> int:
        return self.engine.cores or 1

    @property
    def packet_format(self) -> PacketFormat:
        """The codec of its requests and responses on a stream."""
        plan = self.plan
        return PacketFormat(
            plan.curves, plan.interface, plan.program_config.required_key, bool(self.engine.hash)
        )

    def drop_wrapper(self) -> CoreHardware:
        """Return it with no bus and the default reset, neither of which affects its program or its cycles."""
        hash_options = self.hash if needs_nonce_generator(self.core) else HashOptions()
        return replace(self, reset=RESETS[0], bus=None, engine=EngineOptions(), hash=hash_options)

    def resolve_options(self) -> CoreHardware:
        """Return it with defaults filled in, and keys that do not apply unset. Raises `Impossible`."""
        multiplier, inverter, core = self.plan.options
        engine = resolve_engine_options(self.engine, self.bus)
        has_hash = engine.hash or needs_nonce_generator(core)
        hash_options = resolve_hash_options(self.hash, multiplier) if has_hash else HashOptions()
        return replace(
            self, multiplier=multiplier, inverter=inverter, core=core, engine=engine, hash=hash_options
        )

    def list_units(self) -> list[UnitHardware]:
        """Return the multiplier and, unless it inverts by a subroutine, the inverter of its largest curve."""
        largest_curve = max(self.curves, key=lambda curve: curve.p)
        units, has_inverter = [], self.inverter.algorithm != FERMAT
        for options in (self.multiplier, self.inverter) if has_inverter else (self.multiplier,):
            values = vars(options).values()
            extensions = tuple(extension for extension in self.extensions if extension.name in values)
            units.append(UnitHardware((largest_curve,), options, extensions).resolve_options())
        return units


def build_hardware(kind: str, curves: tuple[Curve, ...], settings: Mapping[str, object]) -> HardwareConfig:
    """Return unresolved hardware of `kind` from `settings` by dotted key. Keys of other kinds are ignored."""

    def build_options[T](table: str, options_type: type[T]) -> T:
        options = (OPTIONS[key] for key in settings if key in OPTIONS)
        return options_type(
            **{option.name: settings[option.key] for option in options if option.table == table}
        )

    multiplier = build_options("multiplier", MultiplierOptions)
    inverter = build_options("inverter", InverterOptions)
    engine, hash_options = build_options("engine", EngineOptions), build_options("hash", HashOptions)
    bus = None if settings["bus"] == NO_BUS else str(settings["bus"])
    by_kind: dict[str, HardwareConfig] = {
        "multiplier": UnitHardware(curves, multiplier),
        "inverter": UnitHardware(curves, inverter),
        "hash": UnitHardware(curves, hash_options),
        "core": CoreHardware(
            curves,
            multiplier,
            inverter,
            build_options("core", CoreOptions),
            (),
            str(settings["reset"]),
            bus,
            engine,
            hash_options,
        ),
    }
    return replace(by_kind[kind], extensions=get_selected_extensions(by_kind[kind].options))


def require_core(hardware: HardwareConfig, purpose: str) -> CoreHardware:
    """Return `hardware` if it is a core. Otherwise raise an `InputError` that says `purpose` needs one."""
    if isinstance(hardware, UnitHardware):
        raise InputError(f'{purpose} needs kind = "core", but this design has kind = "{hardware.kind}"')
    return hardware


def _flatten_options(table: str, options: OptionTable) -> dict[str, object]:
    return {f"{table}.{key}": value for key, value in vars(options).items() if value is not None}


# A plan keeps its compiled program, which the jobs of one design then share.
@lru_cache(maxsize=16)
def _plan_cached_core(hardware: CoreHardware) -> CorePlan:
    variants = build_variant_tables(hardware.extensions)
    return plan_core(
        hardware.curves, hardware.multiplier, hardware.inverter, hardware.core, variants, hardware.hash
    )
