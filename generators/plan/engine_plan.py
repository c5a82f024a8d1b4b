"""The options of what surrounds a core, and the plan of a SHA-2 unit that is measured on its own."""

from dataclasses import dataclass, replace
from typing import ClassVar, Literal

from generators.bus.register_map import RegisterConfig
from generators.options import EngineOptions, HashOptions
from generators.plan.core_plan import CorePlan
from generators.stream.packets import STREAM_BUS
from generators.units.sha2 import Sha2Config, Sha2Unit, plan_sha2
from models.arithmetic.sha2 import Sha2Algorithm
from models.ecc.curves import Curve
from models.errors import Impossible

#: The length of the message that one operation of a SHA-2 unit hashes, wherever it is timed.
TIMED_MESSAGE_BYTES = 256


@dataclass(frozen=True)
class HashPlan:
    """A SHA-2 unit. One operation is a message of `TIMED_MESSAGE_BYTES` under `timed_algorithm`."""

    config: Sha2Config
    kind: ClassVar[Literal["hash"]] = "hash"

    @property
    def options(self) -> HashOptions:
        """The resolved options."""
        names = " + ".join(algorithm.name for algorithm in self.config.algorithms)
        return HashOptions(self.config.architecture, names)

    @property
    def timed_algorithm(self) -> Sha2Algorithm:
        """The slowest of the unit's algorithms."""
        config = self.config
        return max(
            config.algorithms, key=lambda algorithm: config.count_cycles(algorithm, TIMED_MESSAGE_BYTES)
        )

    @property
    def latency(self) -> int:
        return self.config.count_cycles(self.timed_algorithm, TIMED_MESSAGE_BYTES)

    @property
    def interval(self) -> int:
        """The next message can start in the first cycle with `done` high."""
        return self.latency

    def create_component(self) -> Sha2Unit:
        return Sha2Unit(self.config)


def plan_hash(curve: Curve, options: HashOptions) -> HashPlan:
    """Return the plan of a unit with `options`, by default for the algorithm of `curve`."""
    return HashPlan(plan_sha2([curve.n.bit_length()], options))


def plan_registers(plan: CorePlan, hash_config: Sha2Config | None) -> RegisterConfig:
    """Return the register block for the core of `plan`, with the SHA-2 unit of `hash_config` if any."""
    zeroization_cycles = plan.microcode.zeroization_cycles if plan.interface.has_secrets else 0
    return RegisterConfig(plan.interface, plan.curves, plan.cycles_worst, zeroization_cycles, hash_config)


def resolve_engine_options(options: EngineOptions, bus: str | None) -> EngineOptions:
    """Return `options` with the defaults for `bus`. Raises `Impossible` if `bus` cannot serve them."""
    if options.hash and not bus:
        raise Impossible("engine.hash needs a bus to carry the message; set bus, as in bus = axi4-lite")
    if (options.cores or 1) > 1 and bus != STREAM_BUS:
        raise Impossible(
            f"engine.cores = {options.cores} needs bus = {STREAM_BUS}; other buses serve one core"
        )
    return replace(
        options,
        hash=bool(options.hash) if bus else None,
        cores=(options.cores or 1) if bus == STREAM_BUS else None,
    )
