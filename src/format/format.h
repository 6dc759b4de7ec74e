/* format/format.h: what each file format provides, and what it is given. */
#ifndef SW_FORMAT_H
#define SW_FORMAT_H

#include "column/arena.h"
#include "exec/table.h"
#include "format/compression.h"
#include "storage/storage.h"

typedef enum {
    SW_ANY_FORMAT,
    SW_CSV,
    SW_TSV,
    SW_HIVE,
    SW_JSONL,
    SW_PARQUET,
    SW_ARROW, /* Written as a file. Either of these two reads files and streams alike. */
    SW_ARROW_STREAM,
    SW_TABLE
} sw_format_id;

static inline bool sw_is_arrow(sw_format_id format)
{
    return format == SW_ARROW || format == SW_ARROW_STREAM;
}

/* Where bytes go: one file after another. The first write after the end of a file begins the next.
 */
typedef struct sw_sink {
    /* On the driver, before any bytes are written. */
    spill_status (*expect)(struct sw_sink *sink, size_t size, spill_error *err);
    /* On any thread, unless it is a stream, but on one at a time. */
    spill_status (*write)(struct sw_sink *sink, const void *data, size_t size, spill_error *err);
    spill_status (*end_file)(struct sw_sink *sink, spill_error *err);
    bool is_stream;
} sw_sink;

/* Both steps at once, on the driver. */
static inline spill_status sw_sink_put(sw_sink *sink, const void *data, size_t size,
                                       spill_error *err)
{
    SPILL_TRY(sink->expect(sink, size, err));
    return sink->write(sink, data, size, err);
}

/* One input's files, in the order of their rows. */
typedef struct {
    const char *description;
    char **paths;
    sw_format_id *formats; /* What each one's ending says, if anything. */
    size_t count;
    const sw_stamp *stamps; /* Each one's when it was listed; or NULL. */

    /* An input named by itself is opened once, since it may be a pipe; otherwise this is closed.
     * What was read from a pipe to tell its format is in `peeked`. */
    sw_file kept;
    char peeked[8];
    size_t peeked_size;

    /* Set by the format: how the last file that it could read is written. */
    struct {
        sw_format_id format;
        char delimiter, escape;
        bool has_header;
    } written_as;
} sw_file_list;

typedef enum { SW_EMPTY_ROWS_AUTO, SW_SKIP_EMPTY_ROWS, SW_KEEP_EMPTY_ROWS } sw_empty_rows;

static inline bool sw_can_delimit(char c)
{
    bool is_alphanumeric = (unsigned)(c - '0') < 10 || (unsigned)((c | 32) - 'a') < 26;
    return (signed char)c > 0 && !is_alphanumeric && c != '"' && c != '\n' && c != '\r';
}

/* The options for text input. Each is zero where it is to be detected. */
typedef struct {
    char delimiter, decimal_mark, quote, escape;
    bool has_header, no_header, no_quote, skips_lines, allows_missing_columns;
    uint64_t skipped_lines;
    char **nulls;
    size_t null_count;
    char *date_format, *encoding;
    sw_empty_rows empty_rows;
} sw_text_options;

/* Of CSV and TSV; 0 for none. */
static inline char sw_quote_of(const sw_text_options *options)
{
    return (char)(options->no_quote ? 0 : options->quote ? options->quote : '"');
}

typedef struct sw_rejects sw_rejects;

typedef struct {
    sw_file_list *files;
    sw_format_id format; /* From --input-format. */
    sw_text_options text;
    const sw_column *declared; /* From --schema. */
    size_t declared_count;
    bool declares_table;   /* They are from CREATE TABLE, and the query casts Parquet's columns to
                              them. */
    bool has_stored_types; /* Parquet's columns are read as they are stored, with no hints. */
    const sw_column *folder_keys; /* The columns that `key=value` folders give. */
    size_t folder_key_count;
    const sw_zone *zone; /* For a timestamp without an offset, among others that have one. */
    sw_rejects *rejects; /* May be NULL. */

    size_t overhead; /* The part of the user's cap that is not the budget's, for messages. */
    sw_storage *storage;
    spill_scratch_space *scratch;
    const atomic_bool *cancelled; /* Checked during long steps. May be NULL. */

    void (*warn)(void *user, const char *message);
    void *user;
} sw_read_options;

typedef struct {
    sw_format_id format;
    sw_compression compression;
    char delimiter; /* 0 for the format's own. */
    char escape;    /* Goes before a byte that would end a field, as in Spark's CSV. May be 0. */
    char *null_text;
    bool no_header, guards_formulas;
    size_t screen_width;    /* Of a terminal, whose table is cut to fit; otherwise 0. */
    uint64_t max_rows;      /* That a terminal shows; 0 for the default. */
    bool takes_table_zone;  /* Appended instants do so whatever the query's zone is. */
    uint64_t max_file_size; /* 0 for any. */
    enum { SW_PARQUET_V1, SW_PARQUET_V2 } parquet_version;

    const sw_column *columns;
    size_t count;
    spill_scratch_space *scratch;
    sw_deflater **deflaters; /* One for each worker, which all the writers of an output share. */
} sw_write_options;

/* Turns blocks into files, on all cores. Only the driver calls it. */
typedef struct sw_writer {
    /* Ends a file, and begins another, wherever the size limit says so. */
    spill_status (*write)(struct sw_writer *writer, spill_block *block, spill_error *err);

    /* Ends the file, which may have no rows. Later rows begin another. */
    spill_status (*finish)(struct sw_writer *writer, spill_error *err);
    /* These two serve a file among several that are open. The first lets go of the blocks that it
     * was given, and with `writes_all` of all that it can. The second tells what it keeps beside
     * those blocks. */
    spill_status (*flush)(struct sw_writer *writer, bool writes_all, spill_error *err);
    size_t (*held)(const struct sw_writer *writer);
    void (*destroy)(struct sw_writer *writer);
} sw_writer;

typedef struct {
    const char *name, *ending;

    /* The table lives in the arena. NULL for a format that is only written. */
    spill_status (*open)(sw_arena *arena, const sw_read_options *options, sw_table **out,
                         spill_error *err);

    /* Borrows the options and the sink. */
    spill_status (*create_writer)(sw_job *job, const sw_write_options *options, sw_sink *sink,
                                  sw_writer **out, spill_error *err);
    sw_memory_request (*writer_memory_request)(const sw_write_options *options);
    bool shows_carried_types; /* Those of any format, by their names alone. */
    bool needs_unique_names;
} sw_format;

/* Fails if the column has a carried type that the named format cannot write. */
SPILL_NODISCARD spill_status sw_check_carried(const sw_column *column, const char *format,
                                              spill_error *err);

/* Fails if the query relies on the order of a column that has an order of its own. */
SPILL_NODISCARD spill_status sw_check_order(const sw_table *table, const sw_scan_request *request,
                                            spill_error *err);

extern const sw_format sw_csv_format, sw_tsv_format, sw_hive_format, sw_jsonl_format,
    sw_parquet_format, sw_arrow_format, sw_arrow_stream_format, sw_table_format;

#endif
