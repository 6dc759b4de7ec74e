#include "files/partitions.h"

#include "column/print.h"
#include "files/partition_name.h"
#include "format/text/detect.h"

#include <limits.h>
#include <strings.h>

/* The `key=value` folders of one path, one after another. */
typedef struct {
    const char *rest;
    sw_text key, value; /* Unescaped. `value.at` is NULL for NULL. */
    char room[NAME_MAX + 1];
} folder_reader;

static folder_reader folders_of(const sw_listing *listing, size_t file)
{
    return (folder_reader){.rest = listing->paths[file] + listing->root_bytes};
}

static bool next_folder(folder_reader *r)
{
    for (const char *end; (end = strchr(r->rest, '/')) != NULL;) {
        const char *start = r->rest, *equals = memchr(start, '=', (size_t)(end - start));
        r->rest = end + 1;
        if (!equals || equals == start)
            continue;
        sw_text value = {equals + 1, end};
        bool is_null = value.at == end || sw_text_equal(value, sw_text_from(SW_DEFAULT_PARTITION));
        r->key = sw_unescape_name(r->room, (sw_text){start, equals});
        r->value =
            is_null ? (sw_text){0} : sw_unescape_name(r->room + sw_text_length(r->key), value);
        return true;
    }
    return false;
}

static spill_status observe_file(sw_arena *arena, sw_partitions *p, size_t file,
                                 sw_evidence **evidence, spill_error *err)
{
    for (folder_reader r = folders_of(p->listing, file); next_folder(&r);) {
        size_t k = 0, count = p->count;
        while (k < p->count && !sw_text_is(r.key, p->keys[k].name))
            k++;
        if (k == p->count) {
            sw_column *key = SW_PUSH(arena, *evidence, count, err)
                                 ? SW_PUSH(arena, p->keys, p->count, err)
                                 : NULL;
            if (!key || !(key->name = sw_arena_text(arena, r.key.at, sw_text_length(r.key), err)))
                return SPILL_NO_MEMORY;
        }
        /* NULL has a name of its own here, and spaces tell folders apart, so both make text. */
        if (r.value.at &&
            (sw_is_null_marker(r.value) || !sw_text_equal(r.value, sw_text_trim(r.value))))
            p->keys[k].type = sw_type_of(SW_VARCHAR);
        if (r.value.at)
            sw_evidence_add(&(*evidence)[k], r.value, NULL, SW_ANY_VALUE);
    }
    return SPILL_OK;
}

spill_status sw_find_partitions(sw_arena *arena, const sw_listing *listing,
                                const sw_column *declared, size_t declared_count,
                                sw_partitions *out, spill_error *err)
{
    *out = (sw_partitions){.listing = listing};
    sw_evidence *evidence = NULL;
    for (size_t file = 0; file < listing->count; file++)
        SPILL_TRY(observe_file(arena, out, file, &evidence, err));
    for (size_t k = 0; evidence && k < out->count; k++) {
        sw_type *type = &out->keys[k].type;
        if (type->id == SW_NULL)
            *type = sw_evidence_decides(&evidence[k]) ? sw_reading_type(evidence[k].readings)
                                                      : sw_type_of(SW_VARCHAR);
        for (size_t i = 0; i < declared_count; i++)
            if (strcasecmp(declared[i].name, out->keys[k].name) == 0)
                *type = declared[i].type;
    }
    return SPILL_OK;
}

spill_status sw_partition_value(const sw_partitions *partitions, size_t file, size_t key,
                                sw_arena *strings, sw_value *out, spill_error *err)
{
    const sw_column *column = &partitions->keys[key];
    *out = (sw_value){.wide = 0, .is_null = true};
    for (folder_reader r = folders_of(partitions->listing, file); next_folder(&r);) {
        if (!sw_text_is(r.key, column->name))
            continue;
        *out = (sw_value){.wide = 0, .is_null = !r.value.at};
        if (out->is_null)
            continue;
        size_t length = sw_text_length(r.value);
        spill_vector slot = sw_value_view(out, column->type);
        if (slot.kind == SPILL_STRING) {
            const char *copy = sw_arena_text(strings, r.value.at, length, err);
            if (!copy)
                return SPILL_NO_MEMORY;
            out->string = spill_string_make(copy, length);
        } else if (!sw_parse_value(r.value, column->type, SW_REFUSE_LOSS, &slot, 0)) {
            return spill_fail(
                err, SPILL_BAD_DATA,
                "%s: the folder's value '%s' does not fit %s; give %s a wider type in --schema",
                partitions->listing->paths[file], sw_excerpt_of(r.value.at, length).text,
                sw_type_name(column->type).text, column->name);
        }
    }
    return SPILL_OK;
}
