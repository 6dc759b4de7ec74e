#include "column/nested_type.h"

#include <strings.h>

static spill_status make(sw_arena *arena, sw_type_id id, const sw_column *items, size_t count,
                         sw_type *out, spill_error *err)
{
    sw_parts *parts = sw_arena_array(arena, 1, sizeof *parts + count * sizeof *items, err);
    if (!parts)
        return SPILL_NO_MEMORY;
    *parts = (sw_parts){.count = count, .total = count, .has_maps = id == SW_MAP};
    for (size_t i = 0; i < count; i++) {
        sw_type type = items[i].type;
        SW_ASSERT(type.id != SW_CARRIED);
        const sw_parts own = type.parts ? *type.parts : (sw_parts){.leaves = 1};
        parts->items[i] = items[i];
        parts->depth = spill_max(parts->depth, own.depth + (id != SW_MAP));
        parts->leaves += own.leaves;
        parts->total += own.total;
        parts->has_floats |= own.has_floats || sw_is_floating(type);
        parts->has_maps |= own.has_maps;
    }
    if (parts->depth > SW_MAX_TYPE_DEPTH || parts->total > SW_MAX_TYPE_PARTS)
        return spill_fail(
            err, SPILL_BAD_DATA,
            "a type nests more than %d levels deep, or has more than %d parts; flatten it",
            SW_MAX_TYPE_DEPTH, SW_MAX_TYPE_PARTS);
    *out = (sw_type){.id = id, .parts = parts};
    return SPILL_OK;
}

spill_status sw_struct_type(sw_arena *arena, const sw_column *fields, size_t count, sw_type *out,
                            spill_error *err)
{
    SW_ASSERT(count > 0);
    return make(arena, SW_STRUCT, fields, count, out, err);
}

spill_status sw_array_type(sw_arena *arena, sw_type element, sw_type *out, spill_error *err)
{
    return make(arena, SW_ARRAY, &(sw_column){"element", element}, 1, out, err);
}

spill_status sw_map_type(sw_arena *arena, sw_type key, sw_type value, sw_type *out,
                         spill_error *err)
{
    sw_column entry = {.name = "entries"};
    SPILL_TRY(
        make(arena, SW_STRUCT, (sw_column[]){{"key", key}, {"value", value}}, 2, &entry.type, err));
    return make(arena, SW_MAP, &entry, 1, out, err);
}

spill_status sw_nested_type(sw_arena *arena, sw_type_id id, const sw_column *parts, size_t count,
                            sw_type *out, spill_error *err)
{
    if (id == SW_MAP)
        return sw_map_type(arena, sw_part_type(parts->type, 0), sw_part_type(parts->type, 1), out,
                           err);
    return id == SW_ARRAY ? sw_array_type(arena, parts->type, out, err)
                          : sw_struct_type(arena, parts, count, out, err);
}

size_t sw_find_field(sw_type type, const char *name)
{
    for (int exact = 1; exact >= 0; exact--)
        for (size_t i = 0; i < type.parts->count; i++)
            if ((exact ? strcmp : strcasecmp)(type.parts->items[i].name, name) == 0)
                return i;
    return SIZE_MAX;
}
