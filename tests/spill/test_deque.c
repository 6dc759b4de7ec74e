#include "spill/deque.h"
#include "support/blocks.h"

#include <errno.h>

enum { STEPS = 20000, MEMORY = 2000 };

/* From nothing to more than the deque's memory. */
static size_t size_of(int64_t tag)
{
    return (size_t)(tag % 17 ? tag % 100 : tag % (2 * MEMORY));
}

static spill_status push(spill_deque *deque, int64_t tag)
{
    spill_buffer *bytes = must(spill_buffer_create(deque->newer.budget, size_of(tag), &test_error));
    memset(bytes->data, (int)(tag % 127), bytes->size);
    spill_status status = spill_deque_push(deque, (spill_deque_record){tag, bytes}, &test_error);
    spill_buffer_release(bytes);
    return status;
}

static void assert_record(spill_deque_record record, int64_t tag)
{
    assert_int_equal(record.tag, tag);
    assert_int_equal(record.bytes->size, size_of(tag));
    for (size_t i = 0; i < record.bytes->size; i += 7)
        assert_int_equal(record.bytes->data[i], tag % 127);
    spill_buffer_release(record.bytes);
}

static void records_come_back_from_both_ends_in_bounded_memory(void **state)
{
    (void)state;
    static int64_t tags[STEPS];
    spill_context *context = open_context((spill_options){0});
    size_t used = spill_budget_used(context->budget), head = 0, tail = 0;
    spill_scratch_space space = {.folder = "."};
    spill_deque deque = {&space, MEMORY, .newer.budget = context->budget};
    seed_random(3);
    for (int64_t step = 0; step < STEPS; step++) {
        bool grows = step / 500 % 2 == 0, newest = one_in(2);
        spill_deque_record record;
        if (one_in(4) != grows) {
            assert_ok(push(&deque, tags[tail++] = step));
            continue;
        }
        assert_ok((newest ? spill_deque_take_newest : spill_deque_take_oldest)(&deque, &record,
                                                                               &test_error));
        if (head == tail)
            assert_null(record.bytes);
        else
            assert_record(record, tags[newest ? --tail : head++]);
        assert_true(spill_budget_used(context->budget) <= used + 2 * SPILL_ALIGNMENT);
    }
    assert_true(space.written > 100 * (uint64_t)MEMORY);
    spill_deque_close(&deque);
    assert_int_equal(space.held, 0);
    close_context(context);
}

static void a_flipped_bit_and_the_spill_limit_are_errors(void **state)
{
    (void)state;
    spill_context *context = open_context((spill_options){0});
    for (uint64_t read = 0; read < 2; read++) {
        spill_faults faults = {SPILL_FAULT_FLIP, read, .error = EIO};
        spill_scratch_space space = {".", 200, .faults = &faults};
        spill_deque deque = {&space, .newer.budget = context->budget};
        spill_deque_record record;
        assert_ok(push(&deque, 99));
        assert_int_equal(spill_deque_take_oldest(&deque, &record, &test_error), SPILL_IO);
        assert_contains(test_error.message, "damaged");
        spill_buffer_release(record.bytes);
        assert_int_equal(push(&deque, 99), SPILL_IO);
        assert_contains(test_error.message, "--spill-limit");
        spill_deque_close(&deque);
    }
    close_context(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        in_scratch(records_come_back_from_both_ends_in_bounded_memory),
        in_scratch(a_flipped_bit_and_the_spill_limit_are_errors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
