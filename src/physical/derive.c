/* Quantiles, DISTINCT aggregates and the other derivations of window/derivation.h. */
#include "holistic/holistic.h"
#include "paged/frames.h"
#include "physical/shared_parts.h"
#include "ptf/matching.h"

/* In streams: what a derivation has at work while it sorts, which only one does at a time. */
enum { SORTING_STREAMS = 3 };

/* What a cursor on spilled rows takes, however small the morsels are: two buffers of a page. */
enum { CURSOR_BYTES = 2 * 4096 };

static const sw_derivation_kind *const kinds[] = {
    [SW_DERIVE_VALUE] = &sw_fetching,       [SW_DERIVE_SUBSEQUENCES] = &sw_monotonic_subsequences,
    [SW_DERIVE_QUANTILE] = &sw_selecting,   [SW_DERIVE_DISTINCT] = &sw_deduplicating,
    [SW_DERIVE_LIST] = &sw_listing_values,  [SW_DERIVE_MODE] = &sw_finding_modes,
    [SW_DERIVE_PICK] = &sw_picking,         [SW_DERIVE_TOTAL] = &sw_totalling,
    [SW_DERIVE_BOUND] = &sw_finding_bounds, [SW_DERIVE_MATCH] = &sw_matching,
};

typedef struct {
    sw_operator op;
    sw_derive_spec spec;
} derive;

static bool plan(sw_operator *op, sw_planner *planner)
{
    const sw_derive_node *node = &op->node->derive;
    sw_derivation *derivations =
        sw_builder_array(&planner->builder, node->count, sizeof *derivations);
    for (size_t i = 0; derivations && i < node->count; i++) {
        const sw_derived *item = &node->items[i];
        derivations[i] = (sw_derivation){.kind = kinds[item->id],
                                         .call = item->call,
                                         .inputs = sw_columns_of(planner, item->inputs),
                                         .input_count = item->inputs.count,
                                         .outputs = item->output_count};
    }
    sw_derive_spec *spec = &((derive *)op)->spec;
    *spec = (sw_derive_spec){
        .derivations = derivations, .count = node->count, .columns = op->inputs[0]->columns.count};
    spec->kept = sw_give_needed(planner, op, &spec->kept_count);
    return planner->builder.status == SPILL_OK;
}

/* The derivations share each morsel, so only their cursors add up. Holistic calls with the same
 * frame share those too, and take their batches from a reservation. */
static sw_memory_need need(const sw_operator *op, size_t threads)
{
    const sw_derive_spec *spec = &((const derive *)op)->spec;
    size_t depth = sw_stream_depth(threads);
    sw_memory_need own = {.giving = {.morsels = depth + SW_CURSOR_MORSELS + threads,
                                     .bytes = sw_derive_cursors(spec) * CURSOR_BYTES}};
    for (size_t i = 0; i < spec->count; i++) {
        own.giving.bytes += spec->derivations[i].kind->least_bytes;
        if (spec->derivations[i].kind->sorts)
            own.brief.morsels = SORTING_STREAMS * depth + SW_CURSOR_MORSELS;
    }
    return own;
}

static void explain(const sw_operator *op, sw_printer *p)
{
    const sw_derive_spec *spec = &((const derive *)op)->spec;
    for (const sw_derivation *d = spec->derivations; d < spec->derivations + spec->count; d++)
        sw_explain_call(p, d->call, d->kind->strategy, d->kind->holding);
}

static spill_status open(sw_operator *op, sw_job *job, sw_stream **out, spill_error *err)
{
    sw_stream *input;
    sw_source *source;
    SPILL_TRY(sw_operator_open(op->inputs[0], job, &input, err));
    SPILL_TRY(sw_derive_create(job, input, &((derive *)op)->spec, &source, err));
    return sw_stream_create(job, source, out, err);
}

const sw_operator_class sw_derive_operator = {.name = "derive",
                                              .size = sizeof(derive),
                                              .plan = plan,
                                              .need = need,
                                              .explain = explain,
                                              .open = open};
