#include "format/arrow/import.h"

#include "column/calendar.h"
#include "column/decimal.h"
#include "column/half.h"
#include "column/print.h"
#include "column/utf8.h"
#include "format/arrow/nested.h"

#define TOO_LONG "the value is longer than 2 GiB; leave the column out"

typedef struct {
    const ar_slice *slice;
    ar_slot values; /* The first, or any one if `places` lists them. */
    size_t *places;
    spill_vector *out;
    spill_error *err;
} importer;

static spill_status refuse(const importer *self, size_t row, const char *problem)
{
    const ar_slice *slice = self->slice;
    return spill_fail(self->err, SPILL_BAD_DATA, "table %s, row %llu, column %s: %s", slice->table,
                      (unsigned long long)(slice->first_row + row + 1),
                      sw_excerpt_of(slice->column, strlen(slice->column)).text, problem);
}

SPILL_INLINE ar_slot place_of(const importer *self, size_t row)
{
    ar_slot place = self->values;
    place.at = self->places ? self->places[row] : place.at + row;
    return place;
}

static void mark_nulls(const void *validity, size_t first, uint8_t *nulls, size_t rows)
{
    for (size_t row = 0; validity && row < rows; row++)
        nulls[row] |= !ar_bit(validity, first + row);
}

/* Fills in the NULL flags, and the places of encoded values. */
static spill_status locate(importer *self)
{
    const ar_slice *slice = self->slice;
    uint8_t *nulls = self->out->nulls;
    if (!nulls)
        return SPILL_OK;
    memset(nulls, slice->first.field->layout == AR_NULLS, slice->rows);
    mark_nulls(slice->row_validity, slice->first_bit, nulls, slice->rows);
    mark_nulls(ar_validity(slice->first.field, slice->first.array), slice->first.at, nulls,
               slice->rows);
    for (size_t row = 0; self->places && row < slice->rows; row++) {
        ar_slot place = {
            .field = slice->first.field, .array = slice->first.array, .at = slice->first.at + row};
        ar_presence presence = nulls[row] ? AR_ABSENT : ar_follow(&place);
        if (presence == AR_DAMAGED)
            return refuse(self, row, AR_DAMAGE);
        nulls[row] = presence == AR_ABSENT;
        self->places[row] = place.at;
        if (presence == AR_PRESENT)
            self->values = place;
    }
    return SPILL_OK;
}

SPILL_INLINE void widen(const importer *self, size_t width, bool is_unsigned)
{
    const void *data = self->values.array->buffers[1];
    int64_t *to = self->out->ints;
    size_t rows = self->slice->rows, first = self->values.at;
    for (size_t row = 0; !self->places && row < rows; row++)
        to[row] = ar_integer(data, first + row, width, is_unsigned);
    for (size_t row = 0; self->places && row < rows; row++)
        to[row] =
            self->out->nulls[row] ? 0 : ar_integer(data, self->places[row], width, is_unsigned);
}

/* Leaves each value's bits in a 64-bit slot. */
static void load_numbers(const importer *self)
{
    const ar_field *field = self->values.field;
    if (field->width == 8)
        widen(self, 8, false);
    else if (field->width == 4)
        widen(self, 4, field->is_unsigned);
    else if (field->width == 2)
        widen(self, 2, field->is_unsigned);
    else
        widen(self, 1, field->is_unsigned);
    if (self->out->nulls)
        spill_vector_clear_nulls(self->out, self->slice->rows);
}

static void import_floats(const importer *self)
{
    size_t width = self->values.field->width;
    load_numbers(self);
    for (size_t row = 0; width < sizeof(double) && row < self->slice->rows; row++) {
        float single;
        memcpy(&single, &self->out->ints[row], sizeof single);
        self->out->doubles[row] =
            width == sizeof single ? single : sw_half_to_double((uint16_t)self->out->ints[row]);
    }
}

static spill_status import_integers(const importer *self)
{
    const ar_field *field = self->values.field;
    int64_t *values = self->out->ints;
    load_numbers(self);
    for (size_t row = 0; (field->multiplier || field->divisor) && row < self->slice->rows; row++) {
        const char *problem = ar_scale(field, &values[row]);
        if (problem)
            return refuse(self, row, problem);
    }
    return SPILL_OK;
}

static spill_status import_decimals(const importer *self)
{
    for (size_t row = 0; row < self->slice->rows; row++) {
        spill_int128 value = 0;
        const char *problem =
            spill_is_null(self->out, row) ? NULL : ar_decimal(place_of(self, row), &value);
        if (problem)
            return refuse(self, row, problem);
        sw_exact_set(self->out, row, value);
    }
    return SPILL_OK;
}

static bool is_short_ascii(const spill_string *string)
{
    return !spill_string_is_long(string) &&
           !((string->head | string->tail) & SPILL_EVERY_BYTE(0x80));
}

static spill_status import_strings(const importer *self)
{
    bool is_text = self->values.field->type.id == SW_VARCHAR;
    for (size_t row = 0; row < self->slice->rows; row++) {
        sw_text bytes = sw_text_from("");
        if (!spill_is_null(self->out, row) && !ar_bytes(place_of(self, row), &bytes))
            return refuse(self, row, AR_DAMAGE);
        if (sw_text_length(bytes) > SPILL_MAX_STRING)
            return refuse(self, row, TOO_LONG);
        spill_string *string = &self->out->strings[row];
        *string = spill_string_make(bytes.at, sw_text_length(bytes));
        if (is_text && !is_short_ascii(string) && !sw_is_utf8(bytes))
            return refuse(self, row, AR_NOT_UTF8);
    }
    return SPILL_OK;
}

static spill_status import_nested(const importer *self, sw_packer *packed)
{
    bool is_carried = self->values.field->type.id == SW_CARRIED;
    for (size_t row = 0; row < self->slice->rows; row++) {
        size_t start = packed->bytes.size;
        packed->limit = start + SPILL_MAX_STRING;
        const char *problem =
            spill_is_null(self->out, row) ? NULL : ar_pack(place_of(self, row), is_carried, packed);
        if (problem || packed->is_too_long || packed->bytes.size > packed->limit)
            return refuse(self, row, problem ? problem : TOO_LONG);
        if (packed->has_failed)
            return SPILL_NO_MEMORY;
        self->out->strings[row].length = (uint32_t)(packed->bytes.size - start);
    }
    sw_point_into_packer(self->out, self->slice->rows, packed);
    return SPILL_OK;
}

static spill_status import_values(importer *self, sw_packer *packed)
{
    SPILL_TRY(locate(self));
    sw_type type = self->values.field->type;
    if (type.id == SW_NULL || ar_is_encoded(self->values.field)) { /* Every row is NULL. */
        spill_vector_clear_nulls(self->out, self->slice->rows);
    } else if (type.id == SW_BOOLEAN) {
        for (size_t row = 0; row < self->slice->rows; row++)
            self->out->ints[row] = !spill_is_null(self->out, row) &&
                                   ar_bit(self->values.array->buffers[1], place_of(self, row).at);
    } else if (sw_is_floating(type)) {
        import_floats(self);
    } else {
        return type.id >= SW_ARRAY               ? import_nested(self, packed)
               : type.id == SW_DECIMAL           ? import_decimals(self)
               : self->out->kind == SPILL_STRING ? import_strings(self)
                                                 : import_integers(self);
    }
    return SPILL_OK;
}

spill_status ar_import(spill_budget *budget, const ar_slice *slice, spill_vector *out,
                       spill_error *err)
{
    const ar_field *field = slice->first.field;
    bool nullable = ar_is_encoded(field) || field->layout == AR_NULLS || slice->row_validity ||
                    ar_validity(field, slice->first.array);
    SPILL_TRY(
        spill_vector_create(budget, sw_type_kind(field->type), slice->rows, nullable, out, err));
    importer self = {
        .slice = slice, .values = slice->first, .places = NULL, .out = out, .err = err};
    if (ar_is_encoded(field) &&
        !(self.places = spill_alloc(budget, slice->rows * sizeof *self.places, err)))
        return SPILL_NO_MEMORY;
    sw_packer packed = sw_packer_of(budget, err);
    spill_status status = import_values(&self, &packed);
    if (status == SPILL_OK && !out->heap)
        status = spill_vector_seal(budget, out, slice->rows, err);
    spill_buffer_release(packed.bytes.buffer);
    spill_free(self.places);
    return status;
}
