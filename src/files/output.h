/* files/output.h: an output that appears whole or not at all.
 * A file is staged and gets its name only when it is complete; see files/commit.c. A stream
 * (standard output, a pipe or a device) is written as the bytes come. */
#ifndef SW_FILES_OUTPUT_H
#define SW_FILES_OUTPUT_H

#include "files/staging.h"
#include "storage/upload.h"

typedef struct sw_output sw_output;

bool sw_output_is_stream(const char *path);

SPILL_NODISCARD spill_status sw_output_open(spill_budget *budget, const sw_output_options *options,
                                            sw_output **out, spill_error *err);

/* A new file in a folder that is itself staged, so it needs no commit and is synced with the
 * others. The options' path is for messages. */
SPILL_NODISCARD spill_status sw_output_open_part(spill_budget *budget,
                                                 const sw_output_options *options, int folder,
                                                 const char *name, sw_output **out,
                                                 spill_error *err);

/* The same for a folder on S3, which owns the upload. */
SPILL_NODISCARD spill_status sw_output_open_upload(spill_budget *budget,
                                                   const sw_output_options *options,
                                                   sw_upload *upload, sw_output **out,
                                                   spill_error *err);

/* Discards a file that was not committed. Accepts NULL. */
void sw_output_close(sw_output *output);

SPILL_NODISCARD spill_status sw_output_write(sw_output *output, const void *data, size_t size,
                                             spill_error *err);

/* Forgets what was written. False if it has already gone out. */
bool sw_output_rewind(sw_output *output);

/* Ends the writing. It does all that can take long or run out of space, so that committing is quick
 * and sure. */
SPILL_NODISCARD spill_status sw_output_flush(sw_output *output, spill_error *err);
SPILL_NODISCARD spill_status sw_output_commit(sw_output *output, spill_error *err);

/* Fails if a rename could not replace `old`, the file that has the output's name. */
SPILL_NODISCARD spill_status sw_check_replaceable(const sw_output_options *options,
                                                  const sw_staging *staging, const struct stat *old,
                                                  spill_error *err);

#endif
