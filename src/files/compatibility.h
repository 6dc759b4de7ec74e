/* files/compatibility.h: whether new files can be read together with those that a table keeps. */
#ifndef SW_FILES_COMPATIBILITY_H
#define SW_FILES_COMPATIBILITY_H

#include "files/table_files.h"

/* How the new files are written. It is set only for a table that keeps some of its own. */
typedef struct {
    sw_arena *arena; /* Holds the columns. */
    sw_write_options writing;
    sw_column *columns; /* Those of `writing`. */
} sw_new_files;

/* As `sw_check_table`, and it compares the columns with the newest file that stays. Columns may be
 * added or left out, since readers match them by name. Appended numbers may get the
 * table's type, and instants its zone. */
SPILL_NODISCARD spill_status sw_check_compatible(const sw_new_files *files,
                                                 const sw_table_rules *rules, int folder,
                                                 const char *path, spill_error *err);

/* Only the comparison, once the rules' `kept` has been filled in. */
SPILL_NODISCARD spill_status sw_check_sample(const sw_new_files *files, const sw_table_rules *rules,
                                             spill_error *err);

#endif
