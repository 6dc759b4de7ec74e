#include "format/arrow/nested.h"

#include "column/calendar.h"
#include "column/decimal.h"
#include "column/half.h"
#include "column/utf8.h"

const char *ar_scale(const ar_field *field, int64_t *value)
{
    if (field->multiplier && __builtin_mul_overflow(*value, field->multiplier, value))
        return "the time is beyond 64 bits of microseconds; filter it out";
    if (!field->divisor)
        return NULL;
    if (field->type.id == SW_INTERVAL && *value % field->divisor)
        return "the duration is finer than a microsecond; round it first";
    *value = sw_floor_divide(*value, field->divisor);
    return field->type.id == SW_DATE && *value != (int32_t)*value
               ? "the date is beyond 32 bits of days; filter it out"
               : NULL;
}

const char *ar_decimal(ar_slot place, spill_int128 *out)
{
    const ar_field *field = place.field;
    const char *bytes = (const char *)place.array->buffers[1] + place.at * field->width;
    if (field->width >= sizeof *out)
        memcpy(out, bytes, sizeof *out);
    else if (field->is_unsigned)
        *out = (uint64_t)ar_integer(bytes, 0, 8, true);
    else
        *out = ar_integer(bytes, 0, field->width, false);
    spill_int128 beyond = *out >> 127;
    if (field->width > sizeof *out)
        memcpy(&beyond, bytes + sizeof *out, sizeof beyond);
    return sw_magnitude(*out) >= (spill_uint128)sw_power_of_ten(field->type.precision) ||
                   beyond != *out >> 127
               ? "the value has more digits than its type; widen the type"
               : NULL;
}

static const char *pack_number(ar_slot place, sw_packer *out)
{
    const ar_field *field = place.field;
    if (field->type.id == SW_DECIMAL) {
        spill_int128 value;
        const char *problem = ar_decimal(place, &value);
        sw_pack_wide(out, value);
        return problem;
    }
    union {
        int64_t bits;
        float single;
        double real;
    } value = {ar_integer(place.array->buffers[1], place.at, field->width, field->is_unsigned)};
    const char *problem = ar_scale(field, &value.bits);
    if (sw_is_floating(field->type))
        sw_pack_real(out, field->width == 8   ? value.real
                          : field->width == 4 ? value.single
                                              : sw_half_to_double((uint16_t)value.bits));
    else
        sw_pack_integer(out, value.bits);
    return problem;
}

static bool has_bytes(const ar_field *field, bool is_carried)
{
    return is_carried || sw_type_kind(field->type) == SPILL_STRING;
}

static const char *pack_items(ar_slot place, bool is_carried, sw_packer *out);

static const char *pack_item(ar_slot place, bool is_carried, sw_packer *out)
{
    ar_presence presence = ar_follow(&place);
    const ar_field *field = place.field;
    sw_text bytes;
    if (presence != AR_PRESENT) {
        sw_put_byte(out, SW_NULL_TAG);
        return presence == AR_ABSENT ? NULL : AR_DAMAGE;
    }
    if (field->layout == AR_BITS) {
        sw_pack_integer(out, ar_bit(place.array->buffers[1], place.at));
        return NULL;
    }
    if (field->layout >= AR_LIST) {
        sw_put_byte(out, SW_NESTED_TAG);
        const char *problem = pack_items(place, is_carried, out);
        sw_put_byte(out, SW_END_TAG);
        return problem;
    }
    if (!has_bytes(field, is_carried))
        return pack_number(place, out);
    if (!ar_bytes(place, &bytes))
        return AR_DAMAGE;
    sw_pack_text(out, bytes);
    return is_carried || field->type.id != SW_VARCHAR || sw_is_utf8(bytes) ? NULL : AR_NOT_UTF8;
}

static const char *pack_items(ar_slot place, bool is_carried, sw_packer *out)
{
    const char *problem = NULL;
    size_t count;
    if (place.field->layout == AR_STRUCT) {
        for (size_t c = 0; c < place.field->child_count && !problem; c++)
            problem = pack_item(ar_child(place, c, place.at), is_carried, out);
        return problem;
    }
    if (ar_is_union(place.field)) {
        if (!ar_choose(&place, &count))
            return AR_DAMAGE;
        sw_pack_integer(out, (int64_t)count);
        return pack_item(place, is_carried, out);
    }
    bool is_map = place.field->type.id == SW_MAP && !is_carried;
    if (!ar_items(place, 1, &place, &count))
        return AR_DAMAGE;
    for (; count && !problem && !out->has_failed; count--, place.at++)
        problem = is_map && ar_follow(&(ar_slot){place.field, place.array, place.at}) != AR_PRESENT
                      ? AR_DAMAGE
                      : pack_item(place, is_carried, out);
    return problem;
}

const char *ar_pack(ar_slot place, bool is_carried, sw_packer *out)
{
    return (is_carried ? pack_item : pack_items)(place, is_carried, out);
}

/* Zeroes if `bytes` is NULL. */
static bool add(struct ArrowArray *array, size_t buffer, const void *bytes, size_t size)
{
    void *added = ar_extend(array, buffer, size);
    if (added && bytes)
        memcpy(added, bytes, size);
    else if (added)
        memset(added, 0, size);
    return added;
}

static bool add_number(struct ArrowArray *array, size_t buffer, uint64_t number, size_t width)
{
    return add(array, buffer, &number, width);
}

bool ar_start_nested(ar_allocator memory, const ar_field *field, struct ArrowArray *array)
{
    field = ar_decoded(field);
    bool is_view = field->layout == AR_VIEW;
    if (!ar_array_init(memory, array, ar_buffer_count(field->layout) + is_view, field->child_count))
        return false;
    for (size_t c = 0; c < field->child_count; c++)
        if (!ar_start_nested(memory, &field->children[c], array->children[c]))
            return false;
    if (field->layout == AR_VARIABLE || field->layout == AR_LIST)
        return add_number(array, 1, 0, field->width);
    return !is_view || add_number(array, 3, 0, sizeof(int64_t));
}

static bool unpack_view(const char *bytes, size_t length, struct ArrowArray *array)
{
    size_t start = ar_buffer_size(array, 2);
    uint32_t view[4] = {(uint32_t)length};
    if (length)
        memcpy(view + 1, bytes, length > AR_INLINE_BYTES ? sizeof *view : length);
    if (length > AR_INLINE_BYTES) {
        view[3] = (uint32_t)start;
        *(uint64_t *)array->buffers[3] = start + length;
        if (!add(array, 2, bytes, length))
            return false;
    }
    return add(array, 1, view, sizeof view);
}

typedef struct {
    bool is_carried;
    sw_arena *strings;
    spill_error *err;
} unpacker;

/* An empty item adds a filler under a parent that is NULL. It is NULL if the field allows that. */
static bool unpack_item(const unpacker *u, const ar_field *field, sw_text item,
                        struct ArrowArray *array);

static sw_text next_item(sw_text *items)
{
    sw_text item = {0};
    sw_take_item(items, &item);
    return item;
}

static bool unpack_list(const unpacker *u, const ar_field *field, sw_text items,
                        struct ArrowArray *array)
{
    size_t count = 0, start = (size_t)array->children[0]->length;
    for (; field->layout == AR_FIXED_LIST ? count < field->width : items.at < items.end; count++)
        if (!unpack_item(u, field->children, next_item(&items), array->children[0]))
            return false;
    if (field->layout == AR_LIST_VIEW)
        return add_number(array, 1, start, field->width) &&
               add_number(array, 2, count, field->width);
    return field->layout == AR_FIXED_LIST || add_number(array, 1, start + count, field->width);
}

/* A union has no NULL of its own, so its first member stands in. */
static bool unpack_union(const unpacker *u, const ar_field *field, sw_text items,
                         struct ArrowArray *array)
{
    sw_value choice = {.wide = 0};
    if (items.at < items.end)
        sw_unpack(next_item(&items), NULL, &choice, NULL);
    size_t chosen = (size_t)choice.integer;
    bool is_dense = field->layout == AR_DENSE_UNION;
    if (!add(array, 0, &field->id_of_child[chosen], 1) ||
        (is_dense && !add_number(array, 1, (uint64_t)array->children[chosen]->length, 4)))
        return false;
    for (size_t c = 0; c < field->child_count; c++)
        if ((c == chosen || !is_dense) &&
            !unpack_item(u, &field->children[c], c == chosen ? items : (sw_text){0},
                         array->children[c]))
            return false;
    return true;
}

/* The value came in this field's own width and unit, or the field is its type's. So it fits. */
static bool unpack_number(const ar_field *field, const sw_value *value, struct ArrowArray *array)
{
    union {
        spill_int128 words[2];
        float single;
    } stored = {{value->wide, value->wide >> 127}};
    if (field->multiplier)
        stored.words[0] = value->integer / field->multiplier;
    else if (field->divisor)
        stored.words[0] *= field->divisor;
    else if (field->type.id == SW_FLOAT && field->width == sizeof(float))
        stored.single = (float)value->real;
    else if (field->type.id == SW_FLOAT)
        stored.words[0] = sw_half_of_exact(value->real);
    return add(array, 1, &stored, field->width);
}

static bool unpack_content(const unpacker *u, const ar_field *field, const sw_value *value,
                           struct ArrowArray *array)
{
    bool is_number =
        field->layout == AR_BITS || (field->layout == AR_FIXED && !has_bytes(field, u->is_carried));
    sw_text bytes = is_number ? sw_text_from("") : sw_text_of(&value->string);
    switch (field->layout) {
    case AR_BITS:
        return ar_add_bits(array, 1, false, &(uint8_t){(uint8_t)value->integer}, 1);
    case AR_FIXED:
        return is_number ? unpack_number(field, value, array)
                         : add(array, 1, value->string.length ? bytes.at : NULL, field->width);
    case AR_VARIABLE:
        return add(array, 2, bytes.at, sw_text_length(bytes)) &&
               add_number(array, 1, ar_buffer_size(array, 2), field->width);
    case AR_VIEW:
        return unpack_view(bytes.at, sw_text_length(bytes), array);
    case AR_STRUCT:
        for (size_t c = 0; c < field->child_count; c++)
            if (!unpack_item(u, &field->children[c], next_item(&bytes), array->children[c]))
                return false;
        return true;
    case AR_SPARSE_UNION:
    case AR_DENSE_UNION:
        return unpack_union(u, field, bytes, array);
    default:
        return unpack_list(u, field, bytes, array);
    }
}

static bool unpack_value(const unpacker *u, const ar_field *field, const sw_value *value,
                         struct ArrowArray *array)
{
    field = ar_decoded(field);
    if (field->layout == AR_NULLS) {
        array->null_count = ++array->length;
        return true;
    }
    return unpack_content(u, field, value, array) &&
           ar_end_rows(array, &(uint8_t){value->is_null && !ar_is_union(field)}, 1);
}

static bool unpack_item(const unpacker *u, const ar_field *field, sw_text item,
                        struct ArrowArray *array)
{
    sw_value value = {.wide = 0, .is_null = field->schema->flags & ARROW_FLAG_NULLABLE};
    return (item.at == item.end || sw_unpack(item, u->strings, &value, u->err)) &&
           unpack_value(u, field, &value, array);
}

bool ar_add_null(const ar_field *field, struct ArrowArray *array)
{
    return unpack_value(&(unpacker){.is_carried = true}, field,
                        &(sw_value){.wide = 0, .is_null = true}, array);
}

bool ar_unpack(const ar_field *field, bool is_carried, const spill_vector *vector, size_t rows,
               sw_arena *strings, struct ArrowArray *array, spill_error *err)
{
    unpacker u = {.is_carried = is_carried, .strings = strings, .err = err};
    for (size_t row = 0; row < rows; row++) {
        sw_value value = {.string = vector->strings[row], .is_null = spill_is_null(vector, row)};
        if (!(is_carried && !value.is_null
                  ? unpack_item(&u, field, sw_text_of(&value.string), array)
                  : unpack_value(&u, field, &value, array)))
            return false;
    }
    return true;
}
