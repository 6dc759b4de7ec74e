/* files/object_folder.h: an output folder on S3. Its functions do for that what those of
 * files/folder.h do, which alone calls them. */
#ifndef SW_FILES_OBJECT_FOLDER_H
#define SW_FILES_OBJECT_FOLDER_H

#include "files/commit.h"
#include "files/output.h"

typedef struct sw_object_folder sw_object_folder;

/* Both pointers are borrowed. `first_files` gets the table's data files. Close it even after a
 * failure. */
SPILL_NODISCARD spill_status sw_object_folder_open(sw_staged_table *staged,
                                                   sw_file_set *first_files, sw_object_folder **out,
                                                   spill_error *err);
void sw_object_folder_close(sw_object_folder *folder);

/* Aborts the uploads so far, and checks the table against the rules as they are now. */
SPILL_NODISCARD spill_status sw_object_folder_begin(sw_object_folder *folder, spill_error *err);

SPILL_NODISCARD spill_status sw_object_folder_add_file(sw_object_folder *folder,
                                                       const char *partition, sw_output **out,
                                                       spill_error *err);

/* A table that `is_dropped` gets no `_SUCCESS`, so nothing is left of it. */
SPILL_NODISCARD spill_status sw_object_folder_commit(sw_object_folder *folder, bool is_dropped,
                                                     spill_error *err);

#endif
