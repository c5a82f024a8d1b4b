"""The disassembly of microcode, and the names of its operands and conditions."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import assert_never

from models.compiler.microcode import Instruction, Microcode
from models.compiler.schedule import ScheduledOp
from models.ir import conditions
from models.ir import operands as ir
from models.ir.ops import (
    AcceptInput,
    AdvanceRecoder,
    GeneratorOp,
    KeyCacheOp,
    LoadLoopCounter,
    Op,
    Product,
    Sum,
)

type SymbolTable = Mapping[ir.Operand | ir.Destination, str]
type OperandFormatter = Callable[[ir.Operand | ir.Destination], str]

_MAX_DECIMAL = 4095


def disassemble_microcode(microcode: Microcode) -> list[str]:
    """Return one line of ASCII text for each instruction of `microcode`, in address order.

    A line has the phase in brackets and then, separated by semicolons, the operations that the instruction
    issues, its idle cycles, and its branch or verdict. Otherwise execution continues at the next address.
    """
    names, format_value = (
        name_conditions(microcode),
        partial(format_operand, symbols=microcode.program.symbols),
    )
    return [
        _disassemble_instruction(*item, names, format_value) for item in enumerate(microcode.instructions)
    ]


def format_expression(op: Op, format_value: OperandFormatter, is_alternative: bool = False) -> str:
    """Return the value of the `Product` or `Sum` `op`, with `format_value` for each operand.

    If `is_alternative`, a conditional sum has the coefficients that apply while its selector holds.
    """
    operands = list(map(format_value, op.operands))
    if isinstance(op, Product):
        return format_terms([1, op.addend_coefficient], [f"{operands[0]}*{operands[1]}", operands[-1]])
    assert isinstance(op, Sum)
    return format_terms(op.coefficient_sets[is_alternative], operands)


def format_terms(coefficients: Sequence[int], terms: Sequence[str]) -> str:
    """Return the linear combination of `terms` with `coefficients`, such as `a - 2*b`."""
    text = " ".join(
        f"{'-' if k < 0 else '+'} {f'{abs(k)}*' * (abs(k) > 1)}{term}"
        for k, term in zip(coefficients, terms, strict=True)
        if k
    )
    return text.removeprefix("+ ") or "0"


def format_operand(operand: ir.Operand | ir.Destination, symbols: SymbolTable | None = None) -> str:
    """Return the name of `operand`, from `symbols` if it is there. A wide constant is abbreviated."""
    if symbols and operand in symbols:
        return symbols[operand]
    match operand:
        case int():
            digits = f"{abs(operand):x}"
            digits = digits if len(digits) <= 12 else f"{digits[:6]}..{digits[-4:]}"
            return str(operand) if abs(operand) <= _MAX_DECIMAL else f"{'-' * (operand < 0)}0x{digits}"
        case ir.VirtualRegister(index):
            return f"r{index}"
        case ir.Flag(index):
            return f"flag{index}"
        case ir.UnitRegister():
            return operand.identifier
        case ir.InputSlice(name) | ir.OutputSlice(name):
            return name
        case ir.TableLookup(entries, recoder, stride):
            is_constant = all(isinstance(entry, int) for entry in entries)
            table = "table" if is_constant else f"({', '.join(map(format_operand, entries))})"
            return f"{table}[{format_terms([stride, 1], ['counter', f'digit{recoder}'])}]"
        case ir.KeyCacheWord(base, stride, recoder):
            terms = [str(base), "counter", f"digit{recoder}"]
            return f"key_cache[{format_terms([1, stride, recoder is not None], terms)}]"
        case ir.RecoderScalar(recoder, lane):
            return f"recoder{recoder}.scalar{lane}"
        case ir.DividerNumerator():
            return "numerator"
        case ir.DividerDenominator():
            return "denominator"
        case _:
            assert_never(operand)


def name_conditions(microcode: Microcode) -> dict[conditions.Condition, str]:
    """Return a distinct identifier for each condition that a branch or a sum of `microcode` tests."""
    ops = (scheduled.op for instruction in microcode.instructions for scheduled in instruction.scheduled_ops)
    tested = [instruction.condition for instruction in microcode.instructions]
    tested += [op.selector for op in ops if isinstance(op, Sum)]
    distinct = list(dict.fromkeys(filter(None, tested)))
    masks = [condition.mask for condition in distinct if isinstance(condition, conditions.CounterBitSet)]
    return {condition: _name_condition(condition, masks) for condition in distinct}


def _name_condition(condition: conditions.Condition, masks: Sequence[int]) -> str:
    match condition:
        case ir.Flag(index):
            return f"flag{index}"
        case conditions.InputValid(port):
            return f"{port}_valid"
        case conditions.ModePinHigh(pin):
            return f"{pin}_mode"
        case conditions.CurveSelected(curve_index):
            return f"curve{curve_index}"
        case conditions.DigitNonzero(recoder):
            return f"digit{recoder}_nonzero"
        case conditions.DigitNegative(recoder):
            return f"digit{recoder}_negative"
        case conditions.CounterBitSet(mask):
            return f"mask{masks.index(mask)}_bit"
        case conditions.LoopContinues():
            return "loop_continues"
        case conditions.OperationStarted():
            return "request_pending"
        case conditions.KeySlotValid():
            return "key_slot_valid"
        case conditions.DividerIdle():
            return "divider_idle"
        case conditions.GeneratorIdle():
            return "generator_idle"
        case _:
            assert_never(condition)


def _disassemble_instruction(
    address: int,
    instruction: Instruction,
    names: Mapping[conditions.Condition, str],
    format_value: OperandFormatter,
) -> str:
    parts = [_disassemble_op(scheduled, names, format_value) for scheduled in instruction.scheduled_ops]
    if instruction.cycles > 1:
        parts.append(f"idle {instruction.cycles - 1}")
    if instruction.verdict is not None:
        parts.append(f"halt {'pass' if instruction.verdict else 'fail'}")
    elif instruction.condition:
        condition = names[instruction.condition]
        parts.append(f"if {condition} goto {instruction.taken} else {instruction.fallthrough}")
    elif instruction.fallthrough != address + 1:
        parts.append(f"goto {instruction.fallthrough}")
    return f"[{instruction.phase}] {'; '.join(parts) or 'nop'}"


def _disassemble_op(
    scheduled: ScheduledOp, names: Mapping[conditions.Condition, str], format_value: OperandFormatter
) -> str:
    match op := scheduled.op:
        case AcceptInput():
            return f"accept {op.port}"
        case AdvanceRecoder():
            return f"{'prepare' if op.is_preparing else 'step'} recoder{op.recoder}"
        case KeyCacheOp():
            return f"key_cache {op.action}"
        case GeneratorOp():
            return f"generator {op.script.name}"
        case LoadLoopCounter():
            return f"counter = {op.initial_value}"
    assert scheduled.unit
    assert op.destination
    value = format_expression(op, format_value)
    if isinstance(op, Sum) and op.selector:
        value = f"{names[op.selector]} ? {format_expression(op, format_value, True)} : {value}"
    if isinstance(op, Product) and op.radix > 1:
        value = f"R^-1*{value}"
    if isinstance(op, Product | Sum) and op.modulus:
        value += f" (mod {format_value(op.modulus)})"
    if isinstance(op.destination, ir.Flag):
        value = f"({value}) < 0"
    return f"{scheduled.unit.name}: {format_value(op.destination)} = {value}"
