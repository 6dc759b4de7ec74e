/* An entry is this header, and then the keys as the items of column/packed.h. */
#include "distribute/sample.h"

#include "distribute/labels.h"

#include <stdlib.h>

typedef struct {
    uint64_t draw; /* The hash of its position. */
    uint64_t hash;
    uint64_t size; /* Of the whole entry. */
} entry;

/* A boundary need not be any row's key, so a long string is cut short. */
enum { MOST_KEY_BYTES = 256, DRAWS_AT_ONCE = 512, MOST_LEVEL = 63 };

static bool is_drawn(const sw_sample *sample, uint64_t draw)
{
    return draw <= UINT64_MAX >> sample->level;
}

static entry entry_at(const sw_sample *sample, size_t offset)
{
    entry found;
    memcpy(&found, sample->entries.bytes.buffer->data + offset, sizeof found);
    return found;
}

static void raise_level(sw_sample *sample, uint64_t level)
{
    spill_bytes *bytes = &sample->entries.bytes;
    size_t kept = 0;
    sample->level = level;
    sample->rows = 0;
    for (size_t at = 0; at < bytes->size;) {
        entry next = entry_at(sample, at);
        if (level < MOST_LEVEL && is_drawn(sample, next.draw)) {
            memmove(bytes->buffer->data + kept, bytes->buffer->data + at, next.size);
            kept += next.size;
            sample->rows++;
        }
        at += next.size;
    }
    bytes->size = kept;
}

/* Completes the entry that was written from `start` on. */
static void end_entry(sw_sample *sample, size_t start, entry header)
{
    spill_bytes *bytes = &sample->entries.bytes;
    if (sample->entries.has_failed) {
        bytes->size = start;
        return;
    }
    header.size = bytes->size - start;
    memcpy(bytes->buffer->data + start, &header, sizeof header);
    sample->rows++;
    while (sample->rows > sample->most_rows || bytes->size > sample->most_bytes)
        raise_level(sample, spill_min(sample->level + 1, MOST_LEVEL));
}

static void add_row(sw_sample *sample, const sw_sampled_columns *columns, const spill_block *block,
                    size_t row, uint64_t draw)
{
    sw_packer *p = &sample->entries;
    entry header = {.draw = draw};
    for (size_t k = 0; k < columns->hashed.count; k++) {
        spill_vector value = spill_vector_view(&block->vectors[columns->hashed.items[k]], row);
        sw_mix_column(&value, 1, &header.hash);
    }
    size_t start = p->bytes.size;
    sw_put_data(p, &header, sizeof header);
    for (size_t k = 0; k < columns->keys.count; k++) {
        const spill_vector *values = &block->vectors[columns->keys.items[k]];
        if (values->kind == SPILL_STRING && values->strings[row].length > MOST_KEY_BYTES) {
            const char *text = values->strings[row].pointer;
            sw_pack_text(p, (sw_text){text, text + MOST_KEY_BYTES});
        } else {
            sw_pack_value(p, false, values, row);
        }
    }
    end_entry(sample, start, header);
}

void sw_sample_rows(sw_sample *sample, const sw_sampled_columns *columns, const spill_block *block)
{
    for (size_t from = 0; from < block->rows; from += DRAWS_AT_ONCE) {
        uint64_t draws[DRAWS_AT_ONCE] = {0};
        size_t rows = spill_min(block->rows - from, DRAWS_AT_ONCE);
        spill_vector positions = spill_vector_view(&block->vectors[columns->position], from);
        /* Twice, so that a draw differs from the hash of a key that equals the position. */
        sw_mix_column(&positions, rows, draws);
        sw_mix_column(&positions, rows, draws);
        for (size_t i = 0; i < rows; i++)
            if (is_drawn(sample, draws[i]))
                add_row(sample, columns, block, from + i, draws[i]);
    }
}

void sw_put_sample(sw_packer *p, const sw_sample *sample)
{
    sw_put_data(p, &sample->level, sizeof sample->level);
    sw_put_bytes(p, sw_packed_from(&sample->entries, 0));
}

void sw_take_sample(sw_sample *sample, sw_text *body)
{
    uint64_t level;
    sw_take_data(body, &level, sizeof level);
    if (level > sample->level)
        raise_level(sample, level);
    for (entry next; body->at < body->end; body->at += next.size) {
        memcpy(&next, body->at, sizeof next);
        if (!is_drawn(sample, next.draw))
            continue;
        size_t start = sample->entries.bytes.size;
        sw_put_data(&sample->entries, body->at, next.size);
        end_entry(sample, start, next);
    }
}

static int compare_hashes(const void *a, const void *b)
{
    return SW_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

spill_status sw_count_commonest(const sw_sample *sample, size_t *out)
{
    uint64_t *hashes = spill_alloc(sample->entries.bytes.budget, sample->rows * sizeof *hashes,
                                   sample->entries.err);
    if (!hashes)
        return SPILL_NO_MEMORY;
    for (size_t i = 0, at = 0; i < sample->rows; i++, at += entry_at(sample, at).size)
        hashes[i] = entry_at(sample, at).hash;
    qsort(hashes, sample->rows, sizeof *hashes, compare_hashes);
    *out = 0;
    for (size_t i = 0, run = 0; i < sample->rows; i++) {
        run = i && hashes[i] == hashes[i - 1] ? run + 1 : 1;
        *out = spill_max(*out, run);
    }
    spill_free(hashes);
    return SPILL_OK;
}

typedef struct {
    sw_sort_key *keys;
    spill_block *rows; /* Its long strings are borrowed. */
    uint32_t *order;
    sw_arena arena;
} unpacked;

static spill_status unpack(const sw_sample *sample, const sw_query *query, sw_keys keys,
                           unpacked *out, spill_error *err)
{
    spill_budget *budget = out->arena.budget;
    if (!(out->keys = SW_NEW(&out->arena, sw_sort_key, keys.count, err)) ||
        !(out->order = SW_NEW(&out->arena, uint32_t, sample->rows, err)) ||
        !(out->rows = spill_block_create(budget, sample->rows, keys.count, err)))
        return SPILL_NO_MEMORY;
    for (size_t k = 0; k < keys.count; k++) {
        out->keys[k] = keys.items[k];
        out->keys[k].column = k;
        SPILL_TRY(spill_vector_create(budget, sw_type_kind(query->slots[keys.items[k].column].type),
                                      sample->rows, true, &out->rows->vectors[k], err));
    }
    sw_text rest = sw_packed_from(&sample->entries, 0), item;
    for (size_t row = 0; row < sample->rows; row++) {
        out->order[row] = (uint32_t)row;
        rest.at += sizeof(entry);
        for (size_t k = 0; k < keys.count; k++) {
            SW_CHECK(err, sw_take_item(&rest, &item));
            if (!sw_unpack_into(item, &out->arena, &out->rows->vectors[k], row, err))
                return SPILL_NO_MEMORY;
        }
    }
    return SPILL_OK;
}

static int compare_rows(const void *a, const void *b, void *user)
{
    const unpacked *all = user;
    return sw_compare_rows(all->keys, all->rows->columns, all->rows->vectors, *(const uint32_t *)a,
                           all->rows->vectors, *(const uint32_t *)b);
}

static spill_status pick(unpacked *all, size_t ranges, spill_block **out, spill_error *err)
{
    size_t rows = all->rows->rows;
    qsort_r(all->order, rows, sizeof *all->order, compare_rows, all);
    uint32_t *picked = SW_NEW(&all->arena, uint32_t, ranges, err);
    if (!picked ||
        !(*out = spill_block_create(all->arena.budget, ranges - 1, all->rows->columns, err)))
        return SPILL_NO_MEMORY;
    for (size_t r = 1; r < ranges; r++)
        picked[r - 1] = all->order[r * rows / ranges];
    for (size_t k = 0; k < all->rows->columns; k++)
        SPILL_TRY(spill_vector_gather(all->arena.budget, &all->rows->vectors[k], picked, ranges - 1,
                                      &(*out)->vectors[k], err));
    return SPILL_OK;
}

spill_status sw_choose_boundaries(const sw_sample *sample, const sw_query *query, sw_keys keys,
                                  size_t ranges, spill_block **out)
{
    SW_ASSERT(sample->rows && ranges > 1);
    spill_error *err = sample->entries.err;
    unpacked all = {.arena.budget = sample->entries.bytes.budget};
    spill_status status = unpack(sample, query, keys, &all, err);
    if (status == SPILL_OK)
        status = pick(&all, ranges, out, err);
    spill_block_release(all.rows);
    sw_arena_clear(&all.arena);
    return status;
}
