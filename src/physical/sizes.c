/* After what is fixed, the budget has two parts. *Pipeline memory* is for morsels in flight: their
 * number is bounded, so the size of a morsel follows from it. The rest is *operator memory*, which
 * sorts, stores and hash tables share by reservation. The reader and the writer get buffers of
 * their own, which are one and the same memory if a sort stands between them. */
#include "physical/sizes.h"
#include <math.h>

/* Handing out a smaller morsel costs too much of its time, so even a second thread gives way. */
#define GOOD_MORSEL_BYTES (128 * SPILL_KIB)
/* The same for each column, so operator memory gives way to morsels with many columns. */
#define GOOD_VECTOR_BYTES (16 * SPILL_KIB)
/* A merge cuts about a morsel at a time from all the chunks in memory, each about a morsel itself.
 * So its segments shrink with the square of a morsel. Further threads give way before segments get
 * smaller than this, in all and for each column. */
#define GOOD_SEGMENT_BYTES (5 * SPILL_KIB)
enum { GOOD_SEGMENT_BYTES_PER_COLUMN = 512 };
enum { SORTED_COLUMNS = 16 }; /* Wider rows are seldom sorted whole: see materialize_late.c. */
#define AMPLE_MORSEL_BYTES (3 * SPILL_MIB) /* Few jobs hold enough rows to need more. */
#define MIN_MORSEL_BYTES (32 * SPILL_KIB)
#define MAX_MORSEL_BYTES (8 * SPILL_MIB) /* Larger ones gain nothing, and leave the cache. */
#define STACK_IN_USE (192 * SPILL_KIB)   /* What a thread touches of its stack. */
enum { BLOCK_ROWS = 16384 };             /* A few 8-byte columns then fit the second cache. */
enum { COLUMN_OVERHEAD = 200 };          /* A vector, and its buffer's header and padding. */

/* Each of these takes one part in so many of what is left. A pipeline or a format also gets a base
 * amount, since a small cap would otherwise leave it too little to be fast. */
enum { STRING_DICTIONARY_PARTS = 48, PIPELINE_PARTS = 5, FORMAT_PARTS = 12 };
#define PIPELINE_BASE (8 * SPILL_MIB)
#define FORMAT_BASE (4 * SPILL_MIB)
#define THREADS_BASE (32 * SPILL_MIB) /* For more threads. With more, they would cause spills. */

/* Their limits, which leave the most to the operators. */
#define MAX_STRING_DICTIONARY_BYTES (16 * SPILL_MIB)
enum { LONG_VECTOR_PARTS = 3, MOST_PIPELINE_PARTS = 2, MOST_FORMAT_PARTS = 5 };

/* A run being written has this many buffers, which together count as one morsel. */
enum { REQUESTS_IN_MORSEL = 4 };
#define MAX_REQUEST_BYTES SPILL_MIB

/* The search for a cap that is enough overshoots by at most one part in this many. */
enum { SEARCH_PARTS = 16 };

static size_t format_memory(sw_memory_request request, size_t columns, size_t threads,
                            size_t usable)
{
    size_t spare_threads = threads - spill_min(columns, threads);
    return spill_min(request.fixed + request.per_column * columns + request.per_thread * threads +
                         request.per_spare_thread * spare_threads,
                     spill_min(usable / MOST_FORMAT_PARTS, usable / FORMAT_PARTS + FORMAT_BASE));
}

/* The least morsel that is worth another thread. */
static size_t good_morsel(const sw_demand *demand, size_t memory, size_t threads)
{
    size_t least = spill_max(GOOD_MORSEL_BYTES, 2 * demand->most_columns * COLUMN_OVERHEAD);
    if (threads <= 2)
        return least;
    size_t segment = spill_max(GOOD_SEGMENT_BYTES, spill_min(demand->most_columns, SORTED_COLUMNS) *
                                                       GOOD_SEGMENT_BYTES_PER_COLUMN);
    size_t held = memory / 2; /* About what is left for the chunks. */
    return spill_max(spill_min((size_t)sqrt((double)segment * (double)held), AMPLE_MORSEL_BYTES),
                     least);
}

/* Leaves `morsel_bytes` at 0 if the memory is too little for any. */
static sw_sizes sizes_for(const struct sw_plan *plan, sw_memory_request writer, size_t memory,
                          size_t threads)
{
    sw_sizes sizes = {
        .threads = threads, .depth = sw_stream_depth(threads), .block_rows = BLOCK_ROWS};
    sw_demand demand = sw_demand_of(plan, writer, threads);
    size_t usable = memory - memory / SPILL_HEADROOM_PARTS;
    usable -= spill_min(usable, threads * (SPILL_CODEC_BYTES + STACK_IN_USE) + demand.fixed_bytes);
    sizes.string_dictionary_bytes =
        demand.reads_strings
            ? spill_min(usable / STRING_DICTIONARY_PARTS, MAX_STRING_DICTIONARY_BYTES)
            : 0;
    usable -= sizes.string_dictionary_bytes;
    sizes.reading =
        format_memory(demand.reader, demand.read_columns, threads, usable / demand.readers);
    sizes.writing = format_memory(writer, demand.written_columns, threads, usable);
    usable -= demand.reads_while_writing ? demand.readers * sizes.reading + sizes.writing
                                         : spill_max(demand.readers * sizes.reading, sizes.writing);
    size_t morsels = demand.morsels, overhead = demand.most_columns * COLUMN_OVERHEAD;
    /* Longer vectors and more threads get only a part of the memory, unless the morsels would be
     * too small. */
    size_t for_threads = spill_min(morsels * good_morsel(&demand, memory, threads),
                                   usable / PIPELINE_PARTS + THREADS_BASE);
    size_t good = spill_max(morsels * demand.most_columns * GOOD_VECTOR_BYTES, for_threads);
    size_t for_columns =
        spill_min(good, spill_max(usable / LONG_VECTOR_PARTS,
                                  morsels * spill_max(GOOD_MORSEL_BYTES, 2 * overhead)));
    size_t wanted = spill_max(usable / PIPELINE_PARTS + PIPELINE_BASE, for_columns);
    size_t pipeline_memory = spill_min(usable / MOST_PIPELINE_PARTS, wanted + morsels * overhead);
    sizes.morsel_bytes =
        spill_min(pipeline_memory / morsels - spill_min(pipeline_memory / morsels, overhead),
                  MAX_MORSEL_BYTES);
    sizes.io_bytes =
        spill_clamp(sizes.morsel_bytes / REQUESTS_IN_MORSEL, SPILL_ALIGNMENT, MAX_REQUEST_BYTES) /
        SPILL_ALIGNMENT * SPILL_ALIGNMENT;
    sizes.operator_memory = usable - spill_min(usable, morsels * (sizes.morsel_bytes + overhead));
    return sizes;
}

spill_status sw_choose_sizes(const struct sw_plan *plan, const sw_resources *resources,
                             sw_sizes *out, spill_error *err)
{
    sw_demand demand = sw_demand_of(plan, resources->writer, 1);
    size_t least = spill_max(MIN_MORSEL_BYTES, demand.most_columns * COLUMN_OVERHEAD);
    size_t threads = resources->threads;
    while (threads > 1 &&
           sizes_for(plan, resources->writer, resources->memory, threads).morsel_bytes <
               good_morsel(&demand, resources->memory, threads))
        threads--;
    *out = sizes_for(plan, resources->writer, resources->memory, threads);
    if (out->morsel_bytes >= least)
        return SPILL_OK;
    size_t enough = resources->memory + SPILL_MIB;
    while (sizes_for(plan, resources->writer, enough, 1).morsel_bytes <
           spill_min(least, MAX_MORSEL_BYTES))
        enough += enough / SEARCH_PARTS;
    if (out->morsel_bytes == MAX_MORSEL_BYTES)
        return SPILL_OK;
    return spill_fail(
        err, SPILL_NO_MEMORY,
        "this query, with its %zu columns and %zu operators, needs --memory %zuMiB or more",
        demand.most_columns, demand.operators, (enough + resources->overhead) / SPILL_MIB + 1);
}
