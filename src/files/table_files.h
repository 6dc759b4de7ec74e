/* files/table_files.h: whether a folder holds only what a job writes for a table, so that replacing
 * it loses nothing else. */
#ifndef SW_FILES_TABLE_FILES_H
#define SW_FILES_TABLE_FILES_H

#include "spill/base.h"

/* With `keys`, which is `count` names that end in `=`, the folders must also be just those. `shown`
 * is the folder's name in messages. */
SPILL_NODISCARD spill_status sw_check_table_folder(int parent, const char *name, const char *shown,
                                                   const char *const *keys, size_t count,
                                                   spill_error *err);

#endif
