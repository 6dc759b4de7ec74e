#include "format/arrow/ipc/encode.h"

#include "format/arrow/builder.h"
#include "format/arrow/ipc/schema.h"
#include "format/arrow/ipc/spec.h"

#include <lz4frame.h>

typedef struct {
    sw_compression compression;
    sw_deflater **deflater;
    spill_bytes *body;
    spill_bytes nodes, buffers, view_buffers; /* The batch's three vectors. */
    spill_error *err;
} encoder;

/* Returns where the link to its header lies. */
static size_t begin_message(fb_builder *builder, unsigned kind, size_t body_size)
{
    fb_put_word(builder, IPC_CONTINUATION);
    fb_put_word(builder, 0);
    int64_t fields[] = {[MESSAGE_VERSION] = IPC_V5,
                        [MESSAGE_KIND] = kind,
                        [MESSAGE_BODY_SIZE] = (int64_t)body_size};
    size_t table = fb_put_wide_table(builder, fb_put_word(builder, 0), fields, SPILL_COUNT(fields));
    return fb_wide_slot(table, MESSAGE_HEADER);
}

static spill_status end_message(fb_builder *builder, spill_bytes *out)
{
    fb_align(builder, 0);
    fb_set_word(builder, offsetof(ipc_prefix, metadata_size),
                (uint32_t)(builder->out.size - sizeof(ipc_prefix)));
    *out = builder->out;
    return builder->status;
}

spill_status ipc_encode_schema(const struct ArrowSchema *schema, spill_bytes *out, spill_error *err)
{
    fb_builder builder = {.out = *out, .err = err};
    ipc_put_schema(&builder, begin_message(&builder, IPC_SCHEMA_MESSAGE, 0), schema);
    return end_message(&builder, out);
}

spill_status ipc_encode_footer(const struct ArrowSchema *schema, size_t batches, spill_bytes *out,
                               spill_error *err)
{
    fb_builder builder = {.out = *out, .err = err};
    int64_t fields[] = {[FOOTER_VERSION] = IPC_V5, [FOOTER_BATCHES] = 0};
    size_t table =
        fb_put_wide_table(&builder, fb_put_word(&builder, 0), fields, SPILL_COUNT(fields));
    ipc_put_schema(&builder, fb_wide_slot(table, FOOTER_SCHEMA), schema);
    fb_put_items(&builder, fb_wide_slot(table, FOOTER_DICTIONARIES), 0, NULL, 0);
    fb_put_items(&builder, fb_wide_slot(table, FOOTER_BATCHES), batches, NULL, 0);
    *out = builder.out;
    return builder.status;
}

/* With independent blocks, the library allocates nothing. */
static spill_status add_lz4(const encoder *e, const void *data, size_t size)
{
    LZ4F_preferences_t preferences = {.frameInfo.blockMode = LZ4F_blockIndependent};
    size_t capacity = LZ4F_compressFrameBound(size, &preferences);
    char *to = spill_bytes_room(e->body, capacity, e->err);
    if (!to)
        return SPILL_NO_MEMORY;
    size_t packed = LZ4F_compressFrame(to, capacity, data, size, &preferences);
    SW_CHECK(e->err, !LZ4F_isError(packed));
    e->body->size += packed;
    return SPILL_OK;
}

static spill_status add_buffer(encoder *e, const void *data, size_t size)
{
    static const char zeros[IPC_ALIGNMENT] = {0};
    size_t start = e->body->size;
    if (e->compression) { /* Even an empty one has its size, which Polars requires. */
        SPILL_TRY(spill_bytes_append(e->body, &(uint64_t){size}, sizeof(uint64_t), e->err));
        SPILL_TRY(e->compression == SW_LZ4 ? add_lz4(e, data, size)
                                           : sw_deflate(e->deflater, SW_ZSTD, SW_NUMBER_PAGE, data,
                                                        size, e->body, e->err));
    } else {
        SPILL_TRY(spill_bytes_append(e->body, data, size, e->err));
    }
    ipc_buffer place = {.offset = start, .size = e->body->size - start};
    SPILL_TRY(spill_bytes_append(e->body, zeros, -place.size % IPC_ALIGNMENT, e->err));
    return spill_bytes_append(&e->buffers, &place, sizeof place, e->err);
}

/* `field` is NULL for a flat column, none of which is a view. */
static spill_status add_array(encoder *e, const struct ArrowArray *array, const ar_field *field)
{
    ipc_node node = {.length = (uint64_t)array->length, .null_count = (uint64_t)array->null_count};
    SPILL_TRY(spill_bytes_append(&e->nodes, &node, sizeof node, e->err));
    size_t count = (size_t)array->n_buffers;
    if (field &&
        field->layout == AR_VIEW) { /* It has one buffer of data, whose size is not sent. */
        count--;
        SPILL_TRY(spill_bytes_append(&e->view_buffers, &(uint64_t){1}, sizeof(uint64_t), e->err));
    }
    for (size_t i = 0; i < count; i++) {
        ipc_buffer absent = {.offset = e->body->size};
        SPILL_TRY(array->buffers[i]
                      ? add_buffer(e, array->buffers[i], ar_buffer_size(array, i))
                      : spill_bytes_append(&e->buffers, &absent, sizeof absent, e->err));
    }
    for (size_t i = 0; field && i < field->child_count; i++)
        SPILL_TRY(add_array(e, array->children[i], &field->children[i]));
    return SPILL_OK;
}

static void put_vector(fb_builder *builder, size_t link, const spill_bytes *items, size_t item_size)
{
    fb_put_items(builder, link, items->size / item_size, items->size ? items->buffer->data : NULL,
                 items->size);
}

static spill_status put_metadata(const encoder *e, int64_t rows, spill_bytes *out)
{
    fb_builder builder = {.out = *out, .err = e->err};
    int64_t fields[] = {[BATCH_LENGTH] = rows,
                        [BATCH_COMPRESSION] = e->compression ? 0 : FB_NONE,
                        [BATCH_VIEW_BUFFERS] = e->view_buffers.size ? 0 : FB_NONE};
    size_t table =
        fb_put_wide_table(&builder, begin_message(&builder, IPC_BATCH_MESSAGE, e->body->size),
                          fields, SPILL_COUNT(fields));
    put_vector(&builder, fb_wide_slot(table, BATCH_NODES), &e->nodes, sizeof(ipc_node));
    put_vector(&builder, fb_wide_slot(table, BATCH_BUFFERS), &e->buffers, sizeof(ipc_buffer));
    if (e->compression)
        fb_put_wide_table(&builder, fb_wide_slot(table, BATCH_COMPRESSION),
                          &(int64_t){e->compression == SW_LZ4 ? IPC_LZ4 : IPC_ZSTD}, 1);
    if (e->view_buffers.size)
        put_vector(&builder, fb_wide_slot(table, BATCH_VIEW_BUFFERS), &e->view_buffers,
                   sizeof(uint64_t));
    return end_message(&builder, out);
}

static size_t plain_body_size(const struct ArrowArray *array)
{
    size_t size = 0;
    for (size_t i = 0; i < (size_t)array->n_buffers; i++)
        size += spill_round_up(ar_buffer_size(array, i), IPC_ALIGNMENT);
    for (int64_t i = 0; i < array->n_children; i++)
        size += plain_body_size(array->children[i]);
    return size;
}

/* The codecs need room for their worst case, but the write queue counts only the bytes in use. */
static spill_status shrink(spill_bytes *bytes, spill_error *err)
{
    spill_bytes roomy = *bytes;
    if (roomy.size >= roomy.buffer->size / 2)
        return SPILL_OK;
    *bytes = (spill_bytes){.budget = roomy.budget};
    spill_status status = spill_bytes_append(bytes, roomy.buffer->data, roomy.size, err);
    spill_buffer_release(roomy.buffer);
    return status;
}

spill_status ipc_encode_batch(const struct ArrowArray *batch, const ar_field *fields,
                              sw_compression compression, sw_deflater **deflater, ipc_encoded *out,
                              spill_error *err)
{
    SW_ASSERT(!compression || compression == SW_LZ4 || compression == SW_ZSTD);
    spill_bytes empty = {.budget = out->body.budget};
    encoder e = {.compression = compression,
                 .deflater = deflater,
                 .body = &out->body,
                 .nodes = empty,
                 .buffers = empty,
                 .view_buffers = empty,
                 .err = err};
    spill_status status =
        spill_bytes_room(&out->body, plain_body_size(batch), err) ? SPILL_OK : SPILL_NO_MEMORY;
    for (int64_t c = 0; c < batch->n_children && status == SPILL_OK; c++)
        status = add_array(&e, batch->children[c], fields[c].schema ? &fields[c] : NULL);
    if (status == SPILL_OK && compression)
        status = shrink(&out->body, err);
    if (status == SPILL_OK)
        status = put_metadata(&e, batch->length, &out->metadata);
    spill_buffer_release(e.nodes.buffer);
    spill_buffer_release(e.buffers.buffer);
    spill_buffer_release(e.view_buffers.buffer);
    return status;
}
