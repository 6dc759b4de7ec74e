/* Reads nested values from Hive text, as its LazySimpleSerDe does: an empty field is an empty array
 * or map, and the fields that a struct lacks are NULL. */
#include "column/escape.h"
#include "column/nested_text.h"
#include "column/utf8.h"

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

static bool read_items(reader *r, sw_type type, sw_text text, size_t level)
{
    bool fits = sw_hive_separator(level);
    for (size_t i = 0; fits && type.id == SW_STRUCT && i < type.parts->count; i++)
        fits = read_item(r, sw_part_type(type, i), take_part(r, &text, level), level + 1);
    if (type.id == SW_STRUCT || text.at == text.end)
        return fits && (type.id != SW_STRUCT || !text.at);
    while (fits && text.at) {
        size_t start = r->out->bytes.size;
        fits = read_item(r, sw_part_type(type, 0), take_part(r, &text, level), level + 1) &&
               !r->out->has_failed;
        const char *entry = sw_packed_from(r->out, start).at;
        fits = fits && (type.id != SW_MAP || (entry[0] != SW_NULL_TAG && entry[1] != SW_NULL_TAG));
    }
    return fits;
}

spill_status sw_read_hive_text(sw_packer *out, sw_type type, sw_text text, char escape,
                               const sw_zone *zone)
{
    reader r = {.out = out, .escape = escape, .zone = zone, .strings.budget = out->bytes.budget};
    bool fits = read_items(&r, type, text, 0);
    sw_arena_clear(&r.strings);
    return out->has_failed ? SPILL_NO_MEMORY : fits ? SPILL_OK : SPILL_BAD_DATA;
}
