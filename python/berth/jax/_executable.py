"""Reading and writing a serialized XLA CPU executable: its thunks, and where XLA put each value."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from .._module import InPlacePair, Module, parse_text
from . import _hlo
from ._declined import Declined
from ._hlo import Computation, Instruction, ShapeIndex
from ._layout import (
    THUNK_BODIES,
    Assigned,
    BufferAllocationProto,
    BufferAllocationSliceProto,
    BufferAssignmentProto,
    CompilationResultProto,
    ExecutableAndOptionsProto,
    HloInstructionProto,
    HloModuleProto,
    HloModuleProtoWithConfig,
    InfoProto,
    Location,
    LogicalBufferProto,
    ThunkProto,
    ThunkSequenceProto,
)
from ._wire import Message, read_varint


class Slice(NamedTuple):
    """Bytes of one of XLA's allocations."""

    allocation: int
    offset: int
    size: int

    @staticmethod
    def read(proto: Message) -> Slice:
        return Slice(
            proto.number(BufferAllocationSliceProto.buffer_allocation_index),
            proto.number(BufferAllocationSliceProto.offset),
            proto.number(BufferAllocationSliceProto.size),
        )

    def write(self, proto: Message) -> Message:
        proto.put(BufferAllocationSliceProto.buffer_allocation_index, [self.allocation])
        proto.put(BufferAllocationSliceProto.offset, [self.offset])
        return proto.put(BufferAllocationSliceProto.size, [self.size])

    def overlaps(self, other: Slice) -> bool:
        start = max(self.offset, other.offset)
        end = min(self.offset + self.size, other.offset + other.size)
        return self.allocation == other.allocation and start < end


class Thunk:
    """One unit of work of XLA's runtime. An instruction has none, one or several."""

    def __init__(self, proto: Message) -> None:
        self.proto = proto
        self.instruction = proto.message(ThunkProto.info).text(InfoProto.op_name)
        fields = proto.fields() - {ThunkProto.kind, ThunkProto.info}
        if len(fields) != 1 or not fields <= THUNK_BODIES.keys():
            kind = proto.text(ThunkProto.kind)
            raise Declined(f"'{self.instruction}' runs as a {kind} thunk, which berth cannot edit")
        (field,) = fields
        body, layout = proto.message(field), THUNK_BODIES[field]
        self.slices = [found for path in layout.slices for found in body.messages(*path)]
        self.sequences = [found for nested in layout.sequences for found in body.messages(nested)]


def thunks_of(sequence: Message) -> list[Thunk]:
    return [Thunk(proto) for proto in sequence.messages(ThunkSequenceProto.thunks)]


# They pass values on, or have them from the start.
WITHOUT_THUNKS = {
    "add-dependency",
    "after-all",
    "bitcast",
    "constant",
    "domain",
    "get-tuple-element",
    "opt-barrier",
    "parameter",
    "tuple",
}


def _forwarded_from(holder: Instruction, index: ShapeIndex) -> tuple[Instruction, ShapeIndex]:
    """One step back from a position that defines no value."""
    caller = holder.owner.caller
    match holder.opcode:
        case "tuple" if index:
            return holder.operands[index[0]], index[1:]
        case "get-tuple-element":
            element = holder.proto.number(HloInstructionProto.tuple_index)
            return holder.operands[0], (element, *index)
        case "call" | "conditional":
            return holder.callees[0].root, index
        case "parameter" if caller and caller.opcode == "conditional":
            return caller.operands[1 + caller.callees.index(holder.owner)], index
        case "parameter" if caller:
            return caller.operands[holder.proto.number(HloInstructionProto.parameter_number)], index
        case "add-dependency" | "bitcast" | "copy" | "domain" | "opt-barrier" | "while":
            return holder.operands[0], index
    raise Declined(f"XLA's assignment has no place for '{holder.name}'")


def serialize(compiled: Any) -> bytes:
    loaded = compiled.runtime_executable()
    return bytes(loaded.client.serialize_executable(loaded))


class Executable:
    """Edits to its messages show in `bytes(executable)`."""

    def __init__(self, serialized: bytes) -> None:
        header_size, start = read_varint(serialized, 0)
        self._header = serialized[: start + header_size]
        self._outer = Message(memoryview(serialized)[start + header_size :])
        result = self._outer.message(ExecutableAndOptionsProto.serialized_executable)
        module = result.message(
            CompilationResultProto.hlo_module, HloModuleProtoWithConfig.hlo_module
        )
        self.text = _hlo.to_text(bytes(module))
        self.computations = _hlo.read_computations(module)
        self.entry = self.computations[module.number(HloModuleProto.entry_computation_id)]
        self.sequence = result.message(CompilationResultProto.thunk_sequence)
        self._assignment = result.message(CompilationResultProto.buffer_assignment)
        self.allocations = self._assignment.messages(BufferAssignmentProto.buffer_allocations)
        self.has_code = CompilationResultProto.compiled_symbols in result.fields()
        self._slices = dict(self._read_definitions())

    def __bytes__(self) -> bytes:
        return self._header + bytes(self._outer)

    def _read_definitions(self) -> Iterator[tuple[tuple[int, ShapeIndex], Slice]]:
        places = {
            row.number(Assigned.logical_buffer_id): Slice(
                allocation.number(BufferAllocationProto.index),
                row.number(Assigned.offset),
                row.number(Assigned.size),
            )
            for allocation in self.allocations
            for row in allocation.messages(BufferAllocationProto.assigned)
        }
        for value in self._assignment.messages(BufferAssignmentProto.logical_buffers):
            at = value.message(LogicalBufferProto.defined_at)
            position = at.number(Location.instruction_id), tuple(at.numbers(Location.shape_index))
            yield position, places[value.number(LogicalBufferProto.id)]

    def slice_of(self, holder: Instruction, index: ShapeIndex) -> Slice:
        """Where XLA put this part of an instruction's result."""
        while (holder.id, index) not in self._slices:
            holder, index = _forwarded_from(holder, index)
        return self._slices[holder.id, index]

    def arrays_of(self, holder: Instruction) -> Iterator[tuple[int, Slice]]:
        """The ordinal and the slice of each array of an instruction's result that has bytes."""
        for ordinal, (index, is_array) in enumerate(holder.parts.items()):
            if is_array and (found := self.slice_of(holder, index)).size:
                yield ordinal, found

    def written_inside(self, call: Instruction) -> Iterator[Slice]:
        for callee in call.callees:
            for inner in callee.instructions.values():
                if inner.callees:
                    yield from self.written_inside(inner)
                elif inner.opcode == "tuple":
                    yield self.slice_of(inner, ())
                elif inner.opcode not in WITHOUT_THUNKS:
                    yield from (self.slice_of(inner, index) for index in inner.parts)

    def has_flag(self, allocation: int, *flags: int) -> bool:
        return any(self.allocations[allocation].number(flag) for flag in flags)

    def temp_allocation(self) -> int:
        flags = (
            BufferAllocationProto.is_entry_computation_parameter,
            BufferAllocationProto.is_constant,
            BufferAllocationProto.is_thread_local,
            BufferAllocationProto.maybe_live_out,
        )
        found = [
            index for index in range(len(self.allocations)) if not self.has_flag(index, *flags)
        ]
        if len(found) != 1:
            raise Declined(f"the executable has {len(found)} temp allocations")
        return found[0]

    def resize(self, allocation: int, size: int) -> None:
        """Execution goes by the thunks' slices. XLA only wants its table of values in range."""
        self.allocations[allocation].put(BufferAllocationProto.size, [size])
        for row in self.allocations[allocation].messages(BufferAllocationProto.assigned):
            row.put(Assigned.offset, [0])
            row.put(Assigned.size, [min(size, row.number(Assigned.size))])
        self._assignment.put(BufferAssignmentProto.heap_simulator_traces, [])
        self._assignment.put(BufferAssignmentProto.peak_buffers, [])

    def _in_place_pairs(self, owner: Computation, separable: bool) -> Iterator[InPlacePair]:
        for user in owner.instructions.values():
            for callee in user.callees:
                yield from self._in_place_pairs(callee, separable)
            if user.callees or user.opcode in WITHOUT_THUNKS:
                continue
            outputs = {found: ordinal for ordinal, found in self.arrays_of(user)}
            for number, operand in enumerate(user.operands):
                for ordinal, found in self.arrays_of(operand):
                    if found in outputs:
                        pair = outputs[found], number, ordinal
                        yield InPlacePair(owner.name, user.name, *pair, separable)

    def module(self, *, separable: bool) -> Module:
        """Its HLO, for plans that reuse operands only where its kernels were compiled to."""
        parsed = parse_text("XLA's optimized module", self.text.encode())
        return parsed.fix_reuse(self._in_place_pairs(self.entry, separable))
