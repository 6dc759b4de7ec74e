#include "format/parquet/page.h"

#include "format/parquet/decompress.h"

#include <isa-l/crc.h>

/* The header of one type of page. All three begin with the number of entries. */
static void read_details(pq_input *input, int type, pq_page *page)
{
    bool is_v2 = type == PQ_DATA_PAGE_V2, is_v1 = type == PQ_DATA_PAGE;
    for (thrift_field field = {0}; thrift_next(input, &field);) {
        if (field.id == PQ_DATA_NUM_VALUES)
            page->entries = (size_t)thrift_count(input, field);
        else if (field.id == (is_v2 ? PQ_V2_ENCODING : PQ_DATA_ENCODING))
            page->encoding = thrift_count(input, field);
        else if (is_v1 && field.id == PQ_DATA_DEFINITION_LEVEL_ENCODING)
            page->definition_encoding = thrift_count(input, field);
        else if (is_v1 && field.id == PQ_DATA_REPETITION_LEVEL_ENCODING)
            page->repetition_encoding = thrift_count(input, field);
        else if (is_v2 && field.id == PQ_V2_DEFINITION_LEVELS_BYTE_LENGTH)
            page->definition_size = (size_t)thrift_count(input, field);
        else if (is_v2 && field.id == PQ_V2_REPETITION_LEVELS_BYTE_LENGTH)
            page->repetition_size = (size_t)thrift_count(input, field);
        else if (is_v2 && field.id == PQ_V2_IS_COMPRESSED)
            page->is_compressed = thrift_flag(input, field);
        else
            thrift_skip(input, field.type);
    }
}

bool pq_next_page(pq_input *pages, const pq_chunk_metadata *metadata, pq_page *out)
{
    *out = (pq_page){.type = PQ_ABSENT, .is_compressed = true};
    size_t packed_size = 0;
    for (thrift_field field = {0}; thrift_next(pages, &field);) {
        if (field.id == PQ_PAGE_TYPE) {
            out->type = thrift_count(pages, field);
        } else if (field.id == PQ_PAGE_UNCOMPRESSED_SIZE || field.id == PQ_PAGE_COMPRESSED_SIZE) {
            *(field.id == PQ_PAGE_UNCOMPRESSED_SIZE ? &out->plain_size : &packed_size) =
                (size_t)thrift_count(pages, field);
        } else if (field.id == PQ_PAGE_CRC) {
            out->has_checksum = true;
            out->checksum = (uint32_t)thrift_integer(pages, field);
        } else if (field.id < PQ_PAGE_DATA_HEADER || field.id > PQ_PAGE_DATA_HEADER_V2) {
            thrift_skip(pages, field.type);
        } else if (thrift_struct(pages, field)) {
            read_details(pages, field.id - PQ_PAGE_DATA_HEADER, out);
        }
    }
    out->is_compressed |= metadata->ignores_page_flags;
    if (out->type == PQ_ABSENT ||
        out->repetition_size + out->definition_size > spill_min(packed_size, out->plain_size))
        return pq_damaged(pages->reader, "a page's header is invalid");
    out->packed = pq_part(pages->reader, pages->extent, pq_tell(pages), packed_size);
    return pages->reader->status == SPILL_OK && pq_skip(pages, packed_size);
}

/* Verifies the page's CRC if it has one, and copies the first `copied` bytes to the body. */
static bool verify_and_copy(pq_reader *reader, const pq_page *page, pq_extent packed, pq_body *body,
                            size_t copied)
{
    pq_input input = {0};
    pq_input_open(&input, reader,
                  pq_part(reader, packed, 0, page->has_checksum ? packed.size : copied));
    uint32_t sum = 0;
    for (; pq_left(&input) && pq_need(&input, 1); input.at = input.end) {
        uint64_t at = pq_tell(&input);
        if (page->has_checksum)
            sum = crc32_gzip_refl(sum, input.at, pq_buffered(&input));
        if (at < copied &&
            !pq_body_write(reader, body, at, input.at, spill_min(pq_buffered(&input), copied - at)))
            break;
    }
    pq_input_close(&input);
    if (page->has_checksum && sum != page->checksum)
        return pq_damaged(reader, "a page's checksum is wrong");
    return reader->status == SPILL_OK;
}

bool pq_verify_page(pq_reader *reader, const pq_page *page)
{
    return verify_and_copy(reader, page, page->packed, NULL, 0);
}

/* If it does not fit in memory it is read where it lies. */
static bool load_uncompressed(pq_reader *reader, const pq_page *page, pq_body *out)
{
    size_t size = page->packed.size;
    *out = (pq_body){.extent = page->packed};
    if (pq_page_budget_take(reader->page_budget, size)) {
        out->buffer = pq_buffer(reader, size);
        out->charged = size;
        if (!out->buffer)
            pq_page_budget_give(reader->page_budget, size);
        if (!out->buffer || !pq_read(reader, page->packed, 0, out->buffer->data, size))
            return false;
        out->extent = (pq_extent){.memory = (const uint8_t *)out->buffer->data, .size = size};
    }
    return verify_and_copy(reader, page, out->extent, out, 0);
}

bool pq_load_page(pq_reader *reader, int codec, const pq_page *page, pq_body *out)
{
    if (codec == PQ_UNCOMPRESSED || !page->is_compressed)
        return load_uncompressed(reader, page, out);
    pq_extent packed = page->packed;
    size_t levels = page->repetition_size + page->definition_size;
    if (!pq_body_create(reader, out, page->plain_size, packed.size))
        return false;
    spill_buffer *copy = out->buffer ? pq_buffer(reader, packed.size) : NULL;
    if (copy && pq_read(reader, packed, 0, copy->data, packed.size))
        packed.memory = (const uint8_t *)copy->data;
    bool loaded = reader->status == SPILL_OK &&
                  verify_and_copy(reader, page, packed, out, levels) &&
                  pq_decompress(reader, codec,
                                pq_part(reader, packed, levels, packed.size - levels), out, levels);
    spill_buffer_release(copy);
    if (out->buffer)
        pq_page_budget_give(reader->page_budget, packed.size);
    return loaded;
}
