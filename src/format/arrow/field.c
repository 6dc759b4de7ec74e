#include "format/arrow/field.h"

#include "column/calendar.h"
#include "column/nested_type.h"
#include "column/parse.h"
#include "column/print.h"
#include "format/spark_type.h"

#include <stdlib.h>

enum { MAX_NESTING = 100, DECIMAL256_DIGITS = 76 };

typedef struct {
    const char *format; /* One that ends in a colon has parameters. */
    ar_layout layout;
    uint8_t width;
    sw_type type;
    const char *name; /* Where it is carried. */
    int64_t multiplier, divisor;
} known_format;

#define CARRIED(shown) .type.id = SW_CARRIED, .name = (shown)

static const known_format known_formats[] = {
    {"n", AR_NULLS, .type.id = SW_NULL},
    {"b", AR_BITS, .type.id = SW_BOOLEAN},
    {"c", AR_FIXED, 1, .type.id = SW_TINYINT},
    {"C", AR_FIXED, 1, .type.id = SW_SMALLINT},
    {"s", AR_FIXED, 2, .type.id = SW_SMALLINT},
    {"S", AR_FIXED, 2, .type.id = SW_INT},
    {"i", AR_FIXED, 4, .type.id = SW_INT},
    {"I", AR_FIXED, 4, .type.id = SW_BIGINT},
    {"l", AR_FIXED, 8, .type.id = SW_BIGINT},
    {"L", AR_FIXED, 8, .type = {SW_DECIMAL, .precision = 20}},
    {"e", AR_FIXED, 2, .type.id = SW_FLOAT},
    {"f", AR_FIXED, 4, .type.id = SW_FLOAT},
    {"g", AR_FIXED, 8, .type.id = SW_DOUBLE},
    {"d:", AR_FIXED, 16, .type.id = SW_DECIMAL, .name = "DECIMAL"},
    {"u", AR_VARIABLE, 4, .type.id = SW_VARCHAR},
    {"U", AR_VARIABLE, 8, .type.id = SW_VARCHAR},
    {"vu", AR_VIEW, .type.id = SW_VARCHAR},
    {"z", AR_VARIABLE, 4, .type.id = SW_BINARY},
    {"Z", AR_VARIABLE, 8, .type.id = SW_BINARY},
    {"vz", AR_VIEW, .type.id = SW_BINARY},
    {"w:", AR_FIXED, .type.id = SW_BINARY},
    {"tdD", AR_FIXED, 4, .type.id = SW_DATE},
    {"tdm", AR_FIXED, 8, .type.id = SW_DATE, .divisor = SW_MICROS_PER_DAY / 1000},
    {"tss:", AR_FIXED, 8, .type = {SW_TIMESTAMP, .unit = SW_WHOLE_SECONDS}, .multiplier = 1000000},
    {"tsm:", AR_FIXED, 8, .type = {SW_TIMESTAMP, .unit = SW_MILLIS}, .multiplier = 1000},
    {"tsu:", AR_FIXED, 8, .type.id = SW_TIMESTAMP},
    {"tsn:", AR_FIXED, 8, .type = {SW_TIMESTAMP, .unit = SW_NANOS}},
    {"tDs", AR_FIXED, 8, .type.id = SW_INTERVAL, .multiplier = 1000000},
    {"tDm", AR_FIXED, 8, .type.id = SW_INTERVAL, .multiplier = 1000},
    {"tDu", AR_FIXED, 8, .type.id = SW_INTERVAL},
    {"tDn", AR_FIXED, 8, .type.id = SW_INTERVAL, .divisor = 1000},
    {"tiM", AR_FIXED, 4, .type.id = SW_MONTHS},
    {"tiD", AR_FIXED, 8, CARRIED("CALENDAR INTERVAL")},
    {"tin", AR_FIXED, 16, CARRIED("CALENDAR INTERVAL")},
    {"tts", AR_FIXED, 4, .type.id = SW_TIME},
    {"ttm", AR_FIXED, 4, .type = {SW_TIME, .scale = 3}},
    {"ttu", AR_FIXED, 8, .type = {SW_TIME, .scale = 6}},
    {"ttn", AR_FIXED, 8, .type = {SW_TIME, .scale = 9}},
    {"+l", AR_LIST, 4, CARRIED("LIST")},
    {"+L", AR_LIST, 8, CARRIED("LIST")},
    {"+m", AR_LIST, 4, CARRIED("MAP")},
    {"+vl", AR_LIST_VIEW, 4, CARRIED("LIST")},
    {"+vL", AR_LIST_VIEW, 8, CARRIED("LIST")},
    {"+w:", AR_FIXED_LIST, CARRIED("LIST")},
    {"+s", AR_STRUCT, CARRIED("STRUCT")},
    {"+us:", AR_SPARSE_UNION, CARRIED("UNION")},
    {"+ud:", AR_DENSE_UNION, 4, CARRIED("UNION")},
    {"+r", AR_RUNS, CARRIED("RUNS")},
};

size_t ar_buffer_count(ar_layout layout)
{
    static const uint8_t counts[] = {
        [AR_NULLS] = 0,  [AR_BITS] = 2,         [AR_FIXED] = 2,       [AR_VARIABLE] = 3,
        [AR_VIEW] = 3,   [AR_LIST] = 2,         [AR_LIST_VIEW] = 3,   [AR_FIXED_LIST] = 1,
        [AR_STRUCT] = 1, [AR_SPARSE_UNION] = 1, [AR_DENSE_UNION] = 2, [AR_DICTIONARY] = 2,
        [AR_RUNS] = 0};
    return counts[layout];
}

size_t ar_take_length(const char **at)
{
    int32_t length;
    memcpy(&length, *at, sizeof length);
    *at += sizeof length;
    return length > 0 ? (size_t)length : 0;
}

sw_text ar_take_text(const char **at)
{
    size_t length = ar_take_length(at);
    *at += length;
    return (sw_text){*at - length, *at};
}

size_t ar_metadata_size(const char *metadata)
{
    const char *at = metadata;
    for (size_t texts = at ? 2 * ar_take_length(&at) : 0; texts; texts--)
        ar_take_text(&at);
    return (size_t)(at - metadata);
}

static sw_text find_metadata(const char *at, const char *wanted)
{
    for (size_t pairs = at ? ar_take_length(&at) : 0; pairs; pairs--) {
        sw_text key = ar_take_text(&at), value = ar_take_text(&at);
        if (sw_text_is(key, wanted))
            return value;
    }
    return (sw_text){0};
}

sw_text ar_extension_name(const char *metadata)
{
    return find_metadata(metadata, "ARROW:extension:name");
}

static const known_format *find_format(const char *format)
{
    for (const known_format *known = known_formats;
         format && known < known_formats + SPILL_COUNT(known_formats); known++) {
        size_t length = strlen(known->format);
        if (strncmp(format, known->format, length + (known->format[length - 1] != ':')) == 0)
            return known;
    }
    return NULL;
}

/* Takes a number and the comma after it, if any. */
static bool take_number(const char **at, long least, long most, long *out)
{
    char *end;
    *out = strtol(*at, &end, 10);
    bool is_taken = end != *at && (!*end || *end == ',') && *out >= least && *out <= most;
    *at = end + (*end == ',');
    return is_taken;
}

static bool parse_decimal(const char *at, ar_field *field)
{
    long precision, scale, bits = 128;
    if (!take_number(&at, 1, DECIMAL256_DIGITS, &precision) ||
        !take_number(&at, INT32_MIN, INT32_MAX, &scale) ||
        (*at && !take_number(&at, 32, 256, &bits)) || (bits & (bits - 1)))
        return false;
    field->width = (size_t)bits / 8;
    field->type = precision <= SW_MAX_DIGITS && scale >= 0 && scale <= precision
                      ? sw_decimal_type((unsigned)precision, (unsigned)scale)
                      : sw_type_of(SW_CARRIED);
    return true;
}

static bool parse_union(const char *at, ar_field *field)
{
    memset(field->child_of_id, -1, AR_UNION_IDS);
    for (size_t child = 0; child < field->child_count; child++) {
        long id;
        if (!take_number(&at, 0, AR_UNION_IDS - 1, &id) || field->child_of_id[id] >= 0)
            return false;
        field->child_of_id[id] = (int8_t)child;
        field->id_of_child[child] = (int8_t)id;
    }
    return field->child_count && !*at;
}

static bool parse_parameters(const char *at, ar_field *field)
{
    if (ar_is_union(field))
        return parse_union(at, field);
    if (field->type.id == SW_DECIMAL)
        return parse_decimal(at, field);
    if (field->type.id == SW_TIMESTAMP) {
        field->type.is_instant = *at;
        return true;
    }
    long width;
    bool is_taken = take_number(&at, 0, INT32_MAX, &width);
    field->width = (size_t)width;
    return is_taken;
}

static bool is_integer_format(const char *format)
{
    return format[0] && !format[1] && strchr("cCsSiIlL", format[0]);
}

static bool has_right_children(const ar_field *field)
{
    const struct ArrowSchema *schema = field->schema;
    switch (field->layout) {
    case AR_LIST:
    case AR_LIST_VIEW:
    case AR_FIXED_LIST:
        return schema->n_children == 1;
    case AR_STRUCT:
    case AR_SPARSE_UNION:
    case AR_DENSE_UNION:
        return true;
    case AR_DICTIONARY:
        return !schema->n_children && is_integer_format(schema->format);
    case AR_RUNS:
        return schema->n_children == 2 && field->children->layout == AR_FIXED &&
               is_integer_format(field->children->schema->format);
    default:
        return !schema->n_children;
    }
}

static bool agree_on(const struct ArrowSchema *a, const struct ArrowSchema *b, const char *key)
{
    sw_text x = find_metadata(a->metadata, key), y = find_metadata(b->metadata, key);
    size_t length = sw_text_length(x);
    return length == sw_text_length(y) && (!length || memcmp(x.at, y.at, length) == 0);
}

/* The result takes the first field's schema, so that must allow whatever the second holds. */
static bool fields_equal(const ar_field *a, const ar_field *b, bool is_top)
{
    const struct ArrowSchema *x = a->schema, *y = b->schema;
    if (strcmp(x->format, y->format) != 0 || a->layout != b->layout ||
        a->child_count != b->child_count || (!is_top && x->flags != y->flags) ||
        !agree_on(x, y, "ARROW:extension:name") || !agree_on(x, y, "ARROW:extension:metadata"))
        return false;
    for (size_t i = 0; i < a->child_count; i++) {
        const char *name = a->children[i].schema->name, *other = b->children[i].schema->name;
        if (!fields_equal(&a->children[i], &b->children[i], false) ||
            (a->layout == AR_STRUCT && strcmp(name ? name : "", other ? other : "") != 0))
            return false;
    }
    return true;
}

static bool shapes_equal(const sw_shape *a, const sw_shape *b)
{
    return fields_equal((const ar_field *)a, (const ar_field *)b, true);
}

/* Leaves it carried if a part has no SQL type. */
static spill_status resolve_nested(sw_arena *arena, ar_field *field, spill_error *err)
{
    sw_type_id id = field->layout == AR_STRUCT        ? SW_STRUCT
                    : field->schema->format[1] == 'm' ? SW_MAP
                                                      : SW_ARRAY;
    sw_column *parts = SW_NEW(arena, sw_column, field->child_count, err);
    if (!parts)
        return SPILL_NO_MEMORY;
    for (size_t i = 0; i < field->child_count; i++) {
        const char *name = field->children[i].schema->name;
        parts[i].name = name ? name : "";
        SPILL_TRY(ar_column_type(arena, &field->children[i], &parts[i].type, err));
        if (parts[i].type.id == SW_CARRIED)
            return SPILL_OK;
    }
    if (id == SW_MAP && (parts->type.id != SW_STRUCT || parts->type.parts->count != 2))
        return SPILL_OK;
    spill_status status = sw_nested_type(arena, id, parts, field->child_count, &field->type, err);
    return status == SPILL_BAD_DATA ? SPILL_OK : status;
}

/* An extension type is carried whole, since its storage's values need not mean what they seem. */
static spill_status resolve_type(sw_arena *arena, ar_field *field, spill_error *err)
{
    sw_text extension = ar_extension_name(field->schema->metadata);
    if (ar_is_encoded(field)) {
        field->type = ar_decoded(field)->type;
        return SPILL_OK;
    }
    if (extension.at && sw_text_is(extension, "arrow.uuid") &&
        strcmp(field->schema->format, "w:16") == 0) {
        field->type = sw_type_of(SW_UUID);
    } else if (extension.at && !sw_text_is(extension, "arrow.json")) {
        field->type = sw_type_of(SW_CARRIED);
        if (!(field->shape.name =
                  sw_arena_text(arena, extension.at, sw_text_length(extension), err)))
            return SPILL_NO_MEMORY;
    }
    if (!extension.at && field->child_count && !ar_is_union(field))
        SPILL_TRY(resolve_nested(arena, field, err));
    field->shape.equals = shapes_equal;
    if (field->type.id == SW_CARRIED || sw_is_nested(field->type))
        field->type.shape = &field->shape;
    return SPILL_OK;
}

static spill_status refuse(const struct ArrowSchema *schema, const char *column, spill_error *err)
{
    const char *format = schema && schema->format ? schema->format : "";
    return spill_fail(
        err, SPILL_BAD_DATA,
        "column %s: the Arrow type '%s' is unknown, malformed or nested over %d deep; "
        "leave the column out of the stream",
        sw_excerpt_of(column, strlen(column)).text, sw_excerpt_of(format, strlen(format)).text,
        MAX_NESTING);
}

/* An extension type on a dictionary or on runs says what their values mean. */
static spill_status inherit_extension(sw_arena *arena, const struct ArrowSchema *encoded,
                                      const struct ArrowSchema **values, spill_error *err)
{
    if (!*values || !ar_extension_name(encoded->metadata).at)
        return SPILL_OK;
    struct ArrowSchema *copy = SW_NEW(arena, struct ArrowSchema, 1, err);
    if (!copy)
        return SPILL_NO_MEMORY;
    *copy = **values;
    copy->metadata = encoded->metadata;
    *values = copy;
    return SPILL_OK;
}

static spill_status parse(sw_arena *arena, const struct ArrowSchema *schema, const char *column,
                          size_t depth, ar_field *out, spill_error *err)
{
    const known_format *known = schema ? find_format(schema->format) : NULL;
    if (!known || depth > MAX_NESTING || schema->n_children < 0 ||
        (schema->n_children && !schema->children))
        return refuse(schema, column, err);
    *out = (ar_field){.shape = {.name = known->name, .format = AR_FORMAT_NAME, .leaves = 1},
                      .schema = schema,
                      .layout = schema->dictionary ? AR_DICTIONARY : known->layout,
                      .width = known->width,
                      .is_unsigned = strchr("CSIL", *schema->format) != NULL,
                      .type = known->type,
                      .multiplier = known->multiplier,
                      .divisor = known->divisor,
                      .child_count = schema->dictionary ? 1 : (size_t)schema->n_children};
    if (!(out->children = SW_NEW(arena, ar_field, out->child_count, err)))
        return SPILL_NO_MEMORY;
    for (size_t i = 0; i < out->child_count; i++) {
        const struct ArrowSchema *child =
            schema->dictionary ? schema->dictionary : schema->children[i];
        if (ar_is_encoded(out) && i == out->child_count - 1)
            SPILL_TRY(inherit_extension(arena, schema, &child, err));
        SPILL_TRY(parse(arena, child, column, depth + 1, &out->children[i], err));
    }
    if (ar_is_union(out) && (!(out->child_of_id = SW_NEW(arena, int8_t, AR_UNION_IDS, err)) ||
                             !(out->id_of_child = SW_NEW(arena, int8_t, out->child_count, err))))
        return SPILL_NO_MEMORY;
    const char *colon = strchr(schema->format, ':');
    if (!has_right_children(out) || (colon && !parse_parameters(colon + 1, out)))
        return refuse(schema, column, err);
    return resolve_type(arena, out, err);
}

spill_status ar_parse_field(sw_arena *arena, const struct ArrowSchema *schema, const char *column,
                            ar_field *out, spill_error *err)
{
    return parse(arena, schema, column, 0, out, err);
}

static bool has_own_order(const ar_field *field)
{
    for (; ar_is_encoded(field); field = &field->children[field->child_count - 1])
        if (field->layout == AR_DICTIONARY && field->schema->flags & ARROW_FLAG_DICTIONARY_ORDERED)
            return true;
    return false;
}

static uint8_t ticks_of(char unit)
{
    return unit == 's'   ? SW_WHOLE_SECONDS
           : unit == 'm' ? SW_MILLIS
           : unit == 'n' ? SW_NANOS
                         : SW_MICROS;
}

spill_status ar_column_type(sw_arena *arena, const ar_field *field, sw_type *out, spill_error *err)
{
    sw_origin *origin = SW_NEW(arena, sw_origin, 1, err);
    if (!origin)
        return SPILL_NO_MEMORY;
    sw_text id = find_metadata(field->schema->metadata, "PARQUET:field_id");
    sw_text spark_type = find_metadata(field->schema->metadata, AR_SPARK_TYPE_KEY);
    unsigned number;
    origin->has_field_id = sw_take_digits(&id, 9, &number) && id.at == id.end;
    origin->field_id = (int32_t)number;
    origin->has_own_order = has_own_order(field);
    origin->is_unsigned = ar_decoded(field)->is_unsigned;
    if (field->type.is_instant)
        origin->zone = strchr(ar_decoded(field)->schema->format, ':') + 1;
    if (field->type.id == SW_INTERVAL)
        origin->ticks = ticks_of(ar_decoded(field)->schema->format[2]);
    if (field->type.id == SW_VARCHAR)
        SPILL_TRY(sw_note_spark_string(arena, spark_type, origin, err));
    if (!sw_spark_interval(spark_type, out) || out->id != field->type.id)
        *out = field->type;
    out->origin = origin;
    return sw_guard_collation(arena, out, err);
}
