#include "distribute/message.h"

#include <xxhash.h>

spill_status sw_fail_changed_rows(spill_error *err)
{
    return spill_fail(err, SPILL_BAD_DATA,
                      "the rows changed between two passes, so the result would be wrong; some "
                      "were lost, repeated or computed again with other values. Store the input "
                      "first, and run the query on that");
}

uint64_t sw_message_seed(const char *sql, const sw_query *query)
{
    uint64_t seed = XXH3_64bits(SPILLWAY_VERSION, sizeof SPILLWAY_VERSION);
    for (size_t slot = 0; slot < query->slot_count; slot++)
        seed = XXH3_64bits_withSeed(&query->slots[slot].type.id, sizeof(sw_type_id), seed);
    return XXH3_64bits_withSeed(sql, strlen(sql), seed + query->node_count);
}

void sw_put_data(sw_packer *p, const void *data, size_t size)
{
    sw_put_bytes(p, (sw_text){data, (const char *)data + size});
}

void sw_begin_message(sw_packer *p, const sw_message_header *header)
{
    p->bytes.size = 0;
    sw_put_data(p, header, sizeof *header);
}

void sw_put_block(sw_packer *p, spill_codec *codec, spill_block *block)
{
    spill_record_source source = {.rows = {block, 0, block->rows}};
    if (!p->has_failed)
        p->has_failed = spill_encode(codec, &source, &p->bytes, &(uint64_t){0}, p->err) != SPILL_OK;
}

spill_status sw_seal_message(sw_packer *p, uint64_t seed)
{
    uint64_t checksum = XXH3_64bits_withSeed(sw_packed_from(p, 0).at, p->bytes.size, seed);
    sw_put_data(p, &checksum, sizeof checksum);
    return p->has_failed ? SPILL_NO_MEMORY : SPILL_OK;
}

void sw_take_data(sw_text *body, void *out, size_t size)
{
    SW_ASSERT(size <= sw_text_length(*body));
    memcpy(out, body->at, size);
    body->at += size;
}

spill_status sw_open_message(sw_text message, uint64_t seed, bool is_report,
                             sw_message_header *header, sw_text *body, spill_error *err)
{
    uint64_t checksum;
    if (sw_text_length(message) >= sizeof *header + sizeof checksum) {
        *body = (sw_text){message.at, message.end - sizeof checksum};
        memcpy(&checksum, body->end, sizeof checksum);
        bool is_intact = checksum == XXH3_64bits_withSeed(body->at, sw_text_length(*body), seed);
        sw_take_data(body, header, sizeof *header);
        if (is_intact && header->is_report == is_report)
            return SPILL_OK;
    }
    return spill_fail(err, SPILL_BAD_CALL,
                      "a task's %s damaged, or for another query; the coordinator and every task "
                      "need the same SQL, options, schema and version of Spillway",
                      is_report ? "report is" : "instructions are");
}

spill_status sw_take_block(spill_budget *budget, spill_codec *codec, sw_text *body,
                           spill_block **out, uint64_t *stamp, spill_error *err)
{
    *out = NULL;
    spill_record_header header = {0};
    if (sw_text_length(*body) >= sizeof header)
        memcpy(&header, body->at, sizeof header);
    if (header.size < sizeof header || header.size > sw_text_length(*body))
        return spill_fail_damaged(err);
    spill_buffer *record = spill_buffer_create(budget, header.size, err);
    if (!record)
        return SPILL_NO_MEMORY;
    sw_take_data(body, record->data, header.size);
    *stamp = header.position;
    spill_status status = spill_decode(codec, record, NULL, 0, out, err);
    spill_buffer_release(record);
    return status;
}
