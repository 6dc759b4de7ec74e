#include "column/nested_text.h"

#include <math.h>

#include "column/calendar.h"
#include "column/escape.h"
#include "column/json.h"
#include "column/print.h"
#include "column/time_pattern.h"

typedef struct {
    sw_packer *out;
    const sw_text_rules *rules;
    sw_arena strings;
    bool is_unfit;
} printer;

static void put(printer *p, const char *text)
{
    sw_put_bytes(p->out, sw_text_from(text));
}

static bool is_json(const printer *p)
{
    return p->rules->style == SW_AS_JSON || p->rules->style == SW_AS_SPARK_JSON;
}

static void end_at(printer *p, const char *end)
{
    p->is_unfit |= !end;
    if (end)
        p->out->bytes.size = (size_t)(end - p->out->bytes.buffer->data);
}

static void put_json_string(printer *p, sw_text text)
{
    size_t size = sw_text_length(text) + 3;
    for (const char *at = text.at; at < text.end; at++)
        size += (uint8_t)*at < ' ' || *at == '"' || *at == '\\' ? 5 : 0;
    char *to = sw_packer_room(p->out, size);
    if (to)
        end_at(p, sw_put_json_string(to, text));
}

static bool put_if_json(printer *p, sw_text text)
{
    char *to = sw_packer_room(p->out, sw_text_length(text) + 1);
    if (to)
        end_at(p, sw_copy_if_json(to, text) ? to + sw_text_length(text) : to);
    return to && p->out->bytes.buffer->data + p->out->bytes.size > to;
}

static void put_string(printer *p, sw_type type, sw_text text, bool is_key)
{
    sw_text_style style = p->rules->style;
    if (type.id == SW_BINARY && style > SW_AS_KEY) {
        put(p, is_json(p) ? "\"" : "");
        char *to = sw_packer_room(p->out, sw_text_length(text) / 3 * 4 + 4);
        if (to)
            end_at(p, sw_put_base64(to, text));
        put(p, is_json(p) ? "\"" : "");
    } else if (!is_json(p)) {
        sw_put_bytes(p->out, text);
    } else if (is_key || !sw_origin_of(type).may_be_json || !put_if_json(p, text)) {
        put_json_string(p, text);
    }
}

/* Empty unless to_json prints the type by a pattern. */
static sw_text pattern_for(const sw_text_rules *rules, sw_type type)
{
    if (rules->style != SW_AS_SPARK_JSON || type.id != SW_TIMESTAMP)
        return type.id == SW_DATE ? rules->date_pattern : (sw_text){0};
    if (!type.is_instant)
        return sw_text_from("yyyy-MM-dd'T'HH:mm:ss.SSS");
    return sw_text_length(rules->timestamp_pattern) ? rules->timestamp_pattern
                                                    : sw_text_from("yyyy-MM-dd'T'HH:mm:ss.SSSXXX");
}

static void put_by_pattern(printer *p, sw_text pattern, sw_type type, int64_t value)
{
    char *text =
        sw_arena_bytes(&p->strings, (sw_text_length(pattern) + 1) * SW_PATTERN_GROWTH, p->out->err);
    p->out->has_failed |= !text;
    if (type.id == SW_DATE) {
        type = sw_type_of(SW_TIMESTAMP);
        value = sw_saturate((spill_int128)value * SW_MICROS_PER_DAY);
    }
    if (text)
        put_json_string(p, (sw_text){text, sw_print_by_pattern(text, pattern, type, value)});
}

static void put_leaf(printer *p, sw_type type, const sw_value *value, bool is_key)
{
    sw_text_style style = p->rules->style;
    sw_text pattern = pattern_for(p->rules, type);
    type.zone = p->rules->zone;
    if (type.id == SW_VARCHAR || type.id == SW_BINARY) {
        put_string(p, type, sw_text_of(&value->string), is_key);
    } else if (sw_text_length(pattern)) {
        put_by_pattern(p, pattern, type, value->integer);
    } else {
        bool is_bare =
            !is_json(p) ||
            (!is_key && (type.id <= SW_DECIMAL || (sw_is_floating(type) && isfinite(value->real))));
        char text[SW_MAX_PRINTED];
        spill_vector view = sw_value_view(value, type);
        put(p, is_bare ? "" : "\"");
        sw_put_bytes(p->out,
                     (sw_text){text, sw_print_value(text, type, &view, 0,
                                                    style == SW_AS_CAST || style == SW_AS_SPARK_JSON
                                                        ? SW_FLOATS_FOR_CAST
                                                        : SW_FLOATS_FOR_OUTPUT)});
        put(p, is_bare ? "" : "\"");
    }
}

static void put_items(printer *p, sw_type type, sw_text items, size_t level);

/* JSON's keys are strings, so a nested one is its text. */
static void put_nested_key(printer *p, sw_type type, sw_text items)
{
    sw_packer text = sw_packer_of(p->strings.budget, p->out->err);
    sw_text_rules as_key = {.style = SW_AS_KEY, .zone = p->rules->zone};
    p->out->has_failed |= sw_put_nested_text(&text, type, items, &as_key) != SPILL_OK;
    put_json_string(p, sw_packed_from(&text, 0));
    spill_buffer_release(text.bytes.buffer);
}

/* Hive text has no escapes, so a separator in a leaf or a value that spells NULL would read back as
 * something else. */
static void check_hive_text(printer *p, sw_text text, size_t levels)
{
    p->is_unfit |= sw_text_equal(text, p->rules->null_text);
    for (size_t level = 0; level < levels; level++)
        p->is_unfit |= memchr(text.at, sw_hive_separator(level), sw_text_length(text)) != NULL;
}

static void put_item(printer *p, sw_type type, sw_text item, size_t level, bool is_key)
{
    bool is_hive = p->rules->style == SW_AS_HIVE;
    size_t start = p->out->bytes.size;
    sw_value value;
    if (sw_is_null_item(item)) {
        sw_put_bytes(p->out, is_hive ? p->rules->null_text
                                     : sw_text_from(is_key && is_json(p) ? "\"null\"" : "null"));
        return;
    }
    if (sw_is_nested(type) && is_key && is_json(p))
        put_nested_key(p, type, sw_items_in(item));
    else if (sw_is_nested(type))
        put_items(p, type, sw_items_in(item), level);
    else if (sw_unpack(item, &p->strings, &value, p->out->err))
        put_leaf(p, type, &value, is_key);
    else
        p->out->has_failed = true;
    if (is_hive)
        check_hive_text(p, sw_packed_from(p->out, start), sw_is_nested(type) ? 0 : level);
}

static void separate(printer *p, size_t level, const char *in_json, const char *in_cast)
{
    if (p->rules->style == SW_AS_HIVE)
        sw_put_byte(p->out, sw_hive_separator(level));
    else
        put(p, is_json(p) || (p->rules->style == SW_AS_KEY && *in_json == ',') ? in_json : in_cast);
}

static void put_entry(printer *p, sw_type entry, sw_text items, size_t level)
{
    sw_text key = sw_item_at(items, 0);
    put_item(p, sw_part_type(entry, 0), key, level + 1, true);
    separate(p, level, ":", " -> ");
    put_item(p, sw_part_type(entry, 1), (sw_text){key.end, items.end}, level + 1, false);
}

static void put_items(printer *p, sw_type type, sw_text items, size_t level)
{
    bool is_hive = p->rules->style == SW_AS_HIVE;
    bool is_square = type.id == SW_ARRAY || (type.id == SW_STRUCT && p->rules->style == SW_AS_KEY);
    size_t start = p->out->bytes.size, index = 0, shown = 0;
    put(p, is_hive ? "" : is_square ? "[" : "{");
    for (sw_text item; sw_take_item(&items, &item); index += type.id == SW_STRUCT) {
        const sw_column *part = &type.parts->items[index];
        if (type.id == SW_STRUCT && p->rules->omits_nulls && sw_is_null_item(item))
            continue;
        if (shown++)
            separate(p, level, ",", ", ");
        if (type.id == SW_STRUCT && is_json(p)) {
            put_json_string(p, sw_text_from(part->name));
            put(p, ":");
        }
        if (type.id == SW_MAP)
            put_entry(p, part->type, sw_items_in(item), level + 1);
        else
            put_item(p, part->type, item, level + 1, false);
    }
    put(p, is_hive ? "" : is_square ? "]" : "}");
    p->is_unfit |= is_hive && (!sw_hive_separator(level + (type.id == SW_MAP)) ||
                               (type.id == SW_ARRAY && shown && p->out->bytes.size == start));
}

spill_status sw_put_nested_text(sw_packer *out, sw_type type, sw_text items,
                                const sw_text_rules *rules)
{
    printer p = {.out = out, .rules = rules, .strings.budget = out->bytes.budget};
    put_items(&p, type, items, 0);
    sw_arena_clear(&p.strings);
    return out->has_failed ? SPILL_NO_MEMORY : p.is_unfit ? SPILL_BAD_DATA : SPILL_OK;
}
