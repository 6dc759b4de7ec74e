/* Functions on JSON in strings. As in Spark, text that is no JSON gives NULL, a string may stand in
 * single quotes, and what follows the first value is ignored. */
#include "column/escape.h"
#include "column/json_value.h"
#include "column/nested_text.h"
#include "column/print.h"
#include "expr/nested.h"

/* Rewrites strings in single quotes. It takes up to twice the room. */
static char *requote(char *to, sw_text text)
{
    for (char quote = 0; text.at < text.end; text.at++) {
        char c = *text.at;
        if (quote && c == '\\' && text.at + 1 < text.end) {
            *to = c;
            to += *++text.at != '\'';
            *to++ = *text.at;
        } else if (quote ? c == quote : c == '"' || c == '\'') {
            quote = (char)(quote ? 0 : c);
            *to++ = '"';
        } else {
            *to = '\\';
            to += c == '"';
            *to++ = c;
        }
    }
    return to;
}

static bool nests_too_deep(sw_text text)
{
    ptrdiff_t depth = 0;
    for (; text.at < text.end && depth <= SW_MAX_JSON_DEPTH; text.at++)
        depth += (*text.at == '[' || *text.at == '{') - (*text.at == ']' || *text.at == '}');
    return depth > SW_MAX_JSON_DEPTH;
}

/* The first operand's value, in the call's scratch. Its `end` is NULL if it has none. */
static spill_status parse(sw_call *call, size_t row, sw_text *out)
{
    sw_text text = sw_text_arg(call, 0, row);
    size_t length = sw_text_length(text);
    char *copy = sw_call_scratch(call, length + 1);
    if (!copy)
        return SPILL_NO_MEMORY;
    *out = sw_json_document(memcpy(copy, text.at, length), length);
    if (!out->end && memchr(text.at, '\'', length)) {
        if (!(copy = sw_call_scratch(call, 2 * length + 1)))
            return SPILL_NO_MEMORY;
        *out = sw_json_document(copy, (size_t)(requote(copy, text) - copy));
    }
    return out->end || !nests_too_deep(text)
               ? SPILL_OK
               : sw_call_fail(call, "the JSON nests more than %d levels deep; filter such rows out",
                              SW_MAX_JSON_DEPTH);
}

static bool is_key(sw_text key, sw_text name)
{
    char plain[SW_MAX_JSON_KEY];
    if (sw_text_equal(key, name))
        return true;
    if (sw_text_length(key) <= sw_text_length(name) || sw_text_length(key) > sizeof plain ||
        !memchr(key.at, '\\', sw_text_length(key)))
        return false;
    const char *end = sw_undo_json_escapes(plain, key);
    return end && sw_text_equal((sw_text){plain, end}, name);
}

typedef struct {
    enum { NO_STEP, BAD_STEP, KEY, INDEX, EVERY_ELEMENT } kind;
    sw_text key;
    unsigned index;
} step;

/* .key, ['key'], [index] or [*]. */
static step take_step(sw_text *path)
{
    step s = {.kind = path->at < path->end ? BAD_STEP : NO_STEP};
    bool is_dotted = sw_text_take(path, '.');
    if (!is_dotted && !sw_text_take(path, '['))
        return s;
    if (is_dotted || sw_text_take(path, '\'')) {
        for (s.key.at = path->at;
             path->at < path->end && !strchr(is_dotted ? ".[" : "'", *path->at);)
            path->at++;
        s.key.end = path->at;
        s.kind = s.key.at < s.key.end && (is_dotted ? !sw_text_equal(s.key, sw_text_from("*"))
                                                    : sw_text_take(path, '\''))
                     ? KEY
                     : BAD_STEP;
    } else {
        s.kind = sw_text_take(path, '*')             ? EVERY_ELEMENT
                 : sw_take_digits(path, 9, &s.index) ? INDEX
                                                     : BAD_STEP;
    }
    s.kind = is_dotted || sw_text_take(path, ']') ? s.kind : BAD_STEP;
    return s;
}

/* How a value at a path's end is written. */
typedef enum { RAW, QUOTED, FLATTENED } style;

static bool follow(sw_packer *out, sw_text json, sw_text path, style how);

/* Returns how many elements had a match. Each value is written with a comma after it. */
static size_t follow_each(sw_packer *out, sw_text array, sw_text path, style how)
{
    size_t matches = 0;
    for (sw_text element = {0}; sw_json_next(array, NULL, &element);)
        matches += follow(out, element, path, how);
    return matches;
}

/* Spark leaves out the brackets around a single match, except within other brackets. */
static bool follow_all(sw_packer *out, sw_text array, sw_text path, style how)
{
    sw_text rest = path;
    bool flattens = take_step(&rest).kind == EVERY_ELEMENT;
    size_t start = out->bytes.size;
    sw_put_byte(out, '[');
    size_t matches = follow_each(out, array, flattens ? rest : path,
                                 flattens || how == FLATTENED ? FLATTENED : QUOTED);
    if (out->has_failed)
        return false;
    char *data = out->bytes.buffer->data;
    if (!flattens && how != QUOTED && matches <= 1) {
        memmove(data + start, data + start + 1, --out->bytes.size - start);
        out->bytes.size = matches ? out->bytes.size : start;
    } else {
        out->bytes.size -= data[out->bytes.size - 1] == ',';
        sw_put_bytes(out, sw_text_from("],"));
    }
    return matches;
}

static bool follow(sw_packer *out, sw_text json, sw_text path, style how)
{
    step s = take_step(&path);
    sw_text key, part = {0}, rest = path;
    if (s.kind == NO_STEP && how == FLATTENED && *json.at == '[')
        return follow_each(out, json, path, how);
    if (s.kind == NO_STEP) {
        if (how == RAW && *json.at == '"')
            sw_put_json_content(out, json);
        else
            sw_put_compact_json(out, json);
        sw_put_byte(out, ',');
        return true;
    }
    if (s.kind == BAD_STEP || *json.at != (s.kind == KEY ? '{' : '['))
        return false;
    if (s.kind == EVERY_ELEMENT)
        return follow_all(out, json, path, how);
    for (unsigned index = 0; sw_json_next(json, &key, &part); index++) {
        if (s.kind == INDEX && index == s.index)
            return follow(out, part, path, take_step(&rest).kind == EVERY_ELEMENT ? QUOTED : how);
        if (s.kind == KEY && *part.at != 'n' && is_key(key, s.key) && follow(out, part, path, how))
            return true;
    }
    return false;
}

static spill_status get_object(sw_call *call, size_t row)
{
    sw_text json, path = sw_text_arg(call, 1, row);
    SPILL_TRY(parse(call, row, &json));
    sw_packer *out = sw_begin_result(call);
    if (!json.end || !sw_text_take(&path, '$') ||
        (!follow(out, json, path, RAW) && !out->has_failed))
        return sw_return_null(call, row);
    out->bytes.size -= out->bytes.size > 0;
    return sw_return_result(call, row);
}

/* The values of the keys that the other operands name, or without those the keys themselves. */
static spill_status list_members(sw_call *call, size_t row)
{
    enum { AT_ONCE = 32 };
    sw_text json = {0}, key;
    if (!spill_is_null(call->args, row))
        SPILL_TRY(parse(call, row, &json));
    if (!json.end || *json.at != '{')
        return sw_return_null(call, row);
    sw_packer *out = sw_begin_result(call), text = sw_packer_of(call->strings->budget, call->err);
    size_t count = call->expr->arg_count;
    for (sw_text value = {0}; count == 1 && sw_json_next(json, &key, &value);)
        sw_pack_json_as_text(out, &text, (sw_text){key.at - 1, key.end + 1});
    for (size_t first = 1; first < count; first += AT_ONCE) {
        sw_text found[AT_ONCE] = {0};
        size_t some = spill_min(count - first, AT_ONCE);
        for (sw_text value = {0}; sw_json_next(json, &key, &value);)
            for (size_t i = 0; i < some; i++)
                if (*value.at != 'n' && !spill_is_null(&call->args[first + i], row) &&
                    is_key(key, sw_text_arg(call, first + i, row)))
                    found[i] = value;
        for (size_t i = 0; i < some; i++)
            if (found[i].at)
                sw_pack_json_as_text(out, &text, found[i]);
            else
                sw_put_byte(out, SW_NULL_TAG);
    }
    spill_buffer_release(text.bytes.buffer);
    return sw_return_result(call, row);
}

static spill_status count_elements(sw_call *call, size_t row)
{
    sw_text json;
    SPILL_TRY(parse(call, row, &json));
    if (!json.end || *json.at != '[')
        return sw_return_null(call, row);
    for (sw_text element = {0}; sw_json_next(json, NULL, &element);)
        call->out.ints[row]++;
    return SPILL_OK;
}

/* Both directions' rules, by the options. */
typedef struct {
    sw_json_rules reading;
    sw_text_rules writing;
} json_options;

static spill_status read_json(sw_call *call, size_t row)
{
    const sw_json_rules *rules = &((const json_options *)call->expr->data)->reading;
    sw_type type = call->expr->type;
    sw_text json;
    SPILL_TRY(parse(call, row, &json));
    if (*json.at == '\n')
        return sw_return_null(call, row);
    sw_packer *out = sw_begin_result(call);
    bool is_one_element =
        type.id == SW_ARRAY && sw_part_type(type, 0).id == SW_STRUCT && *json.at == '{';
    spill_status status =
        json.end && *json.at != 'n'
            ? sw_pack_json(out, is_one_element ? sw_part_type(type, 0) : type, NULL, json, rules)
            : SPILL_BAD_DATA;
    if (status == SPILL_OK)
        return sw_return_copy(call, row,
                              is_one_element ? sw_packed_from(out, 0)
                                             : sw_items_in(sw_packed_from(out, 0)));
    if (status == SPILL_BAD_DATA && rules->mode == SW_JSON_STRICT)
        return sw_call_fail(
            call,
            "'%s' is not JSON of that type; remove the mode FAILFAST to get NULL for such values",
            sw_excerpt_of_value(call->expr->args[0]->type, call->args, row).text);
    if (status == SPILL_BAD_DATA && type.id != SW_STRUCT)
        return sw_return_null(call, row);
    out->bytes.size = 0;
    for (size_t i = 0; i < type.parts->count; i++)
        sw_put_byte(out, SW_NULL_TAG);
    return sw_return_result(call, row);
}

static spill_status write_json(sw_call *call, size_t row)
{
    const sw_text_rules *rules = &((const json_options *)call->expr->data)->writing;
    if (sw_put_nested_text(sw_begin_result(call), call->expr->args[0]->type,
                           sw_text_arg(call, 0, row), rules) == SPILL_BAD_DATA)
        return sw_call_fail(
            call,
            "a string is not UTF-8, which JSON must be; use make_valid_utf8, or CAST it to BINARY");
    return sw_return_result(call, row);
}

static bool take_option(sw_builder *b, sw_text entry, bool reads, json_options *out)
{
    sw_value *pair = sw_builder_array(b, 2, sizeof *pair);
    for (size_t i = 0; pair && i < 2; i++)
        if (!sw_unpack(sw_item_at(entry, i), b->arena, &pair[i], b->err))
            return sw_builder_check(b, SPILL_NO_MEMORY);
    if (!pair)
        return false;
    sw_text name = sw_text_of(&pair[0].string), value = sw_text_of(&pair[1].string);
    bool is_date = sw_text_is(name, "dateFormat");
    if (is_date || sw_text_is(name, "timestampFormat")) {
        *(is_date ? &out->reading.date_pattern : &out->reading.timestamp_pattern) = value;
        *(is_date ? &out->writing.date_pattern : &out->writing.timestamp_pattern) = value;
        return sw_builder_check(b, sw_check_pattern(value, reads, b->err));
    }
    if (sw_text_is(name, "ignoreNullFields"))
        out->writing.omits_nulls = !sw_text_is(value, "false");
    else if (sw_text_is(name, "mode"))
        out->reading.mode = sw_text_is(value, "FAILFAST") ? SW_JSON_STRICT : SW_JSON_PERMISSIVE;
    else
        return sw_builder_fail(b,
                               "the option %s is not supported; there are mode, dateFormat, "
                               "timestampFormat and ignoreNullFields",
                               sw_excerpt_of(name.at, sw_text_length(name)).text);
    return true;
}

/* The binder makes from_json's second argument a NULL of the type that it names. */
static sw_expr *conversion(sw_builder *b, const sw_scalar_function *function, sw_expr **args,
                           size_t count)
{
    bool reads = function->row_kernel == read_json;
    sw_type type = args[reads]->type, text = sw_type_of(SW_VARCHAR), texts;
    json_options *options = sw_builder_array(b, 1, sizeof *options);
    if (!options || !sw_take_signature(b, function, args, count) ||
        !sw_map_of(b, text, text, &texts))
        return NULL;
    if (!sw_is_nested(type))
        return sw_builder_fail(b, "%s takes an ARRAY, a MAP or a STRUCT, not %s", function->name,
                               sw_type_name(type).text);
    *options = (json_options){{SW_JSON_PERMISSIVE, .zone = b->session->zone},
                              {SW_AS_SPARK_JSON, .zone = b->session->zone, .omits_nulls = true}};
    sw_expr *given = count == function->max_args
                         ? sw_expr_cast(b, args[count - 1], texts, SW_CAST)
                         : sw_expr_constant(b, texts, (sw_value){.wide = 0});
    if (!given || given->kind != SW_EXPR_CONSTANT)
        return given ? sw_builder_fail(b, "the options must be a constant map") : NULL;
    for (sw_text entries = sw_text_of(&given->value.string), entry; sw_take_item(&entries, &entry);)
        if (!take_option(b, sw_items_in(entry), reads, options))
            return NULL;
    sw_expr model = {.kind = SW_EXPR_CALL,
                     .type = reads ? type : text,
                     .kernel = sw_each_row,
                     .row_kernel = function->row_kernel,
                     .data = options};
    return sw_expr_finish(b, model, (sw_expr *[]){args[0], given}, 2);
}

const sw_scalar_function sw_json_functions[] = {
    {"get_json_object", 2, 2, get_object, "js", .result = SW_VARCHAR},
    {"json_array_length", 1, 1, count_elements, "j", .result = SW_INT},
    {"json_object_keys", 1, 1, list_members, "j", SW_VARCHAR, .build = sw_build_array_call},
    {"_json_members", 2, SIZE_MAX, list_members, "js", SW_VARCHAR, .sees_nulls = true,
     .build = sw_build_array_call},
    {"from_json", 2, 3, read_json, "jxm", .build = conversion},
    {"to_json", 1, 2, write_json, "xm", .build = conversion},
    {0},
};
