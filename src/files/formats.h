/* files/formats.h: which format a path stands for. */
#ifndef SW_FILES_FORMATS_H
#define SW_FILES_FORMATS_H

#include "format/format.h"

/* By the ending. Any ending that names no other format is read as CSV. */
SPILL_NODISCARD spill_status sw_input_format(const char *path, const sw_format **out,
                                             spill_error *err);

/* By the ending, which a file must have. A stream gets CSV. */
SPILL_NODISCARD spill_status sw_output_format(const char *path, bool is_stream,
                                              const sw_format **out, spill_error *err);

#endif
