/* exec/job.h: what the operators of one running query share. Only the driver changes it. */
#ifndef SW_JOB_H
#define SW_JOB_H

#include "spill/context.h"

/* A plan has about this many morsels in flight, so a row may take one part in as many of the
 * budget. */
enum { SW_ROWS_IN_FLIGHT = 24 };

enum { SW_MOST_OPEN_FOLDERS = 64 };

/* The memory that a reader or a writer can use beyond its morsels. It must work with less. */
typedef struct {
    size_t fixed, per_column, per_thread;
    size_t least_per_leaf; /* But not without this too, for each column or part of a nested one. */
    size_t per_spare_thread; /* For each thread beyond the number of columns. */
} sw_memory_request;

static inline sw_memory_request sw_larger_request(sw_memory_request a, sw_memory_request b)
{
    return (sw_memory_request){.fixed = spill_max(a.fixed, b.fixed),
                               .per_column = spill_max(a.per_column, b.per_column),
                               .per_thread = spill_max(a.per_thread, b.per_thread),
                               .least_per_leaf = spill_max(a.least_per_leaf, b.least_per_leaf),
                               .per_spare_thread =
                                   spill_max(a.per_spare_thread, b.per_spare_thread)};
}

/* How the planner divided the budget. */
typedef struct {
    size_t threads;
    size_t depth;            /* Morsels that a stream keeps in flight. */
    size_t morsel_bytes;     /* The most that a morsel should hold; one row may exceed it. */
    size_t block_rows;       /* The most rows in a morsel where cache matters more than memory. */
    size_t io_bytes;         /* Of one request to the disk, at most. */
    size_t operator_memory;  /* The limit of all reservations: see spill/reservation.h. */
    size_t reading, writing; /* For a format's own buffers, as far as its memory request goes. */
    size_t string_dictionary_bytes;
    uint64_t first_position; /* Where stores start counting. */
} sw_sizes;

typedef struct {
    uint64_t rows_in, rows_out;
    uint64_t sorts, merge_passes;
    uint64_t largest_partition_rows;
} sw_counters;

/* How far the current phase has come, in any unit; `total` is 0 if unknown. */
typedef struct {
    const char *name;
    uint64_t rows;
    uint64_t done, total;
} sw_phase;

/* What one operator has cost. It must outlive the streams, stores and tasks made under it. */
typedef struct {
    spill_account account;
    _Atomic uint64_t rows;
    spill_meter nanoseconds; /* Of work, added up over all threads. */
    double share;            /* The furthest that any of its phases has come, from 0 to 1. */
} sw_profile;

typedef struct {
    spill_context *spill;
    spill_budget *budget;
    sw_sizes sizes;
    size_t largest_row;  /* In any block so far that was larger than a morsel. */
    size_t open_folders; /* Of the output, whose rows may come in any order: see sort/cluster.h. */
    sw_counters counters;
    sw_phase phase;
    sw_profile *profile; /* The one that the driver is working for, if any. */
    uint64_t entered_at;
} sw_job;

/* Makes `profile`, which may be NULL, the one that pays for the driver's time and for any stream,
 * reservation, run or task that it makes. Returns the one before, for the caller to restore. */
sw_profile *sw_job_enter(sw_job *job, sw_profile *profile);

/* Sets the job's phase, which the current profile's operator is in. */
void sw_job_set_phase(sw_job *job, sw_phase phase);

/* Lowers the limit of the reservations, since rows this long take more pipeline memory than was
 * planned. */
void sw_job_note_long_row(sw_job *job, size_t bytes);

#endif
