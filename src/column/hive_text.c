/* Reads nested values from Hive text, as its LazySimpleSerDe does: an empty field is an empty array
 * or map, the fields that a struct lacks are NULL, and a map keeps the first entry of each key. */
#include "column/escape.h"
#include "column/nested_text.h"
#include "column/utf8.h"

#include <stdlib.h>

typedef struct {
    sw_packer *out;
    char escape;
    const sw_zone *zone;
    sw_arena strings;
} reader;

/* Takes what comes before the next separator, and that too. `rest` is zeroed after the last part.
 */
static sw_text take_part(const reader *r, sw_text *rest, size_t level)
{
    if (!rest->at)
        return sw_text_from("\\N");
    sw_text part = {rest->at, rest->at};
    while (part.end < rest->end && *part.end != sw_hive_separator(level))
        part.end += r->escape && *part.end == r->escape && part.end + 1 < rest->end ? 2 : 1;
    *rest = part.end < rest->end ? (sw_text){part.end + 1, rest->end} : (sw_text){0};
    return part;
}

static bool read_leaf(reader *r, sw_type type, sw_text text)
{
    if (r->escape || type.id == SW_BINARY) {
        char *plain = sw_arena_bytes(&r->strings, sw_text_length(text), r->out->err);
        r->out->has_failed |= !plain;
        if (plain && r->escape)
            text = (sw_text){plain, sw_undo_bare_escapes(plain, text, r->escape)};
        if (plain && type.id == SW_BINARY)
            text = (sw_text){plain, sw_undo_base64(plain, text)};
        if (!plain || !text.end)
            return false;
    }
    if (type.id == SW_VARCHAR || type.id == SW_BINARY) {
        sw_pack_text(r->out, text);
        return type.id == SW_BINARY || sw_is_utf8(text);
    }
    type.zone = type.is_instant ? r->zone : NULL;
    if (text.at < text.end)
        return sw_pack_parsed(r->out, type, text, SW_REFUSE_LOSS);
    sw_put_byte(r->out, SW_NULL_TAG);
    return true;
}

static bool read_items(reader *r, sw_type type, sw_text text, size_t level);

static bool read_item(reader *r, sw_type type, sw_text text, size_t level)
{
    if (sw_text_equal(text, sw_text_from("\\N"))) {
        sw_put_byte(r->out, SW_NULL_TAG);
        return true;
    }
    if (!sw_is_nested(type))
        return read_leaf(r, type, text);
    sw_put_byte(r->out, SW_NESTED_TAG);
    bool fits = read_items(r, type, text, level);
    sw_put_byte(r->out, SW_END_TAG);
    return fits;
}

static int compare_places(const void *a, const void *b)
{
    const sw_text *x = a, *y = b;
    return (x->at > y->at) - (x->at < y->at);
}

static int compare_keys(const void *a, const void *b)
{
    int order = sw_compare_items(*(const sw_text *)a, *(const sw_text *)b);
    return order ? order : compare_places(a, b);
}

/* Of the map's entries, which were packed from `start` on. */
static bool drop_repeated_keys(reader *r, size_t start)
{
    sw_text entries = sw_packed_from(r->out, start), entry, few[32];
    size_t count = sw_count_items(entries), repeats = 0;
    sw_text *keys =
        count <= SPILL_COUNT(few) ? few : SW_NEW(&r->strings, sw_text, count, r->out->err);
    r->out->has_failed |= !keys;
    if (!keys)
        return false;
    count = 0;
    for (sw_text rest = entries; sw_take_item(&rest, &entry);)
        keys[count++] = sw_item_at(sw_items_in(entry), 0);
    qsort(keys, count, sizeof *keys, compare_keys);
    for (size_t i = 1; i < count; i++) /* The repeats take the places of keys that were passed. */
        if (sw_text_equal(keys[i - 1], keys[i]))
            keys[repeats++] = keys[i];
    if (!repeats)
        return true;
    qsort(keys, repeats, sizeof *keys, compare_places);
    spill_bytes *bytes = &r->out->bytes;
    bytes->size = start;
    for (size_t dropped = 0; sw_take_item(&entries, &entry);) {
        if (dropped < repeats && keys[dropped].at < entry.end) {
            dropped++;
            continue;
        }
        memmove(bytes->buffer->data + bytes->size, entry.at, sw_text_length(entry));
        bytes->size += sw_text_length(entry);
    }
    return true;
}

static bool read_items(reader *r, sw_type type, sw_text text, size_t level)
{
    bool fits = sw_hive_separator(level);
    for (size_t i = 0; fits && type.id == SW_STRUCT && i < type.parts->count; i++)
        fits = read_item(r, sw_part_type(type, i), take_part(r, &text, level), level + 1);
    if (type.id == SW_STRUCT || text.at == text.end)
        return fits && (type.id != SW_STRUCT || !text.at);
    size_t first = r->out->bytes.size;
    while (fits && text.at) {
        size_t start = r->out->bytes.size;
        fits = read_item(r, sw_part_type(type, 0), take_part(r, &text, level), level + 1) &&
               !r->out->has_failed;
        const char *entry = sw_packed_from(r->out, start).at;
        fits = fits && (type.id != SW_MAP || (entry[0] != SW_NULL_TAG && entry[1] != SW_NULL_TAG));
    }
    return fits && (type.id != SW_MAP || drop_repeated_keys(r, first));
}

spill_status sw_read_hive_text(sw_packer *out, sw_type type, sw_text text, char escape,
                               const sw_zone *zone)
{
    reader r = {.out = out, .escape = escape, .zone = zone, .strings.budget = out->bytes.budget};
    bool fits = read_items(&r, type, text, 0);
    sw_arena_clear(&r.strings);
    return out->has_failed ? SPILL_NO_MEMORY : fits ? SPILL_OK : SPILL_BAD_DATA;
}
