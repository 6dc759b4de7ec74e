/* files/input.h: a file, a folder, a pattern or a pipe as a table. */
#ifndef SW_FILES_INPUT_H
#define SW_FILES_INPUT_H

#include "files/listing.h"

/* Its columns are the files' own, then those of `key=value` folders, then the file's name. The
 * options' list of files is filled in here. The listing must outlive the table. With `stays_open`,
 * a single file keeps its descriptor between scans, as a pipe always does. */
SPILL_NODISCARD spill_status sw_input_open(sw_arena *arena, const char *path,
                                           const sw_listing *listing, sw_read_options options,
                                           bool stays_open, sw_table **out, spill_error *err);

/* How such a table is stored. */
typedef struct {
    const sw_file_list *files;
    const sw_column *keys; /* From the outermost folder. */
    size_t key_count;
} sw_input_layout;

sw_input_layout sw_layout_of_input(const sw_table *table);

#endif
