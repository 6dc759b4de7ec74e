/* support/fuzz_targets.h: the parsers, each as a function of any bytes. They work in the scratch
 * folder, and abort on a leak or on a message that is empty or holds a control character. */
#ifndef TESTS_FUZZ_TARGETS_H
#define TESTS_FUZZ_TARGETS_H

#include "support/testing.h"

typedef struct {
    const char *name;
    void (*run)(const uint8_t *data, size_t size);
} fuzz_target;

/* sql, csv, jsonl, parquet, delta or codec; NULL for any other. */
const fuzz_target *find_fuzz_target(const char *name);

#endif
