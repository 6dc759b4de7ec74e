/* A descriptor's storage type says what its place is:
 *
 *   i  the bitmap itself, in Z85
 *   u  a folder within the table, which may be empty, and then the file's UUID in Z85
 *   p  the file's absolute path
 *
 * In a file, a bitmap lies between its size and its CRC-32, both big-endian. */
#include "delta/deletion_vector.h"

#include "delta/actions.h"

#include <isa-l/crc.h>
#include <stdio.h>

enum { Z85_DIGITS = 5, Z85_BYTES = 4, UUID_DIGITS = SW_UUID_BYTES / Z85_BYTES * Z85_DIGITS };
enum { FIRST_OFFSET = 1 }; /* A file begins with its format's version. */

static uint32_t load_big_endian(const char *at)
{
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return __builtin_bswap32(value);
}

/* Five digits make four bytes. */
static bool decode_z85(char *to, sw_text text)
{
    static const char digits[] =
        "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";
    for (; sw_text_length(text) >= Z85_DIGITS; to += Z85_BYTES) {
        uint64_t value = 0;
        for (size_t i = 0; i < Z85_DIGITS; i++) {
            const char *digit = memchr(digits, *text.at++, sizeof digits - 1);
            if (!digit)
                return false;
            value = value * (sizeof digits - 1) + (uint64_t)(digit - digits);
        }
        if (value > UINT32_MAX)
            return false;
        memcpy(to, &(uint32_t){__builtin_bswap32((uint32_t)value)}, Z85_BYTES);
    }
    return text.at == text.end;
}

/* The functions below give SPILL_BAD_DATA an empty message where the descriptor is at fault. */

static spill_status read_inline(sw_arena *arena, sw_text place, uint64_t size, sw_text *out,
                                spill_error *err)
{
    size_t padded = sw_text_length(place) / Z85_DIGITS * Z85_BYTES;
    char *bytes = sw_arena_bytes(arena, padded, err);
    if (!bytes)
        return SPILL_NO_MEMORY;
    *out = (sw_text){bytes, bytes + spill_min(size, padded)};
    return size <= padded && decode_z85(bytes, place) ? SPILL_OK : SPILL_BAD_DATA;
}

static spill_status path_of_uuid(sw_arena *arena, const dl_source *source, sw_text place,
                                 const char **out, spill_error *err)
{
    char uuid[SW_UUID_BYTES], name[NAME_MAX], *to = stpcpy(name, "deletion_vector_");
    if (sw_text_length(place) < UUID_DIGITS ||
        !decode_z85(uuid, (sw_text){place.end - UUID_DIGITS, place.end}))
        return SPILL_BAD_DATA;
    for (size_t i = 0; i < SW_UUID_BYTES; i++)
        to += snprintf(to, sizeof "-ff", "%s%02x", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "",
                       (uint8_t)uuid[i]);
    memcpy(to, ".bin", sizeof ".bin");
    const char *prefix = sw_arena_text(arena, place.at, sw_text_length(place) - UUID_DIGITS, err);
    if (!prefix)
        return SPILL_NO_MEMORY;
    return dl_resolve(arena, source, source->root, sw_text_from(sw_join(prefix, name).text), out,
                      err);
}

static spill_status open_file(dl_vector_reader *reader, const char *path, spill_error *err)
{
    if (reader->file.class && strcmp(path, reader->path.text) == 0)
        return SPILL_OK;
    sw_storage *storage = reader->source->options.reading.storage;
    sw_file_close(&reader->file);
    reader->path = sw_join("", path);
    sw_entry entry;
    SPILL_TRY(dl_check_location(reader->source, path, err));
    SPILL_TRY(sw_stat(storage, path, &entry, err));
    if (entry.kind != SW_FILE)
        return dl_fail_missing(path, err);
    return sw_file_open_path(storage, reader->path.text, &(sw_stamp){.size = entry.size},
                             &reader->file, err);
}

static spill_status read_stored(const sw_file *file, sw_arena *arena, uint64_t offset,
                                uint64_t size, sw_text *out, spill_error *err)
{
    const size_t word = sizeof(uint32_t);
    if (!file->seekable || offset > file->size || size > UINT32_MAX ||
        size + 2 * word > file->size - offset)
        return dl_fail_damaged(file->name, err, "it ends before a deletion vector does");
    char *bytes = sw_arena_bytes(arena, size + 2 * word, err);
    if (!bytes)
        return SPILL_NO_MEMORY;
    SPILL_TRY(sw_file_read_at(file, offset, bytes, size + 2 * word, err));
    *out = (sw_text){bytes + word, bytes + word + size};
    if (load_big_endian(bytes) != size ||
        load_big_endian(out->end) != crc32_gzip_refl(0, (const uint8_t *)out->at, size))
        return dl_fail_damaged(file->name, err,
                               "a deletion vector does not match its size or its checksum");
    return SPILL_OK;
}

static spill_status read_bytes(dl_vector_reader *reader, sw_arena *arena, sw_text descriptor,
                               sw_text *out, spill_error *err)
{
    const dl_source *source = reader->source;
    sw_text storage, place;
    SPILL_TRY(dl_text(arena, dl_field(descriptor, DL_VECTOR_STORAGE), &storage, err));
    SPILL_TRY(dl_text(arena, dl_field(descriptor, DL_VECTOR_PLACE), &place, err));
    uint64_t size = (uint64_t)dl_integer_field(descriptor, DL_VECTOR_SIZE, -1);
    if (sw_text_length(storage) != 1 || !place.at)
        return SPILL_BAD_DATA;
    if (*storage.at == 'i')
        return read_inline(arena, place, size, out, err);
    const char *path = NULL;
    SPILL_TRY(*storage.at == 'u'   ? path_of_uuid(arena, source, place, &path, err)
              : *storage.at == 'p' ? dl_resolve(arena, source, source->root, place, &path, err)
                                   : SPILL_BAD_DATA);
    SPILL_TRY(open_file(reader, path, err));
    return read_stored(&reader->file, arena,
                       (uint64_t)dl_integer_field(descriptor, DL_VECTOR_OFFSET, FIRST_OFFSET), size,
                       out, err);
}

spill_status dl_read_vector(dl_vector_reader *reader, sw_arena *arena, const char *data_file,
                            sw_text descriptor, dl_bitmap *out, spill_error *err)
{
    sw_text bytes = {0};
    *err->message = '\0';
    spill_status status = read_bytes(reader, arena, descriptor, &bytes, err);
    if (status == SPILL_OK)
        status = dl_parse_bitmap(arena, bytes, out, err);
    if (status == SPILL_BAD_DATA && !*err->message)
        return dl_fail_damaged(reader->source->root, err,
                               "the deletion vector of %s cannot be decoded", data_file);
    if (status == SPILL_OK &&
        out->rows != (uint64_t)dl_integer_field(descriptor, DL_VECTOR_ROWS, -1))
        return dl_fail_damaged(reader->source->root, err,
                               "the deletion vector of %s has more or fewer rows than its log says",
                               data_file);
    return status;
}
