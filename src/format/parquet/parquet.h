/* format/parquet/parquet.h: the numbers of the Parquet specification, and a file's schema. */
#ifndef SW_PARQUET_H
#define SW_PARQUET_H

#include "column/parse.h"
#include "format/file.h"

enum { PQ_ABSENT = -1 };

enum { PQ_BOOLEAN, PQ_INT32, PQ_INT64, PQ_INT96, PQ_FLOAT, PQ_DOUBLE, PQ_BYTE_ARRAY, PQ_FIXED };
enum { PQ_REQUIRED, PQ_OPTIONAL, PQ_REPEATED };
enum { PQ_DATA_PAGE, PQ_INDEX_PAGE, PQ_DICTIONARY_PAGE, PQ_DATA_PAGE_V2 };
enum { PQ_UNCOMPRESSED, PQ_SNAPPY, PQ_GZIP, PQ_LZO, PQ_BROTLI, PQ_HADOOP_LZ4, PQ_ZSTD, PQ_LZ4 };

enum {
    PQ_PLAIN = 0,
    PQ_PLAIN_DICTIONARY = 2,
    PQ_RLE,
    PQ_BIT_PACKED,
    PQ_DELTA,
    PQ_DELTA_LENGTHS,
    PQ_DELTA_STRINGS,
    PQ_RLE_DICTIONARY,
    PQ_BYTE_STREAM_SPLIT,
    PQ_ALP,
};

/* Logical types. */
enum {
    PQ_STRING = 1,
    PQ_MAP,
    PQ_LIST,
    PQ_ENUM,
    PQ_DECIMAL,
    PQ_DATE,
    PQ_TIME,
    PQ_TIMESTAMP,
    PQ_INTERVAL,
    PQ_INTEGER,
    PQ_ALWAYS_NULL,
    PQ_JSON,
    PQ_BSON,
    PQ_UUID,
    PQ_FLOAT16,
    PQ_VARIANT,
    PQ_GEOMETRY,
    PQ_GEOGRAPHY,
};
enum { PQ_MILLIS = 1, PQ_MICROS, PQ_NANOS };

/* The older "converted" types, where code names them. The integers go on by widths of 8 to 64. */
enum {
    PQ_CONVERTED_STRING = 0,
    PQ_CONVERTED_MAP = 1,
    PQ_CONVERTED_LIST = 3,
    PQ_CONVERTED_DECIMAL = 5,
    PQ_CONVERTED_DATE = 6,
    PQ_CONVERTED_TIME_MILLIS = 7,
    PQ_CONVERTED_TIME_MICROS = 8,
    PQ_CONVERTED_TIMESTAMP_MILLIS = 9,
    PQ_CONVERTED_TIMESTAMP_MICROS = 10,
    PQ_CONVERTED_INT_8 = 15,
};

/* Groups within groups. Twice this still fits the byte that holds a level. */
enum { PQ_MAX_DEPTH = 100 };

/* A logical type, whether the file gives it as a LogicalType or as the older ConvertedType. */
typedef struct {
    int kind; /* 0 for none. */
    int unit, bits;
    bool is_utc, is_signed;
} pq_annotation;

/* A leaf's type by the footer's Arrow or Spark schema, where that says more than Parquet's. */
typedef struct {
    sw_type type;
    sw_origin origin;
} pq_type_hint;

/* One node of the schema. Members that the file leaves out are PQ_ABSENT. */
typedef struct {
    const char *name;
    int physical, length, repetition, children, converted_type, scale, precision, field_id;
    sw_text logical_type; /* As encoded; empty if there is none. */
    pq_annotation annotation;
    pq_type_hint *hint; /* May be NULL. */
} pq_element;

/* See legacy_calendar.h. */
typedef enum __attribute__((packed)) { PQ_GREGORIAN, PQ_HYBRID, PQ_HYBRID_IN_ZONE } pq_calendar;

/* The day of an INT96 on 1970-01-01. */
enum { PQ_JULIAN_DAY_OF_EPOCH = 2440588 };

typedef struct {
    const pq_element *element;
    uint8_t max_definition, max_repetition;
    bool has_type_order; /* Its statistics are in its logical type's order. */
    pq_calendar calendar;
} pq_leaf;

/* How plain values become those of a vector. */
typedef enum {
    PQ_AS_BYTE,
    PQ_AS_INT32,
    PQ_AS_UINT32,
    PQ_AS_IS, /* Eight bytes. */
    PQ_AS_UINT64,
    PQ_AS_HALF,
    PQ_AS_SINGLE,
    PQ_AS_SECONDS, /* These three become microseconds. */
    PQ_AS_MILLIS,
    PQ_AS_NANOS,
    PQ_AS_DAY_OF_MILLIS,
    PQ_AS_INT96,
    PQ_AS_INT96_CUT, /* Drops what is finer than a microsecond. */
    PQ_AS_BIG_ENDIAN,
    PQ_AS_STRING,
} pq_conversion;

/* A column of the table: a child of the schema's root, and all beneath it.
 *
 * A column with a part that has no SQL type is *carried*: the query can only pass it to the output.
 * The value of a carried column is a string that holds the row's entries, leaf after leaf. An entry
 * is its definition level, counted as if the top element could be NULL; its value in plain encoding
 * (a BOOLEAN as a byte), if it has one; and, in a leaf that repeats, the repetition level of the
 * next entry, which is 0 at the leaf's last. */
typedef struct {
    sw_shape shape;
    const pq_element *elements;
    size_t element_count;
    const pq_leaf *leaves;
    size_t leaf_count, first_leaf;
    pq_conversion conversion;
    struct pq_nesting *nesting; /* Of a nested column that is not carried. See nested.h. */
    const char *spark_type, *spark_metadata; /* JSON, if only it describes a carried column. */
} pq_field;

/* Whether it is a signed integer of its physical type, and nothing more. */
static inline bool pq_is_plain_integer(const pq_element *element, int physical)
{
    const pq_annotation *annotation = &element->annotation;
    return element->physical == physical &&
           (!annotation->kind ||
            (annotation->kind == PQ_INTEGER && annotation->is_signed && annotation->bits >= 32));
}

/* The bytes of a plain value, with a BOOLEAN as one; 0 where each has a length before it. */
static inline size_t pq_plain_width(const pq_element *element)
{
    static const uint8_t widths[] = {
        [PQ_BOOLEAN] = 1, [PQ_INT32] = 4,  [PQ_INT64] = 8,     [PQ_INT96] = 12,
        [PQ_FLOAT] = 4,   [PQ_DOUBLE] = 8, [PQ_BYTE_ARRAY] = 0};
    return element->physical == PQ_FIXED ? (size_t)element->length : widths[element->physical];
}

/* What a carried value adds to the file's definition levels. */
static inline uint8_t pq_definition_lift(const pq_field *field)
{
    return field->elements->repetition == PQ_REQUIRED;
}

SPILL_NODISCARD spill_status pq_open_table(sw_arena *arena, const sw_read_options *options,
                                           sw_table **out, spill_error *err);

#endif
