/* Writes nested values: lists and maps in the specification's three levels, and each value as
 * entries of its leaves. */
#include "column/packed.h"
#include "column/print.h"
#include "format/parquet/column_writer.h"

/* The leaves get a page each when they have this many entries together. */
enum { MOST_ENTRIES = 1 << 16 };

typedef struct {
    pq_column_writer *column;
    pq_element *next;
    pq_type_hint *hint;
    pq_chunk_writer *chunk;
} describer;

/* What a part's file said of it holds only while the column is that file's. */
static bool is_required(const pq_column_writer *column, sw_type part)
{
    return column->type.is_unchanged && sw_origin_of(part).is_required;
}

static void describe_parts(describer *d, sw_type type, pq_leaf levels, bool is_entry);

static void describe_part(describer *d, sw_column part, pq_leaf levels, bool is_key)
{
    part.type.is_unchanged = d->column->type.is_unchanged;
    part.type.zone = d->column->type.zone;
    pq_type_hint *hint = d->hint++;
    *hint = pq_hint_for(part.type);
    pq_element *element = d->next++;
    *element = pq_element_for(part.type);
    element->name = part.name;
    element->field_id = hint->origin.has_field_id ? hint->origin.field_id : PQ_ABSENT;
    element->repetition = is_key || is_required(d->column, part.type) ? PQ_REQUIRED : PQ_OPTIONAL;
    levels.element = element;
    levels.max_definition += element->repetition == PQ_OPTIONAL;
    if (sw_is_nested(part.type)) {
        describe_parts(d, part.type, levels, false);
    } else {
        element->hint = hint;
        d->chunk++->leaf = levels;
    }
}

static void describe_parts(describer *d, sw_type type, pq_leaf levels, bool is_entry)
{
    if (type.id != SW_STRUCT) {
        sw_type group = type.id == SW_MAP ? sw_part_type(type, 0)
                                          : (sw_type){.id = SW_STRUCT, .parts = type.parts};
        pq_element *repeated = d->next++;
        *repeated = pq_element_for(group);
        repeated->name = type.id == SW_MAP ? "key_value" : "list";
        repeated->repetition = PQ_REPEATED;
        levels.max_definition++;
        levels.max_repetition++;
        describe_parts(d, group, levels, type.id == SW_MAP);
    }
    for (size_t i = 0; type.id == SW_STRUCT && i < type.parts->count; i++)
        describe_part(d, type.parts->items[i], levels, is_entry && !i);
}

spill_status pq_open_nested_writer(pq_column_writer *column, spill_budget *budget, spill_error *err)
{
    size_t most = 2 * column->type.parts->total;
    pq_element *elements = column->memory =
        spill_alloc(budget, most * (sizeof(pq_element) + sizeof(pq_type_hint)), err);
    if (!elements)
        return SPILL_NO_MEMORY;
    describer d = {.column = column,
                   .next = elements,
                   .hint = (pq_type_hint *)(elements + most),
                   .chunk = column->chunks};
    describe_parts(&d, column->type, (pq_leaf){.max_definition = 1}, false);
    column->beneath = elements;
    column->beneath_count = (size_t)(d.next - elements);
    return SPILL_OK;
}

/* A leaf's entries for the next page. One allocation has the values, and then both levels. */
typedef struct {
    pq_entries entries;
    size_t capacity, width;
} leaf_page;

typedef struct {
    pq_column_writer *column;
    const pq_encoder *encoder;
    leaf_page *pages;
    size_t entries; /* Of all of them. */
    sw_arena strings;
    spill_status status;
} shredder;

static bool grow(shredder *s, leaf_page *page)
{
    pq_entries old = page->entries, *grown = &page->entries;
    SW_ASSERT(s->column->leaf_count);
    size_t capacity = spill_max(2 * page->capacity, MOST_ENTRIES / 8 / s->column->leaf_count + 1);
    uint8_t *memory =
        spill_alloc(s->encoder->budget, capacity * (page->width + 2), s->encoder->err);
    if (!memory) {
        s->status = SPILL_NO_MEMORY;
        return false;
    }
    grown->words = (int64_t *)(void *)memory;
    grown->definitions = memory + capacity * page->width;
    grown->repetitions = grown->definitions + capacity;
    if (old.entries) {
        memcpy(memory, old.words, old.count * page->width);
        memcpy(grown->definitions, old.definitions, old.entries);
        memcpy(grown->repetitions, old.repetitions, old.entries);
    }
    spill_free(old.words);
    page->capacity = capacity;
    return true;
}

/* The levels that an item gets unless it adds to them, and the first of its leaves. */
typedef struct {
    leaf_page *page;
    uint8_t definition, repetition, depth; /* The last counts the lists above it. */
} place;

SPILL_INLINE bool add_entry(shredder *s, leaf_page *page, place at)
{
    pq_entries *entries = &page->entries;
    if (entries->entries == page->capacity && !grow(s, page))
        return false;
    entries->definitions[entries->entries] = at.definition;
    entries->repetitions[entries->entries++] = at.repetition;
    s->entries++;
    return true;
}

static void add_absence(shredder *s, sw_type type, place at)
{
    for (size_t leaf = 0, leaves = sw_leaves_of(type); leaf < leaves; leaf++)
        add_entry(s, at.page + leaf, at);
}

static const char *add_items(shredder *s, const sw_type *type, const char *item, const char *end,
                             place at, bool is_entry);

/* Returns the item's end. */
SPILL_INLINE const char *add_item(shredder *s, const sw_type *type, const char *item, place at,
                                  bool is_key)
{
    bool is_optional =
        !is_key && !(s->column->type.is_unchanged && type->origin && type->origin->is_required);
    if (*item == SW_NULL_TAG) {
        const char *name = s->column->top.name;
        if (!is_optional && s->status == SPILL_OK)
            s->status = spill_fail(s->encoder->err, SPILL_BAD_DATA,
                                   "column %s has a NULL as a map's key or in a required part, "
                                   "which Parquet cannot hold; remove those",
                                   sw_excerpt_of(name, strlen(name)).text);
        add_absence(s, *type, at);
        return item + 1;
    }
    at.definition += is_optional;
    if (type->parts)
        return add_items(s, type, item + 1, NULL, at, false) + 1;
    sw_text whole = {item, sw_skip_item(item)};
    sw_value value;
    if (!sw_unpack(whole, &s->strings, &value, s->encoder->err))
        s->status = SPILL_NO_MEMORY;
    pq_entries *entries = &at.page->entries;
    if (!add_entry(s, at.page, at))
        return whole.end;
    if (at.page->width == sizeof(int64_t))
        entries->words[entries->count++] = value.integer;
    else
        entries->strings[entries->count++] = value.string;
    return whole.end;
}

/* The items end at `end`, or at SW_END_TAG if that is NULL. Returns where they do. */
static const char *add_items(shredder *s, const sw_type *type, const char *item, const char *end,
                             place at, bool is_entry)
{
    const sw_column *parts = type->parts->items;
    if (type->id == SW_STRUCT) {
        for (size_t i = 0; i < type->parts->count; at.page += sw_leaves_of(parts[i++].type))
            item = add_item(s, &parts[i].type, item, at, is_entry && !i);
        return item;
    }
    if (item == end || *item == SW_END_TAG)
        add_absence(s, *type, at);
    at.definition++;
    for (at.depth++; item != end && *item != SW_END_TAG; at.repetition = at.depth)
        item = type->id == SW_MAP ? add_items(s, &parts->type, item + 1, NULL, at, true) + 1
                                  : add_item(s, &parts->type, item, at, false);
    return item;
}

/* Only a task's last page may be left for another to compress. */
static void add_pages(shredder *s, bool is_last)
{
    pq_encoder encoder = *s->encoder;
    encoder.defers_pages &= is_last;
    for (size_t leaf = 0; leaf < s->column->leaf_count && s->entries && s->status == SPILL_OK;
         leaf++) {
        pq_chunk_writer *chunk = &s->column->chunks[leaf];
        pq_entries *entries = &s->pages[leaf].entries;
        bool is_wide = sw_type_kind(chunk->leaf.element->hint->type) == SPILL_INT128;
        char *spare = sw_arena_bytes(
            &s->strings, is_wide ? entries->count * sizeof(spill_int128) : 0, encoder.err);
        if (spare)
            pq_make_plain(chunk->leaf.element, entries, spare);
        s->status = spare ? pq_add_page(chunk, entries, &encoder) : SPILL_NO_MEMORY;
        entries->entries = entries->count = 0;
    }
    s->entries = 0;
    sw_arena_clear(&s->strings);
}

spill_status pq_write_nested(pq_column_writer *column, const spill_segment *segments, size_t count,
                             size_t index, const pq_encoder *encoder)
{
    shredder s = {.column = column,
                  .encoder = encoder,
                  .pages = spill_zalloc(encoder->budget, column->leaf_count * sizeof(leaf_page),
                                        encoder->err),
                  .strings.budget = encoder->budget};
    if (!s.pages)
        return SPILL_NO_MEMORY;
    for (size_t leaf = 0; leaf < column->leaf_count; leaf++)
        s.pages[leaf].width =
            spill_kind_width(sw_type_kind(column->chunks[leaf].leaf.element->hint->type));
    for (const spill_segment *segment = segments; segment < segments + count; segment++) {
        const spill_vector *vector = &segment->block->vectors[index];
        for (size_t row = segment->from;
             row < segment->from + segment->rows && s.status == SPILL_OK; row++) {
            if (s.entries >= MOST_ENTRIES)
                add_pages(&s, false);
            sw_text items = sw_text_of(&vector->strings[row]);
            if (spill_is_null(vector, row))
                add_absence(&s, column->type, (place){.page = s.pages});
            else
                add_items(&s, &column->type, items.at, items.end,
                          (place){.page = s.pages, .definition = 1}, false);
        }
    }
    add_pages(&s, true);
    for (size_t leaf = 0; leaf < column->leaf_count; leaf++)
        spill_free(s.pages[leaf].entries.words);
    spill_free(s.pages);
    return s.status;
}
