/* One value of a frame, and the place of a key among a partition's. */
#include "paged/method.h"

static void pick(sw_paged_source *self, const sw_paged_frame *frame, sw_value *out)
{
    const sw_extent *pieces = self->call->ignores_nulls ? frame->numbers : frame->rows;
    int64_t index = *frame->offset->ints;
    for (size_t i = 0; *frame->offset->ints < 0 && i < frame->count; i++)
        index += pieces[i].end - pieces[i].start;
    for (size_t i = 0; i < frame->count && index >= 0 && !spill_is_null(frame->offset, 0);
         index -= pieces[i].end - pieces[i].start, i++) {
        int64_t place = pieces[i].start + index;
        if (place >= pieces[i].end)
            continue;
        sw_extent numbers = self->call->ignores_nulls
                                ? (sw_extent){place, place + 1}
                                : (sw_extent){sw_number_of_row(&self->values, place),
                                              sw_number_of_row(&self->values, place + 1)};
        sw_unpack_paged(self, sw_read_values(&self->values, numbers, &self->buffer), out);
    }
}

static const sw_paged_method picking = {.size = sizeof(sw_paged_source), .solve = pick};
SW_PAGED_KIND(sw_picking, picking, "a lookup in paged values",
              "holds the rows that an offset may reach, may spill");

static bool is_before(sw_paged_source *self, int64_t number, sw_text target)
{
    int order = sw_compare_items(sw_read_value(&self->values, number, &self->buffer), target);
    return order ? (order < 0) != (self->call->variant == SW_DESCENDING)
                 : self->call->function == &sw_frame_end;
}

/* It gallops from the row's own key, so a near bound is found among near pages. Keys that are not
 * NULL lie together, so their numbers differ as their rows do. */
static void find_bound(sw_paged_source *self, const sw_paged_frame *frame, sw_value *out)
{
    if (spill_is_null(frame->offset, 0))
        return;
    self->item.bytes.size = 0;
    sw_pack_value(&self->item, false, frame->offset, 0);
    sw_text target = sw_packed_from(&self->item, 0);
    int64_t own = sw_number_of_row(&self->values, frame->row), low = frame->numbers->start,
            high = frame->numbers->end;
    if (!sw_pool_check(&self->pool, self->item.has_failed ? SPILL_NO_MEMORY : SPILL_OK))
        return;
    for (int64_t probe = own, step = 1; low < high; step = sw_least(2 * step, SW_FAR)) {
        if (probe < low || probe >= high) {
            probe = low + (high - low) / 2;
            step = SW_FAR;
        }
        bool goes_on = is_before(self, probe, target);
        *(goes_on ? &low : &high) = probe + goes_on;
        probe += goes_on ? step : -step;
    }
    *out = (sw_value){.integer = frame->row + (low - own)};
}

static const sw_paged_method searching = {.size = sizeof(sw_paged_source), .solve = find_bound};
SW_PAGED_KIND(sw_finding_bounds, searching, "a search in paged keys",
              "holds each partition, may spill");
