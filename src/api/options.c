/* Options by name. */
#include "api/query.h"

#include "column/parse.h"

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

static spill_status set_text(setting s, char **out)
{
    if (!*s.value)
        return spill_fail(s.err, SPILL_BAD_CALL, "--%s is empty; give it a value", s.name);
    char *copy = strdup(s.value);
    if (!copy)
        return spill_fail(s.err, SPILL_NO_MEMORY, "the system has no memory left");
    free(*out);
    *out = copy;
    return SPILL_OK;
}

static spill_status add_text(setting s, sw_strings *list)
{
    char **items = realloc(list->items, (list->count + 1) * sizeof *items);
    if (!items)
        return spill_fail(s.err, SPILL_NO_MEMORY, "the system has no memory left");
    list->items = items;
    items[list->count] = NULL;
    SPILL_TRY(set_text(s, &items[list->count]));
    list->count++;
    return SPILL_OK;
}

const char *sw_table_path(const spillway_query *query, const char *name, size_t length)
{
    for (size_t i = 0; i < query->tables.count; i++) {
        const char *entry = query->tables.items[i];
        if (strcspn(entry, "=") == length && strncasecmp(entry, name, length) == 0)
            return entry + length + 1;
    }
    return NULL;
}

static spill_status add_table(setting s, spillway_query *query)
{
    size_t length = strcspn(s.value, "=");
    if (!length || !s.value[length] || !s.value[length + 1])
        return refuse(s, "NAME=PATH, such as t=flights.csv");
    if (sw_table_path(query, s.value, length))
        return spill_fail(s.err, SPILL_BAD_CALL, "--table names %.*s twice; keep one", (int)length,
                          s.value);
    return add_text(s, &query->tables);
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

static spill_status set_threads(setting s, uint64_t *out)
{
    uint64_t count;
    if (s.value[strspn(s.value, "0123456789")] ||
        !parse_amount((sw_text){s.value, strchr(s.value, 0)}, 1, &count) || !count)
        return refuse(s, "a whole number from 1");
    *out = spill_min(count, MAX_THREADS);
    return SPILL_OK;
}

static bool is(setting s, const char *name)
{
    return strcmp(s.name, name) == 0;
}

spill_status sw_set_option(spillway_query *query, const char *name, const char *value)
{
    if (!name || !value)
        return spill_fail(&query->error, SPILL_BAD_CALL, "an option needs a name and a value");
    setting s = {name, value, &query->error};
    if (is(s, "table"))
        return add_table(s, query);
    if (is(s, "output"))
        return set_text(s, &query->output);
    if (is(s, "schema"))
        return set_text(s, &query->schema);
    if (is(s, "stats"))
        return set_text(s, &query->stats_path);
    if (is(s, "spill-dir"))
        return add_text(s, &query->spill_folders);
    if (is(s, "overwrite"))
        return set_flag(s, &query->overwrite);
    if (is(s, "no-sync"))
        return set_flag(s, &query->no_sync);
    if (is(s, "whole-process"))
        return set_flag(s, &query->whole_process);
    if (is(s, "memory"))
        return set_size(s, SW_MIN_MEMORY, "a size of at least 32MiB, such as 256MiB or 2G",
                        &query->memory);
    if (is(s, "spill-limit"))
        return set_size(s, 1, "a size above 0, such as 500MiB or 2T", &query->spill_limit);
    if (is(s, "threads"))
        return set_threads(s, &query->threads);
    if (is(s, "spill-io"))
        return choose(s, "auto|uring|sync", &query->spill_io);
    if (is(s, "null-order"))
        return choose(s, "smallest|largest|first|last", &query->null_order);
    return spill_fail(s.err, SPILL_BAD_CALL, "unknown option %s; spillway.h lists the options",
                      name);
}
