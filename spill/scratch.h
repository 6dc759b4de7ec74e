/* spill/scratch.h: anonymous files for bytes that must be read at any offset and do not fit in
 * memory. Unlike runs they go through the page cache, and any thread may use them. */
#ifndef SPILL_SCRATCH_H
#define SPILL_SCRATCH_H

#include "spill/fault.h"

/* Where a job's scratch files go. Set the first three members, and zero the rest. */
typedef struct {
    const char *folder; /* NULL for the default. */
    uint64_t limit;     /* On `held`; 0 for none. */
    spill_faults *faults;
    atomic_uint_fast64_t held, peak; /* A disk that is given this space adds its runs. */
    atomic_uint_fast64_t written;
} spill_scratch_space;

/* Zeroed, it is closed. */
typedef struct {
    spill_scratch_space *space;
    int descriptor;
    atomic_uint_fast64_t end, held;
} spill_scratch;

/* $TMPDIR, else /var/tmp. */
const char *spill_default_folder(void);

/* A file without a name, private to the user. */
SPILL_NODISCARD spill_status spill_open_anonymous(const char *folder, spill_faults *faults,
                                                  int *out, spill_error *err);

spill_status spill_fail_folder(const char *folder, int error, spill_error *err);

/* Counts `size` more bytes as held in `folder`, unless they would pass the limit. */
SPILL_NODISCARD spill_status spill_scratch_hold(spill_scratch_space *space, const char *folder,
                                                uint64_t size, spill_error *err);

SPILL_NODISCARD spill_status spill_scratch_open(spill_scratch_space *space, spill_scratch *out,
                                                spill_error *err);
void spill_scratch_close(spill_scratch *scratch);

/* Takes the next `size` bytes of the file, which are then the caller's to write. */
SPILL_NODISCARD spill_status spill_scratch_reserve(spill_scratch *scratch, uint64_t size,
                                                   uint64_t *offset, spill_error *err);
SPILL_NODISCARD spill_status spill_scratch_write(spill_scratch *scratch, uint64_t offset,
                                                 const void *data, size_t size, spill_error *err);

/* Both of those at once. */
SPILL_NODISCARD spill_status spill_scratch_append(spill_scratch *scratch, const void *data,
                                                  size_t size, spill_error *err);

SPILL_NODISCARD spill_status spill_scratch_read(const spill_scratch *scratch, uint64_t offset,
                                                void *to, size_t size, spill_error *err);

/* Returns reserved bytes to the file system. */
void spill_scratch_discard(spill_scratch *scratch, uint64_t offset, uint64_t size);

/* Reads all `size` bytes of any file. Returns 0, an errno value, or -1 if the file ends first. */
int spill_read_at(int descriptor, spill_faults *faults, uint64_t offset, void *to, size_t size);

#endif
