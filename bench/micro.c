/* The codec, the sort and run files on one core, beside what memory and the disk can do.
 * Each figure is the best of a few rounds. Files go in $TMPDIR, else /var/tmp. */
#include "sort/permutation.h"
#include "spill/hash.h"
#include "spill/run.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { ROWS = 1 << 15, REPEATS = 300, ROUNDS = 3 };
#define COPY_BYTES (256 * SPILL_MIB)
#define DISK_BYTES (1024 * SPILL_MIB)
#define REQUEST_BYTES SPILL_MIB

static spill_error error;

static void require(bool holds)
{
    if (holds)
        return;
    if (*error.message)
        fprintf(stderr, "%s\n", error.message);
    else
        perror("the temporary folder");
    exit(1);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* Lowers `*best` to the time since `start`, and returns the present. */
static double note_time(double *best, double start)
{
    double end = now();
    *best = !*best || end - start < *best ? end - start : *best;
    return end;
}

static void report(const char *what, const char *which, double seconds, size_t bytes)
{
    printf("%-12s %-28s %7.0f MB/s %6.2f ns for 8 bytes\n", what, which,
           (double)bytes / seconds / 1e6, seconds / (double)bytes * 8e9);
}

static void measure_memory(char *memory)
{
    double best = 0;
    for (int round = 0; round < ROUNDS; round++) {
        double start = now();
        memcpy(memory + COPY_BYTES, memory, COPY_BYTES);
        note_time(&best, start);
    }
    report("copy", "memory", best, COPY_BYTES);
}

static spill_block *make_column(spill_budget *budget, spill_kind kind, unsigned bits, bool ascends)
{
    spill_block *block = spill_block_create(budget, ROWS, 1, &error);
    require(block &&
            spill_vector_create(budget, kind, ROWS, false, block->vectors, &error) == SPILL_OK);
    for (int64_t row = 0, value = 0; row < ROWS; row++) {
        value = value * ascends +
                (int64_t)(spill_hash_word(spill_hash_word(0, (uint64_t)row), 0) >> (64 - bits));
        if (kind == SPILL_DOUBLE)
            block->vectors->doubles[row] = (double)value / 100;
        else
            block->vectors->ints[row] = value;
    }
    return block;
}

static void measure_column(spill_context *context, const char *name, spill_block *block,
                           uint32_t *order)
{
    double best[3] = {0};
    spill_bytes record = {.budget = context->budget};
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        spill_block *decoded;
        record.size = 0;
        double start = now();
        require(spill_encode(*context->codecs, &(spill_record_source){.rows = {block, 0, ROWS}},
                             &record, &(uint64_t){0}, &error) == SPILL_OK);
        note_time(&best[0], start);
        spill_buffer *exact = spill_buffer_create(context->budget, record.size, &error);
        require(exact);
        memcpy(exact->data, record.buffer->data, record.size);
        start = now();
        require(spill_decode(*context->codecs, exact, NULL, 0, &decoded, &error) == SPILL_OK);
        start = note_time(&best[1], start);
        require(sw_sort_permutation(context->budget, block->vectors, &(sw_sort_key){0}, 1, ROWS,
                                    order, &error) == SPILL_OK);
        note_time(&best[2], start);
        spill_block_release(decoded);
        spill_buffer_release(exact);
    }
    static const char *const steps[] = {"encode", "decode", "sort"};
    for (size_t i = 0; i < SPILL_COUNT(steps); i++)
        report(steps[i], name, best[i], ROWS * sizeof(int64_t));
    printf("%-12s %-28s %7.2f bytes for 8\n", "size", name, (double)record.size / ROWS);
    spill_buffer_release(record.buffer);
    spill_block_release(block);
}

/* One direct request at a time, with nothing of ours between. */
static void measure_disk(char *memory)
{
    double best[2] = {0};
    for (int round = 0; round < ROUNDS; round++) {
        const char *folder = getenv("TMPDIR");
        int file = open(folder ? folder : "/var/tmp", O_TMPFILE | O_RDWR | O_DIRECT, 0600);
        require(file >= 0);
        for (int reads = 0; reads < 2; reads++) {
            double start = now();
            for (off_t at = 0; at < (off_t)DISK_BYTES; at += REQUEST_BYTES)
                require((reads ? pread(file, memory, REQUEST_BYTES, at)
                               : pwrite(file, memory, REQUEST_BYTES, at)) == REQUEST_BYTES);
            note_time(&best[reads], start);
        }
        close(file);
    }
    report("write", "the disk, directly", best[0], DISK_BYTES);
    report("read", "the disk, directly", best[1], DISK_BYTES);
}

static void measure_runs(spill_context *context, char *memory)
{
    double best[2] = {0};
    for (int round = 0; round < ROUNDS; round++) {
        spill_run *run;
        spill_reader *reader;
        double start = now();
        require(spill_run_create(context, REQUEST_BYTES, &run, &error) == SPILL_OK);
        for (size_t at = 0; at < DISK_BYTES; at += REQUEST_BYTES)
            require(spill_run_append(run, memory, REQUEST_BYTES, &error) == SPILL_OK);
        require(spill_run_finish(run, &error) == SPILL_OK);
        start = note_time(&best[0], start);
        require(spill_reader_open(run, REQUEST_BYTES, &reader, &error) == SPILL_OK);
        for (size_t at = 0; at < DISK_BYTES; at += REQUEST_BYTES)
            require(spill_reader_read(reader, at, memory, REQUEST_BYTES, &error) == SPILL_OK);
        note_time(&best[1], start);
        spill_reader_close(reader);
        spill_run_destroy(run);
    }
    const char *path = spill_disk_statistics(context->disk)->uses_ring ? "a run, by io_uring"
                                                                       : "a run, by the page cache";
    report("write", path, best[0], DISK_BYTES);
    report("read", path, best[1], DISK_BYTES);
}

int main(int count, char **arguments)
{
    if (count > 1) {
        puts("Measures the codec, the sort and run files, beside memory and the disk. No options.");
        return strcmp(arguments[1], "--help") ? 2 : 0;
    }
    spill_budget *budget;
    require(spill_budget_create(3 * COPY_BYTES, NULL, &budget, &error) == SPILL_OK);
    char *memory = spill_alloc_pages(budget, 2 * COPY_BYTES, &error);
    require(memory);
    memset(memory, 1, 2 * COPY_BYTES);
    measure_memory(memory);
    measure_disk(memory);
    static const spill_io_mode modes[] = {SPILL_IO_AUTO, SPILL_IO_SYNC};
    for (size_t i = 0; i < SPILL_COUNT(modes); i++) {
        spill_context *context;
        require(spill_context_create(budget, &(spill_options){.disk.mode = modes[i]}, &context,
                                     &error) == SPILL_OK);
        measure_runs(context, memory);
        if (modes[i] == SPILL_IO_SYNC) {
            uint32_t *order = (uint32_t *)(void *)memory;
            measure_column(context, "random 30-bit integers",
                           make_column(budget, SPILL_INT64, 30, false), order);
            measure_column(context, "rising integers", make_column(budget, SPILL_INT64, 10, true),
                           order);
            measure_column(context, "prices, as doubles",
                           make_column(budget, SPILL_DOUBLE, 22, false), order);
        }
        spill_context_destroy(context);
    }
    spill_free_pages(budget, memory, 2 * COPY_BYTES);
    spill_budget_destroy(budget);
    return 0;
}
