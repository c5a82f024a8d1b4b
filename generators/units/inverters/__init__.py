"""Modular inverters. To add an algorithm, add a module here and an entry in `ALGORITHMS`."""

from generators.units.inverters.base import Inverter
from generators.units.inverters.binary_gcd import BinaryGcd
from generators.units.inverters.compact_binary import CompactBinary
from generators.units.inverters.divstep import Divstep
from generators.units.inverters.jump_divstep import JumpDivstep
from generators.units.inverters.kaliski import Kaliski
from generators.units.inverters.radix_4 import Radix4

ALGORITHMS: dict[str, type[Inverter]] = {
    "compact-binary": CompactBinary,
    "binary-gcd": BinaryGcd,
    "radix-4": Radix4,
    "kaliski": Kaliski,
    "divstep": Divstep,
    "jump-divstep": JumpDivstep,
}
