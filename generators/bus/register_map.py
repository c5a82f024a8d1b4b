"""The register map: the one source of the hardware, the SystemRDL, the C header and the datasheet."""

import zlib
from dataclasses import dataclass
from typing import Literal, NamedTuple

from amaranth import Value

from generators.units.sha2 import Sha2Config
from models.ecc.curves import Curve
from models.ir.interface import CoreInterface
from models.programs.operations import MODE_PINS, MSG_HASH

WORD_BITS, WORD_BYTES = 32, 4
ADDRESS_BITS = 12

#: The values of VERDICT. Any two differ in at least 16 bits.
NO_VERDICT, ACCEPT, REJECT = 0, 0x5AC3_96E1, 0xA53C_691E
#: The values of ID and VERSION.
CORE_ID = int.from_bytes(b"ECDS")
MAJOR_VERSION, MINOR_VERSION = 1, 1
VERSION = MAJOR_VERSION << 16 | MINOR_VERSION
#: The cycles of an abort before the core's zeroization begins, and until its last write is stored.
_RESET_CYCLES = 4

#: Read-only, write-only, read-write, or readable and write-1-to-clear.
type RegisterAccess = Literal["read", "write", "both", "clear"]
#: When a write-only register can be written: unless BUSY, while MESSAGE_OPEN, or at any time.
type WriteCondition = Literal["idle", "message", "always"]


class RegisterField(NamedTuple):
    """`width` bits of a register, from bit `low` up."""

    name: str
    low: int
    width: int
    doc: str

    def extract_from(self, word: Value) -> Value:
        return word[self.low : self.low + self.width]


class BusRegister(NamedTuple):
    """One word at the byte address `offset`, or a number of `bits` bits, least significant word first."""

    name: str
    offset: int
    access: RegisterAccess
    doc: str
    fields: tuple[RegisterField, ...] = ()
    bits: int = WORD_BITS
    writable: WriteCondition = "idle"

    @property
    def words(self) -> int:
        return -(-self.bits // WORD_BITS)

    def get_field(self, name: str) -> RegisterField:
        return next(field for field in self.fields if field.name == name)


#: The register for each number on each port. Its offset is the same in every core that has the port.
PORT_REGISTERS = {
    "pub_key": ("KEY_X", "KEY_Y"),
    "msg_hash": ("HASH",),
    "msg_sign": ("SIG_R", "SIG_S"),
    "priv_key": ("PRIV_KEY",),
    "nonce": ("NONCE",),
    "ca_key": ("CA_X", "CA_Y"),
    "signature": ("OUT_R", "OUT_S"),
    "key_out": ("OUT_X", "OUT_Y"),
}
#: The bytes between the offsets of consecutive number registers.
_NUMBER_STRIDE = 0x100


@dataclass(frozen=True)
class RegisterConfig:
    """A register block for a core with `interface`, which serves `curves`."""

    interface: CoreInterface
    curves: tuple[Curve, ...]
    #: The bound on the cycles of an operation, from which the driver has its timeout.
    cycles_worst: int
    #: The cycles for which the core wipes its secrets after a reset.
    zeroization_cycles: int = 0
    #: The SHA-2 unit, if operations can take a message.
    hash_config: Sha2Config | None = None

    @property
    def abort_cycles(self) -> int:
        """The cycles for which BUSY is high after an abort: the resets, then both kinds of zeroization."""
        return _RESET_CYCLES + self.zeroization_cycles + Sha2Config.CLEAR_CYCLES

    @property
    def message_cycles(self) -> int:
        """A bound on the cycles for which a write waits, and from MESSAGE_END until the core has the hash."""
        if not (config := self.hash_config):
            return 0
        # One block may be in progress, and padding can add two more.
        hash_cycles = max(config.count_cycles(each, 2 * each.block_bytes) for each in config.algorithms)
        return config.CLEAR_CYCLES + hash_cycles

    @property
    def fingerprint(self) -> int:
        """The value of FINGERPRINT."""
        curves = [(curve.p, curve.a, curve.b, curve.gx, curve.gy, curve.n) for curve in self.curves]
        layout = [
            (name, register.offset, register.bits, [(field.name, field.low) for field in register.fields])
            for name, register in build_register_map(self).items()
        ]
        return zlib.crc32(repr((curves, layout, self.cycles_worst)).encode())


def build_register_map(config: RegisterConfig) -> dict[str, BusRegister]:
    """Return the registers of `config`, by name, in order of offset."""
    registers = [*_list_control_registers(config), *_list_number_registers(config.interface)]
    if config.hash_config:
        registers += _list_message_registers(config.interface)
    return {register.name: register for register in sorted(registers, key=lambda register: register.offset)}


def _list_control_registers(config: RegisterConfig) -> list[BusRegister]:
    command = [
        RegisterField("START", 0, 1, "Start an operation"),
        *(
            RegisterField(pin.upper(), 1 + MODE_PINS.index(pin), 1, f"The core's pin `{pin}`")
            for pin in config.interface.modes
        ),
    ]
    status = [
        RegisterField("BUSY", 0, 1, "An operation or an abort is in progress"),
        RegisterField("REFUSED", 1, 1, "A write was refused since the last operation started"),
    ]
    if config.hash_config:
        command.append(
            RegisterField("MESSAGE", 7, 1, "Hash the message that follows, in place of using HASH")
        )
        status += [
            RegisterField("MESSAGE_OPEN", 2, 1, "The operation awaits MESSAGE_DATA or MESSAGE_END"),
            RegisterField(
                "MESSAGE_FULL", 3, 1, "The SHA-2 unit has not taken the last word, so a write would wait"
            ),
        ]
    if len(config.curves) > 1:
        command.append(
            RegisterField("CURVE", 8, 3, "The index of the curve. An index with no curve is a reject")
        )
    interrupts = (RegisterField("DONE", 0, 1, "An operation has completed"),)
    verdict_doc = (
        f"{ACCEPT:#010x} for accept or success, {REJECT:#010x} for reject or refusal. It is 0 from an abort, "
        "or a write to COMMAND or to a number, until the next operation completes"
    )
    version = (
        RegisterField("MINOR", 0, 16, "It increases when registers are added"),
        RegisterField("MAJOR", 16, 16, "It increases when a register changes incompatibly"),
    )
    abort = (RegisterField("REQUEST", 0, 1, "End any operation with no verdict, and wipe all secrets"),)
    sequence = (RegisterField("COUNT", 0, 16, "It wraps around"),)
    return [
        BusRegister("COMMAND", 0x00, "write", "Refused while BUSY", tuple(command)),
        BusRegister("STATUS", 0x04, "read", "The state of the core", tuple(status)),
        BusRegister("VERDICT", 0x08, "read", verdict_doc),
        BusRegister("IRQ_ENABLE", 0x0C, "both", "Which pending interrupts raise `irq`", interrupts),
        BusRegister(
            "IRQ_PENDING", 0x10, "clear", "Interrupts. A start or an abort clears them too", interrupts
        ),
        BusRegister("ID", 0x14, "read", f"{CORE_ID:#010x}, which is `ECDS` in ASCII"),
        BusRegister(
            "VERSION", 0x18, "read", f"The register map's version, {MAJOR_VERSION}.{MINOR_VERSION}", version
        ),
        BusRegister(
            "FINGERPRINT", 0x1C, "read", "A CRC-32 of the curves, the register map and the worst-case cycles"
        ),
        BusRegister("ABORT", 0x20, "write", "Allowed while BUSY", abort, writable="always"),
        BusRegister("SEQUENCE", 0x24, "read", "The number of starts and aborts since reset", sequence),
    ]


def _list_message_registers(interface: CoreInterface) -> list[BusRegister]:
    end = (
        RegisterField("DATA", 0, 24, "The last bytes, the first in bits 7:0"),
        RegisterField("COUNT", 24, 2, "The number of those bytes"),
    )
    refusal = "Refused unless MESSAGE_OPEN"
    data_doc = f"The message's next four bytes, the first in bits 7:0. {refusal}"
    digest_doc = "The message's digest, truncated as the core took it; 0 without a verdict on a message"
    return [
        BusRegister("MESSAGE_DATA", 0x30, "write", data_doc, writable="message"),
        BusRegister("MESSAGE_END", 0x34, "write", f"Ends the message. {refusal}", end, writable="message"),
        BusRegister("DIGEST", 0xE00, "read", digest_doc, bits=sum(interface.inputs[MSG_HASH])),
    ]


def _list_number_registers(interface: CoreInterface) -> list[BusRegister]:
    all_names = [name for names in PORT_REGISTERS.values() for name in names]
    registers = []
    for port, widths in {**interface.inputs, **interface.outputs}.items():
        access: RegisterAccess
        if port in interface.inputs:
            access, doc = "write", f"For `{port}`. Refused while BUSY"
        else:
            access, doc = "read", f"From `{port}`; 0 without an accept"
        for name, bits in zip(PORT_REGISTERS[port], widths, strict=True):
            offset = _NUMBER_STRIDE * (1 + all_names.index(name))
            registers.append(BusRegister(name, offset, access, doc, bits=bits))
    return registers
