/* files/input.h: opening a path as a table. */
#ifndef SW_FILES_INPUT_H
#define SW_FILES_INPUT_H

#include "format/format.h"

/* `-` is standard input. Fills in the options' descriptor and name. */
SPILL_NODISCARD spill_status sw_input_open(sw_arena *arena, const char *path,
                                           sw_read_options options, sw_table **out,
                                           spill_error *err);

/* Whether both paths name one regular file. As `input`, `-` is standard input; as `output`,
 * standard output. */
bool sw_is_same_file(const char *input, const char *output);

#endif
