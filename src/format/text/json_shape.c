#include "format/text/json_shape.h"

#include "column/escape.h"
#include "column/json_value.h"
#include "column/nested_type.h"
#include "column/utf8.h"

/* A column of plain values needs none. */
typedef struct sw_json_details {
    sw_type_statistics scalars;
    sw_json_shape element;
    sw_column *names;
    sw_json_shape *fields;
    sw_text *values; /* Of the object at hand. */
    size_t count;
    size_t total; /* At the top: the fields at all depths. */
} details;

typedef struct {
    sw_arena *arena;
    sw_json_shape *top;
    spill_error *err;
} observer;

static spill_status add_field(observer *o, sw_json_shape *shape, sw_text key)
{
    details *d = shape->details;
    char *name =
        sw_arena_text(o->arena, key.at, spill_min(sw_text_length(key), SW_MAX_JSON_KEY), o->err);
    if (!name)
        return SPILL_NO_MEMORY;
    char *end = sw_text_length(key) <= SW_MAX_JSON_KEY ? sw_undo_json_escapes(name, key) : NULL;
    shape->is_irregular = !end || memchr(name, '\0', (size_t)(end - name)) ||
                          !sw_is_utf8((sw_text){name, end}) || d->count == SW_MOST_JSON_FIELDS ||
                          o->top->details->total == SW_MOST_JSON_PARTS;
    if (shape->is_irregular)
        return SPILL_OK;
    *end = '\0';
    size_t fields = d->count, values = d->count;
    if (!SW_PUSH(o->arena, d->fields, fields, o->err) ||
        !SW_PUSH(o->arena, d->values, values, o->err) ||
        !SW_PUSH(o->arena, d->names, d->count, o->err))
        return SPILL_NO_MEMORY;
    d->names[d->count - 1].name = name;
    o->top->details->total++;
    return SPILL_OK;
}

static spill_status observe(observer *o, sw_json_shape *shape, sw_text json, size_t depth);

static spill_status observe_object(observer *o, sw_json_shape *shape, sw_text json, size_t depth)
{
    details *d = shape->details;
    while (!shape->is_irregular) {
        sw_text unknown =
            sw_match_members(json, d->names, d->count, true, d->values, &shape->is_irregular);
        if (!unknown.at || shape->is_irregular)
            break;
        SPILL_TRY(add_field(o, shape, unknown));
    }
    for (size_t f = 0; !shape->is_irregular && f < d->count; f++)
        if (d->values[f].at)
            SPILL_TRY(observe(o, &d->fields[f], d->values[f], depth + 1));
    return SPILL_OK;
}

/* A string with escapes is taken to be JSON if it begins as that does. */
static bool could_be_json(sw_text content)
{
    return sw_text_length(content) &&
           (strchr("[{\\", *content.at) || sw_json_skip_value(content.at, 0) == content.end);
}

static spill_status observe(observer *o, sw_json_shape *shape, sw_text json, size_t depth)
{
    char first = *json.at;
    if (first == 'n')
        return SPILL_OK;
    if (first == '"') {
        shape->has_strings = true;
        shape->has_json_in_strings |= could_be_json(sw_json_content(json));
        return SPILL_OK;
    }
    *(first == '{'   ? &shape->has_objects
      : first == '[' ? &shape->has_arrays
                     : &shape->has_scalars) = true;
    bool is_scalar = first != '{' && first != '[';
    shape->is_irregular |= !is_scalar && depth == SW_MAX_TYPE_DEPTH;
    if (shape->is_irregular || (is_scalar && !depth))
        return SPILL_OK;
    if (!shape->details && !(shape->details = SW_NEW(o->arena, details, 1, o->err)))
        return SPILL_NO_MEMORY;
    if (is_scalar)
        sw_type_statistics_add(&shape->details->scalars, json, NULL, SW_JSON_BARE);
    for (sw_text element = {0}; first == '[' && sw_json_next(json, NULL, &element);)
        SPILL_TRY(observe(o, &shape->details->element, element, depth + 1));
    return first == '{' ? observe_object(o, shape, json, depth) : SPILL_OK;
}

spill_status sw_observe_json(sw_arena *arena, sw_json_shape *shape, sw_text json, spill_error *err)
{
    return observe(&(observer){.arena = arena, .top = shape, .err = err}, shape, json, 0);
}

static spill_status struct_type(sw_arena *arena, const details *d, bool is_complete, sw_type *out,
                                spill_error *err)
{
    static const sw_origin growing = {.may_gain_fields = true};
    for (size_t f = 0; f < d->count; f++)
        SPILL_TRY(sw_json_shape_type(arena, &d->fields[f], is_complete, &d->names[f].type, err));
    SPILL_TRY(sw_struct_type(arena, d->names, d->count, out, err));
    out->origin = is_complete ? NULL : &growing;
    return SPILL_OK;
}

spill_status sw_json_shape_type(sw_arena *arena, const sw_json_shape *shape, bool is_complete,
                                sw_type *out, spill_error *err)
{
    static const sw_origin json = {.may_be_json = true};
    int kinds = shape->has_objects + shape->has_arrays + shape->has_scalars;
    bool is_regular = kinds == 1 && !shape->has_strings && !shape->is_irregular;
    *out = sw_type_of(kinds || shape->has_strings ? SW_VARCHAR : SW_NULL);
    if (is_regular && shape->has_arrays) {
        SPILL_TRY(sw_json_shape_type(arena, &shape->details->element, is_complete, out, err));
        return sw_array_type(arena, *out, out, err);
    }
    if (is_regular && shape->has_objects && shape->details->count)
        return struct_type(arena, shape->details, is_complete, out, err);
    if (is_regular && shape->has_scalars)
        *out = sw_reading_type(shape->details->scalars.readings);
    if (kinds && out->id == SW_VARCHAR && !shape->has_json_in_strings)
        out->origin = &json;
    return SPILL_OK;
}
