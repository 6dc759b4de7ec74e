/* Gives each row once for each item of its list, or as often as a count says. The driver deals out
 * the new rows in morsels, so one row may give any number, and workers make them. */
#include "column/packed.h"
#include "physical/columns.h"

typedef struct {
    sw_operator op;
    sw_source source;
    sw_job *job;
    size_t count_column, list_column;
    const size_t *kept;
    size_t kept_count;
    spill_kind item_kind;
    sw_stream *input;
    spill_block *block;
    struct place {
        size_t row;
        int64_t index;
        size_t offset; /* Of that item in the row's list. */
    } next;
} explode;

typedef struct {
    sw_work work;
    const explode *owner;
    spill_block *block;
    struct place first;
    size_t rows;
} explode_morsel;

static int64_t items_in(const explode *self, const spill_block *block, size_t row)
{
    return block->vectors[self->count_column].ints[row];
}

static int64_t rows_from(const explode *self, const spill_block *block, size_t row)
{
    return sw_greatest(items_in(self, block, row), self->op.node->explode.is_outer);
}

static sw_text list_from(const explode *self, const spill_block *block, struct place at)
{
    if (self->list_column == SW_NONE)
        return (sw_text){0};
    sw_text list = sw_text_of(&block->vectors[self->list_column].strings[at.row]);
    return (sw_text){list.at + at.offset, list.end};
}

/* Fills in the indexes and the items, and lists the row that each new row comes from. */
static spill_status make_rows(const explode_morsel *m, uint32_t *sources, spill_vector *indexes,
                              sw_arena *strings, spill_error *err)
{
    static const char null = SW_NULL_TAG;
    const explode *self = m->owner;
    size_t made = 0;
    for (struct place at = m->first; made < m->rows; at = (struct place){.row = at.row + 1}) {
        sw_text list = list_from(self, m->block, at), item = {&null, &null + 1};
        bool is_empty = !items_in(self, m->block, at.row);
        for (int64_t end = rows_from(self, m->block, at.row); at.index < end && made < m->rows;
             at.index++, made++) {
            sources[made] = (uint32_t)at.row;
            indexes->ints[made] = at.index;
            indexes->nulls[made] = is_empty;
            sw_take_item(&list, &item);
            if (self->list_column != SW_NONE &&
                !sw_unpack_into(item, strings, indexes + 1, made, err))
                return SPILL_NO_MEMORY;
        }
    }
    return SPILL_OK;
}

static spill_status fill(const explode_morsel *m, uint32_t *sources, sw_arena *strings,
                         spill_block *out, spill_error *err)
{
    const explode *self = m->owner;
    spill_vector *made = out->vectors + self->kept_count, *end = out->vectors + out->columns;
    for (spill_vector *vector = made; vector < end; vector++)
        SPILL_TRY(spill_vector_create(strings->budget,
                                      vector == made ? SPILL_INT64 : self->item_kind, m->rows, true,
                                      vector, err));
    SPILL_TRY(make_rows(m, sources, made, strings, err));
    for (spill_vector *vector = made; vector < end; vector++)
        SPILL_TRY(spill_vector_seal(strings->budget, vector, m->rows, err));
    for (size_t c = 0; c < self->kept_count; c++)
        SPILL_TRY(spill_vector_gather(strings->budget, &m->block->vectors[self->kept[c]], sources,
                                      m->rows, &out->vectors[c], err));
    return SPILL_OK;
}

static spill_status produce(sw_work *work, spill_block **out, spill_error *err)
{
    const explode_morsel *m = (explode_morsel *)work;
    sw_arena strings = {.budget = m->owner->job->budget};
    *out = spill_block_create(strings.budget, m->rows,
                              m->owner->kept_count + m->owner->op.node->made.count, err);
    uint32_t *sources = *out ? spill_alloc(strings.budget, m->rows * sizeof *sources, err) : NULL;
    spill_status status = sources ? fill(m, sources, &strings, *out, err) : SPILL_NO_MEMORY;
    spill_free(sources);
    sw_arena_clear(&strings);
    return status;
}

static void destroy_morsel(sw_work *work)
{
    spill_block_release(((explode_morsel *)work)->block);
    spill_free(work);
}

/* What each of the next row's copies takes, with its share of the list. */
static size_t bytes_of_copy(const explode *self)
{
    size_t bytes = (self->kept_count + 2) * sizeof(spill_string);
    for (size_t c = 0; c < self->kept_count; c++) {
        const spill_vector *vector = &self->block->vectors[self->kept[c]];
        bytes += vector->long_bytes ? vector->strings[self->next.row].length : 0;
    }
    size_t copies = (size_t)(rows_from(self, self->block, self->next.row) - self->next.index);
    SW_ASSERT(copies);
    return bytes + sw_text_length(list_from(self, self->block, self->next)) / copies;
}

static void take_rows(explode *self, size_t max_rows, explode_morsel *m)
{
    struct place *next = &self->next;
    size_t most = self->job->sizes.morsel_bytes;
    while (next->row < self->block->rows && m->rows < max_rows && m->work.bytes < most) {
        size_t left = (size_t)(rows_from(self, self->block, next->row) - next->index),
               each = left ? bytes_of_copy(self) : 1;
        size_t taken = spill_min(left, max_rows - m->rows);
        if (m->work.bytes + taken * each > most)
            taken = spill_min(taken, (most - m->work.bytes) / each + 1);
        m->rows += taken;
        m->work.bytes += taken * each;
        if (taken == left) {
            *next = (struct place){.row = next->row + 1};
        } else {
            sw_text list = list_from(self, self->block, *next);
            next->offset += list.at ? (size_t)(sw_item_at(list, taken).at - list.at) : 0;
            next->index += (int64_t)taken;
        }
    }
}

static spill_status claim(sw_source *source, size_t max_rows, sw_work **out, spill_error *err)
{
    explode *self = SW_OWNER_OF(explode, source, source);
    if (!self->block || self->next.row == self->block->rows) {
        spill_block_release(self->block);
        self->block = NULL;
        self->next = (struct place){0};
        SPILL_TRY(sw_stream_next(self->input, &self->block, err));
        if (!self->block)
            return SPILL_OK;
    }
    explode_morsel *m = spill_alloc(self->job->budget, sizeof *m, err);
    if (!m)
        return SPILL_NO_MEMORY;
    *m = (explode_morsel){.work = {.produce = produce, .destroy = destroy_morsel},
                          .owner = self,
                          .block = spill_block_retain(self->block),
                          .first = self->next};
    take_rows(self, spill_min(max_rows, self->job->sizes.block_rows), m);
    *out = &m->work;
    return SPILL_OK;
}

static void destroy(sw_source *source)
{
    explode *self = SW_OWNER_OF(explode, source, source);
    spill_block_release(self->block);
    sw_stream_destroy(self->input);
}

static bool plan(sw_operator *op, sw_planner *planner)
{
    explode *self = (explode *)op;
    const sw_explode_node *node = &op->node->explode;
    self->count_column = planner->column_of[node->count];
    self->list_column = node->list == SW_NONE ? SW_NONE : planner->column_of[node->list];
    self->item_kind =
        sw_type_kind(planner->query->slots[op->node->made.items[op->node->made.count - 1]].type);
    self->kept = sw_give_needed(planner, op, &self->kept_count);
    return planner->builder.status == SPILL_OK;
}

static void explain(const sw_operator *op, sw_printer *p)
{
    sw_print_label(p, "explode");
    sw_print(p, "%s%s", op->node->explode.sql,
             op->node->explode.list == SW_NONE ? ", without building the list" : "");
}

static spill_status open(sw_operator *op, sw_job *job, sw_stream **out, spill_error *err)
{
    explode *self = (explode *)op;
    self->source = (sw_source){.claim = claim, .destroy = destroy};
    self->job = job;
    SPILL_TRY(sw_operator_open(op->inputs[0], job, &self->input, err));
    return sw_stream_create(job, &self->source, out, err);
}

const sw_operator_class sw_explode_operator = {
    .name = "explode", .size = sizeof(explode), .plan = plan, .explain = explain, .open = open};
