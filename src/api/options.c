/* Options by name. */
#include "api/query.h"

#include "column/parse.h"
#include "format/text/source.h"
#include "format/text/spelling.h"
#include "sql/variable.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

enum { MAX_THREADS = 1024 };

/* One attempt to set an option. */
typedef struct {
    const char *name, *value;
    spill_error *err;
} setting;

static spill_status refuse(setting s, const char *wanted)
{
    return spill_fail(s.err, SPILL_BAD_CALL, "--%s takes %s, not '%s'", s.name, wanted, s.value);
}

static spill_status set_any_text(setting s, char **out)
{
    char *copy = strdup(s.value);
    if (!copy)
        return spill_fail_system_memory(s.err);
    free(*out);
    *out = copy;
    return SPILL_OK;
}

static spill_status set_text(setting s, char **out)
{
    return *s.value ? set_any_text(s, out)
                    : spill_fail(s.err, SPILL_BAD_CALL, "--%s is empty; give it a value", s.name);
}

static spill_status add_with(spill_status (*set)(setting, char **), setting s, sw_strings *list)
{
    char **items = realloc(list->items, (list->count + 1) * sizeof *items);
    if (!items)
        return spill_fail_system_memory(s.err);
    list->items = items;
    items[list->count] = NULL;
    SPILL_TRY(set(s, &items[list->count]));
    list->count++;
    return SPILL_OK;
}

static spill_status add_text(setting s, sw_strings *list)
{
    return add_with(set_text, s, list);
}

static spill_status add_table(setting s, spillway_query *query)
{
    size_t length = strcspn(s.value, "=");
    if (!length || !s.value[length] || !s.value[length + 1])
        return refuse(s, "NAME=PATH, such as t=flights.csv");
    bool is_listed = strcmp(s.name, "table-path") == 0;
    if (!is_listed || !sw_first_table_path(query, s.value, length))
        SPILL_TRY(sw_check_table_name(query, s.value, length));
    return add_text(s, is_listed ? &query->table_paths : &query->tables);
}

static spill_status add_table_option(setting s, spillway_query *query)
{
    if (!sw_table_option_owner(s.value))
        return refuse(s, "NAME.OPTION=VALUE, such as u.delimiter=;");
    sw_input_options trial = {0};
    spill_status status = sw_apply_table_option(&trial, s.value, s.err);
    sw_free_input_options(&trial);
    return status == SPILL_OK ? add_text(s, &query->table_options) : status;
}

static spill_status add_null(setting s, sw_text_options *text)
{
    sw_strings list = {text->nulls, text->null_count};
    spill_status status = add_with(set_any_text, s, &list);
    text->nulls = list.items;
    text->null_count = list.count;
    return status;
}

static spill_status add_variable(setting s, spillway_query *query)
{
    size_t length = sw_variable_name_length(s.value);
    return length && s.value[length] == '=' ? add_text(s, &query->variables)
                                            : refuse(s, "NAME=VALUE, such as day=2024-01-31");
}

static spill_status add_typed_variable(setting s, spillway_query *query)
{
    size_t length = sw_variable_name_length(s.value);
    if (!length || s.value[length] != ':')
        return spill_fail(s.err, SPILL_BAD_CALL,
                          "the variable '%.*s' needs a name of letters, digits and _, then a colon "
                          "and a typed value",
                          (int)strcspn(s.value, ":"), s.value);
    return add_text(s, &query->variables);
}

/* `choices` are in the order of their values, with | between. */
static spill_status choose(setting s, const char *choices, unsigned *out)
{
    const char *choice = choices;
    for (unsigned index = 0;; index++) {
        size_t length = strcspn(choice, "|");
        if (sw_text_is((sw_text){choice, choice + length}, s.value)) {
            *out = index;
            return SPILL_OK;
        }
        if (!choice[length])
            return refuse(s, choices);
        choice += length + 1;
    }
}

static spill_status set_flag(setting s, bool *out)
{
    unsigned index;
    SPILL_TRY(choose(s, "false|true", &index));
    *out = index;
    return SPILL_OK;
}

/* The whole part of the number that starts the text, times `unit`. False beyond 2^62. */
static bool parse_amount(sw_text text, uint64_t unit, uint64_t *out)
{
    double amount = 0;
    spill_vector slot = {.kind = SPILL_DOUBLE, .doubles = &amount};
    if (!sw_parse_value(text, sw_type_of(SW_DOUBLE), SW_REFUSE_LOSS, &slot, 0) ||
        amount * (double)unit > 0x1p62)
        return false;
    *out = (uint64_t)(amount * (double)unit);
    return true;
}

/* Every unit is a power of 1024, as in Spark. */
static spill_status set_size(setting s, uint64_t least, const char *wanted, uint64_t *out)
{
    static const char prefixes[] = "KMGTP";
    sw_text number = {s.value, s.value + strspn(s.value, "0123456789.")};
    const char *unit = number.end + strspn(number.end, " ");
    const char *prefix = *unit ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;
    unit += prefix != NULL;
    uint64_t size;
    bool known = !*unit || strcasecmp(unit, "B") == 0 ||
                 (prefix && (strcasecmp(unit, "iB") == 0 || strcasecmp(unit, "i") == 0));
    if (!known ||
        !parse_amount(number, prefix ? UINT64_C(1024) << 10 * (prefix - prefixes) : 1, &size) ||
        size < least)
        return refuse(s, wanted);
    *out = size;
    return SPILL_OK;
}

static spill_status set_count(setting s, uint64_t least, uint64_t most, uint64_t *out)
{
    uint64_t count;
    if (s.value[strspn(s.value, "0123456789")] || !parse_amount(sw_text_from(s.value), 1, &count) ||
        count < least)
        return refuse(s, least ? "a whole number from 1" : "a whole number");
    *out = spill_min(count, most);
    return SPILL_OK;
}

static spill_status set_max_rows(setting s, uint64_t *out)
{
    if (strcasecmp(s.value, "all") == 0) {
        *out = UINT64_MAX;
        return SPILL_OK;
    }
    return set_count(s, 1, UINT64_MAX, out) == SPILL_OK
               ? SPILL_OK
               : refuse(s, "a whole number from 1, or all");
}

static spill_status set_delimiter(setting s, char *out)
{
    char *end = NULL;
    long code = strcmp(s.value, "\\t") == 0 || strcasecmp(s.value, "tab") == 0 ? '\t'
                : *s.value != '\\' || !s.value[1]        ? (*s.value && !s.value[1] ? *s.value : 0)
                : s.value[1] == 'x' || s.value[1] == 'u' ? strtol(s.value + 2, &end, 16)
                                                         : strtol(s.value + 1, &end, 8);
    if ((end && *end) || code != (signed char)code || !sw_can_delimit((char)code))
        return refuse(s, "one ASCII character that is no letter, digit, quote or line end, such as "
                         "';', '\\t' or '\\x01'");
    *out = (char)code;
    return SPILL_OK;
}

static spill_status set_punctuation(setting s, const char *wanted, char *out)
{
    if (!ispunct((unsigned char)*s.value) || (signed char)*s.value < 0 || s.value[1])
        return refuse(s, wanted);
    *out = *s.value;
    return SPILL_OK;
}

static spill_status set_quote(setting s, sw_text_options *text)
{
    bool is_none = strcasecmp(s.value, "none") == 0;
    if (!is_none)
        SPILL_TRY(set_punctuation(s, "one punctuation mark, such as '\"', or none", &text->quote));
    text->no_quote = is_none;
    return SPILL_OK;
}

static spill_status set_format(setting s, const char *choices, sw_format_id *out)
{
    SPILL_TRY(choose(s, choices, out));
    ++*out;
    return SPILL_OK;
}

static spill_status set_date_format(setting s, char **out)
{
    const char *problem = sw_date_format_problem(s.value);
    return problem ? spill_fail(s.err, SPILL_BAD_CALL,
                                "--date-format '%s' %s; write it as dd/MM/yyyy, 'MM/dd/yy h:mm a' "
                                "or %%d.%%m.%%Y",
                                s.value, problem)
                   : set_text(s, out);
}

static spill_status set_encoding(setting s, char **out)
{
    iconv_t converter;
    SPILL_TRY(sw_open_converter(s.value, &converter, s.err));
    iconv_close(converter);
    return set_text(s, out);
}

static spill_status set_decimal_mark(setting s, char *out)
{
    unsigned index;
    SPILL_TRY(choose(s, ".|,", &index));
    *out = ".,"[index];
    return SPILL_OK;
}

static bool is(setting s, const char *name)
{
    return strcmp(s.name, name) == 0;
}

static spill_status set_resource_option(setting s, spillway_query *query)
{
    if (is(s, "stats"))
        return set_text(s, &query->stats_path);
    if (is(s, "spill-dir"))
        return add_text(s, &query->spill_folders);
    if (is(s, "whole-process"))
        return set_flag(s, &query->whole_process);
    if (is(s, "memory"))
        return set_size(s, SW_MIN_MEMORY, "a size of at least 32MiB, such as 256MiB or 2G",
                        &query->memory);
    if (is(s, "spill-limit"))
        return set_size(s, 1, "a size above 0, such as 500MiB or 2T", &query->spill_limit);
    if (is(s, "threads"))
        return set_count(s, 1, MAX_THREADS, &query->threads);
    if (is(s, "spill-io"))
        return choose(s, "auto|uring|sync", &query->spill_io);
    return spill_fail(s.err, SPILL_BAD_CALL, "unknown option %s; spillway.h lists the options",
                      s.name);
}

static spill_status set_query_option(setting s, spillway_query *query)
{
    if (is(s, "load"))
        return sw_load_extension(query, s.value);
    if (is(s, "numbered-input"))
        return set_flag(s, &query->numbered_input);
    if (is(s, "keep-session"))
        return set_flag(s, &query->keep_session);
    if (is(s, "task"))
        return choose(s, "whole|keys|part", &query->task);
    if (is(s, "current-time")) {
        SPILL_TRY(set_count(s, 0, INT64_MAX, &query->current_time));
        query->fixes_time = true;
        return SPILL_OK;
    }
    if (is(s, "null-order"))
        return choose(s, "smallest|largest|first|last", &query->null_order);
    if (is(s, "double-quotes"))
        return choose(s, "auto|strings|names", &query->double_quotes);
    if (is(s, "time-zone"))
        return set_text(s, &query->time_zone);
    if (is(s, "var"))
        return add_variable(s, query);
    if (is(s, "typed-var"))
        return add_typed_variable(s, query);
    return set_resource_option(s, query);
}

static spill_status set_output_option(setting s, spillway_query *query)
{
    sw_write_options *writing = &query->writing;
    if (is(s, "output"))
        return set_text(s, &query->output);
    if (is(s, "output-format"))
        return set_format(s, "csv|tsv|hive|jsonl|parquet|arrow|arrows|table", &writing->format);
    if (is(s, "compression")) {
        SPILL_TRY(choose(s, "none|zstd|snappy|gzip|lz4", &writing->compression));
        query->names_compression = true;
        return SPILL_OK;
    }
    if (is(s, "output-delimiter"))
        return set_delimiter(s, &writing->delimiter);
    if (is(s, "output-null"))
        return set_any_text(s, &writing->null_text);
    if (is(s, "no-output-header"))
        return set_flag(s, &writing->no_header);
    if (is(s, "guard-formulas"))
        return set_flag(s, &writing->guards_formulas);
    if (is(s, "partition-by"))
        return set_text(s, &query->partition_by);
    if (is(s, "max-file-size"))
        return set_size(s, SPILL_KIB, "a size of at least 1KiB, such as 128MiB",
                        &writing->max_file_size);
    if (is(s, "overwrite"))
        return set_flag(s, &query->overwrite);
    if (is(s, "overwrite-partitions"))
        return set_flag(s, &query->overwrite_partitions);
    if (is(s, "append"))
        return set_flag(s, &query->append);
    if (is(s, "parquet-version"))
        return choose(s, "1|2", &writing->parquet_version);
    if (is(s, "max-rows"))
        return set_max_rows(s, &writing->max_rows);
    if (is(s, "no-sync"))
        return set_flag(s, &query->no_sync);
    if (is(s, "keep-order"))
        return set_flag(s, &query->keep_order);
    return set_query_option(s, query);
}

spill_status sw_set_input_option(sw_input_options *options, const char *name, const char *value,
                                 bool *is_known, spill_error *err)
{
    setting s = {name, value, err};
    sw_text_options *text = &options->text;
    *is_known = true;
    if (is(s, "input-format"))
        return set_format(s, "csv|tsv|hive|jsonl|parquet|arrow|arrows", &options->format);
    if (is(s, "sorted-by"))
        return set_text(s, &options->sorted_by);
    if (is(s, "schema"))
        return set_text(s, &options->schema);
    if (is(s, "delimiter"))
        return set_delimiter(s, &text->delimiter);
    if (is(s, "quote"))
        return set_quote(s, text);
    if (is(s, "escape"))
        return set_punctuation(s, "one punctuation mark, such as '\\'", &text->escape);
    if (is(s, "header"))
        return set_flag(s, &text->has_header);
    if (is(s, "no-header"))
        return set_flag(s, &text->no_header);
    if (is(s, "skip-lines")) {
        SPILL_TRY(set_count(s, 0, UINT64_MAX, &text->skipped_lines));
        text->skips_lines = true;
        return SPILL_OK;
    }
    if (is(s, "empty-rows"))
        return choose(s, "auto|skip|keep", &text->empty_rows);
    if (is(s, "allow-missing-columns"))
        return set_flag(s, &text->allows_missing_columns);
    if (is(s, "null"))
        return add_null(s, text);
    if (is(s, "date-format"))
        return set_date_format(s, &text->date_format);
    if (is(s, "decimal-mark"))
        return set_decimal_mark(s, &text->decimal_mark);
    if (is(s, "encoding"))
        return set_encoding(s, &text->encoding);
    *is_known = false;
    return SPILL_OK;
}

static spill_status set_input_option(setting s, spillway_query *query)
{
    if (is(s, "warehouse"))
        return set_text(s, &query->warehouse);
    if (is(s, "table") || is(s, "table-path"))
        return add_table(s, query);
    if (is(s, "table-option"))
        return add_table_option(s, query);
    if (is(s, "rejects"))
        return set_text(s, &query->rejects_path);
    bool is_known;
    SPILL_TRY(sw_set_input_option(&query->input, s.name, s.value, &is_known, s.err));
    return is_known ? SPILL_OK : set_output_option(s, query);
}

spill_status sw_set_option(spillway_query *query, const char *name, const char *value)
{
    SPILL_TRY(sw_check_idle(query));
    if (!name || !value)
        return spill_fail(&query->error, SPILL_BAD_CALL, "an option needs a name and a value");
    return set_input_option((setting){name, value, &query->error}, query);
}
