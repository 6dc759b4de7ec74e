/* files/folder.h: an output folder, or a change to one, that appears whole or not at all.
 * Its files are staged, and then committed together; see files/commit.c. */
#ifndef SW_FILES_FOLDER_H
#define SW_FILES_FOLDER_H

#include "files/output.h"
#include "format/format.h"

typedef struct sw_folder sw_folder;

/* Recovers the table if a run died while it committed. The files' names end in `ending`, which is
 * borrowed. */
SPILL_NODISCARD spill_status sw_folder_open(spill_budget *budget, const sw_output_options *options,
                                            sw_format_id format, const char *ending,
                                            sw_folder **out, spill_error *err);

/* Discards what was not committed. Accepts NULL. */
void sw_folder_close(sw_folder *folder);

/* Forgets what was written, and starts on files with the columns of `writing`, beneath these keys,
 * whose names are escaped and have their `=`. Fails if they do not suit a table that keeps some of
 * its files. The columns may be replaced by the folder's own copies. What their types point to must
 * last until the commit. */
SPILL_NODISCARD spill_status sw_folder_begin(sw_folder *folder, sw_write_options *writing,
                                             const sw_column *keys, size_t count, spill_error *err);

/* Has the commit remove all beneath that path within the folder. Call it once that has begun. */
SPILL_NODISCARD spill_status sw_folder_clear_partition(sw_folder *folder, const char *partition,
                                                       spill_error *err);

/* Whether the files are appended to CSV that Spark wrote. Known once it has begun. */
bool sw_folder_joins_spark_csv(const sw_folder *folder);

/* Makes that path within the folder. */
SPILL_NODISCARD spill_status sw_folder_add_partition(sw_folder *folder, const char *partition,
                                                     spill_error *err);

/* Begins the next file there. The caller flushes and closes it, and counts what it writes, which is
 * checked before the commit. */
SPILL_NODISCARD spill_status sw_folder_add_file(sw_folder *folder, const char *partition,
                                                sw_output **out, spill_error *err);
void sw_folder_count_bytes(sw_folder *folder, size_t size);

/* As `sw_output_flush` and `sw_output_commit`. A run that `may_read_table` replaces no file that
 * came after it began. */
SPILL_NODISCARD spill_status sw_folder_flush(sw_folder *folder, spill_error *err);
SPILL_NODISCARD spill_status sw_folder_commit(sw_folder *folder, bool may_read_table,
                                              spill_error *err);

/* Removes a table's folder, which first becomes empty by one commit. */
SPILL_NODISCARD spill_status sw_folder_remove(spill_budget *budget,
                                              const sw_output_options *options, spill_error *err);

#endif
