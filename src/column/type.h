/* column/type.h: SQL types, and how each lies in a vector.
 * Few physical kinds keep kernels few: every integer, BOOLEAN, DATE (days), TIMESTAMP and INTERVAL
 * (microseconds) and DECIMAL of up to 18 digits is 64 bits wide, and a FLOAT is held as a double.
 * Only a TIMESTAMP in nanoseconds counts anything but microseconds. */
#ifndef SW_TYPE_H
#define SW_TYPE_H

#include "spill/block.h"

typedef enum __attribute__((packed)) {
    SW_NULL, /* Of a bare NULL, and of a text column with no values. Converts to any type. */
    SW_BOOLEAN,
    SW_TINYINT,
    SW_SMALLINT,
    SW_INT,
    SW_BIGINT,
    SW_DECIMAL,
    SW_FLOAT,
    SW_DOUBLE,
    SW_DATE,
    SW_TIMESTAMP,
    SW_INTERVAL,
    SW_MONTHS, /* A year-month interval, as a number of months. */
    SW_TIME,   /* Of the day, in units of ten to the minus `scale` seconds. */
    SW_VARCHAR,
    SW_BINARY,
    SW_UUID,  /* Its 16 bytes. */
    SW_ARRAY, /* These three are *nested*: see column/packed.h. */
    SW_MAP,   /* It has the values of an ARRAY of structs of a key and a value. */
    SW_STRUCT,
    SW_CARRIED, /* A type that only its format knows: bytes that a query only passes through. */
} sw_type_id;

/* The finest field that an interval names. That of SW_MONTHS is 0 or SW_YEARS. */
typedef enum { SW_SECONDS, SW_MINUTES, SW_HOURS, SW_DAYS, SW_YEARS = 1 } sw_interval_unit;

/* What a TIMESTAMP's source counted. */
typedef enum { SW_MICROS, SW_MILLIS, SW_NANOS, SW_WHOLE_SECONDS } sw_timestamp_unit;

/* The start of a format's own description of a carried type. */
typedef struct sw_shape {
    const char *name;
    const char *format; /* The name of the only one that can write it. */
    size_t leaves;      /* The columns that this format stores it as. */

    /* Whether a value of one is a value of the other, which has this same function. If it is NULL,
     * the name says all. */
    bool (*equals)(const struct sw_shape *a, const struct sw_shape *b);
} sw_shape;

/* False if either is NULL. */
bool sw_shapes_equal(const sw_shape *a, const sw_shape *b);

/* A column's metadata in its input file or stream, beyond its SQL type. */
typedef struct {
    const char *zone;      /* That its instants are shown in, as Arrow names it. */
    const char *collation; /* Spark's name for how its strings compare, unless by their bytes. */
    uint32_t char_length;  /* Of CHAR(n), whose comparisons Spark pads. */
    int32_t field_id;
    bool has_field_id;
    bool has_own_order;   /* It is an ordered dictionary. */
    uint8_t ticks;        /* The sw_timestamp_unit in which Parquet stores it as a bare integer. */
    bool is_unsigned;     /* It is stored as an unsigned integer, which is never written. */
    bool is_required;     /* Of a part of a nested type: it is never NULL. */
    bool may_be_json;     /* Of text: it is JSON where it can be, and is written to JSON as that. */
    bool may_gain_fields; /* Of a struct: rows that are still unread may have more. */
} sw_origin;

typedef struct sw_zone sw_zone;
typedef struct sw_parts sw_parts;

enum { SW_MAX_DIGITS = 38, SW_MAX_NARROW_DIGITS = 18, SW_UUID_BYTES = 16 };

/* Of nested types. An ARRAY or a MAP takes two levels in Parquet, which allows 100. */
enum { SW_MAX_TYPE_DEPTH = 48 };

typedef struct {
    sw_type_id id;
    uint8_t precision, scale; /* Of a DECIMAL. A TIME has a scale too. */
    uint8_t unit;           /* An sw_interval_unit, an sw_timestamp_unit, or 1 for a TIME in UTC. */
    bool is_instant;        /* Of a TIMESTAMP: it is in UTC, and not a wall clock's reading. */
    uint8_t skipped_fields; /* Of an interval: how many come before its first, 1 for HOUR. */
    bool is_unchanged;      /* Of a result's column: it is the input's column `origin`. */
    const sw_parts *parts;  /* Of a nested type. */
    const sw_shape *shape;  /* Of a carried type, and of a nested one as Arrow gave it. */
    const sw_zone *zone;    /* Of an instant or a nested type: the query's, or NULL for UTC. */
    const sw_origin *origin; /* May be NULL. It follows the values, as through `lag`. */
} sw_type;

typedef struct {
    const char *name;
    sw_type type;
} sw_column;

/* A struct's fields, an array's element or a map's entry. */
struct sw_parts {
    size_t count;
    size_t depth, leaves, total; /* Of the whole tree; the last counts all its parts. */
    bool has_floats, has_maps;
    sw_column items[];
};

/* Which parts of a value a query reads. A NULL pointer stands for all of them. */
typedef struct sw_used_parts {
    bool is_used, is_whole;
    struct sw_used_parts *parts; /* Unless it is whole. NULL if only its presence matters. */
} sw_used_parts;

static inline const sw_used_parts *sw_use_of_part(const sw_used_parts *use, size_t index)
{
    static const sw_used_parts none = {0};
    return !use || use->is_whole ? NULL : use->parts ? &use->parts[index] : &none;
}

/* One value. The member in use follows from the type's kind. */
typedef struct {
    union {
        int64_t integer;
        double real;
        spill_int128 wide;
        spill_string string;
    };
    bool is_null;
} sw_value;

typedef struct {
    char text[160];
} sw_type_text;

static inline sw_type sw_type_of(sw_type_id id)
{
    return (sw_type){.id = id};
}

/* SQL's TIMESTAMP. Expressions fill in the zone. */
static inline sw_type sw_instant_type(void)
{
    return (sw_type){.id = SW_TIMESTAMP, .is_instant = true};
}

static inline sw_type sw_decimal_type(unsigned precision, unsigned scale)
{
    return (sw_type){.id = SW_DECIMAL,
                     .precision = (uint8_t)spill_min(precision, SW_MAX_DIGITS),
                     .scale = (uint8_t)spill_min(scale, SW_MAX_DIGITS)};
}

static inline bool sw_is_integer(sw_type type)
{
    return type.id >= SW_TINYINT && type.id <= SW_BIGINT;
}

static inline bool sw_is_floating(sw_type type)
{
    return type.id == SW_FLOAT || type.id == SW_DOUBLE;
}

static inline bool sw_is_numeric(sw_type type)
{
    return type.id >= SW_TINYINT && type.id <= SW_DOUBLE;
}

static inline bool sw_is_datetime(sw_type type)
{
    return type.id == SW_DATE || type.id == SW_TIMESTAMP;
}

static inline bool sw_is_interval(sw_type type)
{
    return type.id == SW_INTERVAL || type.id == SW_MONTHS;
}

static inline bool sw_is_nested(sw_type type)
{
    return type.id >= SW_ARRAY && type.id <= SW_STRUCT;
}

static inline sw_type sw_part_type(sw_type type, size_t index)
{
    SW_ASSERT(sw_is_nested(type) && index < type.parts->count);
    return type.parts->items[index].type;
}

bool sw_parts_equal(const sw_parts *a, const sw_parts *b);

static inline bool sw_type_equal(sw_type a, sw_type b)
{
    return a.id == b.id && a.precision == b.precision && a.scale == b.scale && a.unit == b.unit &&
           a.is_instant == b.is_instant && a.skipped_fields == b.skipped_fields &&
           (a.parts ? a.parts == b.parts || sw_parts_equal(a.parts, b.parts) : a.shape == b.shape);
}

/* The coarsest field that an interval names. */
static inline uint8_t sw_first_field(sw_type type)
{
    return (uint8_t)((type.id == SW_MONTHS ? SW_YEARS : SW_DAYS) - type.skipped_fields);
}

/* An interval with the fields of both, which have the same id. */
static inline sw_type sw_join_fields(sw_type a, sw_type b)
{
    return (sw_type){.id = a.id,
                     .unit = (uint8_t)spill_min(a.unit, b.unit),
                     .skipped_fields = (uint8_t)spill_min(a.skipped_fields, b.skipped_fields)};
}

static inline sw_origin sw_origin_of(sw_type type)
{
    return type.origin ? *type.origin : (sw_origin){0};
}

/* A collated string is a carried type, so that nothing compares it by its bytes. It is a VARCHAR
 * where it is read and written, and after an explicit CAST. */
static inline sw_type sw_without_collation(sw_type type)
{
    return sw_origin_of(type).collation ? (sw_type){.id = SW_VARCHAR, .origin = type.origin} : type;
}

static inline sw_type sw_result_type(sw_type type, bool is_input_column)
{
    type = sw_without_collation(type);
    type.is_unchanged = is_input_column;
    return type;
}

/* The columns that a format stores a value of this type as. */
static inline size_t sw_leaves_of(sw_type type)
{
    return type.parts ? type.parts->leaves : type.shape ? type.shape->leaves : 1;
}

static inline bool sw_counts_nanos(sw_type type)
{
    return type.id == SW_TIMESTAMP && type.unit == SW_NANOS;
}

/* How many of a TIMESTAMP's or an INTERVAL's stored units make a microsecond. */
static inline int64_t sw_ticks_per_micro(sw_type type)
{
    return sw_counts_nanos(type) ? 1000 : 1;
}

/* What a TIMESTAMP's stored values are multiples of. */
static inline int64_t sw_timestamp_step(sw_type type)
{
    return type.unit == SW_WHOLE_SECONDS ? 1000000 : type.unit == SW_MILLIS ? 1000 : 1;
}

spill_kind sw_type_kind(sw_type type);

/* A long one is cut with "...". */
sw_type_text sw_type_name(sw_type type);

/* Such as DAY TO SECOND. */
const char *sw_interval_fields(sw_type type);

/* Bytes a value takes in a plain column of this type; for strings, without the text. */
uint8_t sw_type_plain_width(sw_type type);

/* The largest value of a type that is held in 64 bits; the least is its complement. */
int64_t sw_type_max(sw_type type);

/* Finds a type up to BINARY by one of its SQL names, in any letter case. DECIMAL is DECIMAL(10,0).
 */
bool sw_type_named(const char *name, sw_type *out);

static inline int64_t sw_saturate(spill_int128 value)
{
    return value > INT64_MAX ? INT64_MAX : value < INT64_MIN ? INT64_MIN : (int64_t)value;
}

/* A value of an integer or DECIMAL column, whichever its width. */
static inline spill_int128 sw_exact_at(const spill_vector *vector, size_t row)
{
    return vector->kind == SPILL_INT128 ? vector->wides[row] : vector->ints[row];
}

static inline void sw_exact_set(spill_vector *vector, size_t row, spill_int128 value)
{
    if (vector->kind == SPILL_INT128)
        vector->wides[row] = value;
    else
        vector->ints[row] = (int64_t)value;
}

/* An integer fills `wide` too. */
static inline sw_value sw_value_at(const spill_vector *vector, size_t row)
{
    return (sw_value){.wide = vector->kind >= SPILL_INT128 ? vector->wides[row] : vector->ints[row],
                      .is_null = spill_is_null(vector, row)};
}

/* Does not set the row's NULL flag. */
static inline void sw_store_value(spill_vector *vector, size_t row, const sw_value *value)
{
    if (vector->kind >= SPILL_INT128)
        vector->wides[row] = value->wide;
    else
        vector->ints[row] = value->integer;
}

/* A vector of one row that borrows the value. */
spill_vector sw_value_view(const sw_value *value, sw_type type);

#endif
