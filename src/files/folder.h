/* files/folder.h: an output folder that appears whole or not at all.
 * It is written under a hidden name, one file at a time, and then changes places with the old one.
 */
#ifndef SW_FILES_FOLDER_H
#define SW_FILES_FOLDER_H

#include "files/output.h"

typedef struct sw_folder sw_folder;

/* With `replaces_partitions`, only the partitions that are written take the place of old ones. The
 * files' names end in `ending`, which is borrowed. */
SPILL_NODISCARD spill_status sw_folder_open(spill_budget *budget, const sw_output_options *options,
                                            bool replaces_partitions, const char *ending,
                                            sw_folder **out, spill_error *err);

/* Discards what was not committed. Accepts NULL. */
void sw_folder_close(sw_folder *folder);

/* Forgets what was written, and starts on a table with these keys, each escaped and with its `=`.
 */
SPILL_NODISCARD spill_status sw_folder_begin(sw_folder *folder, const char *const *keys,
                                             size_t count, spill_error *err);

/* Later files go in this path within the folder. */
SPILL_NODISCARD spill_status sw_folder_enter(sw_folder *folder, const char *partition,
                                             spill_error *err);

/* As a sink's. */
SPILL_NODISCARD spill_status sw_folder_write(sw_folder *folder, const void *data, size_t size,
                                             spill_error *err);
void sw_folder_end_file(sw_folder *folder);

/* As an output's. */
SPILL_NODISCARD spill_status sw_folder_flush(sw_folder *folder, spill_error *err);
SPILL_NODISCARD spill_status sw_folder_commit(sw_folder *folder, spill_error *err);

#endif
