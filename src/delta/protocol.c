#include "delta/protocol.h"

#include "column/print.h"

/* The first reader version that maps columns, and the one that lists its features. */
enum { MAPPING_VERSION = 2, FEATURES_VERSION = 3 };

static spill_status refuse(const char *table, const char *what, sw_text name, spill_error *err)
{
    return spill_fail(err, SPILL_BAD_DATA,
                      "the Delta Lake table %s needs the %s %s, which is not supported; export the "
                      "table as Parquet, or read a version from before it was needed",
                      table, what, sw_excerpt_of(name.at, sw_text_length(name)).text);
}

static bool is_supported(sw_text feature)
{
    static const char *const features[] = {
        "columnMapping",        "deletionVectors", "timestampNtz",       "typeWidening",
        "typeWidening-preview", "v2Checkpoint",    "vacuumProtocolCheck"};
    for (size_t i = 0; i < SPILL_COUNT(features); i++)
        if (sw_text_is(feature, features[i]))
            return true;
    return false;
}

static spill_status check_features(sw_arena *arena, const char *table, sw_text protocol,
                                   bool *may_map, spill_error *err)
{
    int64_t version = dl_integer_field(protocol, DL_READER_VERSION, -1);
    if (version < 0)
        return dl_fail_damaged(table, err, "its log has no protocol");
    if (version > FEATURES_VERSION) {
        char number[SW_MAX_PRINTED];
        return refuse(table, "reader version", (sw_text){number, sw_print_integer(number, version)},
                      err);
    }
    *may_map = version == MAPPING_VERSION;
    sw_text features = dl_nested_field(protocol, DL_READER_FEATURES);
    for (sw_text item; sw_take_item(&features, &item);) {
        sw_text name;
        SPILL_TRY(dl_text(arena, item, &name, err));
        if (!name.at || !is_supported(name))
            return refuse(table, "reader feature", name.at ? name : sw_text_from("null"), err);
        *may_map |= sw_text_is(name, "columnMapping");
    }
    return SPILL_OK;
}

spill_status dl_check_protocol(sw_arena *arena, const char *table, sw_text protocol,
                               sw_text metadata, dl_mapping_mode *out, spill_error *err)
{
    bool may_map = false;
    SPILL_TRY(check_features(arena, table, protocol, &may_map, err));
    if (!metadata.at)
        return dl_fail_damaged(table, err, "its log has no metadata");
    sw_text format, mode, schema;
    SPILL_TRY(dl_text(arena, dl_field(dl_nested_field(metadata, DL_FORMAT), 0), &format, err));
    if (format.at && !sw_text_is(format, "parquet"))
        return refuse(table, "file format", format, err);
    SPILL_TRY(dl_look_up(arena, dl_nested_field(metadata, DL_CONFIGURATION),
                         "delta.columnMapping.mode", &mode, err));
    *out = DL_UNMAPPED;
    if (!mode.at || sw_text_is(mode, "none"))
        return SPILL_OK;
    /* Some writers set the mode and leave the protocol as it was. Their schema tells the truth. */
    schema = dl_field(metadata, DL_SCHEMA);
    if (!may_map && !(schema.at && strstr(schema.at, "delta.columnMapping.physicalName")))
        return SPILL_OK;
    *out = sw_text_is(mode, "id") ? DL_MAPPED_BY_ID : DL_MAPPED_BY_NAME;
    return *out == DL_MAPPED_BY_ID || sw_text_is(mode, "name")
               ? SPILL_OK
               : refuse(table, "column mapping mode", mode, err);
}
