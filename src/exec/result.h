/* exec/result.h: the columns of a query's rows, as its output sees them. */
#ifndef SW_EXEC_RESULT_H
#define SW_EXEC_RESULT_H

#include "column/type.h"

typedef struct {
    sw_column *columns;
    size_t count;

    /* The columns that name folders. Rows that agree on them come together within a block, and
     * beyond the job's `open_folders` in the whole result. */
    size_t *keys;
    size_t key_count;

    /* Of the first keys, as far as a statement fixes them. */
    sw_value *static_values;
    size_t static_count;
} sw_result;

#endif
