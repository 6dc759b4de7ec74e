/* Making nested values, and taking their parts. */
#include "expr/nested.h"

#include <stdio.h>
#include <stdlib.h>

#include "column/print.h"

/* How an index counts, and what lies beyond the array. */
enum { FROM_ZERO, FROM_ONE, FROM_ZERO_OR_NULL };

bool sw_array_of(sw_builder *b, sw_type element, sw_type *out)
{
    return sw_builder_check(b, sw_array_type(b->arena, element, out, b->err));
}

bool sw_map_of(sw_builder *b, sw_type key, sw_type value, sw_type *out)
{
    return sw_builder_check(b, sw_map_type(b->arena, key, value, out, b->err));
}

sw_expr *sw_build_array_call(sw_builder *b, const sw_scalar_function *function, sw_expr **args,
                             size_t count)
{
    sw_type type;
    return sw_take_signature(b, function, args, count) &&
                   sw_array_of(b, sw_type_of(function->result), &type)
               ? sw_call_by_rows(b, function, type, args, count)
               : NULL;
}

static spill_status pack_operands(sw_call *call, size_t row)
{
    sw_packer *out = sw_begin_result(call);
    for (size_t i = 0; i < call->expr->arg_count; i++)
        sw_pack_arg(out, call, i, row);
    return sw_return_result(call, row);
}

static sw_expr *packed(sw_builder *b, sw_type type, sw_expr **args, size_t count)
{
    return sw_call_by_rows(b,
                           &(sw_scalar_function){.row_kernel = pack_operands, .sees_nulls = true},
                           type, args, count);
}

sw_expr *sw_expr_array(sw_builder *b, sw_expr **elements, size_t count)
{
    sw_type type = sw_type_of(SW_NULL);
    if (count && !(sw_unify(b, elements, count) && sw_expr_usable(b, *elements)))
        return NULL;
    return sw_array_of(b, count ? elements[0]->type : type, &type)
               ? packed(b, type, elements, count)
               : NULL;
}

sw_expr *sw_expr_struct(sw_builder *b, const char *const *names, sw_expr **fields, size_t count)
{

    sw_column *parts = sw_builder_array(b, count, sizeof *parts);
    for (size_t i = 0; parts && i < count; i++) {
        const char *name = names && names[i] ? names[i] : sw_builder_numbered(b, "col", i + 1);
        if (!name || !sw_expr_usable(b, fields[i]))
            return NULL;
        parts[i] = (sw_column){name, fields[i]->type};
    }
    sw_type type;
    return parts && sw_builder_check(b, sw_struct_type(b->arena, parts, count, &type, b->err))
               ? packed(b, type, fields, count)
               : NULL;
}

static spill_status take_field(sw_call *call)
{
    memset(call->out.values, 0, call->rows * spill_kind_width(call->out.kind));
    for (size_t row = 0; row < call->rows; row++)
        if (sw_call_wants(call, row))
            SPILL_TRY(sw_return_item(
                call, row, sw_item_at(sw_text_arg(call, 0, row), (uint64_t)call->expr->variant)));
    return SPILL_OK;
}

sw_expr *sw_expr_field(sw_builder *b, sw_expr *operand, size_t index)
{
    if (!operand)
        return NULL;
    sw_expr model = {.kind = SW_EXPR_CALL,
                     .type = sw_part_type(operand->type, index),
                     .kernel = take_field,
                     .role = SW_TAKES_FIELD,
                     .variant = (int)index};
    return sw_expr_finish(b, model, &operand, 1);
}

sw_expr *sw_expr_entries(sw_builder *b, sw_expr *collection)
{
    sw_type type;
    if (!collection || collection->type.id != SW_MAP)
        return collection;
    return sw_array_of(b, sw_part_type(collection->type, 0), &type)
               ? sw_expr_retype(b, collection, type)
               : NULL;
}

static spill_status take_element(sw_call *call, size_t row)
{
    sw_text items = sw_text_arg(call, 0, row);
    int64_t given = call->args[1].ints[row], index = given;
    if (call->expr->variant == FROM_ONE)
        index = index < 0 ? index + (int64_t)sw_count_items(items) : index - 1;
    sw_text item = sw_item_at(items, (uint64_t)index);
    if (item.at < item.end || call->expr->variant == FROM_ZERO_OR_NULL)
        return sw_return_item(call, row, item);
    return sw_call_fail(call,
                        "there is no element %lld among %zu, which count from %d; use get or "
                        "try_element_at to get NULL for such rows",
                        (long long)given, sw_count_items(items), call->expr->variant);
}

static spill_status look_up(sw_call *call, size_t row)
{
    sw_packer *packer = sw_begin_result(call);
    packer->limit = SIZE_MAX;
    sw_pack_arg(packer, call, 1, row);
    sw_text key = sw_packed_from(packer, 0), entries = sw_text_arg(call, 0, row);
    if (packer->has_failed)
        return SPILL_NO_MEMORY;
    for (sw_text entry; sw_take_item(&entries, &entry);) {
        entry = sw_items_in(entry);
        /* No item begins with another. */
        if (sw_text_length(entry) > sw_text_length(key) &&
            memcmp(entry.at, key.at, sw_text_length(key)) == 0)
            return sw_return_item(call, row, (sw_text){entry.at + sw_text_length(key), entry.end});
    }
    return sw_return_null(call, row);
}

static sw_expr *value_in_map(sw_builder *b, sw_expr *map, sw_expr *key)
{
    sw_type entry = sw_part_type(map->type, 0), type;
    sw_expr *keys[] = {sw_expr_parameter(b, sw_part_type(entry, 0)), key};
    if (!sw_unify(b, keys, 2) || !sw_map_of(b, keys[0]->type, sw_part_type(entry, 1), &type))
        return NULL;
    sw_expr *args[] = {sw_expr_cast(b, map, type, SW_CAST),
                       sw_expr_without_negative_zero(b, sw_expr_comparable(b, keys[1]))};
    return sw_call_by_rows(b, &(sw_scalar_function){.row_kernel = look_up}, sw_part_type(entry, 1),
                           args, 2);
}

static sw_expr *element(sw_builder *b, const sw_scalar_function *function, sw_expr **args,
                        size_t count)
{
    if (args[0]->type.id == SW_MAP && function->variant != FROM_ZERO_OR_NULL)
        return value_in_map(b, args[0], args[1]);
    return sw_take_signature(b, function, args, count)
               ? sw_call_by_rows(b, function, sw_part_type(args[0]->type, 0), args, count)
               : NULL;
}

sw_expr *sw_expr_element(sw_builder *b, sw_expr *collection, sw_expr *index)
{
    static const sw_scalar_function brackets = {"[ ]", .row_kernel = take_element,
                                                .signature = "ai", .variant = FROM_ZERO,
                                                .role = SW_TAKES_ELEMENT};
    return collection && index ? element(b, &brackets, (sw_expr *[]){collection, index}, 2) : NULL;
}

static spill_status count_items(sw_call *call, size_t row)
{
    call->out.ints[row] = (int64_t)sw_count_items(sw_text_arg(call, 0, row));
    return SPILL_OK;
}

static sw_expr *size(sw_builder *b, const sw_scalar_function *function, sw_expr **args,
                     size_t count)
{
    return (args[0] = sw_expr_entries(b, args[0])) && sw_take_signature(b, function, args, count)
               ? sw_call_by_rows(b, function, sw_type_of(SW_BIGINT), args, count)
               : NULL;
}

static sw_expr *array(sw_builder *b, const sw_scalar_function *function, sw_expr **args,
                      size_t count)
{
    (void)function;
    return sw_expr_array(b, args, count);
}

static sw_expr *named_struct(sw_builder *b, const sw_scalar_function *function, sw_expr **args,
                             size_t count)
{
    const char **names = sw_builder_array(b, count, sizeof *names);
    for (size_t i = 0; names && i < count; i += 2) {
        if (i + 1 == count || !sw_is_constant_text(args[i]))
            return sw_builder_fail(b, "%s takes pairs of a constant name and a value",
                                   function->name);
        if (!(names[i / 2] = sw_builder_text(b, sw_text_of(&args[i]->value.string))))
            return NULL;
        args[i / 2] = args[i + 1];
    }
    return names ? sw_expr_struct(b, names, args, count / 2) : NULL;
}

static int compare_keys(const void *a, const void *b)
{
    return sw_compare_items(*(const sw_text *)a, *(const sw_text *)b);
}

static spill_status refuse_key(sw_call *call, sw_text key)
{
    sw_type type = sw_part_type(sw_part_type(call->expr->type, 0), 0);
    sw_value value;
    if (!sw_unpack(key, call->strings, &value, call->err))
        return SPILL_NO_MEMORY;
    spill_vector view = sw_value_view(&value, type);
    return value.is_null
               ? sw_call_fail(call, "a map's key is NULL; filter such entries out")
               : sw_call_fail(call, "a map has the key '%s' twice; keep one of its entries",
                              sw_excerpt_of_value(type, &view, 0).text);
}

static spill_status check_keys(sw_call *call, size_t row)
{
    sw_text entries = sw_text_arg(call, 0, row);
    sw_text *keys = sw_call_scratch(call, sw_count_items(entries) * sizeof *keys);
    size_t count = 0;
    if (!keys)
        return SPILL_NO_MEMORY;
    for (sw_text entry; sw_take_item(&entries, &entry);) {
        if (sw_is_null_item(entry))
            return sw_return_null(call, row);
        keys[count++] = sw_item_at(sw_items_in(entry), 0);
    }
    qsort(keys, count, sizeof *keys, compare_keys);
    for (size_t i = 0; i < count; i++)
        if (sw_is_null_item(keys[i]) || (i && sw_text_equal(keys[i - 1], keys[i])))
            return refuse_key(call, keys[i]);
    return sw_return_text(call, row, sw_text_arg(call, 0, row));
}

static sw_expr *map_from_entries(sw_builder *b, const sw_scalar_function *function, sw_expr **args,
                                 size_t count)
{
    if (!sw_take_signature(b, function, args, count))
        return NULL;
    sw_type entry = sw_part_type(args[0]->type, 0), type;
    if (entry.id != SW_NULL && (entry.id != SW_STRUCT || entry.parts->count != 2))
        return sw_builder_fail(b, "%s takes structs of a key and a value, not %s", function->name,
                               sw_type_name(entry).text);
    sw_type key = entry.parts ? sw_part_type(entry, 0) : entry,
            value = entry.parts ? sw_part_type(entry, 1) : entry;
    if (sw_is_floating(key) ||
        (key.parts &&
         (key.parts->has_floats || key.parts->has_maps))) { /* Equal keys must pack alike. */
        sw_expr *each = sw_expr_parameter(b, entry);
        sw_expr *fields[] = {
            sw_expr_without_negative_zero(b, sw_expr_comparable(b, sw_expr_field(b, each, 0))),
            sw_expr_field(b, each, 1)};
        args[0] = sw_expr_transform(b, args[0], each,
                                    sw_expr_only_if(b, sw_expr_not(b, sw_expr_is_null(b, each)),
                                                    sw_expr_struct(b, NULL, fields, 2)));
    }
    return sw_map_of(b, key, value, &type) ? sw_call_by_rows(b, function, type, args, count) : NULL;
}

static sw_expr *map(sw_builder *b, const sw_scalar_function *function, sw_expr **args, size_t count)
{
    if (count % 2)
        return sw_builder_fail(b, "%s takes pairs of a key and a value", function->name);
    for (size_t i = 0; i < count; i += 2)
        args[i / 2] = sw_expr_struct(b, NULL, args + i, 2);
    return sw_call_named(b, "map_from_entries", (sw_expr *[]){sw_expr_array(b, args, count / 2)},
                         1);
}

static sw_expr *map_entries(sw_builder *b, const sw_scalar_function *function, sw_expr **args,
                            size_t count)
{
    if (!sw_take_signature(b, function, args, count))
        return NULL;
    for (size_t i = 0; i < count; i++)
        if (!(args[i] = sw_expr_entries(b, args[i])))
            return NULL;
    return function->variant ? sw_call_named(b, "map_from_entries",
                                             (sw_expr *[]){count ? sw_expr_concat(b, args, count)
                                                                 : sw_expr_array(b, args, 0)},
                                             1)
                             : args[0];
}

const sw_scalar_function sw_nested_functions[] = {
    {"array", 0, SIZE_MAX, .build = array},
    {"named_struct", 2, SIZE_MAX, .build = named_struct},
    {"map", 0, SIZE_MAX, .build = map},
    {"map_from_entries", 1, 1, check_keys, "a", .build = map_from_entries},
    {"map_entries", 1, 1, NULL, "m", .build = map_entries},
    {"map_concat", 0, SIZE_MAX, NULL, "m", .variant = true, .build = map_entries},
    {"element_at", 2, 2, take_element, "ai", .variant = FROM_ONE, .role = SW_TAKES_ELEMENT,
     .build = element},
    {"get", 2, 2, take_element, "ai", .variant = FROM_ZERO_OR_NULL, .role = SW_TAKES_ELEMENT,
     .build = element},
    {"size", 1, 1, count_items, "a", .role = SW_COUNTS_ITEMS, .build = size},
    {0},
};
