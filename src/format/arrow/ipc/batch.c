#include "format/arrow/ipc/batch.h"

#include "format/arrow/ipc/spec.h"

/* So that no index overflows when it is multiplied by the width of an offset or a view. */
#define MOST_SLOTS (UINT64_C(1) << 48)
#define MISMATCH "its arrays do not match the schema"

/* A message lists arrays and buffers in the order of a walk through the schema, parents first. */
typedef struct {
    const ipc_batch *batch;
    ipc_reader *reader;
    const ipc_message *message;
    sw_arena *arena;
    uint64_t rows;
    fb_structs nodes, buffers, view_buffers;
    bool is_compressed, is_dictionary;
    unsigned codec;
} walk;

static spill_status begin_walk(const ipc_batch *batch, ipc_message *message, size_t table,
                               sw_arena *arena, walk *out)
{
    fb_reader *metadata = &message->metadata;
    size_t compression = fb_object(metadata, table, BATCH_COMPRESSION);
    *out = (walk){.batch = batch,
                  .reader = &batch->file->reader,
                  .message = message,
                  .arena = arena,
                  .is_compressed = compression,
                  .is_dictionary = message->kind == IPC_DICTIONARY_MESSAGE};
    out->rows = fb_long(metadata, table, BATCH_LENGTH);
    out->nodes = fb_structs_of(metadata, table, BATCH_NODES, sizeof(ipc_node));
    out->buffers = fb_structs_of(metadata, table, BATCH_BUFFERS, sizeof(ipc_buffer));
    out->view_buffers = fb_structs_of(metadata, table, BATCH_VIEW_BUFFERS, sizeof(uint64_t));
    out->codec = fb_scalar(metadata, compression, COMPRESSION_CODEC, 1, IPC_LZ4);
    if (out->codec > IPC_ZSTD || fb_scalar(metadata, compression, COMPRESSION_METHOD, 1, 0))
        return ipc_damaged(out->reader, "its compression is neither LZ4 nor zstd");
    return !table || metadata->is_damaged || out->rows > MOST_SLOTS
               ? ipc_damaged(out->reader, "its metadata is malformed")
               : SPILL_OK;
}

/* `out` is NULL for a buffer that is not needed. */
static spill_status take_buffer(walk *w, ipc_extent *out)
{
    const ipc_extent *body = &w->message->body;
    ipc_buffer place;
    if (!fb_take(&w->buffers, &place))
        return ipc_damaged(w->reader, MISMATCH);
    if (!ipc_holds(body, place.offset, place.size))
        return ipc_damaged(w->reader, "a buffer lies outside its message");
    if (!out || !place.size)
        return SPILL_OK;
    ipc_extent stored = *out = ipc_part(*body, place.offset, place.size);
    if (stored.file)
        SPILL_TRY(
            sw_file_fetch(stored.file, stored.offset, stored.size, w->reader, w->reader->err));
    uint64_t plain_size = IPC_STORED_PLAIN;
    if (w->is_compressed) {
        SPILL_TRY(ipc_read(w->reader, &stored, 0, &plain_size, sizeof plain_size));
        SPILL_TRY(ipc_decompress(w->reader, w->arena, w->codec, out));
    }
    /* A dictionary outlives its message, and is read at random. */
    return w->is_dictionary && plain_size == IPC_STORED_PLAIN ? ipc_keep(w->reader, w->arena, out)
                                                              : SPILL_OK;
}

static spill_status take_buffers(walk *w, bool is_wanted, ipc_array *array)
{
    const ar_field *field = array->field;
    array->buffer_count = ar_buffer_count(field->layout);
    if (field->layout == AR_VIEW) {
        uint64_t count;
        if (!fb_take(&w->view_buffers, &count) || count > w->buffers.count)
            return ipc_damaged(w->reader, MISMATCH);
        array->buffer_count = 2 + count;
    }
    if (ar_is_union(field) && w->message->version == IPC_V4) { /* It had a validity buffer then. */
        if (array->has_nulls)
            return ipc_damaged(w->reader, "a union has NULLs of its own");
        SPILL_TRY(take_buffer(w, NULL));
    }
    if (is_wanted &&
        !(array->buffers = SW_NEW(w->arena, ipc_extent, array->buffer_count, w->reader->err)))
        return SPILL_NO_MEMORY;
    array->has_nulls &= array->buffer_count && !ar_is_union(field);
    for (size_t i = 0; i < array->buffer_count; i++) {
        bool is_needed = is_wanted && (i || array->has_nulls || ar_is_union(field));
        SPILL_TRY(take_buffer(w, is_needed ? &array->buffers[i] : NULL));
    }
    return SPILL_OK;
}

static spill_status take_array(walk *w, const ar_field *field, bool is_wanted, ipc_array *out)
{
    ipc_node node;
    if (!fb_take(&w->nodes, &node) || node.length > MOST_SLOTS || node.null_count > node.length)
        return ipc_damaged(w->reader, MISMATCH);
    *out = (ipc_array){.field = field, .length = node.length, .has_nulls = node.null_count};
    SPILL_TRY(take_buffers(w, is_wanted, out));
    if (field->layout == AR_DICTIONARY) {
        out->dictionary = &w->batch->dictionaries[ipc_encoding_of(field)->index];
        return SPILL_OK;
    }
    if (!(out->children = SW_NEW(w->arena, ipc_array, field->child_count, w->reader->err)))
        return SPILL_NO_MEMORY;
    for (size_t i = 0; i < field->child_count; i++)
        SPILL_TRY(take_array(w, &field->children[i], is_wanted, &out->children[i]));
    return SPILL_OK;
}

static spill_status take_column(walk *w, size_t column, const ar_field *field, ipc_array *out)
{
    w->reader->column = w->batch->schema->columns[column].name;
    SPILL_TRY(take_array(w, field, w->batch->is_wanted[column], out));
    if (out->length != w->rows)
        return ipc_damaged(w->reader, "its length is not the batch's");
    w->reader->column = NULL;
    return SPILL_OK;
}

static spill_status end_walk(const walk *w)
{
    return w->nodes.count || w->buffers.count ? ipc_damaged(w->reader, MISMATCH) : SPILL_OK;
}

static void drop_dictionary(ipc_dictionary *dictionary)
{
    sw_arena_clear(&dictionary->arena);
    *dictionary = (ipc_dictionary){.arena = dictionary->arena};
}

static spill_status load_dictionary(ipc_batch *batch, ipc_message *message,
                                    const ipc_encoding *encoding)
{
    ipc_dictionary *dictionary = &batch->dictionaries[encoding->index];
    if (!fb_scalar(&message->metadata, message->header, DICTIONARY_IS_DELTA, 1, false)) {
        /* All of a file's dictionaries are read first, so earlier batches would get these values.
         */
        if (dictionary->count && batch->file->has_footer)
            return ipc_damaged(&batch->file->reader,
                               "it replaces a dictionary, which only a stream may do");
        drop_dictionary(dictionary);
    }
    walk w;
    SPILL_TRY(begin_walk(batch, message,
                         fb_object(&message->metadata, message->header, DICTIONARY_BATCH),
                         &dictionary->arena, &w));
    ipc_dictionary_part *part =
        SW_PUSH(&dictionary->arena, dictionary->parts, dictionary->count, w.reader->err);
    if (!part)
        return SPILL_NO_MEMORY;
    part->first = dictionary->length;
    dictionary->length += w.rows;
    if (dictionary->length > MOST_SLOTS)
        return ipc_damaged(w.reader, MISMATCH);
    SPILL_TRY(take_column(&w, encoding->column, encoding->values, &part->values));
    return end_walk(&w);
}

static spill_status load_dictionaries(ipc_batch *batch, ipc_message *message)
{
    uint64_t id = fb_long(&message->metadata, message->header, DICTIONARY_ID);
    bool is_known = false;
    for (size_t i = 0; i < batch->schema->encoding_count; i++) {
        const ipc_encoding *encoding = batch->schema->encodings[i];
        is_known |= encoding->id == id;
        if (encoding->id == id && batch->is_wanted[encoding->column])
            SPILL_TRY(load_dictionary(batch, message, encoding));
    }
    return is_known ? SPILL_OK : ipc_damaged(&batch->file->reader, "no column has this dictionary");
}

spill_status ipc_next_batch(ipc_batch *batch)
{
    ipc_file *file = batch->file;
    ipc_message message;
    batch->rows = 0;
    batch->columns = NULL;
    for (;;) {
        SPILL_TRY(ipc_next_message(file, &message));
        if (message.kind != IPC_DICTIONARY_MESSAGE)
            break;
        SPILL_TRY(load_dictionaries(batch, &message));
    }
    if (!message.kind)
        return SPILL_OK;
    if (message.kind != IPC_BATCH_MESSAGE)
        return ipc_damaged(&file->reader, "it is neither a record batch nor a dictionary");
    walk w;
    SPILL_TRY(begin_walk(batch, &message, message.header, &file->message_arena, &w));
    if (!(batch->columns = SW_NEW(w.arena, ipc_array, batch->schema->count, w.reader->err)))
        return SPILL_NO_MEMORY;
    for (size_t c = 0; c < batch->schema->count; c++)
        SPILL_TRY(take_column(&w, c, &batch->schema->stored[c], &batch->columns[c]));
    batch->rows = w.rows;
    return end_walk(&w);
}

void ipc_drop_dictionaries(ipc_batch *batch)
{
    for (size_t i = 0; batch->dictionaries && i < batch->schema->encoding_count; i++)
        drop_dictionary(&batch->dictionaries[i]);
}
