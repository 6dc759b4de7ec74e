#include "support/testing.h"

#include <dirent.h>
#include <ftw.h>
#include <limits.h>
#include <sys/stat.h>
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

void remove_tree(const char *path)
{
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

int leave_scratch(void **state)
{
    (void)state;
    remove_tree(scratch);
    return chdir("/");
}

const char *text_of(const char *format, ...)
{
    static char buffers[8][4096];
    static size_t turn;
    char *text = buffers[turn++ % SPILL_COUNT(buffers)];
    va_list arguments;
    va_start(arguments, format);
    assert_true((size_t)vsnprintf(text, sizeof *buffers, format, arguments) < sizeof *buffers);
    va_end(arguments);
    return text;
}

void write_bytes(const char *path, const void *data, size_t size)
{
    char folder[PATH_MAX];
    for (const char *slash = path; (slash = strchr(slash + 1, '/')) != NULL;) {
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        mkdir(folder, 0700);
    }
    FILE *file = must(fopen(path, "w"));
    assert_int_equal(fwrite(data, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

void write_file(const char *path, const char *text)
{
    write_bytes(path, text, strlen(text));
}

char *read_bytes(const char *path, size_t *size)
{
    FILE *file = fopen(path, "r");
    if (!file)
        return NULL;
    fseek(file, 0, SEEK_END);
    *size = (size_t)ftell(file);
    char *text = must(calloc(*size + 1, 1));
    rewind(file);
    assert_int_equal(fread(text, 1, *size, file), *size);
    fclose(file);
    return text;
}

char *read_file(const char *path)
{
    return read_bytes(path, &(size_t){0});
}

void copy_file(const char *from, const char *to)
{
    size_t size = 0;
    char *bytes = must(read_bytes(from, &size));
    write_bytes(to, bytes, size);
    free(bytes);
}

void assert_holds(const char *path, const char *expected)
{
    char *text = must(read_file(path));
    assert_string_equal(text, expected);
    free(text);
}

static void list_files(const char *path, size_t skipped, FILE *out)
{
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, alphasort);
    if (count < 0) {
        fprintf(out, "%s\n", path + skipped);
        return;
    }
    for (int i = 0; i < count; i++) {
        char inner[PATH_MAX];
        snprintf(inner, sizeof inner, "%s/%s", path, entries[i]->d_name);
        if (strcmp(entries[i]->d_name, ".") != 0 && strcmp(entries[i]->d_name, "..") != 0)
            list_files(inner, skipped, out);
        free(entries[i]);
    }
    free(entries);
}

const char *files_in(const char *folder)
{
    static char names[16384];
    *names = '\0';
    assert_int_equal(access(folder, F_OK), 0);
    FILE *out = must(fmemopen(names, sizeof names, "w"));
    list_files(folder, strlen(folder) + 1, out);
    fclose(out);
    return names;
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
