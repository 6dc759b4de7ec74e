#include "spill/budget.h"
#include "support/testing.h"

#include <errno.h>

static spill_budget *open_budget(size_t limit, spill_faults *faults)
{
    spill_budget *budget;
    assert_ok(spill_budget_create(limit, faults, &budget, &test_error));
    return budget;
}

static void an_allocation_past_the_limit_is_refused_with_a_reason(void **state)
{
    (void)state;
    spill_budget *budget = open_budget(SPILL_MIB, NULL);
    void *first = must(spill_alloc(budget, 700 * SPILL_KIB, &test_error));
    assert_null(spill_alloc(budget, 700 * SPILL_KIB, &test_error));
    assert_contains(test_error.message, "the cap refused 700 KiB");
    assert_null(spill_alloc(budget, SIZE_MAX, &test_error));
    spill_free(first);
    assert_int_equal(spill_budget_used(budget), 0);
    spill_budget_destroy(budget);
}

static void memory_freed_in_scattered_pieces_serves_one_large_request(void **state)
{
    (void)state;
    enum { COUNT = 100 };
    spill_budget *budget = open_budget(8 * SPILL_MIB, NULL);
    void *pieces[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        pieces[i] = must(spill_alloc(budget, 60 * SPILL_KIB, &test_error));
    for (size_t i = 0; i < COUNT; i += 2)
        spill_free(pieces[i]);
    spill_free(must(spill_alloc(budget, 4 * SPILL_MIB, &test_error)));
    for (size_t i = 1; i < COUNT; i += 2)
        spill_free(pieces[i]);
    assert_true(spill_budget_peak(budget) <= 8 * SPILL_MIB);
    spill_budget_destroy(budget);
}

static void small_runs_of_pages_merge_to_serve_a_request_for_everything(void **state)
{
    (void)state;
    enum { COUNT = 3000 };
    static void *pieces[COUNT];
    spill_budget *budget = open_budget(256 * SPILL_MIB, NULL);
    for (size_t i = 0; i < COUNT; i++)
        pieces[i] = must(spill_alloc(budget, (i % 4 + 1) * 3000, &test_error));
    for (size_t i = 0; i < COUNT; i++)
        spill_free(pieces[i * 7 % COUNT]);
    spill_free(must(spill_alloc(budget, 255 * SPILL_MIB, &test_error)));
    assert_int_equal(spill_budget_used(budget), 0);
    spill_budget_destroy(budget);
}

static void random_allocations_are_aligned_and_never_overlap(void **state)
{
    (void)state;
    enum { SLOTS = 5000 };
    static struct {
        unsigned char *memory;
        size_t size;
    } slots[SLOTS];
    spill_budget *budget = open_budget(64 * SPILL_MIB, NULL);
    seed_random(1);
    for (size_t step = 0; step < 60000; step++) {
        size_t i = random_below(SLOTS);
        for (size_t at = 0; slots[i].memory && at < slots[i].size; at += 61)
            assert_int_equal(slots[i].memory[at], i % 251);
        spill_free(slots[i].memory);
        slots[i].size = random_below((size_t)1 << random_below(17));
        slots[i].memory = one_in(3) ? NULL
                                    : memset(must(spill_alloc(budget, slots[i].size, &test_error)),
                                             (int)(i % 251), slots[i].size);
        assert_int_equal((uintptr_t)slots[i].memory % 16, 0);
    }
    for (size_t i = 0; i < SLOTS; i++)
        spill_free(slots[i].memory);
    assert_int_equal(spill_budget_used(budget), 0);
    spill_budget_destroy(budget);
}

static void an_injected_fault_fails_exactly_the_chosen_allocation(void **state)
{
    (void)state;
    spill_faults faults = {.site = SPILL_FAULT_ALLOCATE, .spared = 2, .error = ENOMEM};
    spill_budget *budget = open_budget(SPILL_MIB, &faults);
    for (size_t i = 0; i < 5; i++) {
        void *memory = spill_alloc(budget, 10, &test_error);
        assert_int_equal(memory == NULL, i == 2);
        spill_free(memory);
    }
    spill_budget_destroy(budget);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_allocation_past_the_limit_is_refused_with_a_reason),
        cmocka_unit_test(memory_freed_in_scattered_pieces_serves_one_large_request),
        cmocka_unit_test(small_runs_of_pages_merge_to_serve_a_request_for_everything),
        cmocka_unit_test(random_allocations_are_aligned_and_never_overlap),
        cmocka_unit_test(an_injected_fault_fails_exactly_the_chosen_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
