/* What opcodes do: the one table of them. */
#ifndef BERTH_HLO_OPCODES_H
#define BERTH_HLO_OPCODES_H

#include <stdint.h>

/* Opcodes that no rule tells apart share a kind. */
typedef enum hlo_kind {
  HLO_PLAIN, /* Reads all operands and defines all outputs. */
  HLO_UNKNOWN,
  HLO_REMOVED,  /* Gone from XLA, and not plannable. */
  HLO_DECLARED, /* A step from the builder, which states its own sharing and cost. */
  HLO_PARAMETER,
  HLO_CONSTANT,
  HLO_TUPLE,
  HLO_GET_ELEMENT,
  HLO_BITCAST,
  HLO_DOMAIN,
  HLO_BARRIER, /* Forwards operand 0. */
  HLO_COPY,
  HLO_CALL,
  HLO_CONDITIONAL,
  HLO_WHILE,
  HLO_FUSION,
  HLO_CUSTOM_CALL,
  HLO_INFEED,
  HLO_OUTFEED,
  HLO_SEND,
  HLO_SEND_DONE,
  HLO_RECV,
  HLO_RECV_DONE,
  HLO_COPY_START,
  HLO_COPY_DONE,
  HLO_ASYNC_START,
  HLO_ASYNC_UPDATE,
  HLO_ASYNC_DONE,
  HLO_GATHER_START,
  HLO_PERMUTE_START,
  HLO_COLLECTIVE_DONE,
  HLO_ALL_REDUCE_START,
  HLO_ALL_REDUCE_DONE,
  HLO_ALL_REDUCE, /* And collective-broadcast, which shares the same way on a GPU. */
  HLO_PERMUTE,
  HLO_RAGGED_ALL_TO_ALL,
  HLO_UPDATE_SLICE,
  HLO_DYNAMIC_SLICE,
  HLO_SLICE,
  HLO_GATHER,
  HLO_BROADCAST,
  HLO_SCATTER,
  HLO_SET_SIZE,
  HLO_SORT,
  HLO_TRIANGULAR_SOLVE,
  HLO_DOT,
  HLO_CONVOLUTION,
  HLO_REDUCE,
  HLO_REDUCE_WINDOW,
  HLO_ADD,
  HLO_SELECT,
  HLO_MAP,
  HLO_BITCAST_CONVERT,
  HLO_RESHAPE,
  HLO_TRANSPOSE,
  HLO_REVERSE,
  HLO_KINDS
} hlo_kind;

typedef enum hlo_trait {
  HLO_ELEMENTWISE = 1,
  HLO_SAME_SHAPE = 2, /* The result has operand 0's shape, so text may leave it out. */
  HLO_TRANSCENDENTAL = 4,
  HLO_SIDE_EFFECT = 8,
  HLO_COLLECTIVE = 16,
  HLO_MOVES_DATA = 32 /* It does no arithmetic. */
} hlo_trait;

typedef struct hlo_opcode {
  const char *name;
  uint8_t kind, traits;
} hlo_opcode;

/* Ends with a null name. */
extern const hlo_opcode berth_hlo_opcodes[];

typedef enum hlo_phase { HLO_SYNCHRONOUS, HLO_STARTS, HLO_CONTINUES, HLO_FINISHES } hlo_phase;

/* The part of a shape that asynchronous work fills, and that only its done may read. */
typedef enum hlo_arrival { HLO_NOWHERE, HLO_IN_WHOLE, HLO_IN_FIRST, HLO_IN_SECOND } hlo_arrival;

/* A kind's part in asynchronous work. */
typedef struct hlo_async {
  uint8_t phase, arrival;
  bool paired; /* The start gives a tuple of operands and result, and the done takes the result out.
                */
  bool delivers; /* A done that makes what has arrived readable. */
} hlo_async;

extern const hlo_async berth_hlo_async[HLO_KINDS];

#endif
