/* SET. Every key becomes a variable, as in Hive. A few also change how later statements run. Those
 * that would change results in other ways are refused, and all the rest only tune an engine. */
#include "api/script/environment.h"

#include "column/print.h"
#include "column/zone.h"
#include "sql/variable.h"

#include <fnmatch.h>
#include <stdio.h>
#include <strings.h>

/* Patterns of keys, and the values that mean what Spillway does anyway. The first match counts. */
static const struct {
    const char *key, *values;
} fixed_settings[] = {
    {"spark.sql.ansi.enabled", "true"},
    {"spark.sql.storeAssignmentPolicy", "ANSI"},
    {"spark.sql.caseSensitive", "false"},
    {"spark.sql.timestampType", "TIMESTAMP_LTZ"},
    {"spark.sql.mapKeyDedupPolicy", "EXCEPTION"},
    {"spark.sql.decimalOperations.allowPrecisionLoss", "true"},
    {"spark.sql.*By[OA][rl]*", "true"}, /* groupByOrdinal, orderByOrdinal and groupByAliases. */
    {"spark.sql.parser.escapedStringLiterals", "false"},
    {"spark.sql.parser.quotedRegexColumnNames", "false"},
    {"spark.sql.function.*AsString", "false"},
    {"spark.sql.binaryOutputStyle", "UTF-8|UTF8"},
    {"spark.sql.icu.caseMappings.enabled", "true"},
    {"spark.sql.session.collation.default", "UTF8_BINARY"},
    {"spark.sql.charAsVarchar", "false"},
    {"spark.sql.readSideCharPadding", "true"},
    {"spark.sql.lateralColumnAlias.enableImplicitResolution", "true"},
    {"*.variable.substitute", "true"},
    {"spark.sql.parquet.binaryAsString", "false"},
    {"spark.sql.parquet.int96TimestampConversion", "false"},
    {"spark.sql.parquet.inferTimestampNTZ.enabled", "true"},
    {"spark.sql.parquet.fieldId.read.enabled", "false"},
    {"spark.sql.*RebaseModeInRead", "CORRECTED|EXCEPTION"},
    {"spark.sql.*RebaseModeInWrite", "CORRECTED|EXCEPTION|LEGACY"}, /* Files say which they use. */
    {"spark.sql.legacy.*Policy", "CORRECTED|EXCEPTION"},
    {"spark.sql.legacy.*", "false"},
    {"spark.sql.sources.partitionColumnTypeInference.enabled", "true"},
    {"spark.sql.sources.default", "parquet"},
    {"spark.sql.defaultCatalog", "spark_catalog"},
    {"spark.sql.catalog.*", ""},
    {"spark.sql.warehouse.dir", ""},
    {"*hive.metastore.warehouse.dir", ""},
    {"*hive.default.fileformat*", "parquet"},
    {"*hive.exec.default.partition.name", "__HIVE_DEFAULT_PARTITION__"},
    {"*hive.support.quoted.identifiers", "column"},
    {"*hive.*.position.alias", "true"},
    {"*hive.default.nulls.last", "false"},
    {"*hive.decode.partition.name", "false"},
    {"*hive.exec.rowoffset", "false"},
    {"*hive.test.mode", "false"},
    {"*parquet.column.index.access", "false"},
    {"*textinputformat.record.delimiter", ""},
    {"ansi_mode", "true"},
    {"legacy_time_parser_policy", "CORRECTED|EXCEPTION"},
};

static bool is(const char *text, const char *word)
{
    return strcasecmp(text, word) == 0;
}

static bool is_among(const char *value, const char *choices)
{
    for (size_t length; *choices; choices += length + (choices[length] == '|'))
        if (sw_text_is((sw_text){choices, choices + (length = strcspn(choices, "|"))}, value))
            return true;
    return false;
}

static spill_status refuse(const char *key, const char *value, const char *choices,
                           spill_error *err)
{
    return spill_fail(err, SPILL_BAD_CALL,
                      "SET %.200s=%s would change results, and is not supported; remove it%s%s",
                      key, sw_excerpt_of(value, strlen(value)).text,
                      *choices ? ", or set it to " : "", choices);
}

static spill_status set_time_zone(sw_environment *self, const char *name, sw_zones *zones,
                                  spill_error *err)
{
    const sw_zone *zone;
    spill_status status =
        is(name, "LOCAL") ? SPILL_OK : sw_find_zone(zones, sw_text_from(name), &zone, err);
    if (status != SPILL_OK)
        return status == SPILL_BAD_DATA ? SPILL_BAD_CALL : status;
    const char *kept = is(name, "LOCAL") ? NULL : name;
    SPILL_TRY(sw_keep_text(self, &kept, err));
    self->state.time_zone = kept;
    return SPILL_OK;
}

static spill_status apply(sw_environment *self, const char *key, const char *value, sw_zones *zones,
                          spill_error *err)
{
    if (is_among(key, "spark.sql.session.timeZone|hive.local.time.zone|timezone"))
        return set_time_zone(self, value, zones, err);
    if (is(key, "spark.sql.sources.partitionOverwriteMode")) {
        self->state.overwrites_statically = is(value, "static");
        return is_among(value, "static|dynamic") ? SPILL_OK
                                                 : refuse(key, value, "static|dynamic", err);
    }
    if (is(key, "spark.sql.ansi.doubleQuotedIdentifiers")) {
        self->state.sets_double_quotes = true;
        self->state.sql.double_quotes = is(value, "true") ? SW_QUOTES_NAMES : SW_QUOTES_STRINGS;
        return is_among(value, "true|false") ? SPILL_OK : refuse(key, value, "true|false", err);
    }
    for (size_t i = 0; i < SPILL_COUNT(fixed_settings); i++)
        if (fnmatch(fixed_settings[i].key, key, FNM_CASEFOLD) == 0)
            return is_among(value, fixed_settings[i].values)
                       ? SPILL_OK
                       : refuse(key, value, fixed_settings[i].values, err);
    return SPILL_OK;
}

/* Other engines would paste it in as an expression, so as one value it would mean something else.
 */
static bool looks_like_sql(const char *value)
{
    bool has_words = strchr(value, ' ') && value[strspn(value, "0123456789-:. ")];
    return has_words || strpbrk(value, "()'\"`,*=<>|%") || strchr(value + (*value != '\0'), '+') ||
           is_among(value, "null|current_date|current_timestamp");
}

spill_status sw_apply_setting(sw_environment *self, const sw_ast_statement *statement,
                              sw_zones *zones, spill_error *err)
{
    const char *key = statement->key, *value = statement->value;
    SPILL_TRY(apply(self, key, value, zones, err));
    if (!*key || key[sw_variable_name_length(key)])
        return SPILL_OK; /* No ${NAME} could refer to it. */
    spill_bytes setting = {.budget = self->budget};
    char *to = spill_bytes_room(&setting, strlen(key) + sizeof ":STRING=" + 3 * strlen(value), err);
    if (!to)
        return SPILL_NO_MEMORY;
    to = stpcpy(stpcpy(to, key), statement->is_string    ? ":STRING="
                                 : looks_like_sql(value) ? "~"
                                                         : "=");
    for (const char *at = value; *at; at++)
        to += snprintf(to, sizeof "%XX",
                       statement->is_string && strchr("%,)", *at) ? "%%%02X" : "%c", *at);
    spill_status status = sw_set_variable(self, setting.buffer->data, err);
    spill_buffer_release(setting.buffer);
    return status;
}
