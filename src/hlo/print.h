/* A module as HLO text: one instruction a line, and attributes as they came. */
#ifndef BERTH_HLO_PRINT_H
#define BERTH_HLO_PRINT_H

#include "base/writer.h"
#include "hlo/module.h"

/* A built module is refused: HLO text has no way to say what its steps declare. */
berth_status berth_hlo_print(const berth_module *module, berth_arena *scratch, berth_writer *writer,
                             berth_error *error);

#endif
