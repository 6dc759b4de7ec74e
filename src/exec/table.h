/* exec/table.h: one of a query's inputs. Each format implements this. */
#ifndef SW_TABLE_H
#define SW_TABLE_H

#include "column/type.h"
#include "exec/stream.h"

#include <strings.h>

struct sw_expr;

/* In a table, and in a select list. Finding a column by its name takes time in proportion. */
enum { SW_MAX_COLUMNS = 20000 };

/* Which version of a table with a history is read. Zeroed, it is the latest. */
typedef struct {
    enum { SW_AS_OF_NOW, SW_AS_OF_VERSION, SW_AS_OF_TIMESTAMP } kind;
    int64_t value; /* A version's number, or an instant in microseconds. */
} sw_as_of;

/* What the query does with a column's values. */
typedef struct {
    bool relies_on_order;
    bool is_printed; /* It converts them to text. */
    size_t group;    /* The same for columns whose values are ordered together, or meet one text. */
    const sw_used_parts *parts; /* Of a nested column. A scan may give NULL for the others. */
} sw_column_use;

/* Constant text that the values of a group meet. */
typedef struct {
    size_t group;
    const spill_string *text;
    bool is_unfit; /* Their type cannot hold it, as in `id = 'C17'`. Otherwise it is a bound. */
} sw_met_text;

/* Rows are numbered from 0 as a scan with the same conditions gives them. */
typedef struct {
    uint64_t wanted;     /* Before a claim: the scan may skip the rows before this one. */
    uint64_t first, end; /* After it: the morsel's rows. */
} sw_row_span;

typedef struct {
    const size_t *columns; /* They ascend. */
    size_t count;

    /* A scan may leave out rows that cannot pass all of these. Slot n is the table's column n. */
    const struct sw_expr *const *conditions;
    size_t condition_count;

    /* A scan fails rather than serve a use that would mislead. */
    const sw_column_use *uses; /* One for each of the table's columns. */
    const sw_met_text *texts;
    size_t text_count;

    bool wants_every_column; /* Even one that turns up only in a late row. */
    bool is_last_attempt;    /* For `revise`: the types must hold for every row, so none may be
                                guessed. */

    /* Set for a second reading of rows, which fails if they have changed. See `rereadable_rows`. */
    sw_row_span *span;

    /* Only between files/input.c and a format. Each scan has its own, so scans are independent. */
    const bool *skipped_files; /* For each file, whether it must not be read. */
    size_t *current_file;      /* The scan sets it to the file of each morsel that it hands out. */
} sw_scan_request;

/* How much of a table a scan would read. Only the files that are read count their row groups. */
typedef struct {
    uint64_t files, files_read;
    uint64_t row_groups, row_groups_read;
} sw_scan_extent;

typedef struct sw_table {
    const char *description; /* For the plan. */
    sw_column *columns;
    size_t column_count;
    bool has_file_names; /* In its last column, which only input_file_name() sees. */
    bool has_positions;  /* In the one before, for rows that come in any order. */
    bool is_stream;      /* Its rows are gone once they are read, as a pipe's are. */
    bool is_read_once;   /* One attempt may scan it only once. Every stream is so. */
    sw_memory_request memory_request;
    uint64_t stored_bytes; /* Of its files. */

    /* About how many rows it has, if a scan of a few columns is cheap and can take a span; else 0.
     */
    uint64_t rereadable_rows;
    /* For such a table: about how many bytes a value of the column has beyond its 16. */
    size_t (*text_bytes)(const struct sw_table *table, size_t column);

    /* The request and the table outlive the source. Several scans may be open at once. */
    spill_status (*scan)(struct sw_table *table, sw_job *job, const sw_scan_request *request,
                         sw_source **out, spill_error *err);

    /* Adds to `*out` what such a scan would read, without reading rows. May be NULL. */
    spill_status (*measure)(struct sw_table *table, sw_job *job, const sw_scan_request *request,
                            sw_scan_extent *out, spill_error *err);

    /* For formats whose types are guessed; else NULL. If the requested columns have no type yet, or
     * a scan failed on a value that a wider type would hold, it settles their types for good and
     * sets `*revised`: the query must then be bound and run again. */
    spill_status (*revise)(struct sw_table *table, sw_job *job, const sw_scan_request *request,
                           bool *revised, spill_error *err);

    /* For the same formats. Whether the column's type was detected; if so and it is text that is
     * mostly figures, `*figure` gets one of them, and otherwise NULL. */
    bool (*is_detected)(const struct sw_table *table, size_t column, const char **figure);

    /* For formats whose rows name their own columns; else NULL. Adds a column that the query names
     * and that may yet turn up, and sets `*added`. `revise` removes it again if it does not. */
    spill_status (*expect)(struct sw_table *table, const char *name, bool *added, spill_error *err);

    void (*destroy)(struct sw_table *table);
} sw_table;

static inline size_t sw_file_name_column(const sw_table *table)
{
    SW_ASSERT(table->has_file_names);
    return table->column_count - 1;
}

static inline size_t sw_position_column(const sw_table *table)
{
    SW_ASSERT(table->has_positions);
    return table->column_count - 2;
}

/* The first column of that name in any letter case, or NULL. */
static inline const sw_column *sw_table_column(const sw_table *table, const char *name)
{
    for (size_t c = 0; c < table->column_count; c++)
        if (strcasecmp(table->columns[c].name, name) == 0)
            return &table->columns[c];
    return NULL;
}

#endif
