/* Digests, Spark's two hashes of values, and numbers that look random. */
#include <math.h>
#include <nettle/base16.h>
#include <nettle/nettle-meta.h>
#include <nettle/sha2.h>
#include <zlib.h>

#include "column/calendar.h"
#include "column/decimal.h"
#include "column/print.h"
#include "expr/nested.h"
#include "spill/hash.h"

enum { MD5 = -2, SHA1 = -1, SHA2 };
enum { MURMUR3, XXHASH64 };
enum { SPARKS_SEED = 42 };

static spill_status digest(sw_call *call, size_t row)
{
    int64_t kind = sw_integer_arg(call, 1, row, call->expr->variant);
    const struct nettle_hash *method = call->expr->variant == MD5    ? &nettle_md5
                                       : call->expr->variant == SHA1 ? &nettle_sha1
                                       : kind == 224                 ? &nettle_sha224
                                       : kind == 256 || !kind        ? &nettle_sha256
                                       : kind == 384                 ? &nettle_sha384
                                       : kind == 512                 ? &nettle_sha512
                                                                     : NULL;
    if (!method)
        return sw_return_null(call, row);
    struct sha512_ctx state; /* The largest. */
    uint8_t bytes[SHA512_DIGEST_SIZE];
    sw_text text = sw_text_arg(call, 0, row);
    method->init(&state);
    method->update(&state, sw_text_length(text), (const uint8_t *)text.at);
    method->digest(&state, method->digest_size, bytes);
    char digits[2 * sizeof bytes];
    base16_encode_update(digits, method->digest_size, bytes);
    return sw_return_copy(call, row, (sw_text){digits, digits + (size_t)2 * method->digest_size});
}

static spill_status checksum(sw_call *call, size_t row)
{
    sw_text text = sw_text_arg(call, 0, row);
    return sw_return_integer(call, row, crc32_z(0, (const Bytef *)text.at, sw_text_length(text)));
}

static uint32_t rotate(uint32_t bits, int by)
{
    return bits << by | bits >> (32 - by);
}

/* Unlike other MurmurHash3s, Spark's mixes in each byte after the last word as a word, with its
 * sign. */
static uint32_t murmur3(const char *bytes, size_t size, uint32_t hash)
{
    for (size_t at = 0; at < size;) {
        uint32_t word = (uint32_t)(int8_t)bytes[at];
        if (size - at >= sizeof word)
            memcpy(&word, bytes + at, sizeof word);
        at += size - at >= sizeof word ? sizeof word : 1;
        hash = rotate(hash ^ rotate(word * 0xCC9E2D51, 15) * 0x1B873593, 13) * 5 + 0xE6546B64;
    }
    hash ^= (uint32_t)size;
    hash = (hash ^ hash >> 16) * 0x85EBCA6B;
    hash = (hash ^ hash >> 13) * 0xC2B2AE35;
    return hash ^ hash >> 16;
}

/* The bytes that Spark hashes for a value that is not nested. `buffer` has room for 16. */
static sw_text bytes_of(sw_type type, const sw_value *value, char *buffer)
{
    if (sw_type_kind(type) == SPILL_STRING)
        return sw_text_of(&value->string);
    size_t size =
        type.id <= SW_INT || type.id == SW_FLOAT || type.id == SW_DATE || type.id == SW_MONTHS ? 4
                                                                                               : 8;
    double real = isnan(value->real) ? NAN : value->real + 0.0;
    if (type.id == SW_FLOAT) {
        memcpy(buffer, &(float){(float)real}, size);
    } else if (type.id == SW_DOUBLE) {
        memcpy(buffer, &real, size);
    } else if (sw_type_kind(type) ==
               SPILL_INT128) { /* The fewest bytes with a sign, the highest first. */
        for (size = 1; (value->wide >> (8 * size - 1)) != value->wide >> 127;)
            size++;
        for (size_t i = 0; i < size; i++)
            buffer[i] = (char)(value->wide >> 8 * (size - 1 - i));
    } else {
        uint64_t bits = type.id == SW_TIME
                            ? (uint64_t)value->integer * (uint64_t)sw_power_of_ten(9U - type.scale)
                            : (uint64_t)sw_floor_divide(value->integer, sw_ticks_per_micro(type));
        memcpy(buffer, &bits, size);
    }
    return (sw_text){buffer, buffer + size};
}

/* Each value's hash is the seed of the next. */
static spill_status add_to_hash(sw_call *call, sw_type type, const sw_value *value, uint64_t *hash)
{
    if (value->is_null)
        return SPILL_OK;
    if (!sw_is_nested(type)) {
        char buffer[sizeof(spill_int128)];
        sw_text bytes = bytes_of(type, value, buffer);
        *hash = call->expr->variant == MURMUR3
                    ? murmur3(bytes.at, sw_text_length(bytes), (uint32_t)*hash)
                    : XXH64(bytes.at, sw_text_length(bytes), *hash);
        return SPILL_OK;
    }
    size_t index = 0;
    for (sw_text items = sw_text_of(&value->string), item; sw_take_item(&items, &item);
         index += type.id == SW_STRUCT) {
        sw_value part;
        if (!sw_unpack(item, call->strings, &part, call->err))
            return SPILL_NO_MEMORY;
        SPILL_TRY(add_to_hash(call, sw_part_type(type, index), &part, hash));
    }
    return SPILL_OK;
}

static spill_status hash_row(sw_call *call, size_t row)
{
    uint64_t hash = SPARKS_SEED;
    for (size_t i = 0; i < call->expr->arg_count; i++) {
        sw_value value = sw_value_at(&call->args[i], row);
        SPILL_TRY(add_to_hash(call, call->expr->args[i]->type, &value, &hash));
    }
    return sw_return_integer(call, row,
                             call->expr->variant == MURMUR3 ? (int32_t)hash : (int64_t)hash);
}

static sw_expr *hashing(sw_builder *b, const sw_scalar_function *function, sw_expr **args,
                        size_t count)
{
    for (size_t i = 0; i < count; i++)
        args[i] = sw_expr_usable(b, args[i]);
    return sw_call_by_rows(b, function, sw_type_of(function->result), args, count);
}

static spill_status scramble(sw_call *call, size_t row)
{
    XXH128_hash_t bits = {0, 0};
    for (size_t i = 0; i < call->expr->arg_count; i++)
        bits =
            XXH3_128bits((uint64_t[]){bits.low64, bits.high64, (uint64_t)call->args[i].ints[row]},
                         3 * sizeof(uint64_t));
    if (call->out.kind == SPILL_DOUBLE) {
        call->out.doubles[row] = (double)(bits.low64 >> 11) * 0x1p-53;
        return SPILL_OK;
    }
    char bytes[SW_UUID_BYTES];
    memcpy(bytes, &bits, sizeof bytes);
    bytes[6] = (char)((bytes[6] & 0x0F) | 0x40); /* Version 4, and the variant of RFC 9562. */
    bytes[8] = (char)((bytes[8] & 0x3F) | 0x80);
    return sw_return_copy(call, row, (sw_text){bytes, bytes + SW_UUID_BYTES});
}

sw_expr *sw_expr_random(sw_builder *b, bool is_uuid, sw_expr **seeds, size_t count)
{
    sw_expr *value = sw_call_by_rows(
        b, &(sw_scalar_function){.row_kernel = scramble, .sees_nulls = true, .role = SW_IS_RANDOM},
        sw_type_of(is_uuid ? SW_UUID : SW_DOUBLE), seeds, count);
    return is_uuid ? sw_expr_cast(b, value, sw_type_of(SW_VARCHAR), SW_CAST) : value;
}

const sw_scalar_function sw_hash_functions[] = {
    {"md5", 1, 1, digest, "y", SW_VARCHAR, MD5, .role = SW_FIXES_WIDTH},
    {"sha1", 1, 1, digest, "y", SW_VARCHAR, SHA1, .role = SW_FIXES_WIDTH},
    {"sha2", 2, 2, digest, "yi", SW_VARCHAR, SHA2, .role = SW_FIXES_WIDTH},
    {"crc32", 1, 1, checksum, "y", .result = SW_BIGINT},
    {"hash", 1, SIZE_MAX, hash_row, NULL, SW_INT, MURMUR3, .sees_nulls = true, .build = hashing},
    {"xxhash64", 1, SIZE_MAX, hash_row, NULL, SW_BIGINT, XXHASH64, .sees_nulls = true,
     .build = hashing},
    {0},
};
