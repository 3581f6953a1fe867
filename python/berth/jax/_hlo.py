"""The structure of an HloModuleProto, without its fused computations."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from jaxlib import _hlo

from ._declined import Declined
from ._layout import (
    HloComputationProto,
    HloInstructionProto,
    HloModuleProto,
    PrimitiveType,
    ShapeProto,
)
from ._wire import Message

ShapeIndex = tuple[int, ...]


@dataclass(eq=False)
class Instruction:
    id: int
    name: str
    opcode: str
    proto: Message
    owner: Computation
    parts: dict[ShapeIndex, bool]
    """The tuples and arrays of its result in pre-order, and whether each is an array."""
    operands: list[Instruction] = field(default_factory=list)
    callees: list[Computation] = field(default_factory=list)


@dataclass(eq=False)
class Computation:
    id: int
    name: str
    instructions: dict[str, Instruction] = field(default_factory=dict)
    caller: Instruction | None = None
    root: Instruction = field(init=False)


def _parts(shape: Message, index: ShapeIndex = ()) -> Iterator[tuple[ShapeIndex, bool]]:
    yield index, shape.number(ShapeProto.element_type) != PrimitiveType.TUPLE
    for position, element in enumerate(shape.messages(ShapeProto.tuple_shapes)):
        yield from _parts(element, (*index, position))


def _read_computation(proto: Message, earlier: dict[int, Computation]) -> Computation:
    made = Computation(proto.number(HloComputationProto.id), proto.text(HloComputationProto.name))
    by_id: dict[int, Instruction] = {}
    for item in proto.messages(HloComputationProto.instructions):
        instruction = Instruction(
            item.number(HloInstructionProto.id),
            item.text(HloInstructionProto.name),
            item.text(HloInstructionProto.opcode),
            item,
            made,
            dict(_parts(item.message(HloInstructionProto.shape))),
            [by_id[operand] for operand in item.numbers(HloInstructionProto.operand_ids)],
        )
        if instruction.opcode in ("call", "conditional", "while"):
            called = item.numbers(HloInstructionProto.called_computation_ids)
            instruction.callees = [earlier[callee] for callee in called]
        for callee in instruction.callees:
            callee.caller = instruction
        by_id[instruction.id] = made.instructions[instruction.name] = instruction
    made.root = by_id[proto.number(HloComputationProto.root_id)]
    return made


def read_computations(module: Message) -> dict[int, Computation]:
    """By id. XLA lists callees before their callers, and operands before their users."""
    found: dict[int, Computation] = {}
    for proto in module.messages(HloModuleProto.computations):
        if not proto.number(HloComputationProto.is_fusion_computation):
            computation = _read_computation(proto, found)
            found[computation.id] = computation
    return found


def require_flat(computations: dict[int, Computation], planned: Iterable[str]) -> None:
    """A plan gives each caller its own copy of a shared computation, which XLA would not run."""
    if not set(planned) <= {computation.name for computation in computations.values()}:
        raise Declined("one computation has several callers")


def to_text(module: bytes, *, large_constants: bool = False) -> str:
    """Without `large_constants` the text can be planned, but would compute other values."""
    options = _hlo.HloPrintOptions()
    options.print_large_constants = large_constants
    return str(_hlo.HloModule.from_serialized_hlo_module_proto(module).to_string(options))


def from_text(text: str) -> bytes:
    return bytes(_hlo.hlo_module_from_text(text).as_serialized_hlo_module_proto())
