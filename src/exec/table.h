/* exec/table.h: a query's input. Each format implements this, as does range(). */
#ifndef SW_TABLE_H
#define SW_TABLE_H

#include "column/type.h"
#include "exec/stream.h"

typedef struct sw_table {
    const char *description; /* For the plan. */
    sw_column *columns;
    size_t column_count;

    /* Reads the listed columns, which ascend. The list and the table outlive the source. */
    spill_status (*scan)(struct sw_table *table, sw_job *job, const size_t *columns, size_t count,
                         sw_source **out, spill_error *err);

    /* For formats whose types are guessed; else NULL. If the listed columns have no type yet, or
     * a scan failed on a value that a wider type would hold, it settles their types for good and
     * sets `*revised`: the query must then be bound and run again. */
    spill_status (*revise)(struct sw_table *table, sw_job *job, const size_t *columns, size_t count,
                           bool *revised, spill_error *err);

    /* Why ordering by the column may not do what the user means; else NULL. May itself be NULL. */
    const char *(*order_caution)(const struct sw_table *table, size_t column);

    void (*destroy)(struct sw_table *table);
} sw_table;

#endif
