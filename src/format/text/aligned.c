/* The aligned table, for people. Rows wait until a screenful and more is known, and then set the
 * columns' widths. If later rows need more, the columns widen under a new heading. */
#include "column/escape.h"
#include "column/print.h"
#include "format/format.h"
#include "format/text/printer.h"

#include <locale.h>
#include <stdio.h>
#include <wchar.h>

enum { SECTION_ROWS = 10000 };
#define OUTPUT_BYTES (64 * SPILL_KIB)

/* Followed by its text. */
typedef struct {
    size_t size, width;
} cell;

typedef struct {
    sw_writer base;
    sw_job *job;
    const sw_write_options *options;
    sw_sink *sink;
    locale_t unicode; /* Tells how wide characters are. May be 0. */
    spill_bytes names, cells, output;
    sw_packer nested; /* The text of one value. */
    size_t waiting_rows;
    bool needs_heading, has_begun;
    size_t widths[];
} table;

/* Escapes what a terminal would act on. Takes up to four times the length. */
static char *put_visibly(char *to, sw_text text, bool is_binary, size_t *width)
{
    while (text.at < text.end) {
        const char *start = text.at;
        int32_t code =
            is_binary && (signed char)*start < 0 ? (text.at++, -1) : sw_take_character(&text);
        if (!sw_is_control(code)) {
            int columns = code < 0x7F ? 1 : wcwidth((wchar_t)code);
            *width += columns < 0 ? 1 : (size_t)columns;
            to = mempcpy(to, start, (size_t)(text.at - start));
            continue;
        }
        const char *letter = code > 0 && code < ' ' ? strchr("\nn\rr\tt", code) : NULL;
        int length = letter        ? snprintf(to, 3, "\\%c", letter[1])
                     : code > 0x7F ? snprintf(to, 7, "\\u%04X", (unsigned)code & 0xFFFF)
                                   : snprintf(to, 5, "\\x%02X", (unsigned char)*start);
        to += length;
        *width += (size_t)length;
    }
    return to;
}

static spill_status add_cell(table *t, spill_bytes *cells, size_t c, sw_text text, bool is_binary,
                             spill_error *err)
{
    char *start = spill_bytes_room(cells, sizeof(cell) + 4 * sw_text_length(text), err);
    if (!start)
        return SPILL_NO_MEMORY;
    cell made = {0};
    locale_t before = uselocale(t->unicode);
    made.size = (size_t)(put_visibly(start + sizeof made, text, is_binary, &made.width) - start) -
                sizeof made;
    uselocale(before);
    memcpy(start, &made, sizeof made);
    cells->size += sizeof made + made.size;
    t->needs_heading |= made.width > t->widths[c];
    t->widths[c] = spill_max(t->widths[c], made.width);
    return SPILL_OK;
}

static spill_status flush(table *t, spill_error *err)
{
    size_t size = t->output.size;
    t->output.size = 0;
    return sw_sink_put(t->sink, size ? t->output.buffer->data : "", size, err);
}

/* Puts the row of cells at `*at` and moves past it; without `at`, a rule. Numbers go to the right.
 */
static spill_status put_line(table *t, const char **at, spill_error *err)
{
    size_t count = t->options->count;
    for (size_t c = 0; c < count; c++) {
        cell next = {0};
        if (at)
            memcpy(&next, *at, sizeof next);
        size_t gap = t->widths[c] - next.width,
               before = sw_is_numeric(t->options->columns[c].type) ? gap : 0;
        char *start = spill_bytes_room(&t->output, next.size + gap + 8, err), *to = start;
        if (!to)
            return SPILL_NO_MEMORY;
        char filler = at ? ' ' : '-', border = at ? '|' : '+';
        *to++ = border;
        to = (char *)memset(to, filler, before + 1) + before + 1;
        if (at) {
            to = mempcpy(to, *at + sizeof next, next.size);
            *at += sizeof next + next.size;
        }
        to = (char *)memset(to, filler, gap - before + 1) + gap - before + 1;
        if (c + 1 == count)
            to = mempcpy(to, (char[]){border, '\n'}, 2);
        t->output.size += (size_t)(to - start);
    }
    return t->output.size >= OUTPUT_BYTES ? flush(t, err) : SPILL_OK;
}

static spill_status put_section(table *t, spill_error *err)
{
    if (t->needs_heading || !t->has_begun) {
        const char *names = t->names.buffer->data;
        SPILL_TRY(put_line(t, NULL, err));
        if (!t->options->no_header) {
            SPILL_TRY(put_line(t, &names, err));
            SPILL_TRY(put_line(t, NULL, err));
        }
    }
    t->needs_heading = false;
    t->has_begun = true;
    for (const char *at = t->waiting_rows ? t->cells.buffer->data : NULL; t->waiting_rows;
         t->waiting_rows--)
        SPILL_TRY(put_line(t, &at, err));
    t->cells.size = 0;
    return flush(t, err);
}

static sw_text text_of(const table *t, sw_type type, const spill_vector *vector, size_t row,
                       char *buffer)
{
    if (spill_is_null(vector, row))
        return sw_text_from(t->options->null_text ? t->options->null_text : "NULL");
    if (type.id == SW_CARRIED)
        return (sw_text){buffer,
                         buffer + snprintf(buffer, SW_MAX_PRINTED, "<%s>", type.shape->name)};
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

static spill_status write_block(sw_writer *base, spill_block *block, spill_error *err)
{
    table *t = (table *)base;
    for (size_t row = 0; row < block->rows; row++) {
        for (size_t c = 0; c < block->columns; c++) {
            char buffer[SW_MAX_PRINTED];
            sw_type type = t->options->columns[c].type;
            const spill_vector *vector = &block->vectors[c];
            sw_text text = text_of(t, type, vector, row, buffer);
            if (sw_is_nested(type) && !spill_is_null(vector, row))
                SPILL_TRY(nested_text(t, type, vector, row, &text, err));
            SPILL_TRY(add_cell(t, &t->cells, c, text, type.id == SW_BINARY, err));
        }
        if (++t->waiting_rows == SECTION_ROWS || t->cells.size > t->job->sizes.writing / 3)
            SPILL_TRY(put_section(t, err));
    }
    return SPILL_OK;
}

static spill_status finish(sw_writer *base, spill_error *err)
{
    table *t = (table *)base;
    SPILL_TRY(put_section(t, err));
    SPILL_TRY(put_line(t, NULL, err));
    SPILL_TRY(flush(t, err));
    t->has_begun = false;
    return t->sink->end_file(t->sink, err);
}

static void destroy(sw_writer *base)
{
    table *t = (table *)base;
    if (t->unicode)
        freelocale(t->unicode);
    spill_buffer_release(t->names.buffer);
    spill_buffer_release(t->cells.buffer);
    spill_buffer_release(t->output.buffer);
    spill_buffer_release(t->nested.bytes.buffer);
    spill_free(t);
}

static spill_status create(sw_job *job, const sw_write_options *options, sw_sink *sink,
                           sw_writer **out, spill_error *err)
{
    table *t = spill_zalloc(job->budget, sizeof *t + options->count * sizeof(size_t), err);
    if (!t)
        return SPILL_NO_MEMORY;
    spill_bytes empty = {.budget = job->budget};
    *t = (table){.base = {.write = write_block, .finish = finish, .destroy = destroy},
                 .job = job,
                 .options = options,
                 .sink = sink,
                 .unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0),
                 .names = empty,
                 .cells = empty,
                 .output = empty,
                 .nested = sw_packer_of(job->budget, err)};
    spill_status status = SPILL_OK;
    for (size_t c = 0; c < options->count && status == SPILL_OK; c++)
        status =
            add_cell(t, &t->names, c,
                     sw_text_from(options->no_header ? "" : options->columns[c].name), false, err);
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
