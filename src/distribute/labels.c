#include "distribute/labels.h"

#include "expr/kernel.h"

#include <xxhash.h>

typedef struct {
    const sw_sort_key *keys; /* Key k is column k, of the operands and of the boundaries. */
    const spill_block *boundaries;
    const uint64_t *leads; /* Their abbreviated keys. */
} ranges;

static inline uint64_t mix(uint64_t hash, uint64_t word)
{
    spill_uint128 product = (spill_uint128)((hash ^ word) + UINT64_C(0x9E3779B97F4A7C15)) *
                            UINT64_C(0xD6E8FEB86659FD93);
    uint64_t folded = (uint64_t)product ^ (uint64_t)(product >> 64);
    return (folded ^ folded >> 29) * UINT64_C(0xBF58476D1CE4E5B9);
}

static inline uint64_t word_of(const spill_vector *values, size_t row)
{
    if (values->kind == SPILL_INT64)
        return (uint64_t)values->ints[row];
    if (values->kind == SPILL_DOUBLE)
        return (uint64_t)sw_double_ordinal(values->doubles[row]);
    const spill_string *halves = &values->strings[row]; /* A wide integer has two as well. */
    return values->kind == SPILL_STRING && spill_string_is_long(halves)
               ? XXH3_64bits(halves->pointer, halves->length)
               : mix(0, halves->head) ^ halves->tail;
}

void sw_mix_column(const spill_vector *values, size_t rows, uint64_t *hashes)
{
    const spill_vector view = *values;
    for (size_t row = 0; row < rows; row++)
        hashes[row] =
            mix(hashes[row], spill_is_null(&view, row) ? SW_SIGN_BIT : word_of(&view, row));
}

static spill_status hash_label(sw_call *call)
{
    uint64_t *hashes = memset(call->out.ints, 0, call->rows * sizeof *hashes);
    for (size_t k = 0; k < call->expr->arg_count; k++)
        sw_mix_column(&call->args[k], call->rows, hashes);
    for (size_t row = 0; row < call->rows; row++)
        hashes[row] = (hashes[row] >> 32) * (uint64_t)call->expr->variant >> 32;
    return SPILL_OK;
}

/* How many of the ascending words lie below `word`. It has no branch that depends on them. */
static inline size_t count_below(const uint64_t *words, size_t count, uint64_t word)
{
    size_t low = 0;
    for (; count > 1; count -= count / 2)
        low += words[low + count / 2 - 1] < word ? count / 2 : 0;
    return low + (words[low] < word);
}

static spill_status range_label(sw_call *call)
{
    const ranges *own = call->expr->data;
    size_t count = own->boundaries->rows;
    for (size_t row = 0; row < call->rows; row++) {
        uint64_t lead = sw_lead_of(own->keys, call->args, row);
        size_t low = count_below(own->leads, count, lead);
        for (size_t high = low < count && own->leads[low] == lead ? count : low; low < high;) {
            size_t middle = (low + high) / 2;
            if (sw_compare_rows(own->keys, call->expr->arg_count, own->boundaries->vectors, middle,
                                call->args, row) <= 0)
                low = middle + 1;
            else
                high = middle;
        }
        call->out.ints[row] = (int64_t)low;
    }
    return SPILL_OK;
}

static sw_expr *label_of(sw_builder *b, const sw_query *query, sw_expr model, sw_slots keys)
{
    sw_expr **args = sw_builder_array(b, keys.count, sizeof(sw_expr *));
    for (size_t k = 0; args && k < keys.count; k++)
        args[k] = sw_expr_column(b, keys.items[k], query->slots[keys.items[k]].type);
    model.kind = SW_EXPR_CALL;
    model.type = sw_type_of(SW_BIGINT);
    model.sees_nulls = true;
    return args ? sw_expr_finish(b, model, args, keys.count) : NULL;
}

sw_expr *sw_label_by_hash(sw_builder *b, const sw_query *query, sw_slots keys, size_t labels)
{
    return label_of(b, query, (sw_expr){.kernel = hash_label, .variant = (int)labels}, keys);
}

sw_expr *sw_label_by_range(sw_builder *b, const sw_query *query, sw_keys keys,
                           const spill_block *boundaries)
{
    SW_ASSERT(keys.count && keys.count == boundaries->columns && boundaries->rows);
    uint64_t *leads = sw_builder_array(b, boundaries->rows, sizeof *leads);
    ranges *own = sw_builder_array(b, 1, sizeof *own);
    sw_sort_key *columns = sw_builder_array(b, keys.count, sizeof *columns);
    if (!leads || !own || !columns)
        return NULL;
    sw_slots slots = {0};
    for (size_t k = 0; k < keys.count; k++) {
        columns[k] = keys.items[k];
        columns[k].column = k;
        if (!sw_add_slot(b, &slots, keys.items[k].column))
            return NULL;
    }
    for (size_t row = 0; row < boundaries->rows; row++)
        leads[row] = sw_lead_of(columns, boundaries->vectors, row);
    *own = (ranges){columns, boundaries, leads};
    return label_of(b, query, (sw_expr){.kernel = range_label, .data = own}, slots);
}
