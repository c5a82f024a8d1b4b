"""The architectural state behind operands, destinations and conditions: the basis of dependence analysis."""

from typing import Literal, NamedTuple, assert_never

from models.ir.conditions import (
    Condition,
    CounterBitSet,
    CurveSelected,
    DigitNegative,
    DigitNonzero,
    DividerIdle,
    GeneratorIdle,
    InputValid,
    KeySlotValid,
    LoopContinues,
    ModePinHigh,
    OperationStarted,
)
from models.ir.operands import (
    QUOTIENT,
    Destination,
    DividerDenominator,
    DividerNumerator,
    Flag,
    InputSlice,
    KeyCacheWord,
    Operand,
    OutputSlice,
    RecoderScalar,
    TableLookup,
    UnitRegister,
    VirtualRegister,
)


class UnitState(NamedTuple):
    """State outside the register file. `instance` is the index of a recoder or the name of a port."""

    kind: Literal[
        "loop counter", "key cache", "divider", "generator", "recoder scalars", "recoder digit", "handshake"
    ]
    instance: int | str = 0


LOOP_COUNTER = UnitState("loop counter")
KEY_CACHE = UnitState("key cache")
DIVIDER = UnitState("divider")
GENERATOR = UnitState("generator")

#: Two operations that access one resource keep their order, unless both only read it.
type Resource = VirtualRegister | Flag | OutputSlice | UnitRegister | UnitState


def get_resources(operand: Operand | Destination | Condition | None) -> list[Resource]:
    """Return the resources that an access to `operand` involves, including those of its address."""
    resources: list[Resource]
    match operand:
        case VirtualRegister() | Flag() | OutputSlice():
            return [operand]
        case None | int() | InputValid() | ModePinHigh() | CurveSelected() | OperationStarted():
            return []
        case TableLookup(entries, recoder, stride):
            resources = [entry for entry in entries if isinstance(entry, VirtualRegister)]
            resources.append(UnitState("recoder digit", recoder))
            return [*resources, LOOP_COUNTER] if stride else resources
        case KeyCacheWord(_, stride, recoder):
            resources = [KEY_CACHE, LOOP_COUNTER] if stride else [KEY_CACHE]
            return resources if recoder is None else [*resources, UnitState("recoder digit", recoder)]
        case KeySlotValid():
            return [KEY_CACHE]
        case UnitRegister(name, part):
            return [OutputSlice(name, part) if operand.is_output else operand]
        case GeneratorIdle():
            return [GENERATOR]
        case InputSlice():
            return [DIVIDER] if operand == QUOTIENT else []
        case DividerNumerator() | DividerDenominator() | DividerIdle():
            return [DIVIDER]
        case RecoderScalar(recoder):
            return [UnitState("recoder scalars", recoder)]
        case DigitNonzero(recoder) | DigitNegative(recoder):
            return [UnitState("recoder digit", recoder)]
        case CounterBitSet() | LoopContinues():
            return [LOOP_COUNTER]
        case _:
            assert_never(operand)
