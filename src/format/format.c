#include "format/format.h"

#include "column/print.h"

#include <strings.h>

spill_status sw_check_carried(const sw_column *column, const char *format, spill_error *err)
{
    const sw_shape *shape = column->type.shape;
    if (strcmp(format, sw_arrow_stream_format.name) == 0)
        format = sw_arrow_format.name;
    if (column->type.id != SW_CARRIED || strcasecmp(shape->format, format) == 0)
        return SPILL_OK;
    sw_excerpt name = sw_excerpt_of(column->name, strlen(column->name));
    return spill_fail(err, SPILL_BAD_CALL,
                      "column %s has the type %s, which only %s output can hold; %s, or leave it "
                      "out with * EXCEPT (%s)",
                      name.text, shape->name, shape->format,
                      strcmp(shape->format, "Arrow") == 0
                          ? "write an .arrow file, take the result as an Arrow stream"
                          : "write a .parquet file",
                      name.text);
}

static bool has_own_order(sw_type type, const sw_used_parts *use)
{
    bool is_used = !use || use->is_used, found = is_used && sw_origin_of(type).has_own_order;
    for (size_t i = 0; is_used && type.parts && i < type.parts->count; i++)
        found |= has_own_order(sw_part_type(type, i), sw_use_of_part(use, i));
    return found;
}

spill_status sw_check_order(const sw_table *table, const sw_scan_request *request, spill_error *err)
{
    for (const size_t *c = request->columns; c < request->columns + request->count; c++) {
        const sw_column *column = &table->columns[*c];
        if (!request->uses[*c].relies_on_order ||
            !has_own_order(column->type, request->uses[*c].parts))
            continue;
        sw_excerpt name = sw_excerpt_of(column->name, strlen(column->name));
        return spill_fail(err, SPILL_BAD_CALL,
                          "%s: column %s is an ordered dictionary, such as an Enum or an ordered "
                          "categorical, and the query relies on its order, which is not supported; "
                          "rank its values with CASE %s WHEN ..., or write CAST(%s AS STRING) for "
                          "the order of text",
                          table->description, name.text, name.text, name.text);
    }
    return SPILL_OK;
}
