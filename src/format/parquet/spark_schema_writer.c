#include "column/json.h"
#include "format/parquet/embedded_writer.h"
#include "format/spark_type.h"

#include <stdarg.h>
#include <stdio.h>

/* For a type that Spark lacks. It then ignores this schema, and goes by Parquet's. */
#define UNKNOWN_TYPE "unknown"

/* A struct takes three levels of JSON, and the result must stay readable here. */
enum { MAX_DEPTH = SW_MAX_JSON_DEPTH / 3 - 3 };

/* It stops at the first failure, and remembers it. */
typedef struct {
    spill_bytes *out;
    spill_error *err;
    spill_status status;
} printer;

static void put(printer *p, const char *text)
{
    if (p->status == SPILL_OK)
        p->status = spill_bytes_append(p->out, text, strlen(text), p->err);
}

/* For a few words and numbers. */
static SPILL_PRINTF(2, 3) void print(printer *p, const char *format, ...)
{
    char text[100];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    put(p, text);
}

static void put_string(printer *p, const char *text)
{
    char *to = p->status == SPILL_OK
                   ? spill_bytes_room(p->out, sw_json_string_bound(strlen(text)), p->err)
                   : NULL;
    char *end = to ? sw_put_json_string(to, sw_text_from(text)) : NULL;
    if (end)
        p->out->size += (size_t)(end - to);
    else if (to) /* It is not UTF-8, so no name in Spark matches it. */
        put(p, "null");
    else
        p->status = SPILL_NO_MEMORY;
}

static void put_leaf(printer *p, const pq_element *leaf)
{
    static const char *const names[SW_CARRIED + 1] = {
        [SW_NULL] = "integer",   [SW_BOOLEAN] = "boolean", [SW_TINYINT] = "byte",
        [SW_SMALLINT] = "short", [SW_INT] = "integer",     [SW_BIGINT] = "long",
        [SW_FLOAT] = "float",    [SW_DOUBLE] = "double",   [SW_DATE] = "date",
        [SW_VARCHAR] = "string", [SW_BINARY] = "binary"};
    const pq_type_hint *hint = leaf->hint;
    sw_type type = pq_stored_type(leaf);
    if (hint && sw_is_interval(hint->type) && hint->origin.ticks == SW_MICROS)
        put_string(p, sw_spark_interval_name(hint->type).text);
    else if (type.id == SW_DECIMAL)
        print(p, "\"decimal(%d,%d)\"", type.precision, type.scale);
    else if (type.id == SW_TIMESTAMP && !sw_counts_nanos(type))
        put_string(p, type.is_instant ? "timestamp" : "timestamp_ntz");
    else
        put_string(p, names[type.id] && leaf->annotation.kind != PQ_FLOAT16 ? names[type.id]
                                                                            : UNKNOWN_TYPE);
}

static void put_type(printer *p, pq_node node, size_t depth);

static void begin_field(printer *p, const char *name, bool is_first)
{
    put(p, is_first ? "{\"name\":" : ",{\"name\":");
    put_string(p, name);
    put(p, ",\"type\":");
}

static const char *nullability(pq_node node)
{
    return pq_is_nullable(node) ? "true" : "false";
}

static void put_struct(printer *p, pq_node node, size_t depth)
{
    put(p, "{\"type\":\"struct\",\"fields\":[");
    for (size_t i = 0, count = pq_child_count(node); i < count; i++) {
        node = i ? pq_next_sibling(node) : pq_first_child(node);
        begin_field(p, node.element->name, !i);
        put_type(p, node, depth + 1);
        print(p, ",\"nullable\":%s,\"metadata\":{}}", nullability(node));
    }
    put(p, "]}");
}

static void put_type(printer *p, pq_node node, size_t depth)
{
    pq_node_kind kind = pq_kind_of(node);
    if (kind == PQ_LEAF_NODE) {
        put_leaf(p, node.element);
    } else if (depth > MAX_DEPTH) {
        put_string(p, UNKNOWN_TYPE);
    } else if (kind == PQ_LIST_NODE) {
        put(p, "{\"type\":\"array\",\"elementType\":");
        put_type(p, pq_first_child(node), depth + 1);
        print(p, ",\"containsNull\":%s}", nullability(pq_first_child(node)));
    } else if (kind == PQ_MAP_NODE) {
        pq_node key = pq_first_child(pq_first_child(node)), value = pq_next_sibling(key);
        put(p, "{\"type\":\"map\",\"keyType\":");
        put_type(p, key, depth + 1);
        put(p, ",\"valueType\":");
        put_type(p, value, depth + 1);
        print(p, ",\"valueContainsNull\":%s}", nullability(value));
    } else if (node.element->annotation.kind == PQ_VARIANT) {
        put_string(p, "variant");
    } else {
        put_struct(p, node, depth);
    }
}

static void put_metadata(printer *p, const pq_column_writer *column)
{
    const sw_origin *origin = &column->hint.origin;
    bool has_id = column->top.field_id != PQ_ABSENT;
    put(p, "{");
    if (has_id)
        print(p, "\"parquet.field.id\":%d", column->top.field_id);
    if (origin->collation) {
        char name[100];
        snprintf(name, sizeof name, "%s.%s",
                 strncmp(origin->collation, "UTF8_", 5) == 0 ? "spark" : "icu", origin->collation);
        print(p, "%s\"__COLLATIONS\":{", has_id ? "," : "");
        put_string(p, column->top.name);
        put(p, ":");
        put_string(p, name);
        put(p, "}");
    } else if (origin->char_length) {
        print(p, "%s\"__CHAR_VARCHAR_TYPE_STRING\":\"char(%u)\"", has_id ? "," : "",
              origin->char_length);
    }
    put(p, "}");
}

/* The input's metadata speaks of the column by its name. */
static void put_column(printer *p, const pq_column_writer *column, bool is_first)
{
    const pq_field *field = column->type.id == SW_CARRIED ? pq_field_of(column->type) : NULL;
    begin_field(p, column->top.name, is_first);
    if (field && field->spark_type)
        put(p, field->spark_type);
    else
        put_type(p, pq_node_of(column), 0);
    put(p, ",\"nullable\":true,\"metadata\":");
    if (field && field->spark_metadata && strcmp(field->elements->name, column->top.name) == 0)
        put(p, field->spark_metadata);
    else
        put_metadata(p, column);
    put(p, "}");
}

spill_status pq_put_spark_schema(const pq_column_writer *columns, size_t count, spill_bytes *out,
                                 spill_error *err)
{
    printer p = {.out = out, .err = err};
    put(&p, "{\"type\":\"struct\",\"fields\":[");
    for (size_t c = 0; c < count; c++)
        put_column(&p, &columns[c], !c);
    put(&p, "]}");
    return p.status;
}
