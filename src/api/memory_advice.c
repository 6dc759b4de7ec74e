#include "api/memory_advice.h"

/* Copies of a long row that a plan has at once, as it is merged, compressed and written. The first
 * figure is where runs begin to fail, and the second is enough for all that were measured. */
enum { FEW_COPIES = 6, MANY_COPIES = 12 };
#define BESIDE_ROWS (16 * SPILL_MIB)

static size_t mebibytes_for(size_t row_bytes)
{
    return (row_bytes * MANY_COPIES + BESIDE_ROWS) / SPILL_MIB + 1;
}

static bool is_too_long(const sw_execution *x, size_t row_bytes)
{
    return row_bytes * FEW_COPIES > spill_budget_limit(x->budget);
}

/* Only a warning, since the long strings may never meet in one row. */
void sw_warn_of_long_rows(void *execution)
{
    sw_execution *x = execution;
    size_t row_bytes = x->plan.row_size.longest_row;
    if (!is_too_long(x, row_bytes) || row_bytes < 2 * x->warned_of_row)
        return;
    x->warned_of_row = row_bytes;
    spill_error warning;
    spill_error_set(&warning,
                    "the strings read so far can come to %s for one row of this query, which may "
                    "not fit a cap of %s; to be safe, start again with --memory %zuMiB",
                    spill_describe_size(row_bytes).text, spill_describe_size(x->cap).text,
                    mebibytes_for(row_bytes));
    sw_report_warning(x->reporter, warning.message);
}

/* Where nothing was refused, the message has its own advice. */
void sw_advise_on_memory(const sw_execution *x)
{
    spill_error cause = *x->err;
    size_t refused = x->budget ? spill_budget_refused(x->budget) : 0;
    if (refused == SPILL_SYSTEM_REFUSED) {
        spill_error_set(x->err, "%s; set --memory below what the system allows this process",
                        cause.message);
    } else if (refused) {
        size_t row_bytes = spill_max(x->plan.row_size.longest_row, x->job.largest_row);
        size_t enough = mebibytes_for(spill_max(row_bytes, refused)), cap = x->cap / SPILL_MIB;
        if (!is_too_long(x, row_bytes)) /* The cause is not known. */
            enough = spill_max(enough, 4 * cap);
        spill_error_set(
            x->err,
            "%s; the query or its rows are too large for a cap of %s, so try --memory %zuMiB",
            cause.message, spill_describe_size(x->cap).text, enough);
    }
}
