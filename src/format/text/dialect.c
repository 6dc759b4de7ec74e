#include "format/text/dialect.h"

#include "column/print.h"
#include "format/text/escape.h"
#include "format/text/sniff.h"

#include <stdio.h>
#include <strings.h>

#define HIVE_DELIMITER '\x01'

typedef struct {
    sw_splitter *splitter;
    const sw_read_options *options;
    const char *name;
    sw_format_id format;
    char delimiter; /* 0 while it is not known. */
    sw_arena *arena;
    sw_dialect *out;
    spill_error *err;
} finder;

/* The lines that have been read whole, or the start of one that is very long. */
static sw_text head_of(const sw_splitter *splitter)
{
    sw_text head = sw_splitter_waiting(splitter);
    const char *last = memrchr(head.at, '\n', sw_text_length(head));
    return (sw_text){head.at, last ? last + 1 : head.end};
}

static sw_text first_line(sw_text head)
{
    const char *end = memchr(head.at, '\n', sw_text_length(head));
    return (sw_text){head.at, end ? end : head.end};
}

static sw_excerpt shown(char delimiter)
{
    return delimiter == '\t' ? (sw_excerpt){"\\t"} : sw_excerpt_of(&delimiter, 1);
}

/* Excel's way to name the delimiter. */
static spill_status take_sep_line(finder *f)
{
    sw_text line = first_line(head_of(f->splitter));
    line.end -= line.at < line.end && line.end[-1] == '\r';
    if (sw_text_take(&line, '"'))
        line.end--;
    if (line.end - line.at != 5 || strncasecmp(line.at, "sep=", 4) != 0 ||
        !sw_can_delimit(line.at[4]))
        return SPILL_OK;
    if (!f->delimiter)
        f->delimiter = line.at[4];
    return sw_splitter_skip(f->splitter, 1, f->err);
}

static sw_format_id format_by_content(sw_text head)
{
    sw_text text = sw_text_trim(head), line = first_line(head);
    bool opens_object = sw_text_take(&text, '{');
    text = sw_text_trim(text);
    if (opens_object && (sw_text_take(&text, '"') || sw_text_take(&text, '}')))
        return SW_JSONL;
    return memchr(line.at, HIVE_DELIMITER, sw_text_length(line)) ? SW_HIVE : SW_CSV;
}

static spill_status fail_delimiter(const finder *f, const sw_sniffed *found)
{
    if (found->rival)
        return spill_fail(
            f->err, SPILL_BAD_DATA,
            "%s: both '%s' and '%s' split its lines evenly; pass --delimiter with one of them",
            f->name, shown(found->delimiter).text, shown(found->rival).text);
    return spill_fail(f->err, SPILL_BAD_DATA,
                      "%s is either one column, or a title above fields that '%s' separates; pass "
                      "--delimiter ',' for the first, or --delimiter '%s' for the second",
                      f->name, shown(found->delimiter).text, shown(found->delimiter).text);
}

/* Hive's own tables may use any delimiter, and never have a header. */
static spill_status check_hive_delimiter(const finder *f)
{
    sw_text head = head_of(f->splitter);
    if (f->delimiter || f->options->format == SW_HIVE || f->options->declared_count == 1 ||
        memchr(head.at, HIVE_DELIMITER, sw_text_length(head)))
        return SPILL_OK;
    sw_sniffed found = sw_sniff(head, ",\t|;", false);
    if (found.width < 2)
        return SPILL_OK;
    return spill_fail(
        f->err, SPILL_BAD_DATA,
        "%s is named as Hive's files are, but has '%s' and no \\x01; pass --delimiter '%s' if it "
        "has no "
        "header, --input-format csv if it has one, or --input-format hive if it is one column",
        f->name, shown(found.delimiter).text, shown(found.delimiter).text);
}

static spill_status sniff(finder *f, sw_sniffed *found)
{
    const sw_text_options *text = &f->options->text;
    sw_text head = head_of(f->splitter);
    char given[] = {f->delimiter, '\0'};
    *found = sw_sniff(head, f->delimiter ? given : ",;\t|\x01",
                      f->out->has_header && !text->skips_lines);
    bool is_usual = f->delimiter || found->delimiter == ',' || found->delimiter == '\t';
    if (found->rival || (found->may_be_one_column && !is_usual))
        return fail_delimiter(f, found);
    f->out->syntax.delimiter = found->delimiter;
    if (!f->out->has_header)
        return SPILL_OK;
    f->out->syntax.is_padded = found->is_padded;
    f->out->header_looks_like_data = found->header_looks_like_data;
    size_t above = sw_count_lines(head.at, found->header_offset);
    f->out->header_line = found->has_title ? f->splitter->line + above : 0;
    return sw_splitter_skip(f->splitter, above, f->err);
}

static const char *name_of(finder *f, sw_text field, size_t index)
{
    field = sw_text_trim(field);
    size_t room = sw_text_length(field) + sizeof "_c18446744073709551615";
    char *name = SW_NEW(f->arena, char, room, f->err);
    if (!name)
        return NULL;
    bool is_quoted = sw_text_length(field) > 1 && *field.at == '"' && field.end[-1] == '"';
    if (is_quoted)
        sw_undo_csv_quotes(name, sw_text_trim((sw_text){field.at + 1, field.end - 1}));
    else
        memcpy(name, field.at, sw_text_length(field));
    if (!*name)
        snprintf(name, room, "_c%zu", index);
    return name;
}

/* --schema gives the names by position, unless it only gives types to the default ones. */
static bool declares_names(const sw_read_options *options)
{
    for (size_t i = 0; i < options->declared_count; i++) {
        const char *name = options->declared[i].name;
        if (strncasecmp(name, "_c", 2) != 0 || !name[2] || name[2 + strspn(name + 2, "0123456789")])
            return true;
    }
    return false;
}

static spill_status check_header(const finder *f, const sw_chunk *line)
{
    sw_text text = {line->text, line->text + line->size};
    if (memchr(text.at, '\0', line->size))
        return spill_fail(f->err, SPILL_BAD_DATA,
                          "%s: line %llu holds zero bytes, so it is not text in UTF-8; if it is "
                          "UTF-16, pass --encoding UTF-16%s",
                          f->name, (unsigned long long)line->first_line, *text.at ? "LE" : "BE");
    if (!sw_is_utf8(text))
        return spill_fail(f->err, SPILL_BAD_DATA, "%s: line %llu is not UTF-8; " SW_ENCODING_ADVICE,
                          f->name, (unsigned long long)line->first_line);
    return SPILL_OK;
}

static spill_status name_columns(finder *f, const sw_chunk *line, const sw_sniffed *found)
{
    sw_dialect *out = f->out;
    const sw_read_options *options = f->options;
    sw_text rest = {line->text, line->text + line->size}, field;
    size_t declared = !out->has_header && declares_names(options) ? options->declared_count : 0;
    size_t last_named = 0;
    for (bool more = true; more;) {
        more = sw_take_field(&rest, out->syntax, &field);
        sw_column *column = SW_PUSH(f->arena, out->columns, out->count, f->err);
        size_t index = out->count - 1;
        if (!column ||
            !(column->name = index < declared
                                 ? options->declared[index].name
                                 : name_of(f, out->has_header ? field : sw_text_from(""), index)))
            return SPILL_NO_MEMORY;
        if (sw_text_length(sw_text_trim(field)) > (*field.at == '"' ? 2 : 0))
            last_named = out->count;
    }
    out->width = out->count;
    if (declared > out->count)
        return spill_fail(f->err, SPILL_BAD_DATA,
                          "%s: line %llu has %zu field%s, but --schema names %zu; correct that, or "
                          "pass --delimiter",
                          f->name, (unsigned long long)line->first_line, out->count,
                          out->count == 1 ? "" : "s", declared);
    size_t used = spill_max(spill_max(last_named, found->used), 1);
    if (out->has_header && used <= found->width && found->width <= out->count + 1)
        out->width = found->width;
    if (out->has_header || (declared && found->used))
        out->count = spill_min(out->count, spill_max(used, declared));
    return SPILL_OK;
}

static spill_status take_header(finder *f, const sw_sniffed *found)
{
    sw_chunk line;
    f->splitter->syntax = f->out->syntax;
    SPILL_TRY(sw_split(f->splitter, 1, 1, &line, f->err));
    if (!line.buffer)
        return SPILL_OK;
    spill_status status = f->out->has_header ? check_header(f, &line) : SPILL_OK;
    if (status == SPILL_OK)
        status = name_columns(f, &line, found);
    if (!f->out->has_header)
        sw_unsplit(f->splitter, &line);
    spill_buffer_release(line.buffer);
    return status;
}

spill_status sw_find_dialect(sw_splitter *splitter, sw_format_id by_ending, sw_arena *arena,
                             sw_dialect *out, spill_error *err)
{
    const sw_read_options *options = splitter->source.options;
    finder f = {splitter,
                options,
                splitter->source.file.name,
                options->format ? options->format : by_ending,
                options->text.delimiter,
                arena,
                out,
                err};
    SPILL_TRY(sw_splitter_skip(splitter, options->text.skipped_lines, err));
    if (!f.format || f.format == SW_PARQUET)
        f.format = format_by_content(head_of(splitter));
    bool is_quoted = f.format == SW_CSV || f.format == SW_TSV;
    *out = (sw_dialect){
        {is_quoted ? SW_CSV : f.format, f.delimiter ? f.delimiter : HIVE_DELIMITER, false},
        .has_header = is_quoted && !options->text.no_header};
    splitter->syntax = out->syntax;
    sw_sniffed found = {0};
    if (f.format == SW_JSONL)
        return SPILL_OK;
    if (is_quoted) {
        SPILL_TRY(take_sep_line(&f));
        if (f.format == SW_TSV && !f.delimiter)
            f.delimiter = '\t';
        SPILL_TRY(sniff(&f, &found));
        if (out->has_header && !found.width && splitter->ended) /* Only blank lines. */
            return sw_splitter_skip(splitter, UINT64_MAX, err);
    } else {
        SPILL_TRY(check_hive_delimiter(&f));
    }
    return take_header(&f, &found);
}
