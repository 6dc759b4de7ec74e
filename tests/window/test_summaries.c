#include "support/blocks.h"
#include "window/summaries.h"

enum { ENTRIES = 6000, TEXT = 24 };

static sw_state state_of(const sw_aggregate *aggregate, const char *text)
{
    spill_string string = spill_string_make(text, strlen(text));
    sw_state state = {0};
    aggregate->fold(aggregate, &state, &(spill_vector){.kind = SPILL_STRING, .strings = &string},
                    1);
    return state;
}

static void the_total_is_right_while_the_queue_grows_spills_and_drains(void **state)
{
    (void)state;
    static char texts[ENTRIES][TEXT];
    spill_context *context = open_context((spill_options){.threads = 2});
    sw_job job = {context, context->budget, .sizes.block_rows = 4};
    sw_expr column = {.kind = SW_EXPR_COLUMN, .type.id = SW_VARCHAR};
    sw_aggregate_choice max = {(sw_expr *[]){&column}, .count = 1};
    assert_true(sw_choose_max(&(sw_builder){.err = &test_error}, &max));
    sw_summaries *queue;
    assert_ok(sw_summaries_create(&job, max.aggregate, 4096, &queue, &test_error));
    seed_random(11);
    for (size_t head = 0, tail = 0; head < ENTRIES;) {
        if (tail < ENTRIES) { /* Falling on the whole, so that the maximum keeps leaving. */
            snprintf(texts[tail], TEXT, "%0*zu", 5 + (int)(tail % 2) * 12,
                     90000 - tail * 10 + random_below(300));
            sw_state state = state_of(max.aggregate, texts[tail]);
            assert_ok(sw_summaries_push(queue, (int64_t)tail++, &state, &test_error));
        }
        head = spill_min(head + (one_in(300) ? random_below(90) : one_in(3)), tail);
        assert_ok(sw_summaries_drop_before(queue, (int64_t)head, &test_error));
        const char *expected = "";
        for (size_t i = head; i < spill_min(tail, head + 100); i++)
            expected = strcmp(texts[i], expected) > 0 ? texts[i] : expected;
        sw_state total = {0};
        sw_summaries_total(queue, &total);
        spill_string found, wanted = spill_string_make(expected, strlen(expected));
        memcpy(&found, &total, sizeof found);
        assert_true(spill_string_equal(&found, &wanted));
    }
    assert_true(spill_disk_statistics(context->disk)->bytes_written > 0);
    sw_summaries_destroy(queue);
    close_context(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        in_scratch(the_total_is_right_while_the_queue_grows_spills_and_drains),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
