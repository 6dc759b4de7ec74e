#include "exec/slicer.h"

spill_status sw_slicer_next(sw_slicer *slicer, size_t max_rows, spill_block **out, spill_error *err)
{
    SW_ASSERT(max_rows > 0);
    *out = NULL;
    if (slicer->input && !slicer->block) {
        slicer->from = 0;
        SPILL_TRY(sw_stream_next(slicer->input, &slicer->block, err));
    }
    spill_block *block = slicer->block;
    if (!block) {
        sw_slicer_close(slicer);
        return SPILL_OK;
    }
    size_t rows = spill_min(block->rows - slicer->from, max_rows);
    *out = rows == block->rows ? spill_block_retain(block)
                               : spill_block_slice(slicer->budget, block, slicer->from, rows, err);
    if ((slicer->from += rows) == block->rows) {
        spill_block_release(block);
        slicer->block = NULL;
    }
    return *out ? SPILL_OK : SPILL_NO_MEMORY;
}

void sw_slicer_put(sw_slicer *slicer, spill_block *block)
{
    SW_ASSERT(!slicer->block);
    slicer->block = block;
    slicer->from = 0;
}

void sw_slicer_close(sw_slicer *slicer)
{
    spill_block_release(slicer->block);
    sw_stream_destroy(slicer->input);
    *slicer = (sw_slicer){0};
}
