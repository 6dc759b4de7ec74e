/* support/testing.h: cmocka, seeded random numbers, and a scratch folder for each test. */
#ifndef TESTS_TESTING_H
#define TESTS_TESTING_H

#include "spill/base.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* Holds the message of the last failed call that was given `&test_error`. */
extern spill_error test_error;

#define assert_ok(call) check_ok(call, __FILE__, __LINE__)
#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)
void check_ok(spill_status status, const char *file, int line);
void check_contains(const char *text, const char *part, const char *file, int line);

/* Fails the test if `memory` is NULL. */
void *must(void *memory) __attribute__((returns_nonnull));

void seed_random(uint64_t seed);
uint64_t random_bits(void);
size_t random_below(size_t limit);
bool one_in(size_t odds);
#define RANDOM_OF(array) ((array)[random_below(SPILL_COUNT(array))])

/* A test that starts in an empty working folder, which is removed after it. */
#define in_scratch(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)
int enter_scratch(void **state);
int leave_scratch(void **state);

/* These make the folders that the path needs. */
void write_file(const char *path, const char *text);
void write_bytes(const char *path, const void *data, size_t size);
void copy_file(const char *from, const char *to);

/* The caller frees it. NULL if there is no such file. */
char *read_file(const char *path);
char *read_bytes(const char *path, size_t *size);

void assert_holds(const char *path, const char *expected);

/* Every file beneath a folder, in name order, one on a line. Valid until the next call. */
const char *files_in(const char *folder);

void remove_tree(const char *path);

/* Formats into one of a few buffers that are used in turn. */
const char *text_of(const char *format, ...) SPILL_PRINTF(1, 2);

size_t count_entries(const char *folder);

#endif
