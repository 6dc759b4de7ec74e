/* format/format.h: what each file format provides. */
#ifndef SW_FORMAT_H
#define SW_FORMAT_H

#include "column/arena.h"
#include "exec/table.h"

typedef struct {
    int descriptor;            /* The table takes it over, even on failure. */
    const char *name;          /* For messages. */
    const sw_column *declared; /* From --schema. */
    size_t declared_count;
    size_t overhead; /* The part of the user's cap that is not the budget's, for messages. */
    spill_faults *faults;
    const atomic_bool *cancelled; /* Checked while a pipe is silent. May be NULL. */
} sw_read_options;

/* Turns blocks into bytes. `stage` gives blocks of one column of bytes, to be written in order. */
typedef struct {
    sw_stage stage;
    const char *header; /* Goes before them. */
    size_t header_size;
    atomic_uint_fast64_t *rows; /* Counts those encoded. */
} sw_encoder;

typedef struct {
    const char *ending;
    spill_status (*open)(sw_arena *arena, const sw_read_options *options, sw_table **out,
                         spill_error *err);

    /* In the arena; NULL with `err` set when memory is short. */
    sw_encoder *(*encoder)(sw_arena *arena, const sw_column *columns, size_t count,
                           spill_error *err);
} sw_format;

extern const sw_format sw_csv_format;

#endif
