#include "support/testing.h"

#include <dirent.h>
#include <ftw.h>
#include <limits.h>
#include <unistd.h>

spill_error test_error;
static uint64_t random_state;
static char scratch[PATH_MAX];

void check_ok(spill_status status, const char *file, int line)
{
    if (status != SPILL_OK) {
        print_error("failed: %s\n", test_error.message);
        _fail(file, line);
    }
}

void check_contains(const char *text, const char *part, const char *file, int line)
{
    if (!text || !strstr(text, part)) {
        print_error("\"%s\" lacks \"%s\"\n", text ? text : "", part);
        _fail(file, line);
    }
}

void *must(void *memory)
{
    if (!memory) {
        fail_msg("unexpected NULL; the last error was: %s", test_error.message);
        abort();
    }
    return memory;
}

void seed_random(uint64_t seed)
{
    random_state = seed;
}

uint64_t random_bits(void)
{
    random_state += UINT64_C(0xA0761D6478BD642F);
    spill_uint128 product =
        (spill_uint128)random_state * (random_state ^ UINT64_C(0xE7037ED1A0B428DB));
    return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

size_t random_below(size_t limit)
{
    return (size_t)((spill_uint128)random_bits() * limit >> 64);
}

bool one_in(size_t odds)
{
    return random_below(odds) == 0;
}

int enter_scratch(void **state)
{
    (void)state;
    const char *temporary = getenv("TMPDIR");
    snprintf(scratch, sizeof scratch, "%s/spillway-test-XXXXXX",
             temporary && *temporary ? temporary : "/var/tmp");
    return mkdtemp(scratch) ? chdir(scratch) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

int leave_scratch(void **state)
{
    (void)state;
    return chdir("/") || nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void write_file(const char *path, const char *text)
{
    FILE *file = must(fopen(path, "w"));
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

char *read_file(const char *path)
{
    FILE *file = fopen(path, "r");
    if (!file)
        return NULL;
    fseek(file, 0, SEEK_END);
    size_t size = (size_t)ftell(file);
    char *text = must(calloc(size + 1, 1));
    rewind(file);
    assert_int_equal(fread(text, 1, size, file), size);
    fclose(file);
    return text;
}

size_t count_entries(const char *folder)
{
    DIR *listing = must(opendir(folder));
    size_t count = 0;
    while (readdir(listing))
        count++;
    closedir(listing);
    return count - 2;
}
