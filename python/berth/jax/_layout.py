"""The field numbers of XLA's messages. Each class is named as XLA names the message.

The HLO messages are stable. Those of the CPU executable are private to XLA, so it is edited only
under the jaxlib versions listed here, for which tests/python/test_layout.py has compared every
number below with the descriptors in jaxlib itself.
"""

from typing import NamedTuple

CONFIRMED_JAXLIBS = ("0.10.2", "0.12.2")


class HloModuleProto:
    name, computations, entry_computation_id, schedule = 1, 3, 6, 7


class HloComputationProto:
    name, instructions, id, root_id, is_fusion_computation = 1, 2, 5, 6, 7


class HloInstructionProto:
    name, opcode, shape, parameter_number, tuple_index = 1, 2, 3, 9, 13
    id, operand_ids, called_computation_ids = 35, 36, 38


class ShapeProto:
    element_type, dimensions, tuple_shapes, layout = 2, 3, 4, 5


class LayoutProto:
    minor_to_major = 1


class PrimitiveType:
    U8, TUPLE = 6, 13


class HloScheduleProto:
    sequences = 1


class SequencesEntry:
    key, value = 1, 2


class InstructionSequence:
    instruction_ids = 1


class ExecutableAndOptionsProto:
    serialized_executable = 1


class CompilationResultProto:
    hlo_module, buffer_assignment, thunk_sequence, compiled_symbols = 1, 2, 6, 7


class HloModuleProtoWithConfig:
    hlo_module = 1


class BufferAssignmentProto:
    logical_buffers, buffer_allocations, heap_simulator_traces, peak_buffers = 1, 3, 4, 5


class LogicalBufferProto:
    id, defined_at = 1, 3


class Location:
    shape_index, instruction_id = 3, 4


class BufferAllocationProto:
    index, size, is_thread_local, is_entry_computation_parameter = 1, 2, 3, 5
    maybe_live_out, assigned, is_constant = 7, 9, 12


class Assigned:
    logical_buffer_id, offset, size = 1, 2, 3


class BufferAllocationSliceProto:
    offset, size, buffer_allocation_index, element_type = 1, 2, 3, 4


class ShapeBufferAllocationSliceProto:
    shape, slice = 1, 2


class ThunkSequenceProto:
    thunks, thunk_resources = 1, 2


class ResourceUsersProto:
    thunk_indices = 1


class ThunkProto:
    kind, info, copy_thunk = 1, 2, 12


class InfoProto:
    op_name = 1


class CopyThunkProto:
    src_buffer_shape, dst_buffer_shape = 1, 2


class ThunkBody(NamedTuple):
    """Paths from a thunk's body to all its slices, and to its callees' sequences in HLO's order."""

    slices: list[tuple[int, ...]]
    sequences: tuple[int, ...] = ()


# By the field of ThunkProto that holds the body. A kind that is not here is refused.
THUNK_BODIES = {
    3: ThunkBody([], (1,)),  # call
    4: ThunkBody([(2,)], (1,)),  # conditional
    5: ThunkBody([(5, 2)]),  # sort
    7: ThunkBody([(2, 2), (3, 2), (4, 2)]),  # dot
    8: ThunkBody([(2,)]),  # RNG state
    9: ThunkBody([(4,), (5,), (6,)]),  # top-k
    10: ThunkBody([(4,)], (2, 1)),  # while
    11: ThunkBody([(5, 1), (6, 1)]),  # kernel
    12: ThunkBody([(1, 2), (2, 2)]),  # copy
    13: ThunkBody([(4, 2), (5, 2)]),  # FFT
    16: ThunkBody([(4, 1, 2), (4, 2, 2)]),  # custom call
    17: ThunkBody([(4, 2), (5, 2), (6, 2)]),  # convolution
    18: ThunkBody([(2, 1, 2), (2, 2, 2)]),  # collective
    19: ThunkBody([(1,)]),  # partition id
    20: ThunkBody([(1,)]),  # replica id
    21: ThunkBody([(3, 2), (4, 2)]),  # YNN fusion
}
