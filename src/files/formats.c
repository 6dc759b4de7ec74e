#include "files/formats.h"

#include <strings.h>

static const sw_format *const formats[] = {&sw_csv_format};

/* Reading or writing these as CSV would be a silent mistake. */
static const char *const other_endings[] = {".parquet", ".orc", ".avro", ".json", ".jsonl",
                                            ".ndjson",  ".tsv", ".gz",   ".zst"};

static bool ends_with(const char *path, const char *ending)
{
    size_t length = strlen(path), wanted = strlen(ending);
    return length >= wanted && strcasecmp(path + length - wanted, ending) == 0;
}

/* Leaves `*out` NULL if the ending means nothing. */
static spill_status find_format(const char *path, const sw_format **out, spill_error *err)
{
    *out = NULL;
    for (size_t i = 0; i < SPILL_COUNT(formats); i++)
        if (ends_with(path, formats[i]->ending))
            *out = formats[i];
    for (size_t i = 0; i < SPILL_COUNT(other_endings); i++)
        if (ends_with(path, other_endings[i]))
            return spill_fail(
                err, SPILL_BAD_CALL,
                "%s: %s files are not supported; use plain CSV, through a pipe if need be", path,
                other_endings[i]);
    return SPILL_OK;
}

spill_status sw_input_format(const char *path, const sw_format **out, spill_error *err)
{
    SPILL_TRY(find_format(path, out, err));
    if (!*out)
        *out = &sw_csv_format;
    return SPILL_OK;
}

spill_status sw_output_format(const char *path, bool is_stream, const sw_format **out,
                              spill_error *err)
{
    SPILL_TRY(find_format(path, out, err));
    if (!*out && !is_stream)
        return spill_fail(err, SPILL_BAD_CALL,
                          "%s: the ending does not tell the output's format; end the name in .csv",
                          path);
    if (!*out)
        *out = &sw_csv_format;
    return SPILL_OK;
}
