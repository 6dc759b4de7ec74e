/* Implicit conversions, as in Spark's ANSI mode. */
#include "column/decimal.h"
#include "column/utf8.h"
#include "expr/kernel.h"
#include "expr/nanos.h"
#include "expr/nested.h"

#include <strings.h>

sw_type sw_decimal_for(sw_type type)
{
    static const uint8_t digits[SW_CARRIED + 1] = {
        [SW_TINYINT] = 3, [SW_SMALLINT] = 5, [SW_INT] = 10, [SW_BIGINT] = 20};
    return sw_is_integer(type) ? sw_decimal_type(digits[type.id], 0) : type;
}

sw_type sw_as_decimal(const sw_expr *expr)
{
    bool is_literal = expr->kind == SW_EXPR_CONSTANT && !expr->is_folded;
    if (is_literal && sw_is_integer(expr->type) && expr->type.id != SW_TINYINT)
        return sw_decimal_type(sw_digit_count(sw_magnitude(expr->value.integer)), 0);
    return sw_decimal_for(expr->type);
}

/* Where 38 digits cannot hold both, the fraction gives way. */
static sw_type common_decimal(sw_type a, sw_type b)
{
    size_t whole = spill_max(a.precision - a.scale, b.precision - b.scale);
    size_t scale = spill_min(spill_max(a.scale, b.scale), SW_MAX_DIGITS - whole);
    return sw_decimal_type((unsigned)(whole + scale), (unsigned)scale);
}

static sw_type common_number(sw_type lesser, sw_type greater)
{
    if (sw_is_floating(greater))
        return lesser.id == SW_FLOAT ? greater : sw_type_of(SW_DOUBLE);
    return greater.id == SW_DECIMAL ? common_decimal(sw_decimal_for(lesser), greater) : greater;
}

bool sw_common_type(sw_type a, sw_type b, sw_type *out)
{
    sw_type lesser = a.id <= b.id ? a : b, greater = a.id <= b.id ? b : a;
    *out = greater;
    if (sw_is_numeric(lesser) && sw_is_numeric(greater)) {
        *out = common_number(lesser, greater);
    } else if (greater.id >= SW_ARRAY) {
        return lesser.id == SW_NULL || sw_type_equal(a, b);
    } else if (lesser.id == SW_TIME && greater.id == SW_TIME) {
        *out = a.scale >= b.scale ? a : b;
    } else if (lesser.id == SW_TIMESTAMP && greater.id == SW_TIMESTAMP) {
        bool nanos = sw_counts_nanos(a) || sw_counts_nanos(b);
        out->unit = nanos ? SW_NANOS : a.unit == b.unit ? a.unit : SW_MICROS;
        out->is_instant = a.is_instant || b.is_instant;
    } else if (lesser.id == greater.id) {
        *out = sw_is_interval(a) ? sw_join_fields(a, b) : b;
    } else if (greater.id == SW_VARCHAR && lesser.id != SW_NULL) {
        *out = sw_is_numeric(lesser) ? sw_type_of(sw_is_integer(lesser) ? SW_BIGINT : SW_DOUBLE)
                                     : lesser;
        out->unit = sw_counts_nanos(lesser) ? SW_NANOS : 0; /* Text may hold any fraction. */
        out->skipped_fields = 0; /* And any fields, so a bare number is no interval. */
        out->scale = lesser.id == SW_TIME ? 9 : out->scale;
    } else {
        return lesser.id == SW_NULL || lesser.id == SW_VARCHAR ||
               (sw_is_datetime(lesser) && sw_is_datetime(greater));
    }
    return true;
}

/* Those that a struct gets where the query gives it none. */
static bool is_default_name(const char *name)
{
    return strncmp(name, "col", 3) == 0 && name[3] && !name[3 + strspn(name + 3, "0123456789")];
}

bool sw_common_nested(sw_builder *b, sw_type left, sw_type right, sw_field_pairing pairing,
                      sw_type *out)
{
    if (!sw_is_nested(left) || left.id != right.id || sw_type_equal(left, right))
        return sw_common_type(left, right, out);
    size_t count = left.parts->count;
    bool by_name = pairing == SW_BY_NAME && left.id == SW_STRUCT;
    sw_column *parts = sw_builder_array(b, count + right.parts->count, sizeof *parts);
    if (!parts || (!by_name && count != right.parts->count))
        return false;
    memcpy(parts, left.parts->items, count * sizeof *parts);
    for (size_t i = 0; i < right.parts->count; i++) {
        const sw_column *other = &right.parts->items[i];
        size_t place = by_name ? sw_find_field(left, other->name) : i;
        if (place == SIZE_MAX)
            parts[place = count++] = *other;
        sw_column *own = &parts[place];
        if ((pairing == SW_SAME_NAMES && strcasecmp(own->name, other->name) != 0 &&
             !is_default_name(own->name) && !is_default_name(other->name)) ||
            !sw_common_nested(b, own->type, other->type, pairing, &own->type))
            return false;
    }
    return sw_builder_check(b, sw_nested_type(b->arena, left.id, parts, count, out, b->err));
}

/* A number from --var is text beside anything but another number. */
static void resolve_variables(sw_expr **args, size_t count)
{
    bool is_text = false;
    for (size_t i = 0; i < count; i++)
        is_text |= args[i] && !sw_is_numeric(args[i]->type) && args[i]->type.id != SW_NULL;
    for (size_t i = 0; is_text && i < count; i++)
        if (args[i] && args[i]->as_text)
            args[i] = args[i]->as_text;
}

static bool find_common_type(sw_builder *b, sw_expr **args, size_t count, sw_field_pairing pairing,
                             sw_type *out)
{
    resolve_variables(args, count);
    *out = sw_type_of(SW_NULL);
    for (size_t i = 0; i < count; i++) {
        sw_type so_far = *out;
        if (!args[i])
            return false;
        if (!sw_common_nested(b, so_far, args[i]->type, pairing, out))
            return b->status == SPILL_OK &&
                   sw_builder_fail(b, "%s and %s have no type in common; CAST one of them",
                                   sw_type_name(so_far).text, sw_type_name(args[i]->type).text);
    }
    return true;
}

static bool cast_all(sw_builder *b, sw_expr **args, size_t count, sw_type type)
{
    for (size_t i = 0; i < count; i++)
        if (!(args[i] = sw_expr_exact_cast(b, args[i], type)))
            return false;
    return true;
}

bool sw_unify(sw_builder *b, sw_expr **args, size_t count)
{
    sw_type common;
    if (!find_common_type(b, args, count, SW_SAME_NAMES, &common))
        return false;
    for (size_t i = 0; i < count && sw_counts_nanos(common); i++)
        if (sw_exceeds_nanos(b, args[i]))
            common.unit = SW_MICROS;
    return cast_all(b, args, count, common);
}

/* Spark pads the shorter side where one is a CHAR(n). That changes nothing if all have n. */
static bool needs_no_padding(sw_builder *b, sw_expr *const *args, size_t count)
{
    size_t length = 0;
    for (size_t i = 0; i < count && args[i]; i++)
        length = spill_max(length, sw_origin_of(args[i]->type).char_length);
    for (size_t i = 0; length && i < count && args[i]; i++) {
        const sw_expr *arg = args[i]->as_text ? args[i]->as_text : args[i];
        if (arg->type.id != SW_VARCHAR || (arg->kind == SW_EXPR_CONSTANT && arg->value.is_null))
            continue;
        size_t own = arg->kind == SW_EXPR_CONSTANT
                         ? sw_count_characters(sw_text_of(&arg->value.string))
                         : sw_origin_of(arg->type).char_length;
        if (own != length)
            return sw_builder_fail(b,
                                   "a CHAR(%zu) column is padded with spaces, and what it is "
                                   "compared with is not; compare rtrim(column) instead",
                                   length);
    }
    return true;
}

static bool surely_fit_nanos(sw_builder *b, sw_expr **args, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (args[i]->kind == SW_EXPR_CONSTANT ? sw_exceeds_nanos(b, args[i])
                                              : !sw_counts_nanos(args[i]->type))
            return false;
    return true;
}

bool sw_unify_to_compare(sw_builder *b, sw_expr **args, size_t count)
{
    sw_type common;
    if (!needs_no_padding(b, args, count) ||
        !find_common_type(b, args, count, SW_BY_POSITION, &common))
        return false;
    bool is_wide = sw_counts_nanos(common) && !surely_fit_nanos(b, args, count);
    for (size_t i = 0; i < count; i++)
        if (!(args[i] = is_wide ? sw_expr_wide_nanos(b, args[i], common)
                                : sw_expr_comparable(b, sw_expr_exact_cast(b, args[i], common))))
            return false;
    return true;
}

sw_expr *sw_expr_usable(sw_builder *b, sw_expr *operand)
{
    if (!operand || operand->type.id != SW_CARRIED)
        return operand;
    if (sw_origin_of(operand->type).collation)
        return sw_builder_fail(b,
                               "a column of type %s can pass through, but its collation is not "
                               "supported; to compute on its bytes, use CAST(column AS STRING)",
                               sw_type_name(operand->type).text);
    return sw_builder_fail(b,
                           "a column of type %s can pass through, but not be "
                           "compared or computed on; use another column here",
                           sw_type_name(operand->type).text);
}
