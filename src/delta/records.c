/* Each record follows its size. */
#include "delta/records.h"

#define TAIL_BYTES (120 * SPILL_KIB)
#define WINDOW_BYTES (4 * SPILL_KIB) /* Small, since reads may jump. */

static spill_status flush(dl_records *records, spill_error *err)
{
    if (!records->file.space)
        SPILL_TRY(spill_scratch_open(records->space, &records->file, err));
    SPILL_TRY(
        spill_scratch_append(&records->file, records->tail.buffer->data, records->tail.size, err));
    records->tail.size = 0;
    return SPILL_OK;
}

spill_status dl_records_add(dl_records *records, sw_text head, sw_text rest, spill_error *err)
{
    if (records->tail.size >= TAIL_BYTES)
        SPILL_TRY(flush(records, err));
    size_t size = sw_text_length(head) + sw_text_length(rest);
    char *to = spill_bytes_room(&records->tail, sizeof size + size, err);
    if (!to)
        return SPILL_NO_MEMORY;
    to = mempcpy(to, &size, sizeof size);
    memcpy(mempcpy(to, head.at, sw_text_length(head)), rest.at, sw_text_length(rest));
    records->tail.size += sizeof size + size;
    return SPILL_OK;
}

uint64_t dl_records_end(const dl_records *records)
{
    return records->file.end + records->tail.size;
}

/* Points to the `size` bytes at the cursor, and passes them. */
static spill_status take(const dl_records *records, dl_record_cursor *cursor, size_t size,
                         const char **out, spill_error *err)
{
    uint64_t offset = cursor->offset, filed = records->file.end;
    SW_CHECK(err, size <= dl_records_end(records) - offset);
    cursor->offset += size;
    if (offset >= filed) {
        *out = records->tail.buffer->data + (offset - filed);
        return SPILL_OK;
    }
    spill_bytes *window = &cursor->window;
    if (offset < cursor->window_offset || offset + size > cursor->window_offset + window->size) {
        size_t wanted = spill_max(size, spill_min(WINDOW_BYTES, filed - offset));
        window->size = 0;
        char *to = spill_bytes_room(window, wanted, err);
        if (!to)
            return SPILL_NO_MEMORY;
        SPILL_TRY(spill_scratch_read(&records->file, offset, to, wanted, err));
        window->size = wanted;
        cursor->window_offset = offset;
    }
    *out = window->buffer->data + (offset - cursor->window_offset);
    return SPILL_OK;
}

spill_status dl_records_read(const dl_records *records, dl_record_cursor *cursor, sw_text *out,
                             spill_error *err)
{
    SW_ASSERT(cursor->offset < dl_records_end(records));
    const char *at;
    size_t size;
    SPILL_TRY(take(records, cursor, sizeof size, &at, err));
    memcpy(&size, at, sizeof size);
    SPILL_TRY(take(records, cursor, size, &at, err));
    *out = (sw_text){at, at + size};
    return SPILL_OK;
}

void dl_records_close(dl_records *records)
{
    spill_scratch_close(&records->file);
    spill_buffer_release(records->tail.buffer);
    *records = (dl_records){.space = records->space, .tail.budget = records->tail.budget};
}
