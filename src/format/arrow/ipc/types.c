#include "format/arrow/ipc/types.h"

#include "format/arrow/field.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    NULLS = 1,
    INT = IPC_TYPE_INT,
    FLOAT,
    BINARY,
    STRING,
    BOOL,
    DECIMAL,
    DATE,
    TIME,
    TIMESTAMP,
    INTERVAL,
    LIST,
    STRUCT,
    UNION,
    FIXED_BINARY,
    FIXED_LIST,
    MAP,
    DURATION,
    LARGE_BINARY,
    LARGE_STRING,
    LARGE_LIST,
    RUNS,
    BINARY_VIEW,
    STRING_VIEW,
    LIST_VIEW,
    LARGE_LIST_VIEW,
    TYPE_COUNT
};
enum { SECONDS, MILLIS, MICROS, NANOS };
enum { LINK_FIELD = 1 }; /* To the zone of a timestamp, or the ids of a union. */
enum { MOST_NUMBERS = 3, USUAL_DECIMAL_BITS = 128 };

/* The numbers with which each type's table begins. The first `keys` of them choose its format. */
static const struct {
    uint8_t keys, widths[MOST_NUMBERS], defaults[MOST_NUMBERS];
} tables[TYPE_COUNT] = {
    [INT] = {.keys = 2, .widths = {4, 1}}, /* Bits, and whether it is signed. */
    [FLOAT] = {.keys = 1, .widths = {2}},
    [DECIMAL] = {.widths = {4, 4, 4}, .defaults = {0, 0, USUAL_DECIMAL_BITS}},
    [DATE] = {.keys = 1, .widths = {2}, .defaults = {MILLIS}},
    [TIME] = {.keys = 2, .widths = {2, 4}, .defaults = {MILLIS, 32}},
    [TIMESTAMP] = {.keys = 1, .widths = {2}},
    [INTERVAL] = {.keys = 1, .widths = {2}},
    [UNION] = {.keys = 1, .widths = {2}}, /* Whether it is dense. */
    [FIXED_BINARY] = {.widths = {4}},
    [FIXED_LIST] = {.widths = {4}},
    [MAP] = {.widths = {1}}, /* Whether its keys are sorted. */
    [DURATION] = {.keys = 1, .widths = {2}, .defaults = {MILLIS}},
};

typedef struct {
    const char *format; /* One that ends in a colon has parameters. */
    uint8_t id, keys[2];
} known_type;

static const known_type known_types[] = {
    {"n", NULLS, {0}},
    {"b", BOOL, {0}},
    {"c", INT, {8, true}},
    {"C", INT, {8, false}},
    {"s", INT, {16, true}},
    {"S", INT, {16, false}},
    {"i", INT, {32, true}},
    {"I", INT, {32, false}},
    {"l", INT, {64, true}},
    {"L", INT, {64, false}},
    {"e", FLOAT, {0}},
    {"f", FLOAT, {1}},
    {"g", FLOAT, {2}},
    {"d:", DECIMAL, {0}},
    {"u", STRING, {0}},
    {"U", LARGE_STRING, {0}},
    {"vu", STRING_VIEW, {0}},
    {"z", BINARY, {0}},
    {"Z", LARGE_BINARY, {0}},
    {"vz", BINARY_VIEW, {0}},
    {"w:", FIXED_BINARY, {0}},
    {"tdD", DATE, {0}},
    {"tdm", DATE, {MILLIS}},
    {"tts", TIME, {SECONDS, 32}},
    {"ttm", TIME, {MILLIS, 32}},
    {"ttu", TIME, {MICROS, 64}},
    {"ttn", TIME, {NANOS, 64}},
    {"tss:", TIMESTAMP, {SECONDS}},
    {"tsm:", TIMESTAMP, {MILLIS}},
    {"tsu:", TIMESTAMP, {MICROS}},
    {"tsn:", TIMESTAMP, {NANOS}},
    {"tDs", DURATION, {SECONDS}},
    {"tDm", DURATION, {MILLIS}},
    {"tDu", DURATION, {MICROS}},
    {"tDn", DURATION, {NANOS}},
    {"tiM", INTERVAL, {0}},
    {"tiD", INTERVAL, {1}},
    {"tin", INTERVAL, {2}},
    {"+l", LIST, {0}},
    {"+L", LARGE_LIST, {0}},
    {"+vl", LIST_VIEW, {0}},
    {"+vL", LARGE_LIST_VIEW, {0}},
    {"+w:", FIXED_LIST, {0}},
    {"+m", MAP, {0}},
    {"+s", STRUCT, {0}},
    {"+us:", UNION, {0}},
    {"+ud:", UNION, {1}},
    {"+r", RUNS, {0}},
};

static const known_type *find_by_id(unsigned id, const int32_t *numbers)
{
    for (const known_type *known = known_types; known < known_types + SPILL_COUNT(known_types);
         known++)
        if (known->id == id && (tables[id].keys < 1 || known->keys[0] == numbers[0]) &&
            (tables[id].keys < 2 || known->keys[1] == numbers[1]))
            return known;
    return NULL;
}

static const known_type *find_by_format(const char *format)
{
    size_t length = strcspn(format, ":");
    const known_type *known = known_types;
    while (strncmp(known->format, format, length + 1) != 0) {
        known++;
        SW_ASSERT(known < known_types + SPILL_COUNT(known_types));
    }
    return known;
}

/* Without a list of ids, each child's is its position. */
static void print_union_ids(fb_structs ids, size_t children, char *to, size_t capacity)
{
    size_t count = spill_min(ids.count ? ids.count : children, AR_UNION_IDS), length = 0;
    for (size_t i = 0; i < count && length < capacity; i++) {
        int32_t id = (int32_t)i;
        fb_take(&ids, &id);
        length += (size_t)snprintf(to + length, capacity - length, i ? ",%d" : "%d", id);
    }
}

spill_status ipc_read_type(fb_reader *reader, unsigned id, size_t table, sw_arena *arena,
                           struct ArrowSchema *schema, spill_error *err)
{
    int32_t numbers[MOST_NUMBERS] = {0};
    for (size_t i = 0; id < TYPE_COUNT && i < MOST_NUMBERS && tables[id].widths[i]; i++)
        numbers[i] =
            (int32_t)fb_scalar(reader, table, i, tables[id].widths[i], tables[id].defaults[i]);
    const known_type *known = find_by_id(id, numbers);
    char text[sizeof "127," * AR_UNION_IDS] = "";
    if (!known && id == INT)
        snprintf(text, sizeof text, "int%d", numbers[0]);
    else if (!known)
        snprintf(text, sizeof text, "number %u", id);
    else if (id == DECIMAL)
        snprintf(text, sizeof text, "%d,%d,%d", numbers[0], numbers[1], numbers[2]);
    else if (id == FIXED_BINARY || id == FIXED_LIST)
        snprintf(text, sizeof text, "%d", numbers[0]);
    else if (id == UNION)
        print_union_ids(fb_structs_of(reader, table, LINK_FIELD, sizeof(int32_t)),
                        (size_t)schema->n_children, text, sizeof text);
    else if (id == MAP && numbers[0])
        schema->flags |= ARROW_FLAG_MAP_KEYS_SORTED;
    sw_text parameters =
        id == TIMESTAMP ? fb_string(reader, table, LINK_FIELD) : sw_text_from(text);
    const char *start = known ? known->format : "";
    char *format = SW_NEW(arena, char, strlen(start) + sw_text_length(parameters) + 1, err);
    if (!format)
        return SPILL_NO_MEMORY;
    memcpy(stpcpy(format, start), parameters.at, sw_text_length(parameters));
    schema->format = format;
    return SPILL_OK;
}

/* Returns how many there are, between commas. */
static size_t parse_numbers(const char *at, int32_t *out, size_t most)
{
    size_t count = 0;
    for (char *end; *at && count < most; at = end + (*end == ','))
        out[count++] = (int32_t)strtol(at, &end, 10);
    return count;
}

unsigned ipc_put_type(fb_builder *builder, size_t link, const struct ArrowSchema *schema)
{
    const known_type *known = find_by_format(schema->format);
    const char *parameters = schema->format + strlen(known->format);
    unsigned id = known->id;
    int32_t numbers[AR_UNION_IDS] = {[2] = USUAL_DECIMAL_BITS};
    size_t count = id == TIMESTAMP ? 0 : parse_numbers(parameters, numbers, AR_UNION_IDS);
    if (id == MAP)
        numbers[0] = (schema->flags & ARROW_FLAG_MAP_KEYS_SORTED) != 0;
    int64_t fields[MOST_NUMBERS];
    for (size_t i = 0; i < MOST_NUMBERS; i++)
        fields[i] = i < tables[id].keys    ? known->keys[i]
                    : tables[id].widths[i] ? numbers[i]
                                           : FB_NONE;
    bool has_zone = id == TIMESTAMP && *parameters;
    if (has_zone || id == UNION)
        fields[LINK_FIELD] = 0;
    size_t table = fb_put_wide_table(builder, link, fields, MOST_NUMBERS);
    if (has_zone)
        fb_put_string(builder, fb_wide_slot(table, LINK_FIELD), parameters);
    if (id == UNION)
        fb_put_items(builder, fb_wide_slot(table, LINK_FIELD), count, numbers,
                     count * sizeof *numbers);
    return id;
}
