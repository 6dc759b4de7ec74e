/* The SQL type of a leaf, by its annotation and its hint, and whether two columns that have none
 * hold the same values. */
#include "format/parquet/schema.h"

static sw_type integer_type(const pq_element *element, pq_conversion *conversion)
{
    pq_annotation annotation = element->annotation;
    if (element->physical == PQ_INT64 && !annotation.is_signed) {
        *conversion = PQ_AS_UINT64;
        return sw_decimal_type(20, 0); /* UINT64_MAX has 20 digits. */
    }
    if (element->physical == PQ_INT64)
        return sw_type_of(SW_BIGINT);
    *conversion = annotation.is_signed ? PQ_AS_INT32 : PQ_AS_UINT32;
    sw_type_id id = annotation.bits == 8    ? SW_TINYINT
                    : annotation.bits == 16 ? SW_SMALLINT
                                            : SW_INT;
    return sw_type_of(id + !annotation.is_signed);
}

static sw_type decimal_type(const pq_element *element, pq_conversion *conversion)
{
    int scale = element->scale == PQ_ABSENT ? 0 : element->scale;
    bool is_bytes = element->physical >= PQ_BYTE_ARRAY;
    if (is_bytes)
        *conversion = PQ_AS_BIG_ENDIAN;
    if ((!is_bytes && element->physical != PQ_INT32 && element->physical != PQ_INT64) ||
        element->precision < 1 || scale > element->precision ||
        element->precision > (is_bytes ? SW_MAX_DIGITS : SW_MAX_NARROW_DIGITS))
        return sw_type_of(SW_CARRIED);
    return sw_decimal_type((unsigned)element->precision, (unsigned)scale);
}

static sw_type timestamp_type(pq_annotation annotation, pq_conversion *conversion)
{
    static const uint8_t units[] = {[PQ_MILLIS] = SW_MILLIS, [PQ_NANOS] = SW_NANOS};
    if (annotation.unit < PQ_MILLIS || annotation.unit > PQ_NANOS)
        return sw_type_of(SW_CARRIED);
    *conversion = annotation.unit == PQ_MILLIS ? PQ_AS_MILLIS : PQ_AS_IS;
    return (sw_type){
        .id = SW_TIMESTAMP, .unit = units[annotation.unit], .is_instant = annotation.is_utc};
}

/* An annotation that is unknown, or that does not suit the physical type, makes a carried type. */
sw_type pq_annotated_type(const pq_element *element, pq_conversion *conversion)
{
    static const struct {
        sw_type_id id;
        pq_conversion conversion;
    } plain[] = {
        [PQ_BOOLEAN] = {SW_BOOLEAN, PQ_AS_BYTE},     [PQ_INT32] = {SW_INT, PQ_AS_INT32},
        [PQ_INT64] = {SW_BIGINT, PQ_AS_IS},          [PQ_INT96] = {SW_TIMESTAMP, PQ_AS_INT96},
        [PQ_FLOAT] = {SW_FLOAT, PQ_AS_SINGLE},       [PQ_DOUBLE] = {SW_DOUBLE, PQ_AS_IS},
        [PQ_BYTE_ARRAY] = {SW_BINARY, PQ_AS_STRING}, [PQ_FIXED] = {SW_BINARY, PQ_AS_STRING},
    };
    int physical = element->physical, kind = element->annotation.kind;
    *conversion = plain[physical].conversion;
    if (!kind || (kind == PQ_BSON && physical == PQ_BYTE_ARRAY))
        return (sw_type){.id = plain[physical].id, .is_instant = physical == PQ_INT96};
    if ((kind == PQ_STRING || kind == PQ_ENUM || kind == PQ_JSON) && physical >= PQ_BYTE_ARRAY)
        return sw_type_of(SW_VARCHAR);
    if (kind == PQ_INTEGER && (physical == PQ_INT32 || physical == PQ_INT64))
        return integer_type(element, conversion);
    if (kind == PQ_DECIMAL)
        return decimal_type(element, conversion);
    if (kind == PQ_DATE && physical == PQ_INT32)
        return sw_type_of(SW_DATE);
    if (kind == PQ_TIMESTAMP && physical == PQ_INT64)
        return timestamp_type(element->annotation, conversion);
    int unit = element->annotation.unit;
    if (kind == PQ_TIME && unit >= PQ_MILLIS && unit <= PQ_NANOS &&
        physical == (unit == PQ_MILLIS ? PQ_INT32 : PQ_INT64))
        return (sw_type){
            .id = SW_TIME, .scale = (uint8_t)(3 * unit), .unit = element->annotation.is_utc};
    if (kind == PQ_UUID && physical == PQ_FIXED && element->length == SW_UUID_BYTES)
        return sw_type_of(SW_UUID);
    if (kind == PQ_FLOAT16 && physical == PQ_FIXED && element->length == 2) {
        *conversion = PQ_AS_HALF;
        return sw_type_of(SW_FLOAT);
    }
    return sw_type_of(kind == PQ_ALWAYS_NULL ? SW_NULL : SW_CARRIED);
}

sw_type pq_stored_type(const pq_element *element)
{
    pq_conversion unwanted;
    return pq_annotated_type(element, &unwanted);
}

/* From a plain 64-bit integer to the time that it counts. */
static pq_conversion conversion_of_count(const pq_type_hint *hint)
{
    static const pq_conversion to_micros[] = {[SW_MICROS] = PQ_AS_IS,
                                              [SW_MILLIS] = PQ_AS_MILLIS,
                                              [SW_NANOS] = PQ_AS_NANOS,
                                              [SW_WHOLE_SECONDS] = PQ_AS_SECONDS};
    if (hint->type.id == SW_DATE)
        return PQ_AS_DAY_OF_MILLIS;
    return sw_counts_nanos(hint->type) ? PQ_AS_IS : to_micros[hint->origin.ticks];
}

sw_type pq_leaf_type(const pq_element *element, bool is_as_stored, pq_conversion *conversion)
{
    sw_type type = pq_annotated_type(element, conversion);
    const pq_type_hint *hint = element->hint;
    if (is_as_stored && *conversion == PQ_AS_INT96)
        *conversion = PQ_AS_INT96_CUT;
    if (!hint || type.id == SW_CARRIED || is_as_stored)
        return type;
    if (pq_is_plain_integer(element, PQ_INT64))
        *conversion = conversion_of_count(hint);
    type = hint->type;
    type.origin = &hint->origin;
    return type;
}

/* Whether two plain integers count the same thing. */
static bool hints_equal(const pq_element *a, const pq_element *b)
{
    pq_type_hint x = a->hint ? *a->hint : (pq_type_hint){.type = pq_stored_type(a)};
    pq_type_hint y = b->hint ? *b->hint : (pq_type_hint){.type = pq_stored_type(b)};
    return sw_type_equal(x.type, y.type) && x.origin.ticks == y.origin.ticks;
}

static bool elements_equal(const pq_element *a, const pq_element *b)
{
    const pq_annotation *x = &a->annotation, *y = &b->annotation;
    if (a->physical == PQ_ABSENT || b->physical == PQ_ABSENT)
        return a->physical == b->physical && a->children == b->children &&
               (x->kind == y->kind || a->repetition == PQ_REPEATED);
    if ((x->kind == PQ_DECIMAL && (a->precision != b->precision || a->scale != b->scale)) ||
        ((a->hint || b->hint) && !hints_equal(a, b)))
        return false;
    bool both_plain = (!x->kind || (x->is_signed && x->bits >= 32)) &&
                      (!y->kind || (y->is_signed && y->bits >= 32));
    return a->physical == b->physical && pq_plain_width(a) == pq_plain_width(b) &&
           (both_plain || (x->kind == y->kind && x->unit == y->unit && x->bits == y->bits &&
                           x->is_utc == y->is_utc && x->is_signed == y->is_signed));
}

/* Writers name the inner levels of lists and maps as they like. */
bool pq_shapes_equal(const sw_shape *one, const sw_shape *other)
{
    const pq_field *a = (const pq_field *)one, *b = (const pq_field *)other;
    if (a->element_count != b->element_count)
        return false;
    for (size_t i = 0; i < a->element_count; i++) {
        const pq_element *x = &a->elements[i], *y = &b->elements[i];
        bool is_inner = i && (x[-1].annotation.kind == PQ_LIST || x[-1].annotation.kind == PQ_MAP ||
                              (i > 1 && x[-2].annotation.kind == PQ_LIST && x[-1].children == 1));
        bool repeats_alike = i ? x->repetition == y->repetition
                               : (x->repetition == PQ_REPEATED) == (y->repetition == PQ_REPEATED);
        if (!repeats_alike || !elements_equal(x, y) ||
            (i && !is_inner && strcmp(x->name, y->name) != 0))
            return false;
    }
    return true;
}
