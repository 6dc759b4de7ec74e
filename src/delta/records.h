/* delta/records.h: an append-only list of byte strings. All but the latest lie in a scratch file,
 * so a short list needs no disk and a long one no more memory. */
#ifndef SW_DELTA_RECORDS_H
#define SW_DELTA_RECORDS_H

#include "column/parse.h"
#include "spill/scratch.h"

/* Start with `space` and the budget of `tail` set. */
typedef struct {
    spill_scratch_space *space;
    spill_scratch file;
    spill_bytes tail; /* What follows the file's bytes. No record lies in both. */
} dl_records;

/* Start with the budget of `window` set, and release its buffer when done. */
typedef struct {
    uint64_t offset; /* Of the next record. It may be set to that of any. */
    spill_bytes window;
    uint64_t window_offset;
} dl_record_cursor;

/* Appends the two texts as one record. */
SPILL_NODISCARD spill_status dl_records_add(dl_records *records, sw_text head, sw_text rest,
                                            spill_error *err);

/* The offset after the last record. */
uint64_t dl_records_end(const dl_records *records);

/* There must be a record at the cursor. It is valid until the next read. */
SPILL_NODISCARD spill_status dl_records_read(const dl_records *records, dl_record_cursor *cursor,
                                             sw_text *out, spill_error *err);

/* Leaves the list empty. */
void dl_records_close(dl_records *records);

#endif
