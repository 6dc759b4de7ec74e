#include "format/arrow/ipc/schema.h"

#include "column/utf8.h"
#include "format/arrow/ipc/spec.h"
#include "format/arrow/ipc/types.h"

enum { MAX_DEPTH = 128 }; /* Beyond what `ar_parse_field` takes, so that it gives the message. */

typedef struct {
    ipc_reader *reader;
    fb_reader *metadata;
    sw_arena *arena;
    size_t fields_left; /* Fields may share children, so a few bytes could describe any number. */
} parser;

static char *put_counted(char *to, sw_text text)
{
    int32_t length = (int32_t)sw_text_length(text);
    return mempcpy(mempcpy(to, &length, sizeof length), text.at, (size_t)length);
}

static spill_status read_pairs(const parser *p, size_t pairs, const char **out)
{
    fb_reader *metadata = p->metadata;
    size_t count = fb_length(metadata, pairs), size = sizeof(int32_t);
    if (!count)
        return SPILL_OK;
    for (size_t i = 0; i < 2 * count; i++)
        size += sizeof(int32_t) +
                sw_text_length(fb_string(metadata, fb_item(metadata, pairs, i / 2), i % 2));
    char *to = sw_arena_bytes(p->arena, size, p->reader->err);
    if (!(*out = to))
        return SPILL_NO_MEMORY;
    to = mempcpy(to, &(int32_t){(int32_t)count}, sizeof(int32_t));
    for (size_t i = 0; i < 2 * count; i++)
        to = put_counted(to, fb_string(metadata, fb_item(metadata, pairs, i / 2), i % 2));
    return SPILL_OK;
}

/* A message gives a field the type of its values, and the C interface that of its indexes. */
static spill_status read_encoding(const parser *p, size_t table, struct ArrowSchema *field)
{
    spill_error *err = p->reader->err;
    struct ArrowSchema *values = SW_NEW(p->arena, struct ArrowSchema, 1, err);
    ipc_encoding *encoding = values ? SW_NEW(p->arena, ipc_encoding, 1, err) : NULL;
    if (!encoding)
        return SPILL_NO_MEMORY;
    encoding->id = fb_long(p->metadata, table, ENCODING_ID);
    bool is_ordered = fb_scalar(p->metadata, table, ENCODING_IS_ORDERED, 1, false);
    *values = *field;
    values->flags |= ARROW_FLAG_NULLABLE;
    *field = (struct ArrowSchema){.format = "i",
                                  .name = field->name,
                                  .metadata = field->metadata,
                                  .flags = (field->flags & ARROW_FLAG_NULLABLE) |
                                           (is_ordered ? ARROW_FLAG_DICTIONARY_ORDERED : 0),
                                  .dictionary = values,
                                  .private_data = encoding};
    values->metadata = NULL;
    size_t index_type = fb_object(p->metadata, table, ENCODING_INDEX_TYPE);
    return index_type ? ipc_read_type(p->metadata, IPC_TYPE_INT, index_type, p->arena, field, err)
                      : SPILL_OK;
}

static spill_status read_field(parser *p, size_t table, size_t depth, struct ArrowSchema **out)
{
    fb_reader *metadata = p->metadata;
    spill_error *err = p->reader->err;
    sw_text name = fb_string(metadata, table, FIELD_NAME);
    size_t children = fb_object(metadata, table, FIELD_CHILDREN),
           count = fb_length(metadata, children);
    if (metadata->is_damaged || depth > MAX_DEPTH || !p->fields_left-- || !sw_is_utf8(name))
        return ipc_damaged(p->reader, "a field of the schema is malformed");
    struct ArrowSchema *field = *out = SW_NEW(p->arena, struct ArrowSchema, 1, err);
    if (!field || !(field->name = sw_arena_text(p->arena, name.at, sw_text_length(name), err)) ||
        !(field->children = SW_NEW(p->arena, struct ArrowSchema *, count, err)))
        return SPILL_NO_MEMORY;
    field->n_children = (int64_t)count;
    field->flags = fb_scalar(metadata, table, FIELD_NULLABLE, 1, false) ? ARROW_FLAG_NULLABLE : 0;
    for (size_t i = 0; i < count; i++)
        SPILL_TRY(read_field(p, fb_item(metadata, children, i), depth + 1, &field->children[i]));
    SPILL_TRY(ipc_read_type(metadata, fb_scalar(metadata, table, FIELD_TYPE_ID, 1, 0),
                            fb_object(metadata, table, FIELD_TYPE), p->arena, field, err));
    SPILL_TRY(read_pairs(p, fb_object(metadata, table, FIELD_METADATA), &field->metadata));
    size_t encoding = fb_object(metadata, table, FIELD_ENCODING);
    if (encoding)
        SPILL_TRY(read_encoding(p, encoding, field));
    return metadata->is_damaged || !sw_is_utf8(sw_text_from(field->format))
               ? ipc_damaged(p->reader, "a type in the schema is malformed")
               : SPILL_OK;
}

static spill_status list_encodings(const parser *p, const ar_field *field, size_t column,
                                   ipc_schema *schema)
{
    if (field->layout == AR_DICTIONARY) {
        ipc_encoding *encoding = field->schema->private_data;
        *encoding = (ipc_encoding){.id = encoding->id,
                                   .index = schema->encoding_count,
                                   .column = column,
                                   .values = field->children};
        if (!SW_PUSH(p->arena, schema->encodings, schema->encoding_count, p->reader->err))
            return SPILL_NO_MEMORY;
        schema->encodings[encoding->index] = encoding;
    }
    for (size_t i = 0; i < field->child_count; i++)
        SPILL_TRY(list_encodings(p, &field->children[i], column, schema));
    return SPILL_OK;
}

static spill_status make_plain(const parser *p, const ar_field *stored, ar_field *out)
{
    stored = ar_decoded(stored);
    *out = *stored;
    if (!(out->children = SW_NEW(p->arena, ar_field, out->child_count, p->reader->err)))
        return SPILL_NO_MEMORY;
    for (size_t i = 0; i < out->child_count; i++)
        SPILL_TRY(make_plain(p, &stored->children[i], &out->children[i]));
    return SPILL_OK;
}

static spill_status read_column(parser *p, size_t table, size_t c, ipc_schema *schema)
{
    spill_error *err = p->reader->err;
    struct ArrowSchema *field;
    SPILL_TRY(read_field(p, table, 0, &field));
    spill_status status = ar_parse_field(p->arena, field, field->name, &schema->stored[c], err);
    if (status == SPILL_BAD_DATA) {
        spill_error cause = *err;
        return spill_fail(err, status, "%s: %s", p->reader->name, cause.message);
    }
    SPILL_TRY(status);
    schema->columns[c].name = field->name;
    SPILL_TRY(ar_column_type(p->arena, &schema->stored[c], &schema->columns[c].type, err));
    SPILL_TRY(list_encodings(p, &schema->stored[c], c, schema));
    return make_plain(p, &schema->stored[c], &schema->plain[c]);
}

spill_status ipc_read_schema(ipc_reader *reader, fb_reader *metadata, size_t table, sw_arena *arena,
                             ipc_schema *out)
{
    parser p = {.reader = reader,
                .metadata = metadata,
                .arena = arena,
                .fields_left = metadata->size / sizeof(uint32_t)};
    if (fb_scalar(metadata, table, SCHEMA_IS_BIG_ENDIAN, 2, false))
        return spill_fail(
            reader->err, SPILL_BAD_DATA,
            "%s is big-endian, which is not supported; write it again with pyarrow on this machine",
            reader->name);
    size_t fields = fb_object(metadata, table, SCHEMA_FIELDS), count = fb_length(metadata, fields);
    if (!table || metadata->is_damaged)
        return ipc_damaged(reader, "the schema is malformed");
    *out = (ipc_schema){.count = count};
    if (!(out->columns = SW_NEW(arena, sw_column, count, reader->err)) ||
        !(out->stored = SW_NEW(arena, ar_field, count, reader->err)) ||
        !(out->plain = SW_NEW(arena, ar_field, count, reader->err)))
        return SPILL_NO_MEMORY;
    for (size_t c = 0; c < count; c++)
        SPILL_TRY(read_column(&p, fb_item(metadata, fields, c), c, out));
    return SPILL_OK;
}

static bool fields_equal(const ar_field *a, const ar_field *b, size_t count)
{
    for (; count; count--, a++, b++) {
        const struct ArrowSchema *x = a->schema, *y = b->schema;
        size_t size = ar_metadata_size(x->metadata);
        if (strcmp(x->format, y->format) != 0 || strcmp(x->name, y->name) != 0 ||
            x->flags != y->flags || size != ar_metadata_size(y->metadata) ||
            (size && memcmp(x->metadata, y->metadata, size) != 0) || a->layout != b->layout ||
            a->child_count != b->child_count ||
            (a->layout == AR_DICTIONARY && ipc_encoding_of(a)->id != ipc_encoding_of(b)->id) ||
            !fields_equal(a->children, b->children, a->child_count))
            return false;
    }
    return true;
}

bool ipc_schemas_equal(const ipc_schema *a, const ipc_schema *b)
{
    return a->count == b->count && fields_equal(a->stored, b->stored, a->count);
}

static void put_pairs(fb_builder *builder, size_t link, const char *metadata)
{
    size_t count = ar_take_length(&metadata), pairs = fb_put_vector(builder, link, count);
    for (size_t i = 0; i < count; i++) {
        size_t pair = fb_put_wide_table(builder, fb_slot(pairs, i), (int64_t[]){0, 0}, 2);
        fb_put_text(builder, fb_wide_slot(pair, PAIR_KEY), ar_take_text(&metadata));
        fb_put_text(builder, fb_wide_slot(pair, PAIR_VALUE), ar_take_text(&metadata));
    }
}

static void put_children(fb_builder *builder, size_t link, const struct ArrowSchema *parent)
{
    size_t count = (size_t)parent->n_children, children = fb_put_vector(builder, link, count);
    for (size_t i = 0; i < count; i++) {
        const struct ArrowSchema *child = parent->children[i];
        SW_ASSERT(!child->dictionary);
        int64_t fields[] = {[FIELD_NULLABLE] = (child->flags & ARROW_FLAG_NULLABLE) != 0,
                            [FIELD_ENCODING] = FB_NONE,
                            [FIELD_METADATA] = child->metadata ? 0 : FB_NONE};
        size_t field =
            fb_put_wide_table(builder, fb_slot(children, i), fields, SPILL_COUNT(fields));
        fb_put_string(builder, fb_wide_slot(field, FIELD_NAME), child->name);
        unsigned type = ipc_put_type(builder, fb_wide_slot(field, FIELD_TYPE), child);
        fb_set_word(builder, fb_wide_slot(field, FIELD_TYPE_ID), type);
        put_children(builder, fb_wide_slot(field, FIELD_CHILDREN), child);
        if (child->metadata)
            put_pairs(builder, fb_wide_slot(field, FIELD_METADATA), child->metadata);
    }
}

void ipc_put_schema(fb_builder *builder, size_t link, const struct ArrowSchema *schema)
{
    int64_t fields[] = {[SCHEMA_IS_BIG_ENDIAN] = false, [SCHEMA_FIELDS] = 0};
    size_t table = fb_put_wide_table(builder, link, fields, SPILL_COUNT(fields));
    put_children(builder, fb_wide_slot(table, SCHEMA_FIELDS), schema);
}
