#include "spill/run.h"
#include "support/blocks.h"

#include <errno.h>
#include <sys/stat.h>

static char byte_at(uint64_t offset)
{
    return (char)(offset * 2654435761U >> 11);
}

static spill_status append_pattern(spill_run *run, size_t size)
{
    static char data[1 << 16];
    for (size_t done = 0; done < size; done += sizeof data) {
        size_t step = spill_min(sizeof data, size - done);
        for (size_t i = 0; i < step; i++)
            data[i] = byte_at(spill_run_size(run) + i);
        SPILL_TRY(spill_run_append(run, data, step, &test_error));
    }
    return SPILL_OK;
}

static void check_pattern(spill_reader *reader, uint64_t offset, size_t size)
{
    char *data = must(malloc(size + 1));
    assert_ok(spill_reader_read(reader, offset, data, size, &test_error));
    size_t same = 0;
    while (same < size && data[same] == byte_at(offset + same))
        same++;
    free(data);
    assert_int_equal(same, size);
}

/* Returns whether the ring was in use. */
static bool write_and_read(spill_options options, size_t size, size_t buffer_bytes)
{
    spill_context *context = open_context(options);
    spill_run *run;
    spill_reader *follower;
    assert_ok(spill_run_create(context, buffer_bytes, &run, &test_error));
    assert_ok(spill_reader_open(run, buffer_bytes * 3, &follower, &test_error));
    seed_random(size);
    for (uint64_t followed = 0; spill_run_size(run) < size;) {
        assert_ok(append_pattern(run, random_below(size / 20)));
        size_t step = random_below(spill_run_size(run) - followed + 1);
        check_pattern(follower, followed, step);
        followed += step;
    }
    assert_ok(spill_run_finish(run, &test_error));
    check_pattern(follower, 0, spill_run_size(run));
    bool uses_ring = spill_disk_statistics(context->disk)->uses_ring;
    spill_reader_close(follower);
    spill_run_destroy(run);
    close_context(context);
    return uses_ring;
}

static void a_reader_can_follow_the_writer_on_both_io_paths(void **state)
{
    (void)state;
    write_and_read((spill_options){.disk.mode = SPILL_IO_AUTO}, 500000, 4096);
    assert_false(write_and_read((spill_options){.disk.mode = SPILL_IO_SYNC}, 500000, 8192));
}

static void short_transfers_and_interruptions_change_nothing(void **state)
{
    (void)state;
    for (spill_io_mode mode = SPILL_IO_AUTO; mode <= SPILL_IO_SYNC; mode += 2) {
        write_and_read(
            (spill_options){.disk.mode = mode, .faults = &(spill_faults){.max_transfer = 1000}},
            200000, 8192);
        for (spill_fault_site site = SPILL_FAULT_READ; site <= SPILL_FAULT_WRITE; site++) {
            spill_faults faults = {.site = site, .spared = 3, .error = EINTR};
            write_and_read((spill_options){.disk.mode = mode, .faults = &faults}, 200000, 4096);
            assert_true(spill_fault_fired(&faults));
        }
    }
}

static void refused_rings_and_refused_direct_io_fall_back(void **state)
{
    (void)state;
    spill_faults no_ring = {.site = SPILL_FAULT_RING, .error = EPERM, .persistent = true};
    assert_false(write_and_read((spill_options){.faults = &no_ring}, 100000, 4096));
    write_and_read(
        (spill_options){.faults = &(spill_faults){.site = SPILL_FAULT_DIRECT, .error = EINVAL}},
        100000, 4096);

    spill_context *context = open_context((spill_options){0});
    spill_disk *disk;
    assert_int_equal(spill_disk_create(context->budget, &no_ring,
                                       &(spill_disk_options){.mode = SPILL_IO_URING}, &disk,
                                       &test_error),
                     SPILL_IO);
    assert_contains(test_error.message, "--spill-io auto");
    close_context(context);
}

static void a_run_is_striped_over_folders_and_has_no_name_in_any(void **state)
{
    (void)state;
    static const char *const folders[] = {"a", "b", "c"};
    for (size_t i = 0; i < 3; i++)
        assert_int_equal(mkdir(folders[i], 0700), 0);
    write_and_read((spill_options){.disk = {folders, .folder_count = 3}}, 18 * SPILL_MIB,
                   300 * SPILL_KIB);
    for (size_t i = 0; i < 3; i++)
        assert_int_equal(count_entries(folders[i]), 0);
}

static void expect_write_failure(spill_options options, const char *message)
{
    spill_context *context = open_context(options);
    spill_run *run;
    assert_ok(spill_run_create(context, 4096, &run, &test_error));
    assert_int_equal(append_pattern(run, 100000), SPILL_IO);
    assert_contains(test_error.message, message);
    spill_run_destroy(run);
    close_context(context);
}

static void a_full_disk_and_the_spill_limit_name_the_folder(void **state)
{
    (void)state;
    spill_faults full = {
        .site = SPILL_FAULT_WRITE, .spared = 5, .error = ENOSPC, .persistent = true};
    expect_write_failure((spill_options){.faults = &full}, "spill file in .: No space left");
    expect_write_failure((spill_options){.disk.limit = 50000},
                         "in . have reached the --spill-limit");
}

static void discarded_bytes_stop_counting_against_the_limit(void **state)
{
    (void)state;
    spill_context *context = open_context((spill_options){.disk.limit = 4 * SPILL_MIB});
    spill_run *run;
    assert_ok(spill_run_create(context, 65536, &run, &test_error));
    for (size_t i = 0; i < 40; i++) {
        assert_ok(append_pattern(run, 256 * SPILL_KIB));
        spill_run_discard(run, spill_run_size(run));
    }
    assert_true(spill_disk_statistics(context->disk)->bytes_written > 8 * SPILL_MIB);
    spill_run_destroy(run);
    close_context(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        in_scratch(a_reader_can_follow_the_writer_on_both_io_paths),
        in_scratch(short_transfers_and_interruptions_change_nothing),
        in_scratch(refused_rings_and_refused_direct_io_fall_back),
        in_scratch(a_run_is_striped_over_folders_and_has_no_name_in_any),
        in_scratch(a_full_disk_and_the_spill_limit_name_the_folder),
        in_scratch(discarded_bytes_stop_counting_against_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
