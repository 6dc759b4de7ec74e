/* files/object_commit.h: changing a folder on S3, where nothing can be renamed. object_commit.c
 * describes the protocol. A `folder` here is a URL that ends with a slash. */
#ifndef SW_FILES_OBJECT_COMMIT_H
#define SW_FILES_OBJECT_COMMIT_H

#include "storage/upload.h"

#define SW_COMMIT_MARKER "_spillway-commit"
#define SW_COMMIT_PLAN SW_COMMIT_MARKER ".plan"

typedef enum { SW_CHECKING = 'c', SW_ADDING = 'a', SW_REMOVING = 'r' } sw_commit_phase;

/* Start with the first two set. */
typedef struct {
    sw_storage *storage;
    const char *folder;

    char id[SW_MARK_BYTES],
        tag[SW_TAG_BYTES]; /* The second is the marker's, while it is this run's. */
    sw_commit_phase phase;
    bool ends_in_success; /* Whether the folder gets `_SUCCESS` if the commit ends in this phase. */
    unsigned beats;
    double last_beat;
    bool is_writing_marker, is_lost;
    spill_bytes plan; /* Names that end with a zero byte, each after a `+` or a `-`. */
} sw_object_commit;

/* Waits for its turn, and ends any commit whose run has died. Close it even after a failure. */
SPILL_NODISCARD spill_status sw_object_commit_begin(sw_object_commit *commit, spill_error *err);

/* `name` is within the folder. */
SPILL_NODISCARD spill_status sw_object_commit_remove(sw_object_commit *commit, const char *name,
                                                     spill_error *err);

/* Completes the settled uploads, and removes the old objects. */
SPILL_NODISCARD spill_status sw_object_commit_apply(sw_object_commit *commit,
                                                    sw_upload *const *uploads, size_t count,
                                                    bool had_success, bool writes_success,
                                                    spill_error *err);
void sw_object_commit_close(sw_object_commit *commit);

/* Returns once the folder has no marker. Where the run that put one there has died, a writer ends
 * its commit, and a reader fails. */
SPILL_NODISCARD spill_status sw_await_object_commit(sw_storage *storage, const char *folder,
                                                    bool is_writer, spill_error *err);

#endif
