#include "format/rejects.h"

#include "column/escape.h"
#include "column/print.h"

spill_status sw_rejects_add_list(sw_rejects *rejects, sw_reject_list **out, spill_error *err)
{
    SPILL_TRY(sw_rejects_flush(rejects, err));
    *out = spill_zalloc(rejects->budget, sizeof **out, err);
    if (!*out)
        return SPILL_NO_MEMORY;
    (*out)->text.budget = rejects->budget;
    *(rejects->first ? &rejects->last->next : &rejects->first) = *out;
    rejects->last = *out;
    return SPILL_OK;
}

static void drop_first(sw_rejects *rejects)
{
    sw_reject_list *list = rejects->first;
    rejects->first = list->next;
    spill_buffer_release(list->text.buffer);
    spill_free(list);
}

spill_status sw_rejects_flush(sw_rejects *rejects, spill_error *err)
{
    static const char header[] = "file,line,reason,row\n";
    if (!rejects->has_header)
        SPILL_TRY(rejects->sink->write(rejects->sink, header, strlen(header), err));
    rejects->has_header = true;
    for (; rejects->first && rejects->first->is_done; drop_first(rejects)) {
        const spill_bytes *text = &rejects->first->text;
        if (text->size)
            SPILL_TRY(rejects->sink->write(rejects->sink, text->buffer->data, text->size, err));
        rejects->rows += rejects->first->rows;
    }
    return SPILL_OK;
}

void sw_rejects_clear(sw_rejects *rejects)
{
    while (rejects->first)
        drop_first(rejects);
    rejects->rows = 0;
    rejects->has_header = false;
}

spill_status sw_reject(sw_reject_list *list, const char *file, uint64_t line, const char *reason,
                       sw_text row, spill_error *err)
{
    size_t most = 2 * (strlen(file) + strlen(reason) + sw_text_length(row)) + SW_MAX_PRINTED;
    char *start = spill_bytes_room(&list->text, most, err);
    if (!start)
        return SPILL_NO_MEMORY;
    char *to = sw_put_csv_field(start, sw_text_from(file), ',');
    *to++ = ',';
    to = sw_print_integer(to, (int64_t)line);
    *to++ = ',';
    to = sw_put_csv_field(to, sw_text_from(reason), ',');
    *to++ = ',';
    to = sw_put_csv_field(to, row, ',');
    *to++ = '\n';
    list->text.size += (size_t)(to - start);
    list->rows++;
    return SPILL_OK;
}
