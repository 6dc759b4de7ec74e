#include "files/formats.h"

#include <strings.h>

static const sw_format *const formats[] = {
    [SW_CSV] = &sw_csv_format,
    [SW_TSV] = &sw_tsv_format,
    [SW_HIVE] = &sw_hive_format,
    [SW_JSONL] = &sw_jsonl_format,
    [SW_PARQUET] = &sw_parquet_format,
    [SW_ARROW] = &sw_arrow_format,
    [SW_ARROW_STREAM] = &sw_arrow_stream_format,
    [SW_TABLE] = &sw_table_format,
};

static const struct {
    const char *text;
    sw_ending meaning;
} endings[] = {
    {".gz", {.compression = SW_GZIP}},
    {".gzip", {.compression = SW_GZIP}},
    {".zst", {.compression = SW_ZSTD}},
    {".zstd", {.compression = SW_ZSTD}},
    {".csv", {.format = SW_CSV}},
    {".tsv", {.format = SW_TSV}},
    {".tab", {.format = SW_TSV}},
    {".jsonl", {.format = SW_JSONL}},
    {".ndjson", {.format = SW_JSONL}},
    {".json", {.format = SW_JSONL}},
    {".parquet", {.format = SW_PARQUET}},
    {".parq", {.format = SW_PARQUET}},
    {".arrow", {.format = SW_ARROW}},
    {".feather", {.format = SW_ARROW}},
    {".ipc", {.format = SW_ARROW}},
    {".arrows", {.format = SW_ARROW_STREAM}},
    {".orc", {.foreign = "ORC"}},
    {".avro", {.foreign = "Avro"}},
    {".xlsx", {.foreign = "Excel"}},
    {".bz2", {.foreign = "bzip2"}},
    {".xz", {.foreign = "xz"}},
    {".lz4", {.foreign = "LZ4"}},
    {".snappy", {.foreign = "Hadoop's Snappy"}},
    {".deflate", {.foreign = "Hadoop's deflate"}},
};

/* A compression's ending may follow a format's, and comes first in the table. */
sw_ending sw_ending_of(const char *path)
{
    sw_ending found = {0};
    size_t length = strlen(path);
    while (length && path[length - 1] == '/')
        length--;
    for (size_t i = 0; i < SPILL_COUNT(endings) && !found.format && !found.foreign; i++) {
        size_t size = strlen(endings[i].text);
        if (length < size || strncasecmp(path + length - size, endings[i].text, size) != 0)
            continue;
        sw_compression compression = found.compression;
        found = endings[i].meaning;
        found.compression = compression ? compression : found.compression;
        length -= size;
    }
    return found;
}

bool sw_is_hive_name(const char *name)
{
    enum { TASK_DIGITS = 6 };
    size_t task = strspn(name, "0123456789");
    return task >= TASK_DIGITS && name[task] == '_' && strspn(name + task + 1, "0123456789");
}

const sw_format *sw_format_of(sw_format_id id)
{
    return formats[id];
}
