/* files/overlap.h: whether writing to one path would change what another stands for.
 * As an input, `-` is standard input; as an output, standard output. */
#ifndef SW_FILES_OVERLAP_H
#define SW_FILES_OVERLAP_H

#include "spill/base.h"

/* Whether both name one regular file. */
bool sw_is_same_file(const char *input, const char *output);

/* Whether `path`, which need not exist, is the folder or lies beneath it. */
bool sw_lies_within(const char *path, const char *folder);

/* Whether two outputs, which need not exist, are one place or one lies in the other. */
bool sw_overlap(const char *a, const char *b);

/* Fails for a URL of a kind that cannot be read, or written. */
SPILL_NODISCARD spill_status sw_refuse_url(const char *path, spill_error *err);
SPILL_NODISCARD spill_status sw_refuse_output_url(const char *path, spill_error *err);

/* Fails if the output is the input, holds it, or lies in it. Accepts a NULL output. */
SPILL_NODISCARD spill_status sw_refuse_overlap(const char *input, const char *output,
                                               spill_error *err);

#endif
