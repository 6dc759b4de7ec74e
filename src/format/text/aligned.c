/* The aligned table, for people. Rows wait until a screenful and more is known, and then set the
 * columns' widths. If later rows need more, the columns widen under a new heading.
 *
 * A terminal also gets the types and a count, a table that fits its width, and of a long result
 * only the first and the last rows. The last wait in a ring. */
#include "format/text/cell.h"
#include "format/text/printer.h"

#include "column/print.h"

#include <inttypes.h>
#include <locale.h>
#include <stdio.h>

enum { SECTION_ROWS = 10000, DEFAULT_ROWS = 40, MOST_LAST_ROWS = 50 };
enum {
    NARROWEST_TEXT = 12
}; /* A column is left out rather than cut further. Figures are not cut. */
#define OUTPUT_BYTES (64 * SPILL_KIB)

typedef struct {
    sw_writer base;
    sw_job *job;
    const sw_write_options *options;
    sw_sink *sink;
    locale_t unicode; /* Tells how wide characters are. May be 0. */
    spill_bytes heading, cells, output;
    sw_packer nested; /* The text of one value. */
    size_t waiting_rows;
    bool needs_heading, has_begun;

    uint64_t rows, first_rows; /* So far, and how many are shown from the start. */
    size_t last_rows;
    spill_bytes ring[MOST_LAST_ROWS];

    size_t *least, *shown; /* By column, like the widths that the cells need. */
    size_t widths[];
} table;

/* A terminal could not show a column that is so far from both ends. */
static bool is_beyond_screen(const table *t, size_t c)
{
    size_t reach = t->options->screen_width / SW_COLUMN_BORDER + 1;
    return t->options->screen_width && c >= reach && c + reach < t->options->count;
}

static spill_status add_cell(const table *t, spill_bytes *cells, sw_text text, bool is_binary,
                             spill_error *err)
{
    return sw_add_cell(cells, text, is_binary,
                       t->options->screen_width ? t->options->screen_width : SIZE_MAX, err);
}

/* Widens the columns for the row at `*at`, and moves past it. */
static void measure_row(table *t, const char **at, bool has_values)
{
    for (size_t c = 0; c < t->options->count; c++) {
        sw_cell cell = {0};
        if (!is_beyond_screen(t, c))
            sw_take_cell(at, &cell);
        t->needs_heading |= cell.width > t->widths[c];
        t->widths[c] = spill_max(t->widths[c], cell.width);
        bool is_figure = has_values && sw_type_kind(t->options->columns[c].type) != SPILL_STRING;
        t->least[c] = spill_max(t->least[c], is_figure ? cell.width : NARROWEST_TEXT);
    }
}

static spill_status flush(table *t, spill_error *err)
{
    size_t size = t->output.size;
    t->output.size = 0;
    return sw_sink_put(t->sink, size ? t->output.buffer->data : "", size, err);
}

static bool is_hidden(const table *t, size_t c)
{
    return t->options->screen_width && !t->shown[c];
}

/* Without text it is a part of a rule. */
static spill_status put_column(table *t, sw_cell cell, const char *text, size_t width,
                               bool goes_right, spill_error *err)
{
    char *start = spill_bytes_room(&t->output, cell.size + width + sizeof "|  " SW_ELLIPSIS, err),
         *to = start;
    if (!to)
        return SPILL_NO_MEMORY;
    char filler = text ? ' ' : '-';
    size_t before = goes_right && cell.width < width ? width - cell.width : 0, used = 0;
    *to++ = text ? '|' : '+';
    to = (char *)memset(to, filler, before + 1) + before + 1;
    if (text)
        to = sw_put_cell(to, cell, text, width, &used);
    size_t after = width - before - used + 1;
    t->output.size += (size_t)((char *)memset(to, filler, after) + after - start);
    return SPILL_OK;
}

typedef enum { RULE, CELLS, ELLIPSES } line_kind;

/* For CELLS, it puts the row at `*at` and moves past it. Numbers go to the right. */
static spill_status put_line(table *t, line_kind kind, const char **at, spill_error *err)
{
    for (size_t c = 0; c < t->options->count; c++) {
        sw_cell cell = {strlen(SW_ELLIPSIS), 1}, own = cell;
        const char *ellipsis = kind == RULE ? NULL : SW_ELLIPSIS;
        const char *text =
            kind == CELLS && !is_beyond_screen(t, c) ? sw_take_cell(at, &own) : ellipsis;
        if (!is_hidden(t, c))
            SPILL_TRY(put_column(t, own, text, t->shown[c],
                                 text && sw_is_numeric(t->options->columns[c].type), err));
        else if (!is_hidden(t, c - 1))
            SPILL_TRY(put_column(t, cell, ellipsis, 1, false, err));
    }
    SPILL_TRY(spill_bytes_append(&t->output, kind == RULE ? "+\n" : "|\n", 2, err));
    return t->output.size >= OUTPUT_BYTES ? flush(t, err) : SPILL_OK;
}

static spill_status put_heading(table *t, spill_error *err)
{
    const sw_write_options *options = t->options;
    for (size_t c = 0; c < options->count; c++)
        t->shown[c] = spill_max(t->widths[c], options->screen_width > 0);
    if (options->screen_width)
        sw_fit_columns(t->shown, t->least, options->count, options->screen_width);
    SPILL_TRY(put_line(t, RULE, NULL, err));
    if (options->no_header)
        return SPILL_OK;
    const char *at = t->heading.buffer->data, *end = at + t->heading.size;
    while (at < end)
        SPILL_TRY(put_line(t, CELLS, &at, err));
    return put_line(t, RULE, NULL, err);
}

static spill_status put_section(table *t, spill_error *err)
{
    const char *first = t->waiting_rows ? t->cells.buffer->data : NULL, *at = first;
    for (size_t row = 0; row < t->waiting_rows; row++)
        measure_row(t, &at, true);
    if (t->needs_heading || !t->has_begun)
        SPILL_TRY(put_heading(t, err));
    t->needs_heading = false;
    t->has_begun = true;
    for (; t->waiting_rows; t->waiting_rows--)
        SPILL_TRY(put_line(t, CELLS, &first, err));
    t->cells.size = 0;
    return flush(t, err);
}

static sw_text text_of(const table *t, sw_type type, const spill_vector *vector, size_t row,
                       char *buffer)
{
    if (spill_is_null(vector, row))
        return sw_text_from(t->options->null_text ? t->options->null_text : "NULL");
    if (type.id == SW_CARRIED)
        return (sw_text){buffer, buffer + spill_min((size_t)snprintf(buffer, SW_MAX_PRINTED, "<%s>",
                                                                     type.shape->name),
                                                    SW_MAX_PRINTED - 1)};
    return vector->kind == SPILL_STRING && type.id != SW_UUID
               ? sw_text_of(&vector->strings[row])
               : (sw_text){buffer, sw_print_value(buffer, type, vector, row, SW_FLOATS_FOR_OUTPUT)};
}

static spill_status nested_text(table *t, sw_type type, const spill_vector *vector, size_t row,
                                sw_text *out, spill_error *err)
{
    t->nested.bytes.size = 0;
    t->nested.err = err;
    spill_status status = sw_put_packed_field(&t->nested, type, vector, row, t->options);
    *out = status == SPILL_BAD_DATA ? sw_text_from("<not UTF-8>") : sw_packed_from(&t->nested, 0);
    return status == SPILL_BAD_DATA ? SPILL_OK : status;
}

static spill_status add_row(table *t, const spill_block *block, size_t row, spill_bytes *cells,
                            spill_error *err)
{
    for (size_t c = 0; c < block->columns; c++) {
        if (is_beyond_screen(t, c))
            continue;
        char buffer[SW_MAX_PRINTED];
        sw_type type = t->options->columns[c].type;
        const spill_vector *vector = &block->vectors[c];
        sw_text text = text_of(t, type, vector, row, buffer);
        if (sw_is_nested(type) && !spill_is_null(vector, row))
            SPILL_TRY(nested_text(t, type, vector, row, &text, err));
        SPILL_TRY(add_cell(t, cells, text, type.id == SW_BINARY, err));
    }
    return SPILL_OK;
}

static spill_status add_rows(table *t, const spill_block *block, spill_error *err)
{
    size_t row = 0;
    for (; row < block->rows && t->rows + row < t->first_rows; row++) {
        SPILL_TRY(add_row(t, block, row, &t->cells, err));
        if (++t->waiting_rows == SECTION_ROWS || t->cells.size > t->job->sizes.writing / 3)
            SPILL_TRY(put_section(t, err));
    }
    for (row = spill_max(row, block->rows - spill_min(block->rows, t->last_rows));
         row < block->rows; row++) {
        spill_bytes *slot = &t->ring[(t->rows + row) % t->last_rows];
        slot->size = 0;
        SPILL_TRY(add_row(t, block, row, slot, err));
    }
    t->rows += block->rows;
    return SPILL_OK;
}

static spill_status write_block(sw_writer *base, spill_block *block, spill_error *err)
{
    table *t = (table *)base;
    locale_t before = uselocale(t->unicode);
    spill_status status = add_rows(t, block, err);
    uselocale(before);
    return status;
}

static spill_status put_count(table *t, uint64_t shown_rows, spill_error *err)
{
    size_t count = t->options->count, shown = 0;
    for (size_t c = 0; c < count; c++)
        shown += !is_hidden(t, c);
    char rows[64] = "", columns[64] = "", line[192];
    if (shown_rows < t->rows)
        snprintf(rows, sizeof rows, " (%" PRIu64 " shown; see --max-rows)", shown_rows);
    if (shown < count)
        snprintf(columns, sizeof columns, ", %zu columns (%zu shown)", count, shown);
    int length = snprintf(line, sizeof line, "%" PRIu64 " row%s%s%s\n", t->rows,
                          t->rows == 1 ? "" : "s", rows, columns);
    return spill_bytes_append(&t->output, line, (size_t)length, err);
}

static spill_status put_end(table *t, spill_error *err)
{
    uint64_t first_rows = spill_min(t->rows, t->first_rows);
    uint64_t from = t->rows - spill_min(t->rows - first_rows, t->last_rows);
    for (uint64_t row = from; row < t->rows; row++)
        measure_row(t, &(const char *){t->ring[row % t->last_rows].buffer->data}, true);
    SPILL_TRY(put_section(t, err));
    if (from > first_rows)
        SPILL_TRY(put_line(t, ELLIPSES, NULL, err));
    for (uint64_t row = from; row < t->rows; row++)
        SPILL_TRY(
            put_line(t, CELLS, &(const char *){t->ring[row % t->last_rows].buffer->data}, err));
    SPILL_TRY(put_line(t, RULE, NULL, err));
    if (t->options->screen_width)
        SPILL_TRY(put_count(t, first_rows + t->rows - from, err));
    return flush(t, err);
}

static spill_status finish(sw_writer *base, spill_error *err)
{
    table *t = (table *)base;
    locale_t before = uselocale(t->unicode);
    spill_status status = put_end(t, err);
    uselocale(before);
    t->has_begun = false;
    return status == SPILL_OK ? t->sink->end_file(t->sink, err) : status;
}

static void destroy(sw_writer *base)
{
    table *t = (table *)base;
    if (t->unicode)
        freelocale(t->unicode);
    spill_buffer_release(t->heading.buffer);
    spill_buffer_release(t->cells.buffer);
    spill_buffer_release(t->output.buffer);
    spill_buffer_release(t->nested.bytes.buffer);
    for (size_t i = 0; i < MOST_LAST_ROWS; i++)
        spill_buffer_release(t->ring[i].buffer);
    spill_free(t);
}

static spill_status add_heading_row(table *t, bool has_types, spill_error *err)
{
    size_t start = t->heading.size;
    for (size_t c = 0; c < t->options->count; c++) {
        const sw_column *column = &t->options->columns[c];
        if (!is_beyond_screen(t, c))
            SPILL_TRY(
                add_cell(t, &t->heading,
                         sw_text_from(has_types ? sw_type_name(column->type).text : column->name),
                         false, err));
    }
    measure_row(t, &(const char *){t->heading.buffer->data + start}, false);
    return SPILL_OK;
}

static spill_status create(sw_job *job, const sw_write_options *options, sw_sink *sink,
                           sw_writer **out, spill_error *err)
{
    table *t = spill_zalloc(job->budget, sizeof *t + 3 * options->count * sizeof(size_t), err);
    if (!t)
        return SPILL_NO_MEMORY;
    spill_bytes empty = {.budget = job->budget};
    uint64_t most = !options->screen_width ? UINT64_MAX
                    : options->max_rows    ? options->max_rows
                                           : DEFAULT_ROWS;
    size_t last_rows = most == UINT64_MAX ? 0 : spill_min(most / 2, MOST_LAST_ROWS);
    *t = (table){.base = {.write = write_block, .finish = finish, .destroy = destroy},
                 .job = job,
                 .options = options,
                 .sink = sink,
                 .unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0),
                 .heading = empty,
                 .cells = empty,
                 .output = empty,
                 .nested = sw_packer_of(job->budget, err),
                 .first_rows = most - last_rows,
                 .last_rows = last_rows,
                 .least = t->widths + options->count,
                 .shown = t->widths + 2 * options->count};
    for (size_t i = 0; i < MOST_LAST_ROWS; i++)
        t->ring[i] = empty;
    locale_t before = uselocale(t->unicode);
    spill_status status = SPILL_OK;
    for (size_t row = 0;
         !options->no_header && row <= (options->screen_width > 0) && status == SPILL_OK; row++)
        status = add_heading_row(t, row, err);
    uselocale(before);
    if (status == SPILL_OK)
        *out = &t->base;
    else
        destroy(&t->base);
    return status;
}

static sw_memory_request memory_request(const sw_write_options *options)
{
    (void)options;
    return (sw_memory_request){.per_column = SPILL_MIB};
}

const sw_format sw_table_format = {.name = "table",
                                   .ending = "",
                                   .open = NULL,
                                   .create_writer = create,
                                   .writer_memory_request = memory_request,
                                   .shows_carried_types = true};
