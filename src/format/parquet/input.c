#include "format/parquet/input.h"

#include "column/print.h"
#include "spill/packing.h"

#include <stdarg.h>
#include <stdio.h>

#define MIN_WINDOW (1 * SPILL_KIB)
#define MAX_WINDOW (64 * SPILL_KIB)
#define CODEC_HISTORY (8 * SPILL_MIB) /* The window that zstd asks every decoder to support. */
enum { WINDOWS_PER_LEAF = 8 }; /* A leaf reads its levels, values and dictionary side by side. */

enum { MOST_DECOMPRESSORS = 1024 }; /* More than any number of threads; it fits a semaphore. */

void pq_page_budget_open(pq_page_budget *page_budget, spill_budget *budget,
                         const sw_read_options *options, size_t allowance, size_t leaves)
{
    size_t window = allowance / WINDOWS_PER_LEAF / spill_max(leaves, 1);
    *page_budget = (pq_page_budget){.budget = budget,
                                    .options = options,
                                    .window_bytes = spill_clamp(window, MIN_WINDOW, MAX_WINDOW),
                                    .allowance = allowance,
                                    .leaf_share = allowance / spill_max(leaves, 1)};
    sem_init(&page_budget->inflating, 0,
             (unsigned)spill_clamp(allowance / CODEC_HISTORY, 1, MOST_DECOMPRESSORS));
    pthread_mutex_init(&page_budget->opening, NULL);
}

void pq_page_budget_close(pq_page_budget *page_budget)
{
    spill_scratch_close(&page_budget->scratch);
    pthread_mutex_destroy(&page_budget->opening);
    sem_destroy(&page_budget->inflating);
}

bool pq_page_budget_take(pq_page_budget *page_budget, size_t size)
{
    if (atomic_fetch_add(&page_budget->held, size) + size <= page_budget->allowance ||
        size <= page_budget->window_bytes)
        return true;
    page_budget->held -= size;
    return false;
}

void pq_page_budget_give(pq_page_budget *page_budget, size_t size)
{
    SW_ASSERT(page_budget->held >= size);
    page_budget->held -= size;
}

static spill_error place_of(const pq_reader *reader)
{
    spill_error place;
    if (reader->column)
        spill_error_set(&place, "%s: column %s", reader->file,
                        sw_excerpt_of(reader->column, strlen(reader->column)).text);
    else
        spill_error_set(&place, "%s: the footer", reader->file);
    return place;
}

static bool fail(pq_reader *reader, const char *verdict, const char *format, va_list arguments,
                 const char *advice)
{
    if (reader->status != SPILL_OK)
        return false;
    char cause[256];
    vsnprintf(cause, sizeof cause, format, arguments);
    reader->status = spill_fail(reader->err, SPILL_BAD_DATA, "%s %s %s%s", place_of(reader).message,
                                verdict, cause, advice);
    return false;
}

bool pq_refuse(pq_reader *reader, const char *problem_and_advice)
{
    if (reader->status == SPILL_OK)
        reader->status = spill_fail(reader->err, SPILL_BAD_DATA, "%.600s %s",
                                    place_of(reader).message, problem_and_advice);
    return false;
}

bool pq_damaged(pq_reader *reader, const char *cause, ...)
{
    va_list arguments;
    va_start(arguments, cause);
    fail(reader, "is damaged:", cause, arguments, "; copy or write the file again");
    va_end(arguments);
    return false;
}

bool pq_unsupported(pq_reader *reader, const char *what, ...)
{
    va_list arguments;
    va_start(arguments, what);
    fail(reader, "uses", what, arguments, ", which is not supported; write the file without it");
    va_end(arguments);
    return false;
}

bool pq_check(pq_reader *reader, spill_status status)
{
    if (reader->status == SPILL_OK)
        reader->status = status;
    return reader->status == SPILL_OK;
}

spill_buffer *pq_buffer(pq_reader *reader, size_t size)
{
    if (reader->status != SPILL_OK)
        return NULL;
    spill_buffer *buffer = spill_buffer_create(reader->page_budget->budget, size, reader->err);
    pq_check(reader, buffer ? SPILL_OK : SPILL_NO_MEMORY);
    return buffer;
}

uint8_t *pq_bytes_room(pq_reader *reader, spill_bytes *bytes, size_t more)
{
    if (reader->status != SPILL_OK)
        return NULL;
    bytes->budget = reader->page_budget->budget;
    char *to = spill_bytes_room(bytes, more, reader->err);
    pq_check(reader, to ? SPILL_OK : SPILL_NO_MEMORY);
    return (uint8_t *)to;
}

bool pq_check_length(pq_reader *reader, size_t size)
{
    if (size <= sw_longest_row(reader->page_budget->budget) || reader->status != SPILL_OK)
        return reader->status == SPILL_OK;
    spill_error what;
    spill_error_set(&what, "%s has a value that", place_of(reader).message);
    return pq_check(
        reader, sw_fail_long_row(reader->page_budget->options, what.message, size, reader->err));
}

static bool fail_short(pq_reader *reader)
{
    return pq_damaged(reader, "its data end too soon");
}

pq_extent pq_part(pq_reader *reader, pq_extent extent, uint64_t from, uint64_t size)
{
    if (from > extent.size || size > extent.size - from) {
        fail_short(reader);
        from = size = 0;
    }
    extent.memory = extent.memory ? extent.memory + from : NULL;
    extent.offset += from;
    extent.size = size;
    return extent;
}

bool pq_read(pq_reader *reader, pq_extent extent, uint64_t from, void *to, size_t size)
{
    extent = pq_part(reader, extent, from, size);
    if (reader->status != SPILL_OK)
        return false;
    if (!size) /* The extent of a field that is absent lies nowhere. */
        return true;
    if (extent.memory) {
        memcpy(to, extent.memory, size);
        return true;
    }
    if (extent.source)
        return extent.source->read(extent.source, reader, extent.offset, to, size);
    if (extent.file)
        return pq_check(reader, sw_file_read_at(extent.file, extent.offset, to, size, reader->err));
    return pq_check(reader,
                    spill_scratch_read(extent.scratch, extent.offset, to, size, reader->err));
}

void pq_input_open(pq_input *input, pq_reader *reader, pq_extent extent)
{
    static const uint8_t nothing[SPILL_PADDING];
    const uint8_t *start = extent.memory ? extent.memory : nothing;
    size_t buffered = extent.memory ? extent.size : 0;
    *input = (pq_input){.at = start,
                        .end = start + buffered,
                        .reader = reader,
                        .extent = extent,
                        .next = buffered,
                        .step = reader->page_budget->window_bytes,
                        .window = input->window};
}

void pq_input_close(pq_input *input)
{
    spill_buffer_release(input->window);
    *input = (pq_input){0};
}

bool pq_seek(pq_input *input, uint64_t position)
{
    if (position > input->extent.size)
        return fail_short(input->reader);
    bool is_buffered =
        input->extent.memory || (position >= pq_tell(input) && position <= input->next);
    if (!is_buffered)
        input->next = position;
    input->at = input->end - (input->next - position);
    return true;
}

bool pq_skip(pq_input *input, uint64_t size)
{
    return size <= pq_left(input) ? pq_seek(input, pq_tell(input) + size)
                                  : fail_short(input->reader);
}

bool pq_refill(pq_input *input, size_t size)
{
    if (size > pq_left(input))
        return fail_short(input->reader);
    uint64_t position = pq_tell(input);
    size_t wanted = spill_min(spill_max(size, input->step), pq_left(input));
    input->next = position;
    input->at = input->end;
    if (!input->window || input->window->size < wanted) {
        spill_buffer *wider = pq_buffer(input->reader, wanted);
        if (!wider)
            return false;
        spill_buffer_release(input->window);
        input->window = wider;
    }
    input->at = input->end = (const uint8_t *)input->window->data;
    if (!pq_read(input->reader, input->extent, position, input->window->data, wanted))
        return false;
    input->end += wanted;
    input->next += wanted;
    return true;
}

bool pq_copy(pq_input *input, void *to, size_t size)
{
    if (size > pq_buffered(input) && size > input->step)
        return pq_read(input->reader, input->extent, pq_tell(input), to, size) &&
               pq_skip(input, size);
    const uint8_t *from = pq_take(input, size);
    return from && memcpy(to, from, size);
}

uint64_t pq_take_varint(pq_input *input)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < SPILL_MAX_VARINT; i++) {
        const uint8_t *byte = pq_take(input, 1);
        if (!byte)
            return 0;
        value |= (uint64_t)(*byte & 0x7F) << 7 * i;
        if (*byte < 0x80)
            return value;
    }
    return pq_damaged(input->reader, "a number never ends");
}

uint32_t pq_take_u32(pq_input *input)
{
    uint32_t value;
    return pq_copy(input, &value, sizeof value) ? value : 0;
}

static bool reserve_scratch(pq_reader *reader, pq_body *body, size_t size)
{
    pq_page_budget *page_budget = reader->page_budget;
    pthread_mutex_lock(&page_budget->opening);
    if (!page_budget->scratch.space)
        pq_check(reader, spill_scratch_open(page_budget->options->scratch, &page_budget->scratch,
                                            reader->err));
    pthread_mutex_unlock(&page_budget->opening);
    if (reader->status != SPILL_OK)
        return false;
    body->extent = (pq_extent){.scratch = &page_budget->scratch, .size = size};
    body->charged = spill_round_up(size, SPILL_ALIGNMENT); /* So that its hole is whole. */
    body->is_in_scratch =
        pq_check(reader, spill_scratch_reserve(&page_budget->scratch, body->charged,
                                               &body->extent.offset, reader->err));
    return body->is_in_scratch;
}

bool pq_body_create(pq_reader *reader, pq_body *body, size_t size, size_t spare)
{
    *body = (pq_body){0};
    if (reader->status != SPILL_OK)
        return false;
    if (!pq_page_budget_take(reader->page_budget, size + spare))
        return reserve_scratch(reader, body, size);
    body->buffer = pq_buffer(reader, size);
    if (!body->buffer) {
        pq_page_budget_give(reader->page_budget, size + spare);
        return false;
    }
    body->charged = size;
    body->extent = (pq_extent){.memory = (const uint8_t *)body->buffer->data, .size = size};
    return true;
}

bool pq_body_write(pq_reader *reader, pq_body *body, uint64_t at, const void *data, size_t size)
{
    const atomic_bool *cancelled = reader->page_budget->options->cancelled;
    SW_ASSERT(at + size <= body->extent.size);
    if (body->buffer)
        return memcpy(body->buffer->data + at, data, size);
    if (cancelled && *cancelled)
        return pq_check(reader, spill_fail(reader->err, SPILL_CANCELLED, "cancelled"));
    return pq_check(reader, spill_scratch_write(&reader->page_budget->scratch,
                                                body->extent.offset + at, data, size, reader->err));
}

void pq_body_release(pq_page_budget *page_budget, pq_body *body)
{
    if (body->extent.source)
        body->extent.source->destroy(body->extent.source, page_budget);
    if (body->is_in_scratch)
        spill_scratch_discard(&page_budget->scratch, body->extent.offset, body->charged);
    if (body->buffer)
        pq_page_budget_give(page_budget, body->charged);
    spill_buffer_release(body->buffer);
    *body = (pq_body){0};
}
