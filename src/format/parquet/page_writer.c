#include "format/parquet/page_writer.h"

#include "format/parquet/field_ids.h"
#include "format/parquet/thrift.h"

#include <isa-l/crc.h>
#include <string.h>

/* A page's stored bytes. An uncompressed Snappy block has its own header before the plain bytes. */
typedef struct {
    uint8_t prefix[PQ_SNAPPY_HEADER_BYTES];
    size_t prefix_size;
    const spill_bytes *rest;
} stored_body;

static void put_header(thrift_writer *w, const pq_page_writer *page, const stored_body *stored)
{
    bool is_dictionary = page->is_dictionary;
    uint32_t sum = crc32_gzip_refl(crc32_gzip_refl(0, stored->prefix, stored->prefix_size),
                                   (const uint8_t *)stored->rest->buffer->data, stored->rest->size);
    thrift_begin(w, THRIFT_ITEM);
    thrift_put_integer(w, PQ_PAGE_TYPE, THRIFT_I32,
                       is_dictionary ? PQ_DICTIONARY_PAGE : PQ_DATA_PAGE);
    thrift_put_integer(w, PQ_PAGE_UNCOMPRESSED_SIZE, THRIFT_I32, (int64_t)page->plain.size);
    thrift_put_integer(w, PQ_PAGE_COMPRESSED_SIZE, THRIFT_I32,
                       (int64_t)(stored->prefix_size + stored->rest->size));
    thrift_put_integer(w, PQ_PAGE_CRC, THRIFT_I32, (int32_t)sum);
    thrift_begin(w, is_dictionary ? PQ_PAGE_DICTIONARY_HEADER : PQ_PAGE_DATA_HEADER);
    thrift_put_integer(w, PQ_DATA_NUM_VALUES, THRIFT_I32, (int64_t)page->entries);
    thrift_put_integer(w, PQ_DATA_ENCODING, THRIFT_I32, page->encoding);
    if (!is_dictionary) {
        thrift_put_integer(w, PQ_DATA_DEFINITION_LEVEL_ENCODING, THRIFT_I32, PQ_RLE);
        thrift_put_integer(w, PQ_DATA_REPETITION_LEVEL_ENCODING, THRIFT_I32, PQ_RLE);
    }
    thrift_end(w);
    thrift_end(w);
}

static spill_status encode_by(pq_page_writer *page, pq_snappy_method method, spill_bytes *out)
{
    return pq_snappy_encode(method, page->plain.buffer->data, page->plain.size, page->words, out,
                            &page->err);
}

/* Chooses the fastest method whose result is at most a tenth larger than the library's. */
static spill_status choose_method(pq_page_writer *page, size_t by_library)
{
    static const pq_snappy_method methods[] = {PQ_SNAPPY_INTEGERS, PQ_SNAPPY_SPARSE,
                                               PQ_SNAPPY_LIBRARY};
    spill_bytes trial = {.budget = page->plain.budget};
    spill_status status = SPILL_OK;
    for (size_t i = page->words ? 0 : 1; (page->method = methods[i]) != PQ_SNAPPY_LIBRARY; i++) {
        trial.size = 0;
        status = encode_by(page, page->method, &trial);
        if (status != SPILL_OK || trial.size <= by_library + by_library / 10)
            break;
    }
    spill_buffer_release(trial.buffer);
    return status;
}

/* The library must save a sixth to be worth its time, and the faster methods a twelfth. */
static spill_status compress_with_snappy(pq_page_writer *page, spill_bytes *out)
{
    if (!page->words && page->method == PQ_SNAPPY_INTEGERS) /* A page of NULLs. */
        page->method = PQ_SNAPPY_SPARSE;
    SPILL_TRY(encode_by(page, page->method ? page->method : PQ_SNAPPY_LIBRARY, out));
    size_t size = page->plain.size;
    page->snappy_saved_little =
        out->size > size - size / (page->method > PQ_SNAPPY_LIBRARY ? 12 : 6);
    return page->method || page->snappy_saved_little ? SPILL_OK : choose_method(page, out->size);
}

/* `packed` gets the compressed bytes, if there are any. */
static spill_status compress(pq_page_writer *page, size_t worker, spill_bytes *packed,
                             stored_body *out)
{
    const spill_bytes *plain = &page->plain;
    *out = (stored_body){.rest = page->skips_snappy || !page->compression ? plain : packed};
    if (page->skips_snappy)
        out->prefix_size = pq_snappy_begin(out->prefix, plain->size, plain->size);
    if (out->rest == plain)
        return SPILL_OK;
    if (page->compression == SW_SNAPPY)
        return compress_with_snappy(page, packed);
    return sw_deflate(&page->deflaters[worker], page->compression,
                      page->is_text ? SW_TEXT_PAGE : SW_NUMBER_PAGE, plain->buffer->data,
                      plain->size, packed, &page->err);
}

static spill_status store(pq_page_writer *page, size_t worker, spill_bytes *packed,
                          spill_bytes *header)
{
    stored_body body;
    SPILL_TRY(compress(page, worker, packed, &body));
    thrift_writer w = {.out = header, .err = &page->err};
    put_header(&w, page, &body);
    SPILL_TRY(w.status);
    size_t size = header->size + body.prefix_size + body.rest->size;
    if (!(page->stored = spill_alloc(page->plain.budget, sizeof *page->stored + size, &page->err)))
        return SPILL_NO_MEMORY;
    *page->stored = (sw_write_item){.size = size};
    char *to = mempcpy(page->stored->bytes, header->buffer->data, page->header_size = header->size);
    memcpy(mempcpy(to, body.prefix, body.prefix_size), body.rest->buffer->data, body.rest->size);
    return SPILL_OK;
}

void pq_store_page(spill_task *task, size_t worker)
{
    pq_page_writer *page = (pq_page_writer *)task;
    spill_bytes packed = {.budget = page->plain.budget}, header = packed;
    page->status = store(page, worker, &packed, &header);
    spill_buffer_release(packed.buffer);
    spill_buffer_release(header.buffer);
    spill_buffer_release(page->plain.buffer);
    page->plain.buffer = NULL;
}
