/* Inputs that once broke a parser. Each file's name in findings/ begins with its target's. */
#include "support/fuzz_targets.h"

#include <glob.h>

static void each_ends_with_rows_or_a_clean_message(void **state)
{
    (void)state;
    glob_t found;
    assert_int_equal(glob(FIXTURES "../fuzz/findings/*", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *name = basename(found.gl_pathv[i]);
        const fuzz_target *target = find_fuzz_target(text_of("%.*s", (int)strcspn(name, "-"), name));
        assert_non_null(target);
        print_message("%s\n", name);
        size_t size;
        char *bytes = must(read_bytes(found.gl_pathv[i], &size));
        target->run((const uint8_t *)bytes, size);
        free(bytes);
    }
    globfree(&found);
}

int main(void)
{
    const struct CMUnitTest tests[] = {in_scratch(each_ends_with_rows_or_a_clean_message)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
