/* format/text/table.h: text files as one table. table.c and keys.c find its columns, typing.c their
 * types, reader.c opens a file, rows.c parses a chunk, and scan.c reads the files on all cores. */
#ifndef SW_TEXT_TABLE_H
#define SW_TEXT_TABLE_H

#include "format/rejects.h"
#include "format/text/convert.h"
#include "format/text/dialect.h"

typedef struct {
    sw_evidence evidence;
    sw_conversion conversion;
    bool is_settled;     /* It is text, or every value has been seen. */
    bool is_ambiguous;   /* The two conventions give different values, and nothing decides. */
    bool may_be_instant; /* It is declared TIMESTAMP, and not TIMESTAMP_NTZ. */
    bool was_reported;
} sw_text_column;

/* One file being read. Zeroed, it is closed. */
typedef struct {
    sw_splitter splitter;
    spill_buffer *layout; /* Holds an sw_layout. */
} sw_text_reader;

typedef struct {
    sw_table table;
    sw_arena *arena;
    sw_read_options options;
    sw_text_column *columns;
    sw_failure *failures;
    uint64_t *file_sizes;
    bool is_pipe;
    sw_text_reader pipe; /* At its first row, until a scan takes it. */
    char delimiter;      /* Of the first file. */
    bool has_json, knows_all_keys;
    size_t expected; /* The last columns, which the query names but no row has shown yet. */

    bool skips_empty_rows;
    atomic_bool met_empty_rows;
    bool reported_empty_rows;
    atomic_bool misfit;   /* A scan met a value that another type or convention would hold. */
    atomic_bool late_key; /* Or a key that is not among the columns. */
} sw_text_table;

static inline const sw_layout *sw_layout_in(const spill_buffer *buffer)
{
    return (const sw_layout *)(const void *)buffer->data;
}

SPILL_NODISCARD spill_status sw_open_text_table(sw_arena *arena, const sw_read_options *options,
                                                sw_table **out, spill_error *err);

SPILL_NODISCARD spill_status sw_text_add_column(sw_text_table *table, sw_text name,
                                                spill_error *err);

/* The two halves of `sw_text_reader_open`, between which the table can take the file's columns. */
SPILL_NODISCARD spill_status sw_text_open_file(sw_text_table *table, size_t index,
                                               sw_text_reader *reader, sw_arena *names,
                                               sw_dialect *dialect, spill_error *err);
SPILL_NODISCARD spill_status sw_text_make_layout(sw_text_table *table, const sw_dialect *dialect,
                                                 sw_text_reader *reader, sw_arena *temporary,
                                                 spill_error *err);

/* Opens a file at its first row. Close it even after a failure. */
SPILL_NODISCARD spill_status sw_text_reader_open(sw_text_table *table, size_t index,
                                                 sw_text_reader *out, spill_error *err);
void sw_text_reader_close(sw_text_reader *reader);

/* Adds the keys of a chunk of JSON Lines that are not yet columns. */
SPILL_NODISCARD spill_status sw_text_add_keys(sw_text_table *table, const sw_layout *layout,
                                              const sw_chunk *chunk, spill_error *err);

void sw_text_warn(const sw_text_table *table, const char *format, ...) SPILL_PRINTF(2, 3);

/* Types the listed columns by their evidence, which is of every value if `is_complete`. */
void sw_text_settle(sw_text_table *table, const size_t *columns, size_t count, bool is_complete);

/* Fails for a column that is ambiguous, and warns of one that is text for a few values' sake. */
SPILL_NODISCARD spill_status sw_text_check_columns(sw_text_table *table, const size_t *columns,
                                                   size_t count, spill_error *err);

/* One chunk, and what is wanted of it. */
typedef struct {
    sw_text_table *table;
    const sw_layout *layout;
    const sw_chunk *chunk;
    const size_t *columns;
    size_t count;
    bool wants_every_column;
    sw_reject_list *rejects;
} sw_text_piece;

/* Adds the piece's values to `evidence`, which has one entry for each listed column. If `has_gaps`
 * is given, it notes there which of them lack a value in a row that is not empty. */
SPILL_NODISCARD spill_status sw_text_observe(const sw_text_piece *piece, sw_evidence *evidence,
                                             bool *has_gaps, spill_error *err);
SPILL_NODISCARD spill_status sw_text_parse(const sw_text_piece *piece, spill_block *block,
                                           spill_error *err);

/* Fails at the piece's first value in its one column, which was taken for text and is not. */
spill_status sw_text_fail_first_value(const sw_text_piece *piece, spill_error *err);

SPILL_NODISCARD spill_status sw_text_scan(sw_table *table, sw_job *job,
                                          const sw_scan_request *request, sw_source **out,
                                          spill_error *err);

/* Each reads the whole input: for the evidence of the requested columns, or for its keys. */
SPILL_NODISCARD spill_status sw_text_survey(sw_text_table *table, sw_job *job,
                                            const sw_scan_request *request, spill_error *err);
SPILL_NODISCARD spill_status sw_text_find_keys(sw_text_table *table, sw_job *job, spill_error *err);

#endif
