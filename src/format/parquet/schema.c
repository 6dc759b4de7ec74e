/* Parses the schema's flattened tree into columns. leaf_type.c gives the leaves their types. */
#include "format/parquet/schema.h"
#include "format/parquet/nested.h"

#include <strings.h>

#define MAX_NAME (64 * SPILL_KIB)

static void *allocate(pq_reader *reader, sw_arena *arena, size_t count, size_t item_size)
{
    void *array = sw_arena_array(arena, count, item_size, reader->err);
    return pq_check(reader, array ? SPILL_OK : SPILL_NO_MEMORY) ? array : NULL;
}

static void read_parameters(pq_input *input, pq_element *element)
{
    pq_annotation *annotation = &element->annotation;
    bool is_time = annotation->kind == PQ_TIME || annotation->kind == PQ_TIMESTAMP;
    for (thrift_field field = {0}; thrift_next(input, &field);) {
        if (annotation->kind == PQ_DECIMAL && field.id <= PQ_DECIMAL_PRECISION)
            *(field.id == PQ_DECIMAL_SCALE ? &element->scale : &element->precision) =
                thrift_count(input, field);
        else if (annotation->kind == PQ_INTEGER && field.id == PQ_INTEGER_BIT_WIDTH)
            annotation->bits = thrift_count(input, field);
        else if (annotation->kind == PQ_INTEGER && field.id == PQ_INTEGER_IS_SIGNED)
            annotation->is_signed = thrift_flag(input, field);
        else if (is_time && field.id == PQ_TIME_IS_ADJUSTED_TO_UTC)
            annotation->is_utc = thrift_flag(input, field);
        else if (is_time && field.id == PQ_TIME_UNIT)
            annotation->unit = thrift_choice(input, field);
        else
            thrift_skip(input, field.type);
    }
}

static void read_logical_type(pq_input *input, sw_arena *arena, pq_element *element)
{
    uint64_t start = pq_tell(input);
    for (thrift_field member = {0}; thrift_next(input, &member);) {
        element->annotation.kind = member.id;
        if (thrift_struct(input, member))
            read_parameters(input, element);
    }
    size_t size = pq_tell(input) - start;
    char *copy = allocate(input->reader, arena, size, 1);
    if (copy && pq_read(input->reader, input->extent, start, copy, size))
        element->logical_type = (sw_text){copy, copy + size};
}

/* The specification's ConvertedType lists `first`, then UINT_8 to UINT_64 and INT_8 to INT_64, then
 * `last`. */
static pq_annotation annotation_of_converted_type(int type)
{
    static const pq_annotation first[] = {
        {.kind = PQ_STRING},
        {.kind = PQ_MAP},
        {.kind = PQ_MAP},
        {.kind = PQ_LIST},
        {.kind = PQ_ENUM},
        {.kind = PQ_DECIMAL},
        {.kind = PQ_DATE},
        {PQ_TIME, PQ_MILLIS, .is_utc = true},
        {PQ_TIME, PQ_MICROS, .is_utc = true},
        {PQ_TIMESTAMP, PQ_MILLIS, .is_utc = true},
        {PQ_TIMESTAMP, PQ_MICROS, .is_utc = true},
    };
    static const int last[] = {PQ_JSON, PQ_BSON, PQ_INTERVAL};
    enum { WIDTHS = 4, INTEGERS = 2 * WIDTHS };
    size_t index = (size_t)type;
    if (index < SPILL_COUNT(first))
        return first[index];
    index -= SPILL_COUNT(first);
    if (index < INTEGERS)
        return (pq_annotation){.kind = PQ_INTEGER,
                               .bits = 8 << index % WIDTHS,
                               .is_signed = type >= PQ_CONVERTED_INT_8};
    index -= INTEGERS;
    return (pq_annotation){.kind = index < SPILL_COUNT(last) ? last[index] : 0};
}

static bool read_element(pq_input *input, sw_arena *arena, pq_element *element)
{
    *element = (pq_element){.name = ""};
    int *const numbers[] = {
        [PQ_ELEMENT_TYPE] = &element->physical,
        [PQ_ELEMENT_TYPE_LENGTH] = &element->length,
        [PQ_ELEMENT_REPETITION_TYPE] = &element->repetition,
        [PQ_ELEMENT_NUM_CHILDREN] = &element->children,
        [PQ_ELEMENT_CONVERTED_TYPE] = &element->converted_type,
        [PQ_ELEMENT_SCALE] = &element->scale,
        [PQ_ELEMENT_PRECISION] = &element->precision,
        [PQ_ELEMENT_FIELD_ID] = &element->field_id,
    };
    for (size_t id = 0; id < SPILL_COUNT(numbers); id++)
        if (numbers[id])
            *numbers[id] = PQ_ABSENT;
    for (thrift_field field = {0}; thrift_next(input, &field);) {
        if ((size_t)field.id < SPILL_COUNT(numbers) && numbers[field.id]) {
            int64_t value = thrift_integer(input, field);
            *numbers[field.id] = value < 0 || value > INT32_MAX ? PQ_ABSENT : (int)value;
        } else if (field.id == PQ_ELEMENT_NAME) {
            sw_text name = thrift_binary(input, field, MAX_NAME);
            if (!name.at)
                return pq_damaged(input->reader, "a column's name is missing or too long");
            element->name = sw_arena_text(arena, name.at, sw_text_length(name), input->reader->err);
            pq_check(input->reader, element->name ? SPILL_OK : SPILL_NO_MEMORY);
        } else if (field.id != PQ_ELEMENT_LOGICAL_TYPE) {
            thrift_skip(input, field.type);
        } else if (thrift_struct(input, field)) {
            read_logical_type(input, arena, element);
        }
    }
    if (!element->annotation.kind)
        element->annotation = annotation_of_converted_type(element->converted_type);
    if (element->children > 0)
        element->physical = PQ_ABSENT;
    if (element->repetition == PQ_ABSENT)
        element->repetition = PQ_REQUIRED;
    return input->reader->status == SPILL_OK;
}

/* Walks the flattened tree. */
typedef struct {
    pq_reader *reader;
    const pq_element *next, *end;
    pq_schema *schema;
} walker;

static bool add_leaves(walker *w, pq_leaf above, size_t depth)
{
    if (w->next == w->end)
        return pq_damaged(w->reader, "its schema is cut short");
    if (depth > PQ_MAX_DEPTH)
        return pq_unsupported(w->reader, "nesting beyond %d levels", PQ_MAX_DEPTH);
    const pq_element *element = w->next++;
    pq_leaf leaf = {.element = element,
                    .max_definition = above.max_definition + (element->repetition != PQ_REQUIRED),
                    .max_repetition = above.max_repetition + (element->repetition == PQ_REPEATED),
                    .calendar = PQ_GREGORIAN};
    if (element->repetition > PQ_REPEATED || element->physical > PQ_FIXED ||
        (element->physical == PQ_FIXED && element->length <= 0) ||
        (element->physical == PQ_ABSENT && element->children <= 0))
        return pq_damaged(w->reader, "a column has no valid type");
    if (element->physical != PQ_ABSENT)
        w->schema->leaves[w->schema->leaf_count++] = leaf;
    for (int child = 0; child < element->children; child++)
        if (!add_leaves(w, leaf, depth + 1))
            return false;
    return true;
}

static const char *shape_name(const pq_element *element)
{
    static const char *const names[] = {[PQ_MAP] = "MAP",
                                        [PQ_LIST] = "LIST",
                                        [PQ_DECIMAL] = "wide DECIMAL",
                                        [PQ_TIME] = "TIME",
                                        [PQ_INTERVAL] = "calendar INTERVAL",
                                        [PQ_UUID] = "UUID",
                                        [PQ_VARIANT] = "VARIANT",
                                        [PQ_GEOMETRY] = "GEOMETRY",
                                        [PQ_GEOGRAPHY] = "GEOGRAPHY"};
    size_t kind = (size_t)element->annotation.kind;
    if (element->repetition == PQ_REPEATED)
        return "LIST";
    if (kind < SPILL_COUNT(names) && names[kind])
        return names[kind];
    return element->physical == PQ_ABSENT ? "STRUCT" : "UNKNOWN";
}

static bool add_field(walker *w)
{
    pq_schema *schema = w->schema;
    const pq_element *top = w->next;
    size_t first_leaf = schema->leaf_count;
    if (!add_leaves(w, (pq_leaf){0}, 1))
        return false;
    pq_field *field = &schema->fields[schema->count];
    size_t leaves = schema->leaf_count - first_leaf;
    *field = (pq_field){.shape = {.name = shape_name(top),
                                  .format = "Parquet",
                                  .leaves = leaves,
                                  .equals = pq_shapes_equal},
                        .elements = top,
                        .element_count = (size_t)(w->next - top),
                        .leaves = schema->leaves + first_leaf,
                        .leaf_count = leaves,
                        .first_leaf = first_leaf};
    bool is_flat = top->physical != PQ_ABSENT && top->repetition != PQ_REPEATED;
    sw_type type = is_flat ? pq_annotated_type(top, &field->conversion) : sw_type_of(SW_CARRIED);
    if (type.id == SW_CARRIED)
        type.shape = &field->shape;
    schema->columns[schema->count++] = (sw_column){top->name, type};
    return true;
}

bool pq_read_schema(pq_input *input, uint64_t count, sw_arena *arena, pq_schema *out)
{
    pq_reader *reader = input->reader;
    if (!count)
        return pq_damaged(reader, "it has no schema");
    pq_element *elements = allocate(reader, arena, count, sizeof *elements);
    if (!elements)
        return false;
    for (size_t i = 0; i < count; i++)
        if (!read_element(input, arena, &elements[i]))
            return false;
    *out = (pq_schema){.columns = allocate(reader, arena, count, sizeof(sw_column)),
                       .fields = allocate(reader, arena, count, sizeof(pq_field)),
                       .elements = elements,
                       .leaves = allocate(reader, arena, count, sizeof(pq_leaf))};
    if (!out->columns || !out->fields || !out->leaves)
        return false;
    walker w = {.reader = reader, .next = elements + 1, .end = elements + count, .schema = out};
    for (int child = 0; child < elements->children; child++)
        if (!add_field(&w))
            return false;
    return w.next == w.end || pq_damaged(reader, "its schema has elements to spare");
}

pq_field *pq_find_field(const pq_schema *schema, sw_text name, size_t *next)
{
    for (size_t tried = 0; tried < schema->count; tried++) {
        size_t c = (*next + tried) % schema->count;
        if (sw_text_equal(name, sw_text_from(schema->columns[c].name))) {
            *next = c + 1;
            return &schema->fields[c];
        }
    }
    return NULL;
}

pq_type_hint *pq_hint_of(pq_reader *reader, sw_arena *arena, pq_schema *schema, size_t leaf)
{
    pq_element *element = &schema->elements[schema->leaves[leaf].element - schema->elements];
    if (!element->hint && (element->hint = allocate(reader, arena, 1, sizeof(pq_type_hint))))
        element->hint->type = pq_stored_type(element);
    return element->hint;
}

bool pq_is_declared(const sw_column *column, const sw_read_options *options)
{
    for (size_t d = 0; d < options->declared_count; d++)
        if (strcasecmp(options->declared[d].name, column->name) == 0)
            return options->declared[d].type.id == column->type.id ||
                   (column->type.id == SW_CARRIED && sw_is_nested(options->declared[d].type));
    return false;
}

bool pq_settle_types(pq_reader *reader, sw_arena *arena, pq_schema *schema)
{
    const sw_read_options *options = reader->page_budget->options;
    for (size_t c = 0; c < schema->count; c++) {
        sw_column *column = &schema->columns[c];
        pq_field *field = &schema->fields[c];
        bool is_as_stored = options->has_stored_types || pq_is_declared(column, options);
        if (column->type.id != SW_CARRIED) {
            column->type = pq_leaf_type(field->elements, is_as_stored, &field->conversion);
            field->shape.name = "wide integer"; /* The only hint that makes a leaf carried. */
            column->type.shape = column->type.id == SW_CARRIED ? &field->shape : NULL;
        } else if ((!field->spark_type || options->has_stored_types) &&
                   !pq_describe_nested(reader, arena, field, is_as_stored, &column->type)) {
            return false;
        }
    }
    return true;
}
