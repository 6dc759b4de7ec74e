#include "format/parquet/footer_writer.h"

#include "format/parquet/embedded.h"

static void put_text(thrift_writer *w, int id, const char *text)
{
    thrift_put_binary(w, id, text, strlen(text));
}

static void put_if_present(thrift_writer *w, int id, int value)
{
    if (value != PQ_ABSENT)
        thrift_put_integer(w, id, THRIFT_I32, value);
}

static void put_annotation(thrift_writer *w, int id, const pq_element *element)
{
    const pq_annotation *annotation = &element->annotation;
    thrift_begin(w, id);
    thrift_begin(w, annotation->kind);
    if (annotation->kind == PQ_DECIMAL) {
        thrift_put_integer(w, PQ_DECIMAL_SCALE, THRIFT_I32, element->scale);
        thrift_put_integer(w, PQ_DECIMAL_PRECISION, THRIFT_I32, element->precision);
    } else if (annotation->kind == PQ_INTEGER) {
        thrift_put_integer(w, PQ_INTEGER_BIT_WIDTH, THRIFT_BYTE, annotation->bits);
        thrift_put_flag(w, PQ_INTEGER_IS_SIGNED, annotation->is_signed);
    } else if (annotation->kind == PQ_TIMESTAMP || annotation->kind == PQ_TIME) {
        thrift_put_flag(w, PQ_TIME_IS_ADJUSTED_TO_UTC, annotation->is_utc);
        thrift_put_choice(w, PQ_TIME_UNIT, annotation->unit);
    }
    thrift_end(w);
    thrift_end(w);
}

/* A carried element keeps the annotations that it came with, known or not. Its id goes
 * with its column's. */
static void put_element(thrift_writer *w, const pq_element *element, const pq_column_writer *column)
{
    thrift_begin(w, THRIFT_ITEM);
    put_if_present(w, PQ_ELEMENT_TYPE, element->physical);
    put_if_present(w, PQ_ELEMENT_TYPE_LENGTH,
                   element->physical == PQ_FIXED ? element->length : PQ_ABSENT);
    put_if_present(w, PQ_ELEMENT_REPETITION_TYPE, element->repetition);
    put_text(w, PQ_ELEMENT_NAME, element->name);
    put_if_present(w, PQ_ELEMENT_NUM_CHILDREN,
                   element->physical == PQ_ABSENT ? element->children : PQ_ABSENT);
    put_if_present(w, PQ_ELEMENT_CONVERTED_TYPE, element->converted_type);
    put_if_present(w, PQ_ELEMENT_SCALE, element->scale);
    put_if_present(w, PQ_ELEMENT_PRECISION, element->precision);
    put_if_present(w, PQ_ELEMENT_FIELD_ID,
                   column->top.field_id == PQ_ABSENT ? PQ_ABSENT : element->field_id);
    if (element->logical_type.at) {
        thrift_put_field(w, PQ_ELEMENT_LOGICAL_TYPE, THRIFT_STRUCT);
        thrift_put_raw(w, element->logical_type.at, sw_text_length(element->logical_type));
    } else if (element->annotation.kind && column->type.id != SW_CARRIED) {
        put_annotation(w, PQ_ELEMENT_LOGICAL_TYPE, element);
    }
    thrift_end(w);
}

static size_t count_leaves(const pq_layout *layout)
{
    size_t leaves = 0;
    for (size_t c = 0; c < layout->count; c++)
        leaves += layout->columns[c].leaf_count;
    return leaves;
}

void pq_put_footer_start(thrift_writer *writer, const pq_layout *layout, uint64_t rows,
                         uint64_t groups)
{
    size_t elements = 1 + layout->count;
    for (size_t c = 0; c < layout->count; c++)
        elements += layout->columns[c].beneath_count;
    thrift_begin(writer, THRIFT_ITEM);
    thrift_put_integer(writer, PQ_FILE_VERSION, THRIFT_I32, 1);
    thrift_put_list(writer, PQ_FILE_SCHEMA, THRIFT_STRUCT, elements);
    thrift_begin(writer, THRIFT_ITEM);
    put_text(writer, PQ_ELEMENT_NAME, "schema");
    thrift_put_integer(writer, PQ_ELEMENT_NUM_CHILDREN, THRIFT_I32, (int64_t)layout->count);
    thrift_end(writer);
    for (size_t c = 0; c < layout->count; c++) {
        const pq_column_writer *column = &layout->columns[c];
        put_element(writer, &column->top, column);
        for (size_t i = 0; i < column->beneath_count; i++)
            put_element(writer, &column->beneath[i], column);
    }
    thrift_put_integer(writer, PQ_FILE_NUM_ROWS, THRIFT_I64, (int64_t)rows);
    thrift_put_list(writer, PQ_FILE_ROW_GROUPS, THRIFT_STRUCT, groups);
}

/* Puts the chunks under one column's elements, depth first. */
typedef struct {
    thrift_writer *w;
    int codec;
    uint64_t offset;
    const pq_element *next;
    const pq_chunk_writer *chunk;
    const char *path[PQ_MAX_DEPTH];
} chunk_lister;

static void put_chunk(chunk_lister *l, size_t depth)
{
    thrift_writer *w = l->w;
    const pq_chunk_writer *chunk = l->chunk++;
    unsigned encodings = chunk->encodings | 1U << PQ_RLE;
    thrift_begin(w, THRIFT_ITEM);
    thrift_put_integer(w, PQ_CHUNK_FILE_OFFSET, THRIFT_I64, 0);
    thrift_begin(w, PQ_CHUNK_META_DATA);
    thrift_put_integer(w, PQ_COLUMN_TYPE, THRIFT_I32, chunk->leaf.element->physical);
    thrift_put_list(w, PQ_COLUMN_ENCODINGS, THRIFT_I32, (uint64_t)__builtin_popcount(encodings));
    for (; encodings; encodings &= encodings - 1)
        thrift_put_integer(w, THRIFT_ITEM, THRIFT_I32, __builtin_ctz(encodings));
    thrift_put_list(w, PQ_COLUMN_PATH_IN_SCHEMA, THRIFT_BINARY, depth);
    for (size_t i = 0; i < depth; i++)
        put_text(w, THRIFT_ITEM, l->path[i]);
    thrift_put_integer(w, PQ_COLUMN_CODEC, THRIFT_I32, l->codec);
    thrift_put_integer(w, PQ_COLUMN_NUM_VALUES, THRIFT_I64, (int64_t)chunk->entries);
    thrift_put_integer(w, PQ_COLUMN_TOTAL_UNCOMPRESSED_SIZE, THRIFT_I64,
                       (int64_t)chunk->plain_size);
    thrift_put_integer(w, PQ_COLUMN_TOTAL_COMPRESSED_SIZE, THRIFT_I64, (int64_t)chunk->packed_size);
    thrift_put_integer(w, PQ_COLUMN_DATA_PAGE_OFFSET, THRIFT_I64,
                       (int64_t)(l->offset + chunk->dictionary_size));
    if (chunk->dictionary_size)
        thrift_put_integer(w, PQ_COLUMN_DICTIONARY_PAGE_OFFSET, THRIFT_I64, (int64_t)l->offset);
    if (chunk->has_statistics)
        pq_statistics_put(w, PQ_COLUMN_STATISTICS, &chunk->statistics, chunk->leaf.element);
    thrift_end(w);
    thrift_end(w);
    l->offset += chunk->packed_size;
}

static void put_chunks(chunk_lister *l, const pq_element *element, size_t depth)
{
    SW_ASSERT(depth < PQ_MAX_DEPTH);
    l->path[depth] = element->name;
    if (element->physical != PQ_ABSENT)
        put_chunk(l, depth + 1);
    for (int child = 0; child < element->children; child++)
        put_chunks(l, l->next++, depth + 1);
}

void pq_put_row_group(thrift_writer *writer, const pq_layout *layout,
                      const pq_column_writer *columns, uint64_t offset, uint64_t rows)
{
    static const int codecs[] = {[SW_ZSTD] = PQ_ZSTD, [SW_SNAPPY] = PQ_SNAPPY, [SW_GZIP] = PQ_GZIP};
    chunk_lister l = {.w = writer, .codec = codecs[layout->compression], .offset = offset};
    uint64_t plain_size = 0;
    thrift_begin(writer, THRIFT_ITEM);
    thrift_put_list(writer, PQ_GROUP_COLUMNS, THRIFT_STRUCT, count_leaves(layout));
    for (size_t c = 0; c < layout->count; c++) {
        const pq_column_writer *column = &columns[c];
        l.next = column->beneath;
        l.chunk = column->chunks;
        put_chunks(&l, &column->top, 0);
        for (size_t leaf = 0; leaf < column->leaf_count; leaf++)
            plain_size += column->chunks[leaf].plain_size;
    }
    thrift_put_integer(writer, PQ_GROUP_TOTAL_BYTE_SIZE, THRIFT_I64, (int64_t)plain_size);
    thrift_put_integer(writer, PQ_GROUP_NUM_ROWS, THRIFT_I64, (int64_t)rows);
    thrift_put_integer(writer, PQ_GROUP_FILE_OFFSET, THRIFT_I64, (int64_t)offset);
    thrift_put_integer(writer, PQ_GROUP_TOTAL_COMPRESSED_SIZE, THRIFT_I64,
                       (int64_t)(l.offset - offset));
    thrift_end(writer);
}

static void put_property(thrift_writer *w, const char *key, const spill_bytes *value)
{
    thrift_begin(w, THRIFT_ITEM);
    put_text(w, PQ_PROPERTY_KEY, key);
    thrift_put_binary(w, PQ_PROPERTY_VALUE, value->buffer->data, value->size);
    thrift_end(w);
}

void pq_put_footer_end(thrift_writer *writer, const pq_layout *layout)
{
    size_t leaves = count_leaves(layout);
    thrift_put_list(writer, PQ_FILE_KEY_VALUE_METADATA, THRIFT_STRUCT, 2);
    put_property(writer, PQ_ARROW_KEY, &layout->arrow_schema);
    put_property(writer, PQ_SPARK_KEY, &layout->spark_schema);
    put_text(writer, PQ_FILE_CREATED_BY, "spillway version " SPILLWAY_VERSION " (build release)");
    thrift_put_list(writer, PQ_FILE_COLUMN_ORDERS, THRIFT_STRUCT, leaves);
    for (size_t leaf = 0; leaf < leaves; leaf++)
        thrift_put_choice(writer, THRIFT_ITEM, PQ_TYPE_ORDER);
    thrift_end(writer);
}
