#include "column/json_value.h"

#include <strings.h>

#include "column/calendar.h"
#include "column/escape.h"
#include "column/print.h"
#include "column/time_pattern.h"
#include "column/utf8.h"

enum { FEW_FIELDS = 32 };

typedef struct {
    sw_packer *out;
    const sw_json_rules *rules;
    sw_arena scratch;
} reader;

static bool has_escapes(sw_text text)
{
    return memchr(text.at, '\\', sw_text_length(text));
}

static bool is_named(const sw_column *field, sw_text key, bool in_any_case)
{
    size_t length = sw_text_length(key);
    return (in_any_case ? strncasecmp : strncmp)(field->name, key.at, length) == 0 &&
           strlen(field->name) == length;
}

/* Members mostly come in the order of the fields, so the search starts at `guess`. Given `taken`,
 * it is in any letter case, among the fields that have no value. */
static size_t find_field(const sw_column *fields, size_t count, sw_text key, size_t guess,
                         const sw_text *taken)
{
    char plain[SW_MAX_JSON_KEY];
    if (sw_text_length(key) <= sizeof plain && has_escapes(key))
        key = (sw_text){plain, sw_undo_json_escapes(plain, key)};
    for (size_t tried = 0, f = guess; key.end && tried < count; tried++, f++) {
        f = f < count ? f : 0;
        if (!(taken && taken[f].at) && is_named(&fields[f], key, taken))
            return f;
    }
    return count;
}

sw_text sw_match_members(sw_text object, const sw_column *fields, size_t count, bool in_any_case,
                         sw_text *values, bool *has_repeats)
{
    sw_text key, unknown = {0};
    for (size_t f = 0; f < count; f++)
        values[f] = (sw_text){0};
    *has_repeats = false;
    size_t guess = 0;
    for (sw_text value = {0}; sw_json_next(object, &key, &value);) {
        size_t found = find_field(fields, count, key, guess, NULL);
        if (found < count) {
            *has_repeats |= values[found].at != NULL;
            values[found] = value;
            guess = found + 1;
        } else if (!unknown.at) {
            unknown = key;
        }
    }
    if (!unknown.at || !in_any_case)
        return unknown;
    unknown = (sw_text){0};
    for (sw_text value = {0}; sw_json_next(object, &key, &value);) {
        if (find_field(fields, count, key, 0, NULL) < count)
            continue;
        size_t found = find_field(fields, count, key, 0, values);
        if (found < count)
            values[found] = value;
        else if (!unknown.at)
            unknown = key;
    }
    return unknown;
}

bool sw_put_json_content(sw_packer *out, sw_text string)
{
    sw_text content = sw_json_content(string);
    char *to = has_escapes(content) ? sw_packer_room(out, sw_text_length(content)) : NULL;
    char *end = to ? sw_undo_json_escapes(to, content) : NULL;
    if (end)
        out->bytes.size += (size_t)(end - to);
    else
        sw_put_bytes(out, content);
    return end || !to;
}

static void put_compact_string(sw_packer *out, sw_text string)
{
    size_t length = sw_text_length(string);
    /* Escaping again takes no more than the text did, but for raw control characters. */
    char *to =
        has_escapes(string) ? sw_packer_room(out, sw_json_string_bound(length) + 1 + length) : NULL;
    char *plain = to ? to + sw_json_string_bound(length) + 1 : NULL;
    char *end = plain ? sw_undo_json_escapes(plain, sw_json_content(string)) : NULL;
    if (end && (end = sw_put_json_string(to, (sw_text){plain, end})))
        out->bytes.size += (size_t)(end - to);
    else
        sw_put_bytes(out, string);
}

void sw_put_compact_json(sw_packer *out, sw_text json)
{
    for (const char *end; json.at < json.end; json.at = sw_json_skip_spaces(end)) {
        end = strchr("{}[],:", *json.at) ? json.at + 1 : sw_json_skip_value(json.at, 0);
        sw_text token = {json.at, end};
        sw_number number;
        char text[SW_MAX_PRINTED];
        double real = 0;
        if (*json.at == '"')
            put_compact_string(out, token);
        else if (sw_parse_number(token, &number) && !number.is_whole &&
                 sw_parse_value(token, sw_type_of(SW_DOUBLE), SW_ALLOW_LOSS,
                                &(spill_vector){.kind = SPILL_DOUBLE, .doubles = &real}, 0))
            sw_put_bytes(out,
                         (sw_text){text, sw_print_float(text, real, false, SW_FLOATS_FOR_CAST)});
        else
            sw_put_bytes(out, token);
    }
}

void sw_pack_json_as_text(sw_packer *out, sw_packer *text, sw_text json)
{
    text->bytes.size = 0;
    if (*json.at == '"')
        sw_put_json_content(text, json);
    else
        sw_put_compact_json(text, json);
    out->has_failed |= text->has_failed;
    sw_pack_text(out, sw_packed_from(text, 0));
}

static char *allocate(reader *r, size_t size)
{
    char *memory = sw_arena_array(&r->scratch, 1, size, r->out->err);
    r->out->has_failed |= !memory;
    return memory;
}

/* A string's content, or any other value as it is written. Its `end` is NULL if it is invalid. */
static sw_text text_of(reader *r, sw_text json)
{
    sw_text text = *json.at == '"' ? sw_json_content(json) : json;
    if (*json.at != '"' || !has_escapes(text))
        return text;
    char *plain = allocate(r, sw_text_length(text));
    return (sw_text){plain, plain ? sw_undo_json_escapes(plain, text) : NULL};
}

static bool is_sparks(const reader *r)
{
    return r->rules->mode >= SW_JSON_STRICT;
}

/* As a string, any other value is its JSON, which from_json rewrites. */
static bool read_rewritten(reader *r, sw_text json)
{
    sw_packer text = sw_packer_of(r->scratch.budget, r->out->err);
    sw_pack_json_as_text(r->out, &text, json);
    spill_buffer_release(text.bytes.buffer);
    return true;
}

static bool read_string(reader *r, sw_type type, sw_text json, sw_text text)
{
    if (type.id == SW_VARCHAR && *json.at != '"' && is_sparks(r))
        return read_rewritten(r, json);
    bool could_pass_for_json =
        *json.at == '"' && r->rules->mode == SW_JSON_DETECTED && sw_origin_of(type).may_be_json;
    char *copy = type.id == SW_BINARY || could_pass_for_json
                     ? allocate(r, sw_text_length(text) + 1 + SPILL_PADDING)
                     : NULL;
    if (copy && type.id == SW_BINARY)
        text = (sw_text){copy, *json.at == '"' ? sw_undo_base64(copy, text) : NULL};
    else if (copy && sw_copy_if_json(copy, text))
        return false;
    if (text.end)
        sw_pack_text(r->out, text);
    return text.end && (type.id == SW_BINARY || is_sparks(r) || sw_is_utf8(text));
}

static bool read_moment(reader *r, sw_type type, sw_text json, sw_text text)
{
    sw_text pattern = type.id == SW_DATE ? r->rules->date_pattern
                      : type.is_instant  ? r->rules->timestamp_pattern
                                         : (sw_text){0};
    int64_t value = 0;
    if (*json.at != '"') { /* Spark takes a number for seconds. */
        if (!is_sparks(r) || !type.is_instant ||
            !sw_parse_value(text, sw_type_of(SW_BIGINT), SW_REFUSE_LOSS,
                            &(spill_vector){.kind = SPILL_INT64, .ints = &value}, 0) ||
            __builtin_mul_overflow(value, SW_MICROS_PER_SECOND * sw_ticks_per_micro(type), &value))
            return false;
    } else if (!sw_text_length(pattern)) {
        return sw_pack_parsed(r->out, type, text, is_sparks(r) ? SW_ALLOW_LOSS : SW_REFUSE_LOSS);
    } else if (!sw_parse_by_pattern(text, pattern,
                                    type.id == SW_DATE ? sw_type_of(SW_TIMESTAMP) : type, &value)) {
        return false;
    }
    sw_pack_integer(r->out, type.id == SW_DATE ? sw_floor_divide(value, SW_MICROS_PER_DAY) : value);
    return true;
}

/* Whether a number or a truth value is written in a way that the mode takes. */
static bool is_well_spelled(const reader *r, sw_type type, sw_text json, sw_text text)
{
    sw_number number;
    double special;
    if (r->rules->mode == SW_JSON_DECLARED)
        return true;
    if (*json.at == '"')
        return is_sparks(r) && (type.id == SW_DECIMAL ||
                                (sw_is_floating(type) && sw_parse_special_float(text, &special)));
    if (type.id == SW_BOOLEAN)
        return *json.at == 't' || *json.at == 'f';
    return is_sparks(r) || type.id != SW_DOUBLE || !sw_parse_number(text, &number) ||
           sw_number_as_double(&number, text) != SW_NO_DOUBLE;
}

static bool read_leaf(reader *r, sw_type type, sw_text json)
{
    sw_text text = text_of(r, json);
    type.zone = type.is_instant ? r->rules->zone : NULL;
    if (!text.end)
        return false;
    if (type.id == SW_VARCHAR || type.id == SW_BINARY)
        return read_string(r, type, json, text);
    if (sw_is_datetime(type))
        return read_moment(r, type, json, text);
    return (type.id > SW_DOUBLE || is_well_spelled(r, type, json, text)) &&
           sw_pack_parsed(r->out, type, text, is_sparks(r) ? SW_ALLOW_LOSS : SW_REFUSE_LOSS);
}

static bool read_item(reader *r, sw_type type, const sw_used_parts *use, sw_text json);

static bool read_fields(reader *r, const sw_parts *parts, const sw_used_parts *use, sw_text object)
{
    sw_text few[FEW_FIELDS],
        *values = parts->count <= FEW_FIELDS
                      ? few
                      : (sw_text *)(void *)allocate(r, parts->count * sizeof *values);
    bool has_repeats;
    if (!values)
        return false;
    sw_text unknown =
        sw_match_members(object, parts->items, parts->count, !is_sparks(r), values, &has_repeats);
    if ((has_repeats && !is_sparks(r)) ||
        (unknown.at && r->rules->mode == SW_JSON_DETECTED && (!use || use->is_whole)))
        return false;
    for (size_t f = 0; f < parts->count; f++) {
        size_t start = r->out->bytes.size;
        if (read_item(r, parts->items[f].type, sw_use_of_part(use, f), values[f]))
            continue;
        if (r->rules->mode != SW_JSON_PERMISSIVE)
            return false;
        r->out->bytes.size = start;
        sw_put_byte(r->out, SW_NULL_TAG);
    }
    return true;
}

static bool read_entry(reader *r, sw_type entry, sw_text key, sw_text value)
{
    sw_type key_type = sw_part_type(entry, 0);
    sw_text quoted = {key.at - 1, key.end + 1};
    sw_put_byte(r->out, SW_NESTED_TAG);
    bool fits = !sw_is_nested(key_type) && read_leaf(r, key_type, quoted) &&
                read_item(r, sw_part_type(entry, 1), NULL, value);
    sw_put_byte(r->out, SW_END_TAG);
    return fits;
}

static bool read_item(reader *r, sw_type type, const sw_used_parts *use, sw_text json)
{
    if (!json.at || *json.at == 'n' || (use && !use->is_used)) {
        sw_put_byte(r->out, SW_NULL_TAG);
        return true;
    }
    if (!sw_is_nested(type))
        return read_leaf(r, type, json);
    bool fits = *json.at == (type.id == SW_ARRAY ? '[' : '{');
    sw_put_byte(r->out, SW_NESTED_TAG);
    if (fits && type.id == SW_STRUCT)
        fits = read_fields(r, type.parts, use, json);
    for (sw_text key, value = {0};
         fits && type.id != SW_STRUCT && sw_json_next(json, &key, &value);)
        fits = type.id == SW_MAP
                   ? read_entry(r, sw_part_type(type, 0), key, value)
                   : read_item(r, sw_part_type(type, 0), sw_use_of_part(use, 0), value);
    sw_put_byte(r->out, SW_END_TAG);
    return fits;
}

spill_status sw_pack_json(sw_packer *out, sw_type type, const sw_used_parts *use, sw_text json,
                          const sw_json_rules *rules)
{
    reader r = {.out = out, .rules = rules, .scratch.budget = out->bytes.budget};
    bool fits = read_item(&r, type, use, json);
    sw_arena_clear(&r.scratch);
    return out->has_failed ? SPILL_NO_MEMORY : fits ? SPILL_OK : SPILL_BAD_DATA;
}
