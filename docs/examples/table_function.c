/* Two table functions. capped_total(x, cap) streams: it adds a running total that starts again when
 * it would pass the cap. thin_out(n) is buffered: it keeps n evenly spaced rows of a partition. */
#include <spillway.h>

static void capped_total(spillway_call *call, const spillway_batch *batch)
{
    double *total = call->state;
    for (uint64_t row = batch->first; row < batch->end; row++) {
        spillway_value x = call->argument(batch, row, 0), cap = call->argument(batch, row, 1);
        if (!x.is_null)
            *total = !cap.is_null && *total + x.real > cap.real ? x.real : *total + x.real;
        if (!call->emit(call, batch, row, &(spillway_value){.real = *total}))
            return;
    }
}

static void thin_out(spillway_call *call, uint64_t rows)
{
    const spillway_batch *batch = call->read(call, 0, 0);
    if (!batch)
        return;
    spillway_value wanted = call->argument(batch, 0, 0);
    if (wanted.is_null || wanted.integer < 1) {
        call->set_error(call, "n must be at least 1");
        return;
    }
    uint64_t count = (uint64_t)wanted.integer < rows ? (uint64_t)wanted.integer : rows;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t row = (uint64_t)((unsigned __int128)i * rows / count);
        if (!(batch = call->read(call, 0, row)) || !call->emit(call, batch, row, NULL))
            return;
    }
}

const spillway_extension *spillway_describe_extension(void)
{
    static const spillway_table_function functions[] = {
        {.name = "capped_total",
         .arguments = "DOUBLE, DOUBLE",
         .columns = "total DOUBLE",
         .keeps_columns = true,
         .keeps_order = true,
         .state_size = sizeof(double),
         .batch = capped_total},
        {.name = "thin_out",
         .arguments = "BIGINT",
         .keeps_columns = true,
         .keeps_order = true,
         .finish = thin_out},
    };
    static const spillway_extension extension = {.version = SPILLWAY_EXTENSION_VERSION,
                                                 .table_functions = functions,
                                                 .table_function_count = 2};
    return &extension;
}
