/* The spellings of one table's own options, from `table-option` and from read_files. */
#include "api/options.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

static const struct {
    const char *spelling, *name;
} spellings[] = {
    {"inputformat", "input-format"},
    {"format", "input-format"},
    {"sortedby", "sorted-by"},
    {"schema", "schema"},
    {"schemahints", "schema"},
    {"delimiter", "delimiter"},
    {"sep", "delimiter"},
    {"quote", "quote"},
    {"escape", "escape"},
    {"header", "header"},
    {"noheader", "no-header"},
    {"skiplines", "skip-lines"},
    {"skiprows", "skip-lines"},
    {"emptyrows", "empty-rows"},
    {"allowmissingcolumns", "allow-missing-columns"},
    {"mergeschema", "allow-missing-columns"},
    {"null", "null"},
    {"nullvalue", "null"},
    {"dateformat", "date-format"},
    {"decimalmark", "decimal-mark"},
    {"encoding", "encoding"},
    {"charset", "encoding"},
};

void sw_free_input_options(sw_input_options *options)
{
    for (size_t i = 0; i < options->text.null_count; i++)
        free(options->text.nulls[i]);
    free(options->text.nulls);
    free(options->text.date_format);
    free(options->text.encoding);
    free(options->schema);
    free(options->sorted_by);
}

sw_input_options sw_input_flags(const sw_input_options *options)
{
    sw_input_options flags = {.format = options->format, .text = options->text};
    flags.text.nulls = NULL;
    flags.text.null_count = 0;
    flags.text.date_format = flags.text.encoding = NULL;
    return flags;
}

static bool is_spelt(const char *written, const char *spelling)
{
    for (; *written; written++)
        if (*written != '-' && *written != '_' && tolower((unsigned char)*written) != *spelling++)
            return false;
    return !*spelling;
}

spill_status sw_set_table_option(sw_input_options *options, const char *name, const char *value,
                                 spill_error *err)
{
    const char *known = NULL;
    for (size_t i = 0; i < SPILL_COUNT(spellings); i++)
        if (is_spelt(name, spellings[i].spelling))
            known = spellings[i].name;
    /* Spillway does these unasked. */
    if ((is_spelt(name, "inferschema") || is_spelt(name, "infercolumntypes")) &&
        strcasecmp(value, "true") == 0)
        return SPILL_OK;
    if (!known)
        return spill_fail(err, SPILL_BAD_CALL,
                          "a table has no option %s; use format, schema, sorted_by, delimiter, "
                          "quote, escape, header, skip_lines, empty_rows, null, decimal_mark, "
                          "date_format, encoding or allow_missing_columns",
                          name);
    if (strcmp(known, "input-format") == 0 && strcasecmp(value, "json") == 0)
        value = "jsonl";
    bool is_known;
    SPILL_TRY(sw_set_input_option(options, known, value, &is_known, err));
    SW_CHECK(err, is_known);
    /* Either answer settles the header, whatever the other tables have. */
    if (strcmp(known, "header") == 0)
        options->text.no_header = !options->text.has_header;
    if (strcmp(known, "no-header") == 0)
        options->text.has_header = !options->text.no_header;
    return SPILL_OK;
}

size_t sw_table_option_owner(const char *entry)
{
    size_t end = strcspn(entry, "=");
    const char *dot = entry[end] ? memrchr(entry, '.', end) : NULL;
    return dot ? (size_t)(dot - entry) : 0;
}

spill_status sw_apply_table_option(sw_input_options *options, const char *entry, spill_error *err)
{
    const char *option = entry + sw_table_option_owner(entry) + 1;
    size_t length = strcspn(option, "=");
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)spill_min(length, sizeof name), option);
    return sw_set_table_option(options, name, option + length + 1, err);
}
