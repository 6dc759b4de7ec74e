/* The budget has two parts. *Transit* is for pieces in flight: their number is bounded, so the size
 * of a piece follows from it. The rest is *holdable*, by sorts and stores, which spill to fit.
 * A sort takes in all its rows before it gives any, so only the operators from one sort to the
 * next, a *phase*, are at work together, and each phase has the whole budget. The reader and the
 * writer get allowances of their own, which are one and the same if a sort stands between them. */
#include "plan/passes.h"

#define GOOD_PIECE_BYTES (128 * SPILL_KIB) /* Threads give way before pieces get smaller. */
#define GOOD_VECTOR_BYTES (16 * SPILL_KIB) /* Holders give way to pieces with many columns. */
#define MIN_PIECE_BYTES (32 * SPILL_KIB)
#define MAX_PIECE_BYTES (8 * SPILL_MIB)
#define MAX_LEXICON_BYTES (16 * SPILL_MIB)
#define STACK_IN_USE (192 * SPILL_KIB)
enum { BLOCK_ROWS = 16384, COLUMN_OVERHEAD = 200, CALL_OVERHEAD = 24 * 1024 };

/* In pieces: a running task's own memory, and what a window's cursors hold of spilled blocks. */
enum { TASK_PIECES = 5, CURSOR_PIECES = 6 };

/* In streams: what a derivation has at work while it sorts, which only one does at a time. */
enum { SORTING_STREAMS = 3 };

/* A sort that keeps this few rows needs almost no room. */
enum { SMALL_LIMIT = 1000 };
/* Beside 1 for a window or a table function and 2 for a sort. */
enum { THINNING_WEIGHT = 8 };

static size_t depth_for(size_t threads)
{
    return threads == 1 ? 2 : 2 * threads + 2;
}

/* The most pieces that any phase has in flight. */
static size_t transit_pieces(const sw_plan *plan, size_t threads)
{
    size_t depth = depth_for(threads), most = 0, pieces = 2 * depth; /* Text, and its columns. */
    size_t sorting = 0;
    for (const sw_operator *op = plan->operators; op < plan->operators + plan->operator_count;
         op++) {
        if (op->kind == SW_OP_SORT) {
            most = spill_max(most, pieces + sorting + depth + depth / 2 +
                                       2); /* Chunks, and a run being written. */
            pieces = depth;
            sorting = 0;
        } else if (op->kind == SW_OP_DERIVE) {
            pieces += depth + CURSOR_PIECES + threads;
            sorting =
                op->derivation.kind->sorts ? SORTING_STREAMS * depth + CURSOR_PIECES : sorting;
        } else if (op->kind == SW_OP_WINDOW) {
            pieces += depth + CURSOR_PIECES + threads;
        } else if (op->kind == SW_OP_TABLE) {
            pieces += depth + (op->table.function->take ? 1 : 3) * CURSOR_PIECES;
        } else if (op->kind != SW_OP_PROJECT) {
            pieces += depth;
        }
    }
    return spill_max(most, pieces + sorting + depth) +
           threads * TASK_PIECES; /* Output is text again. */
}

static size_t fixed_bytes(const sw_plan *plan, size_t threads)
{
    size_t most_calls = 0;
    for (const sw_operator *op = plan->operators; op < plan->operators + plan->operator_count; op++)
        if (op->kind == SW_OP_WINDOW)
            most_calls = spill_max(most_calls, op->window.call_count);
    return threads * (SPILL_CODEC_BYTES + STACK_IN_USE) + most_calls * CALL_OVERHEAD;
}

static size_t allowance_for(sw_appetite appetite, size_t columns, size_t threads, size_t usable)
{
    return spill_min(appetite.fixed + appetite.per_column * columns + appetite.per_thread * threads,
                     spill_min(usable / 5, usable / 12 + 4 * SPILL_MIB));
}

static size_t leaves_of(sw_type type)
{
    return type.shape ? type.shape->leaves : 1;
}

/* What the reader and the writer need whatever the cap, beside their allowances. */
static size_t format_bytes(const sw_plan *plan, sw_appetite writer)
{
    const sw_query *query = plan->query;
    size_t read = 0, written = 0;
    for (size_t i = 0; i < plan->scan.count; i++)
        read += leaves_of(query->table->columns[plan->scan.columns[i]].type);
    for (size_t i = 0; i < query->output_count; i++)
        written += leaves_of(query->outputs[i].type);
    return read * query->table->appetite.least_per_leaf + written * writer.least_per_leaf;
}

static bool reads_strings(const sw_plan *plan)
{
    for (size_t i = 0; i < plan->scan.count; i++)
        if (sw_type_kind(plan->query->table->columns[plan->scan.columns[i]].type) == SPILL_STRING)
            return true;
    return false;
}

static bool has_sort(const sw_plan *plan)
{
    for (size_t i = 0; i < plan->operator_count; i++)
        if (plan->operators[i].kind == SW_OP_SORT)
            return true;
    return false;
}

/* Leaves `piece_bytes` at 0 if the memory is too little for any. */
static sw_sizes sizes_for(const sw_plan *plan, sw_appetite writer, size_t memory, size_t threads)
{
    sw_sizes sizes = {.threads = threads, .depth = depth_for(threads), .block_rows = BLOCK_ROWS};
    size_t usable = memory - memory / 16; /* The last sixteenth makes the budget "tight". */
    usable -= spill_min(usable, fixed_bytes(plan, threads) + format_bytes(plan, writer));
    sizes.lexicon_bytes = reads_strings(plan) ? spill_min(usable / 48, MAX_LEXICON_BYTES) : 0;
    usable -= sizes.lexicon_bytes;
    sizes.reading = allowance_for(plan->query->table->appetite, plan->scan.count, threads, usable);
    sizes.writing = allowance_for(writer, plan->query->output_count, threads, usable);
    usable -=
        has_sort(plan) ? spill_max(sizes.reading, sizes.writing) : sizes.reading + sizes.writing;
    size_t pieces = transit_pieces(plan, threads), overhead = plan->most_columns * COLUMN_OVERHEAD;
    size_t wanted =
        spill_max(usable / 5 + 8 * SPILL_MIB, pieces * plan->most_columns * GOOD_VECTOR_BYTES);
    size_t transit = spill_min(usable / 2, wanted + pieces * overhead);
    sizes.piece_bytes =
        spill_min(transit / pieces - spill_min(transit / pieces, overhead), MAX_PIECE_BYTES);
    sizes.io_bytes = spill_clamp(sizes.piece_bytes / 4, 4 * SPILL_KIB, SPILL_MIB) /
                     SPILL_ALIGNMENT * SPILL_ALIGNMENT;
    sizes.holdable = usable - spill_min(usable, pieces * (sizes.piece_bytes + overhead));
    return sizes;
}

static bool holds_little(const sw_operator *op)
{
    return op->sort.ordering.limit <= SMALL_LIMIT;
}

/* Shares a phase's allowance among its windows and the sort that ends it, if any. */
static void share_phase(sw_operator *draining, sw_operator *first, sw_operator *end,
                        sw_operator *filling)
{
    double total = !filling ? 0 : holds_little(filling) ? 0.5 : 2, for_sort = total;
    for (const sw_operator *op = first; op < end; op++)
        total += op->kind == SW_OP_DERIVE ? op->derivation.kind->weight
                 : op->kind == SW_OP_THIN ? THINNING_WEIGHT
                                          : op->kind == SW_OP_WINDOW || op->kind == SW_OP_TABLE;
    for (sw_operator *op = first; op < end; op++) {
        if (op->kind == SW_OP_WINDOW)
            op->window.fraction = 0.9 / total; /* The rest is for block summaries. */
        else if (op->kind == SW_OP_TABLE)
            op->table.fraction = 1 / total;
        else if (op->kind == SW_OP_THIN)
            op->thinning.fraction = THINNING_WEIGHT / total;
        else if (op->kind == SW_OP_DERIVE)
            op->derivation.fraction = op->derivation.kind->weight / total;
    }
    if (filling)
        filling->sort.fill_fraction = for_sort / total;
    if (draining)
        draining->sort.drain_fraction = total == 0 ? 1 : for_sort > 1 ? 0.5 : 0.75;
}

static void share_holdable(sw_plan *plan)
{
    sw_operator *draining = NULL, *first = plan->operators,
                *end = plan->operators + plan->operator_count;
    for (sw_operator *op = first; op < end; op++) {
        if (op->kind == SW_OP_SORT) {
            share_phase(draining, first, op, op);
            draining = op;
            first = op + 1;
        }
    }
    share_phase(draining, first, end, NULL);
}

spill_status sw_divide_budget(sw_plan *plan, const sw_resources *resources, spill_error *err)
{
    share_holdable(plan);
    size_t least = spill_max(MIN_PIECE_BYTES, plan->most_columns * COLUMN_OVERHEAD);
    size_t threads = resources->threads;
    while (threads > 1 &&
           sizes_for(plan, resources->writer, resources->memory, threads).piece_bytes <
               spill_max(GOOD_PIECE_BYTES, 2 * least))
        threads--;
    plan->sizes = sizes_for(plan, resources->writer, resources->memory, threads);
    if (plan->sizes.piece_bytes >= least)
        return SPILL_OK;
    size_t enough = resources->memory + SPILL_MIB;
    while (sizes_for(plan, resources->writer, enough, 1).piece_bytes <
           spill_min(least, MAX_PIECE_BYTES))
        enough += enough / 16;
    if (plan->sizes.piece_bytes == MAX_PIECE_BYTES)
        return SPILL_OK;
    return spill_fail(
        err, SPILL_NO_MEMORY,
        "this query, with its %zu columns and %zu operators, needs --memory %zuMiB or more",
        plan->most_columns, plan->operator_count, (enough + resources->overhead) / SPILL_MIB + 1);
}
