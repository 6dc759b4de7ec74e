/* libFuzzer's entry, for scripts/fuzz. SPILLWAY_FUZZ names the target. It first adds the seeds that
 * only C can make to the folder `corpus`. */
#include "support/blocks.h"
#include "support/fuzz_targets.h"
#include "support/random_query.h"
#include "support/random_table.h"

enum { SEEDS = 200 };

static const fuzz_target *target;

static void write_query(FILE *file)
{
    write_random_table(24);
    fputs("SELECT id, ", file);
    random_call(file, "smallest", NULL);
    fputs(" FROM t", file);
}

static void write_record(FILE *file)
{
    spill_context *context = open_context((spill_options){0});
    size_t rows = 1 + random_below(300);
    spill_block *block =
        must(spill_block_create(context->budget, rows, 1 + random_below(2), &test_error));
    for (size_t c = 0; c < block->columns; c++)
        block->vectors[c] = random_vector(context->budget, random_below(SPILL_STRING + 1), rows);
    spill_bytes record = {.budget = context->budget};
    uint64_t plain = 0;
    assert_ok(spill_encode(*context->codecs,
                           &(spill_record_source){.compresses = true, .rows = {block, 0, rows}},
                           &record, &plain, &test_error));
    fwrite(record.buffer->data, 1, record.size, file);
    spill_buffer_release(record.buffer);
    spill_block_release(block);
    close_context(context);
}

int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    (void)count, (void)arguments;
    if (!(target = find_fuzz_target(getenv("SPILLWAY_FUZZ")))) {
        fputs("set SPILLWAY_FUZZ to sql, csv, jsonl, parquet, delta or codec\n", stderr);
        exit(2);
    }
    void (*write_seed)(FILE *) = strcmp(target->name, "sql") == 0     ? write_query
                                 : strcmp(target->name, "codec") == 0 ? write_record
                                                                      : NULL;
    for (uint64_t seed = 0; write_seed && seed < SEEDS; seed++) {
        seed_random(seed);
        FILE *file = must(fopen(text_of("corpus/made-%d", (int)seed), "w"));
        write_seed(file);
        fclose(file);
    }
    remove("t.csv");
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    target->run(data, size);
    return 0;
}
