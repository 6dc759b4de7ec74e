/* What was released stays: a change to a function, a layout or a constant fails to compile here.
 * Add lines; never remove or change one. cli/test_install.sh holds the libraries to the header. */
#include "support/testing.h"

#include <spillway.h>

#define HAS_TYPE(value, ...) \
    _Static_assert(__builtin_types_compatible_p(__typeof__(value), __VA_ARGS__), #value)
#define MEMBER(type, name, offset, ...)          \
    HAS_TYPE(((type *)NULL)->name, __VA_ARGS__); \
    _Static_assert(offsetof(type, name) == (offset), #name)

typedef spillway_query query;
typedef spillway_status status;

HAS_TYPE(spillway_version, const char *(void));
HAS_TYPE(spillway_query_create, query *(void));
HAS_TYPE(spillway_query_destroy, void(query *));
HAS_TYPE(spillway_query_set, status(query *, const char *, const char *));
HAS_TYPE(spillway_query_on_progress,
         void(query *, void (*)(void *, const spillway_progress *), void *));
HAS_TYPE(spillway_query_on_warning, void(query *, void (*)(void *, const char *), void *));
HAS_TYPE(spillway_query_cancel_when, void(query *, bool (*)(void *), void *));
HAS_TYPE(spillway_query_run, status(query *, const char *));
HAS_TYPE(spillway_query_analyze, status(query *, const char *, const char **));
HAS_TYPE(spillway_query_explain, status(query *, const char *, const char **));
HAS_TYPE(spillway_query_cancel, void(query *));
HAS_TYPE(spillway_query_error, const char *(const query *));
HAS_TYPE(spillway_query_error_is_internal, bool(const query *));
HAS_TYPE(spillway_query_stats, const char *(const query *));
HAS_TYPE(spillway_query_add_stream, status(query *, const char *, struct ArrowArrayStream *));
HAS_TYPE(spillway_query_stream, status(query *, const char *, struct ArrowArrayStream *));
HAS_TYPE(spillway_query_describe, status(query *, const char *, struct ArrowSchema *));
HAS_TYPE(spillway_query_split, status(query *, const char *, const char **));
HAS_TYPE(spillway_query_first_round,
         status(query *, const char *, const spillway_round_limits *, spillway_round *));
HAS_TYPE(spillway_query_next_round,
         status(query *, const char *, const spillway_text *, size_t, spillway_round *));
HAS_TYPE(spillway_query_set_task, status(query *, spillway_text, struct ArrowArrayStream *));
HAS_TYPE(spillway_query_add_extension, status(query *, const spillway_extension *));
HAS_TYPE(spillway_describe_extension, const spillway_extension *(void));

_Static_assert(SPILLWAY_OK == 0 && SPILLWAY_FAILED == 1 && SPILLWAY_INVALID == 2 &&
                   SPILLWAY_CANCELLED == 3,
               "statuses");
_Static_assert(SPILLWAY_MAX_ARGUMENTS >= 16 && SPILLWAY_MAX_AGGREGATE_STATE >= 256 &&
                   SPILLWAY_MAX_CURSORS >= 8,
               "limits");

MEMBER(spillway_progress, phase, 0, const char *);
MEMBER(spillway_progress, rows, 8, uint64_t);
MEMBER(spillway_progress, fraction, 16, double);
MEMBER(spillway_progress, seconds, 24, double);
MEMBER(spillway_progress, spilled_bytes, 32, uint64_t);
MEMBER(spillway_progress, output_bytes, 40, uint64_t);

/* These three come in arrays, so their sizes are fixed too. */
_Static_assert(sizeof(spillway_value) == 24 && sizeof(spillway_aggregate) == 64 &&
                   sizeof(spillway_table_function) == 64,
               "sizes");
MEMBER(spillway_value, integer, 0, int64_t);
MEMBER(spillway_value, real, 0, double);
MEMBER(spillway_value, text.data, 0, const char *);
MEMBER(spillway_value, text.length, 8, size_t);
MEMBER(spillway_value, decimal.low, 0, uint64_t);
MEMBER(spillway_value, decimal.high, 8, int64_t);
MEMBER(spillway_value, is_null, 16, bool);

MEMBER(spillway_aggregate, name, 0, const char *);
MEMBER(spillway_aggregate, arguments, 8, const char *);
MEMBER(spillway_aggregate, result, 16, const char *);
MEMBER(spillway_aggregate, state_size, 24, size_t);
MEMBER(spillway_aggregate, init, 32, void (*)(void *));
MEMBER(spillway_aggregate, add, 40, void (*)(void *, const spillway_value *));
MEMBER(spillway_aggregate, combine, 48, void (*)(void *, const void *));
MEMBER(spillway_aggregate, finish, 56, bool (*)(const void *, spillway_value *));

MEMBER(spillway_table_function, name, 0, const char *);
MEMBER(spillway_table_function, arguments, 8, const char *);
MEMBER(spillway_table_function, columns, 16, const char *);
MEMBER(spillway_table_function, keeps_columns, 24, bool);
MEMBER(spillway_table_function, keeps_order, 25, bool);
MEMBER(spillway_table_function, state_size, 32, size_t);
MEMBER(spillway_table_function, batch, 40, void (*)(spillway_call *, const spillway_batch *));
MEMBER(spillway_table_function, finish, 48, void (*)(spillway_call *, uint64_t));
MEMBER(spillway_table_function, release, 56, void (*)(void *));

MEMBER(spillway_batch, first, 0, uint64_t);
MEMBER(spillway_batch, end, 8, uint64_t);
MEMBER(spillway_call, state, 0, void *);
MEMBER(spillway_call, argument, 8, spillway_value (*)(const spillway_batch *, uint64_t, size_t));
MEMBER(spillway_call, read, 16, const spillway_batch *(*)(spillway_call *, size_t, uint64_t));
MEMBER(spillway_call, emit, 24,
       bool (*)(spillway_call *, const spillway_batch *, uint64_t, const spillway_value *));
MEMBER(spillway_call, set_error, 32, void (*)(spillway_call *, const char *));

MEMBER(spillway_extension, version, 0, int);
MEMBER(spillway_extension, aggregates, 8, const spillway_aggregate *);
MEMBER(spillway_extension, aggregate_count, 16, size_t);
MEMBER(spillway_extension, table_functions, 24, const spillway_table_function *);
MEMBER(spillway_extension, table_function_count, 32, size_t);

/* cli/test_interface.sh has the options that are also flags. */
static void the_librarys_own_options_and_the_first_extensions_are_still_taken(void **state)
{
    (void)state;
    static const char *const options[][2] = {
        {"whole-process", "true"}, {"numbered-input", "true"},
        {"task", "keys"},          {"task", "part"},
        {"task", "whole"},         {"current-time", "1700000000000000"}};
    static const spillway_extension first = {.version = 1};
    query *q = must(spillway_query_create());
    for (size_t i = 0; i < SPILL_COUNT(options); i++)
        assert_int_equal(spillway_query_set(q, options[i][0], options[i][1]), SPILLWAY_OK);
    assert_int_equal(spillway_query_add_extension(q, &first), SPILLWAY_OK);
    spillway_query_destroy(q);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_librarys_own_options_and_the_first_extensions_are_still_taken)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
