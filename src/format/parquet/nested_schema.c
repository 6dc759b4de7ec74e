/* The types of nested columns, and which of their leaves a query needs. */
#include "column/nested_type.h"
#include "format/parquet/nested.h"
#include "format/parquet/schema.h"
#include "format/parquet/table.h"

typedef struct {
    sw_arena *arena;
    const pq_field *field;
    bool is_as_stored;
    size_t next_leaf;
    spill_error *err;
} describer;

/* SPILL_BAD_DATA if a part has no SQL type. `part` comes with its parent's levels. */
static spill_status describe(describer *d, pq_node node, pq_nesting *part, sw_type *out)
{
    part->kind = pq_kind_of(node);
    part->defined += pq_is_nullable(node);
    part->first_leaf = d->next_leaf;
    part->count = pq_child_count(node);
    bool is_list = part->kind == PQ_LIST_NODE || part->kind == PQ_MAP_NODE;
    part->repeats += is_list;
    if (part->kind == PQ_LEAF_NODE) {
        part->leaf =
            (pq_field){.elements = node.element, .leaves = &d->field->leaves[d->next_leaf++]};
        *out = pq_leaf_type(node.element, d->is_as_stored, &part->leaf.conversion);
        part->value_kind = sw_type_kind(*out);
    }
    sw_column *columns = SW_NEW(d->arena, sw_column, part->count, d->err);
    sw_origin *origin = SW_NEW(d->arena, sw_origin, 1, d->err);
    if (!columns || !origin || !(part->parts = SW_NEW(d->arena, pq_nesting, part->count, d->err)))
        return SPILL_NO_MEMORY;
    pq_node child = node;
    for (size_t i = 0; i < part->count; i++) {
        child = i ? pq_next_sibling(child) : pq_first_child(node);
        part->parts[i] = (pq_nesting){.defined = part->defined + is_list, .repeats = part->repeats};
        columns[i].name = child.element->name;
        SPILL_TRY(describe(d, child, &part->parts[i], &columns[i].type));
    }
    part->leaf_count = d->next_leaf - part->first_leaf;
    if (part->kind == PQ_STRUCT_NODE ? node.element->annotation.kind && !node.is_item
                                     : !part->count && out->id == SW_CARRIED)
        return SPILL_BAD_DATA;
    if (part->kind == PQ_MAP_NODE && columns->type.id != SW_STRUCT)
        return SPILL_BAD_DATA;
    if (part->count)
        SPILL_TRY(sw_nested_type(d->arena,
                                 part->kind == PQ_MAP_NODE ? SW_MAP
                                 : is_list                 ? SW_ARRAY
                                                           : SW_STRUCT,
                                 columns, part->count, out, d->err));
    *origin = sw_origin_of(*out);
    origin->is_required = !pq_is_nullable(node);
    origin->has_field_id =
        (origin->field_id = node.element->field_id) != PQ_ABSENT && !node.is_item;
    out->origin = origin;
    return SPILL_OK;
}

bool pq_describe_nested(pq_reader *reader, sw_arena *arena, pq_field *field, bool is_as_stored,
                        sw_type *out)
{
    describer d = {
        .arena = arena, .field = field, .is_as_stored = is_as_stored, .err = reader->err};
    pq_node top = {.element = field->elements, .beneath = field->elements + 1};
    pq_nesting *part = SW_NEW(arena, pq_nesting, 1, reader->err);
    sw_type type = {0};
    spill_status status = part ? describe(&d, top, part, &type) : SPILL_NO_MEMORY;
    if (status == SPILL_OK) {
        field->nesting = part;
        *out = type;
    }
    return status == SPILL_BAD_DATA || pq_check(reader, status);
}

bool pq_choose_leaves(pq_nesting *part, sw_type own, sw_type wanted, const sw_used_parts *use,
                      bool needs_leaf)
{
    needs_leaf |= !use || use->is_used;
    use = own.id == SW_MAP && needs_leaf ? NULL : use; /* A map needs its keys. */
    part->lead = part->first_leaf;
    part->is_read = needs_leaf && !part->count;
    for (size_t i = part->count; needs_leaf && i-- > 0;) {
        const sw_column *field = &own.parts->items[i];
        size_t place = own.id == SW_STRUCT && own.parts != wanted.parts &&
                               (i >= wanted.parts->count ||
                                strcmp(wanted.parts->items[i].name, field->name) != 0)
                           ? sw_find_field(wanted, field->name)
                           : i;
        bool is_wanted = place != SIZE_MAX; /* A feed's table may have dropped it. */
        /* Some leaf must tell which values are NULL. */
        if (pq_choose_leaves(&part->parts[i], field->type,
                             is_wanted ? sw_part_type(wanted, place) : field->type,
                             is_wanted ? sw_use_of_part(use, place) : &(sw_used_parts){0},
                             !i && !part->is_read)) {
            part->is_read = true;
            part->lead = part->parts[i].lead;
        }
    }
    return part->is_read;
}

bool pq_is_leaf_read(const pq_field *field, size_t leaf)
{
    const pq_nesting *part = field->nesting;
    while (part && part->is_read && part->count)
        for (part = part->parts; leaf >= part->first_leaf + part->leaf_count;)
            part++;
    return !part || part->is_read;
}

/* What holds for the values of both. It is `a`'s own where that does. */
static spill_status merge_origins(sw_arena *arena, sw_type a, sw_origin b, sw_type *out,
                                  spill_error *err)
{
    sw_origin own = sw_origin_of(a), both = own;
    both.is_required &= b.is_required;
    both.has_field_id &= b.has_field_id && b.field_id == own.field_id;
    both.has_own_order |= b.has_own_order;
    both.ticks = own.ticks == b.ticks ? own.ticks : SW_MICROS;
    out->origin = a.origin;
    if (both.is_required == own.is_required && both.has_field_id == own.has_field_id &&
        both.has_own_order == own.has_own_order && both.ticks == own.ticks)
        return SPILL_OK;
    sw_origin *merged = SW_NEW(arena, sw_origin, 1, err);
    if (merged)
        *merged = both;
    out->origin = merged;
    return merged ? SPILL_OK : SPILL_NO_MEMORY;
}

/* A field that one of them lacks is NULL there. */
static spill_status widen_part(sw_arena *arena, sw_type a, const sw_type *b, sw_type *out,
                               spill_error *err)
{
    sw_origin absent = sw_origin_of(a);
    absent.is_required = false;
    *out = a;
    if (b)
        SPILL_TRY(pq_widen_nested(arena, a, *b, out, err));
    return merge_origins(arena, a, b ? sw_origin_of(*b) : absent, out, err);
}

spill_status pq_widen_nested(sw_arena *arena, sw_type a, sw_type b, sw_type *out, spill_error *err)
{
    if (!sw_is_nested(a) || a.id != b.id)
        return pq_widen(a, b, out) ? SPILL_OK : SPILL_BAD_DATA;
    size_t count = a.parts->count;
    sw_column *parts = SW_NEW(arena, sw_column, count + b.parts->count, err);
    if (!parts)
        return SPILL_NO_MEMORY;
    bool is_alike = a.id != SW_STRUCT || sw_type_equal(a, b), is_same = true;
    for (size_t i = 0; i < count; i++) {
        sw_column own = parts[i] = a.parts->items[i];
        size_t other = is_alike ? i : sw_find_field(b, own.name);
        SPILL_TRY(widen_part(arena, own.type,
                             other == SIZE_MAX ? NULL : &b.parts->items[other].type, &parts[i].type,
                             err));
        is_same &= own.type.origin == parts[i].type.origin &&
                   own.type.parts == parts[i].type.parts && sw_type_equal(own.type, parts[i].type);
    }
    for (size_t i = 0; !is_alike && i < b.parts->count; i++) {
        if (sw_find_field(a, b.parts->items[i].name) != SIZE_MAX)
            continue;
        parts[count] = b.parts->items[i];
        SPILL_TRY(widen_part(arena, parts[count].type, NULL, &parts[count].type, err));
        count++;
    }
    *out = a;
    return is_same && count == a.parts->count ? SPILL_OK
                                              : sw_nested_type(arena, a.id, parts, count, out, err);
}
