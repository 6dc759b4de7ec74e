/* format/text/table.h: text files as one table. table.c and keys.c find its columns, typing.c their
 * types, and renames.c and uses.c check them against a query. reader.c opens a file, rows.c parses
 * a chunk, and scan.c reads the files on all cores.
 *
 * Types come from a sample of the first rows. If a later value does not fit (mismatch.c), the scan
 * fails and sets `has_mismatch`. Unless the input is a pipe or rows have already gone out, an
 * inference pass then reads every row for its type statistics, and the query starts again. */
#ifndef SW_TEXT_TABLE_H
#define SW_TEXT_TABLE_H

#include "format/rejects.h"
#include "format/text/convert.h"
#include "format/text/dialect.h"
#include "format/text/json_shape.h"
#include "format/text/text_order.h"

typedef struct {
    sw_type_statistics statistics;
    sw_shape_counts shapes; /* Of the sample. */
    sw_json_shape json;
    sw_conversion conversion;
    bool type_is_final;  /* It is text, or every value has been seen. */
    bool is_ambiguous;   /* The two conventions give different values, and nothing decides. */
    bool may_be_instant; /* It is declared TIMESTAMP, and not TIMESTAMP_NTZ. */
} sw_text_column;

/* What the first rows of one file show of a column, beside its type. */
typedef struct {
    sw_shape_counts shapes;
    bool has_gaps;              /* It lacks a value in a row that is not empty. */
    bool is_present, is_absent; /* In some row; only a key of JSON can be both. */
} sw_column_sample;

/* Which of the table's columns some files have. See renames.c. */
typedef struct sw_column_set sw_column_set;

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
    sw_column_set *column_sets; /* A list of the different ones. */
    sw_column_set **set_of_file;
    bool is_pipe;
    sw_text_reader pipe;                     /* At its first row, until a scan takes it. */
    bool has_semicolons, has_rare_delimiter; /* In any file. Rare is neither that nor a comma. */
    bool has_json, knows_all_keys;
    size_t expected; /* The last columns, which the query names but no row has shown yet. */

    bool refuses_empty_rows;  /* A row of nothing but delimiters may be a spreadsheet's spacer. */
    atomic_bool has_mismatch; /* A scan met a value that another type or convention would hold. */
    atomic_bool has_late_key; /* Or a key that is not among the columns, or a nested value of
                                 another shape. */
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

/* Types the columns of JSON Lines in which `sw_text_add_keys` has met arrays or objects. */
SPILL_NODISCARD spill_status sw_text_type_nested(sw_text_table *table, spill_error *err);

/* Adds the keys of a chunk of JSON Lines that are not yet columns, and notes its values' shapes. */
SPILL_NODISCARD spill_status sw_text_add_keys(sw_text_table *table, const sw_layout *layout,
                                              const sw_chunk *chunk, spill_error *err);

/* Notes which columns a file has, from a sample of each of the table's. */
SPILL_NODISCARD spill_status sw_text_note_columns(sw_text_table *table, size_t file,
                                                  const sw_column_sample *samples,
                                                  spill_error *err);

/* Fails if a requested column seems to have another name in a file that is to be read. */
SPILL_NODISCARD spill_status sw_text_check_renames(const sw_text_table *table,
                                                   const sw_scan_request *request,
                                                   spill_error *err);

/* Types the listed columns by their statistics, which cover every value if `is_complete`. */
void sw_text_choose_types(sw_text_table *table, const size_t *columns, size_t count,
                          bool is_complete);

/* Fails for a requested column that is ambiguous, or whose sample shows that ordering it as text
 * would mislead (text_order.h). */
SPILL_NODISCARD spill_status sw_text_check_columns(const sw_text_table *table,
                                                   const sw_scan_request *request,
                                                   spill_error *err);

/* Whether the request relies on the order of a column that was detected as text. */
bool sw_text_is_ordered(const sw_text_table *table, const sw_scan_request *request, size_t c);

/* Fails if ordering such a column as text would mislead. */
SPILL_NODISCARD spill_status sw_text_check_order(const sw_text_table *table,
                                                 const sw_scan_request *request, size_t c,
                                                 const sw_shape_counts *shapes, spill_error *err);

/* A string that the query compares or combines with the column, and that the column's type cannot
 * hold; NULL if there is none. */
const spill_string *sw_text_unfit_for(const sw_scan_request *request, size_t c);

/* Keeps a column as text if the query compares it with a NULL marker, as in nullif(x, 'N/A'),
 * since the query then expects to see the marker. False if no column changed. */
bool sw_text_keep_markers(sw_text_table *table, const sw_scan_request *request);

/* For a value such as 31/01/2024, in a column that the query converts to text. */
spill_status sw_text_fail_respelled(const sw_text_table *table, sw_tokenizer *t, sw_field field,
                                    size_t c);

spill_status sw_text_fail_mismatch(sw_text_table *table, sw_tokenizer *t, sw_field field, size_t c);
spill_status sw_text_fail_late_key(sw_text_table *table, sw_tokenizer *t, sw_text key,
                                   size_t offset);

/* One chunk, and what is wanted of it. */
typedef struct {
    sw_text_table *table;
    const sw_layout *layout;
    const sw_chunk *chunk;
    const size_t *columns;
    size_t count;
    bool wants_every_column;
    const sw_column_use *uses; /* NULL if only statistics are collected. */
    sw_reject_list *rejects;
} sw_text_morsel;

/* Adds the morsel's values to `statistics` and to `samples`, which may be NULL. Both have one entry
 * for each listed column. */
SPILL_NODISCARD spill_status sw_text_observe(const sw_text_morsel *morsel,
                                             sw_type_statistics *statistics,
                                             sw_column_sample *samples, spill_error *err);
SPILL_NODISCARD spill_status sw_text_parse(const sw_text_morsel *morsel, spill_block *block,
                                           spill_error *err);

/* Fails at the morsel's first value in its one column, which was taken for text and is not. */
spill_status sw_text_fail_first_value(const sw_text_morsel *morsel, spill_error *err);

SPILL_NODISCARD spill_status sw_text_scan(sw_table *table, sw_job *job,
                                          const sw_scan_request *request, sw_source **out,
                                          spill_error *err);

/* The inference passes. Each reads the whole input: for the type statistics of the requested
 * columns, or for the keys of JSON Lines. */
SPILL_NODISCARD spill_status sw_text_infer_types(sw_text_table *table, sw_job *job,
                                                 const sw_scan_request *request, spill_error *err);
SPILL_NODISCARD spill_status sw_text_find_keys(sw_text_table *table, sw_job *job,
                                               const sw_scan_request *request, spill_error *err);

#endif
