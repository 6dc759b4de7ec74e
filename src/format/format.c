#include "format/format.h"

#include "column/print.h"

#include <strings.h>

spill_status sw_check_carried(const sw_column *column, const char *format, spill_error *err)
{
    const sw_shape *shape = column->type.shape;
    if (column->type.id != SW_CARRIED || strcasecmp(shape->format, format) == 0)
        return SPILL_OK;
    sw_excerpt name = sw_excerpt_of(column->name, strlen(column->name));
    return spill_fail(err, SPILL_BAD_CALL,
                      "column %s has the type %s, which only %s output can hold; %s, or leave it "
                      "out with * EXCEPT (%s)",
                      name.text, shape->name, shape->format,
                      strcmp(shape->format, "Arrow") == 0 ? "take the result as an Arrow stream"
                                                          : "write a .parquet file",
                      name.text);
}
