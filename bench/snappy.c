/* Spillway's Snappy beside the library, on pages of the kinds that Parquet has, on one core.
 * Both decoders read what the library wrote. Each figure is the best of many rounds. */
#include "format/parquet/snappy.h"
#include "spill/hash.h"
#include "spill/pool.h"

#include <inttypes.h>
#include <snappy-c.h>
#include <stdio.h>
#include <stdlib.h>

enum { PAGE = 256 * 1024, PAGES = 16, ROUNDS = 10, LONGEST_VALUE = 200 };

typedef enum { RISING, SHUFFLED, PRICES, WORDS, URLS, HASHES, KINDS } page_kind;

static uint64_t pick(uint64_t row, uint64_t salt)
{
    return spill_hash_word(spill_hash_word(salt, row), 0);
}

static int print_text(char *to, page_kind kind, uint64_t row)
{
    if (kind == URLS)
        return sprintf(to, "https://example.org/shop/%" PRIu64 "/offer?id=%" PRIu64,
                       pick(row, 1) % 300, pick(row, 2) % 1000000);
    if (kind == HASHES)
        return sprintf(to, "order-%020" PRIu64 "-%016" PRIx64 "%016" PRIx64, row, pick(row, 1),
                       pick(row, 2));
    int length = 0;
    for (uint64_t w = 0; w < 8; w++) { /* Some words are far more common than others. */
        uint64_t word = pick(pick(row, w) % (1 + pick(row, w + 8) % 3000), 0);
        for (uint64_t letters = 2 + word % 8; letters--; word /= 26)
            to[length++] = (char)('a' + word / 8 % 26);
        to[length++] = ' ';
    }
    return length;
}

/* In Parquet's plain encoding. */
static char *put_value(char *to, page_kind kind, uint64_t row)
{
    if (kind >= WORDS) {
        int length = print_text(to + sizeof length, kind, row);
        return (char *)mempcpy(to, &length, sizeof length) + length;
    }
    if (kind == PRICES)
        return mempcpy(to, &(double){(double)(pick(row, 0) % 100000) / 100}, sizeof(double));
    uint64_t value = kind == RISING ? row : pick(row, 0) % 20000000;
    return mempcpy(to, &value, sizeof value);
}

static void require(bool holds)
{
    if (!holds) {
        fputs("a page could not be encoded or decoded\n", stderr);
        exit(1);
    }
}

/* Lowers `*best` to the time since `start`, and returns the present. */
static uint64_t note_time(uint64_t *best, uint64_t start)
{
    uint64_t end = spill_nanoseconds();
    *best = !*best || end - start < *best ? end - start : *best;
    return end;
}

static void measure(spill_budget *budget, page_kind kind, const char *name)
{
    enum { LIBRARY_ENCODES, SPILLWAY_ENCODES, LIBRARY_DECODES, SPILLWAY_DECODES, STEPS };
    static char plain[PAGES * PAGE + LONGEST_VALUE + SPILL_PADDING], packed[2 * PAGE],
        back[PAGE + SPILL_PADDING];
    uint64_t row = 0, best[STEPS][PAGES] = {0};
    for (char *to = plain; to < plain + (size_t)PAGES * PAGE;)
        to = put_value(to, kind, row++);
    spill_bytes own = {.budget = budget};
    size_t size = 0;
    for (size_t turn = 0; turn < (size_t)ROUNDS * PAGES;
         turn++) { /* In turn, so that no branch is learnt. */
        size_t p = turn % PAGES, made = PAGE;
        const char *page = plain + p * PAGE;
        spill_error err;
        size = sizeof packed;
        own.size = 0;
        uint64_t start = spill_nanoseconds();
        require(snappy_compress(page, PAGE, packed, &size) == SNAPPY_OK);
        start = note_time(&best[LIBRARY_ENCODES][p], start);
        require(pq_snappy_encode(kind <= SHUFFLED ? PQ_SNAPPY_INTEGERS : PQ_SNAPPY_SPARSE, page,
                                 PAGE, PAGE / sizeof(int64_t), &own, &err) == SPILL_OK);
        start = note_time(&best[SPILLWAY_ENCODES][p], start);
        require(snappy_uncompress(packed, size, back, &made) == SNAPPY_OK);
        start = note_time(&best[LIBRARY_DECODES][p], start);
        require(pq_snappy_decode((uint8_t *)packed, size, (uint8_t *)back, PAGE));
        note_time(&best[SPILLWAY_DECODES][p], start);
    }
    double speeds[STEPS];
    for (size_t step = 0; step < STEPS; step++) {
        uint64_t total = 0;
        for (size_t p = 0; p < PAGES; p++)
            total += best[step][p];
        speeds[step] = 1e3 * PAGES * PAGE / (double)total;
    }
    printf("| %s | %.0f | %.0f | %.0f (%.2f) | %.0f (%.2f) |\n", name, speeds[LIBRARY_DECODES],
           speeds[SPILLWAY_DECODES], speeds[LIBRARY_ENCODES], (double)size / PAGE,
           speeds[SPILLWAY_ENCODES], (double)own.size / PAGE);
    spill_buffer_release(own.buffer);
}

int main(int count, char **arguments)
{
    if (count > 1) {
        puts("Compares Spillway's Snappy encoder and decoder with the library's. No options.");
        return strcmp(arguments[1], "--help") ? 2 : 0;
    }
    static const char *const names[KINDS] = {
        "rising BIGINT", "shuffled BIGINT", "prices as DOUBLE", "words",
        "URLs",          "keys with hashes"};
    spill_budget *budget;
    require(spill_budget_create(16 * SPILL_MIB, NULL, &budget, &(spill_error){0}) == SPILL_OK);
    puts("| page | decoding, MB/s: library | Spillway | encoding (size): library | Spillway |\n| "
         "--- | --: | --: | --: | --: |");
    for (page_kind kind = 0; kind < KINDS; kind++)
        measure(budget, kind, names[kind]);
    spill_budget_destroy(budget);
    return 0;
}
