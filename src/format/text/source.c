/* Three readers, each over the one before: the file, the decompressor and the change of encoding.
 * One that has nothing to do hands over what it has buffered, and then reads straight through. */
#include "format/text/source.h"

#include <errno.h>
#include <strings.h>

#define BUFFER_BYTES (64 * SPILL_KIB)
enum { SIGNATURE_BYTES = 8 };

typedef spill_status (*reader)(sw_text_source *source, char *to, size_t capacity, size_t *got,
                               spill_error *err);

static size_t buffered(const sw_read_buffer *buffer)
{
    return buffer->end - buffer->start;
}

/* Reads once more, until the buffer holds at most `most` bytes. */
static spill_status refill(sw_text_source *source, sw_read_buffer *buffer, reader read, size_t most,
                           spill_error *err)
{
    size_t kept = buffered(buffer), got = 0;
    memmove(buffer->data, buffer->data + buffer->start, kept);
    SPILL_TRY(read(source, buffer->data + kept, most - kept, &got, err));
    *buffer = (sw_read_buffer){
        .data = buffer->data, .start = 0, .end = kept + got, .source_has_ended = !got};
    return SPILL_OK;
}

static spill_status pass_on(sw_text_source *source, sw_read_buffer *buffer, reader read, char *to,
                            size_t capacity, size_t *got, spill_error *err)
{
    *got = spill_min(buffered(buffer), capacity);
    memcpy(to, buffer->data + buffer->start, *got);
    buffer->start += *got;
    return *got || buffer->source_has_ended ? SPILL_OK : read(source, to, capacity, got, err);
}

static spill_status read_file(sw_text_source *source, char *to, size_t capacity, size_t *got,
                              spill_error *err)
{
    const sw_file_list *files = source->options->files;
    *got = spill_min(files->peeked_size - source->peeked_taken, capacity);
    memcpy(to, files->peeked + source->peeked_taken, *got);
    source->peeked_taken += *got;
    if (!*got)
        SPILL_TRY(sw_file_read(&source->file, source->offset, to, capacity, got, err));
    source->offset += *got;
    return SPILL_OK;
}

static spill_status read_inflated(sw_text_source *source, char *to, size_t capacity, size_t *got,
                                  spill_error *err)
{
    sw_read_buffer *packed = &source->packed;
    if (!source->inflater)
        return pass_on(source, packed, read_file, to, capacity, got, err);
    for (;;) {
        const uint8_t *data = (const uint8_t *)packed->data;
        sw_flow flow = {.in = data + packed->start,
                        .in_end = data + packed->end,
                        .out = (uint8_t *)to,
                        .out_end = (uint8_t *)to + capacity};
        spill_status status = sw_inflate(source->inflater, &flow, err);
        if (status == SPILL_BAD_DATA) {
            spill_error cause = *err;
            return spill_fail(err, SPILL_IO, "%s is damaged (%.100s); copy or compress it again",
                              source->file.name, cause.message);
        }
        packed->start = (size_t)(flow.in - data);
        *got = (size_t)((char *)flow.out - to);
        if (status != SPILL_OK || *got)
            return status;
        if (packed->source_has_ended)
            return sw_inflater_is_between_members(source->inflater)
                       ? SPILL_OK
                       : spill_fail(
                             err, SPILL_IO,
                             "%s is truncated, since its compressed data stop short; wait for "
                             "its writer to finish, or copy it again",
                             source->file.name);
        SPILL_TRY(refill(source, packed, read_file, BUFFER_BYTES, err));
    }
}

spill_status sw_text_source_read(sw_text_source *source, char *to, size_t capacity, size_t *got,
                                 spill_error *err)
{
    SW_ASSERT(capacity >= SW_LEAST_TEXT_ROOM);
    sw_read_buffer *encoded = &source->encoded;
    if (!source->encoding)
        return pass_on(source, encoded, read_inflated, to, capacity, got, err);
    for (;;) {
        char *from = encoded->data + encoded->start, *end = to;
        size_t left = buffered(encoded), space = capacity;
        bool is_invalid =
            iconv(source->converter, &from, &left, &end, &space) == (size_t)-1 && errno == EILSEQ;
        encoded->start = encoded->end - left;
        /* Some encodings hold a letter back, in case an accent follows it. */
        if (encoded->source_has_ended && !left && end == to)
            iconv(source->converter, NULL, NULL, &end, &space);
        *got = (size_t)(end - to);
        if (*got || (encoded->source_has_ended && !left))
            return SPILL_OK;
        if (is_invalid || encoded->source_has_ended)
            return spill_fail(
                err, SPILL_IO,
                "%s holds bytes that are not %s, %s; name its real encoding with --encoding",
                source->file.name, source->encoding,
                is_invalid ? "or is damaged" : "or is truncated");
        SPILL_TRY(refill(source, encoded, read_inflated, BUFFER_BYTES, err));
    }
}

static spill_status peek(sw_text_source *source, sw_read_buffer *buffer, reader read,
                         spill_error *err)
{
    while (buffered(buffer) < SIGNATURE_BYTES && !buffer->source_has_ended)
        SPILL_TRY(refill(source, buffer, read, SIGNATURE_BYTES, err));
    return SPILL_OK;
}

static bool begins(const sw_read_buffer *buffer, const char *signature, size_t size)
{
    return buffer->end >= size && memcmp(buffer->data, signature, size) == 0;
}

/* A byte order mark outranks --encoding. It is converted too, and the splitter skips it. */
static spill_status choose_encoding(sw_text_source *source, spill_error *err)
{
    const sw_read_buffer *start = &source->encoded;
    const char *name = begins(start, "\xFF\xFE\0\0", 4)   ? "UTF-32LE"
                       : begins(start, "\0\0\xFE\xFF", 4) ? "UTF-32BE"
                       : begins(start, "\xFF\xFE", 2)     ? "UTF-16LE"
                       : begins(start, "\xFE\xFF", 2)     ? "UTF-16BE"
                       : begins(start, "\xEF\xBB\xBF", 3) ? NULL
                                                          : source->options->text.encoding;
    if (!name || strcasecmp(name, "UTF-8") == 0 || strcasecmp(name, "UTF8") == 0)
        return SPILL_OK;
    SPILL_TRY(sw_open_converter(name, &source->converter, err));
    source->encoding = name;
    return SPILL_OK;
}

spill_status sw_text_source_open(sw_text_source *source, spill_budget *budget,
                                 const sw_read_options *options, size_t index, spill_error *err)
{
    *source = (sw_text_source){.options = options};
    SPILL_TRY(sw_expect_files(options, index, NULL, false, err));
    SPILL_TRY(sw_file_open(options, index, &source->file, err));
    source->offset = source->file.start;
    source->packed.data = spill_alloc(budget, 2 * BUFFER_BYTES, err);
    if (!source->packed.data)
        return SPILL_NO_MEMORY;
    source->encoded.data = source->packed.data + BUFFER_BYTES;
    const sw_read_buffer *packed = &source->packed, *start = &source->encoded;
    SPILL_TRY(peek(source, &source->packed, read_file, err));
    /* The magic numbers of gzip and zstd. A zstd file may also begin with a skippable frame. */
    bool is_skippable_frame = packed->end >= 4 && packed->data[0] >> 4 == 5 &&
                              memcmp(packed->data + 1, "\x2A\x4D\x18", 3) == 0;
    if (begins(packed, "\x1F\x8B", 2))
        SPILL_TRY(sw_inflater_create(budget, SW_GZIP, &source->inflater, err));
    else if (begins(packed, "\x28\xB5\x2F\xFD", 4) || is_skippable_frame)
        SPILL_TRY(sw_inflater_create(budget, SW_ZSTD, &source->inflater, err));
    SPILL_TRY(peek(source, &source->encoded, read_inflated, err));
    SPILL_TRY(sw_refuse_foreign(source->file.name, start->data, start->end, err));
    if (sw_starts_as_parquet(start->data, start->end))
        return spill_fail(err, SPILL_IO, "%s is %s", source->file.name,
                          source->inflater
                              ? "Parquet that was compressed whole; decompress it first"
                              : "Parquet, but the input is read as text; correct "
                                "--input-format, or keep the two kinds of file apart");
    return choose_encoding(source, err);
}

void sw_text_source_close(sw_text_source *source)
{
    if (!source->options)
        return;
    if (source->encoding)
        iconv_close(source->converter);
    sw_inflater_destroy(source->inflater);
    spill_free(source->packed.data);
    sw_file_close(&source->file);
    source->options = NULL;
}

spill_status sw_open_converter(const char *encoding, iconv_t *out, spill_error *err)
{
    *out = strchr(encoding, '/') ? NULL : iconv_open("UTF-8", encoding);
    if (*out && (intptr_t)*out != -1)
        return SPILL_OK;
    return spill_fail(err, SPILL_BAD_CALL,
                      "the encoding %s is unknown here; iconv -l lists the names, such as "
                      "windows-1252 and UTF-16LE",
                      encoding);
}
