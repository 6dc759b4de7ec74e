/* Finding a zone by its name, and reading its file, which is in the TZif format of RFC 8536. */
#include "column/print.h"
#include "column/zone.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_FILE_BYTES = 32 * 1024 }; /* The database's files are a few KiB. */
enum { HEADER_BYTES = 44, TYPE_RECORD_BYTES = 6 };
enum { HOUR = 3600, MOST_OFFSET = 24 * HOUR, MOST_WRITTEN_OFFSET = 18 * HOUR /* As in Java. */ };

/* The header's counts. */
enum { UT_FLAGS, STANDARD_FLAGS, LEAP_SECONDS, CHANGES, TYPES, NAME_BYTES, COUNTS };

static int take_number(sw_text *text, int most_digits)
{
    unsigned value;
    return sw_take_digits(text, most_digits, &value) ? (int)value : -1;
}

bool sw_take_zone_offset(sw_text *text, int *out)
{
    *out = 0;
    bool west = sw_text_take(text, '-');
    if (!west && !sw_text_take(text, '+'))
        return sw_text_take(text, 'Z');
    for (int unit = HOUR; unit; unit /= 60) {
        bool must = unit == HOUR || sw_text_take(text, ':');
        int amount = take_number(text, 2);
        if (amount > 59 || (must && amount < 0))
            return false;
        *out += amount < 0 ? 0 : (west ? -amount : amount) * unit;
    }
    return abs(*out) <= MOST_WRITTEN_OFFSET;
}

/* [+-]h[:mm[:ss]] in a rule. */
static int take_duration(sw_text *text)
{
    int sign = sw_text_take(text, '-') ? -1 : 1;
    sw_text_take(text, '+');
    int seconds = take_number(text, 3) * HOUR;
    for (int unit = 60; unit && sw_text_take(text, ':'); unit /= 60)
        seconds += take_number(text, 2) * unit;
    return sign * seconds;
}

static bool take_abbreviation(sw_text *text)
{
    const char *start = text->at;
    bool is_quoted = sw_text_take(text, '<');
    while (text->at < text->end &&
           (is_quoted ? text->at[-1] != '>' : isalpha((unsigned char)*text->at)))
        text->at++;
    return text->at > start;
}

static bool take_change(sw_text *text, sw_clock_change *out)
{
    if (!sw_text_take(text, ','))
        return false;
    if (sw_text_take(text, 'M')) {
        out->month = take_number(text, 2);
        out->week = sw_text_take(text, '.') ? take_number(text, 1) : 0;
        if (out->month < 1 || out->month > 12 || out->week < 1 || !sw_text_take(text, '.'))
            return false;
    } else {
        out->week = sw_text_take(text, 'J');
    }
    out->weekday = take_number(text, 3);
    out->seconds = sw_text_take(text, '/') ? take_duration(text) : 2 * HOUR;
    return out->weekday >= 0;
}

/* As in CET-1CEST,M3.5.0,M10.5.0/3, where offsets count westwards. */
static bool parse_rule(sw_text text, sw_zone *zone)
{
    if (!sw_text_take(&text, '\n') || !take_abbreviation(&text))
        return true;
    zone->standard = zone->summer = -take_duration(&text);
    if (!take_abbreviation(&text))
        return true;
    zone->summer =
        text.at < text.end && *text.at != ',' ? -take_duration(&text) : zone->standard + HOUR;
    return take_change(&text, &zone->to_summer) && take_change(&text, &zone->to_standard);
}

static int64_t big_endian(const char *bytes, size_t size)
{
    uint64_t value = 0;
    memcpy(&value, bytes, size);
    return (int64_t)__builtin_bswap64(value) >> (64 - 8 * size);
}

/* Returns the end of the data after the header, whose times are that wide; NULL if it is invalid.
 */
static const char *read_header(sw_text file, size_t time_bytes, size_t *counts)
{
    if (sw_text_length(file) < HEADER_BYTES || memcmp(file.at, "TZif", 4) != 0)
        return NULL;
    for (size_t i = 0; i < COUNTS; i++)
        counts[i] = (uint32_t)big_endian(file.at + HEADER_BYTES - 4 * (COUNTS - i), 4);
    size_t size = HEADER_BYTES + counts[CHANGES] * (time_bytes + 1) +
                  counts[TYPES] * TYPE_RECORD_BYTES + counts[NAME_BYTES] +
                  counts[LEAP_SECONDS] * (time_bytes + 4) + counts[STANDARD_FLAGS] +
                  counts[UT_FLAGS];
    return size <= sw_text_length(file) && counts[TYPES] ? file.at + size : NULL;
}

static sw_zone *create_zone(spill_budget *budget, size_t changes, spill_error *err)
{
    sw_zone *zone =
        spill_zalloc(budget, sizeof *zone + changes * (sizeof(int64_t) + sizeof(int)), err);
    if (zone)
        zone->offsets = (int *)(zone->changes + changes);
    return zone;
}

/* The data come twice, and the second time with 64-bit times. */
static spill_status parse_file(spill_budget *budget, sw_text file, sw_zone **out, spill_error *err)
{
    size_t counts[COUNTS];
    const char *rule =
        (file.at = read_header(file, 4, counts)) ? read_header(file, 8, counts) : NULL;
    if (!rule || counts[LEAP_SECONDS])
        return SPILL_BAD_DATA;
    sw_zone *zone = *out = create_zone(budget, counts[CHANGES], err);
    if (!zone)
        return SPILL_NO_MEMORY;
    const char *times = file.at + HEADER_BYTES, *indexes = times + 8 * counts[CHANGES];
    const char *types = indexes + counts[CHANGES];
    int offset = (int)big_endian(types, 4);
    for (size_t i = 0; i < counts[CHANGES]; i++) {
        size_t type = (uint8_t)indexes[i];
        if (type >= counts[TYPES] || labs(offset) > MOST_OFFSET)
            return SPILL_BAD_DATA;
        zone->changes[zone->count] = big_endian(times + 8 * i, 8);
        zone->offsets[zone->count++] = offset;
        offset = (int)big_endian(types + TYPE_RECORD_BYTES * type, 4);
    }
    zone->standard = zone->summer = offset;
    return parse_rule((sw_text){rule, file.end}, zone) ? SPILL_OK : SPILL_BAD_DATA;
}

static spill_status read_zone(spill_budget *budget, const char *name, sw_zone **out,
                              spill_error *err)
{
    static const char *const aliases[][2] = {
        {"PST", "America/Los_Angeles"}, {"CST", "America/Chicago"}, {"IST", "Asia/Kolkata"},
        {"JST", "Asia/Tokyo"},          {"CTT", "Asia/Shanghai"},   {"AET", "Australia/Sydney"}};
    for (size_t i = 0; i < SPILL_COUNT(aliases); i++) /* Java's, so Spark's. */
        name = strcmp(name, aliases[i][0]) == 0 ? aliases[i][1] : name;
    const char *folder = getenv("TZDIR");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder && *folder ? folder : "/usr/share/zoneinfo", name);
    char *bytes = spill_alloc(budget, MOST_FILE_BYTES, err);
    if (!bytes)
        return SPILL_NO_MEMORY;
    int descriptor = strchr(name, '.') ? -1 : open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = descriptor < 0 ? -1 : read(descriptor, bytes, MOST_FILE_BYTES);
    if (descriptor >= 0)
        close(descriptor);
    spill_status status =
        size < 0 ? SPILL_BAD_DATA : parse_file(budget, (sw_text){bytes, bytes + size}, out, err);
    spill_free(bytes);
    return status;
}

/* UTC, GMT+8, -03:30 and the like. */
static bool is_fixed(sw_text name, int *offset)
{
    *offset = 0;
    if (sw_text_length(name) >= 3 &&
        (sw_text_is((sw_text){name.at, name.at + 3}, "UTC") || memcmp(name.at, "GMT", 3) == 0)) {
        name.at += 3;
        if (name.at == name.end)
            return true;
    }
    return sw_take_zone_offset(&name, offset) && name.at == name.end;
}

static spill_status add_zone(sw_zones *zones, sw_text name, spill_error *err)
{
    sw_zone *zone = NULL;
    char terminated[sizeof zone->name] = "";
    if (sw_text_length(name) >= sizeof terminated || memchr(name.at, '\0', sw_text_length(name)))
        return SPILL_BAD_DATA;
    memcpy(terminated, name.at, sw_text_length(name));
    int offset;
    spill_status status = SPILL_NO_MEMORY;
    if (!is_fixed(name, &offset)) {
        status = read_zone(zones->budget, terminated, &zone, err);
    } else if ((zone = create_zone(zones->budget, 0, err))) {
        zone->standard = zone->summer = offset;
        status = SPILL_OK;
    }
    if (status != SPILL_OK) {
        spill_free(zone);
        return status;
    }
    memcpy(zone->name, terminated, sizeof terminated);
    zone->next = zones->first;
    zones->first = zone;
    return SPILL_OK;
}

spill_status sw_find_zone(sw_zones *zones, sw_text name, const sw_zone **out, spill_error *err)
{
    pthread_mutex_lock(&zones->lock);
    const sw_zone *zone = zones->first;
    while (zone && !sw_text_equal(name, sw_text_from(zone->name)))
        zone = zone->next;
    spill_status status = zone ? SPILL_OK : add_zone(zones, name, err);
    if (!zone && status == SPILL_OK)
        zone = zones->first;
    pthread_mutex_unlock(&zones->lock);
    *out = zone && (zone->standard || sw_zone_changes(zone)) ? zone : NULL;
    if (status != SPILL_BAD_DATA)
        return status;
    return spill_fail(
        err, status,
        "the time zone '%s' is unknown; write it as Europe/Paris or +01:00, and check "
        "that the package tzdata is installed, and tzdata-legacy for a name like US/Eastern",
        sw_excerpt_of(name.at, sw_text_length(name)).text);
}

void sw_zones_clear(sw_zones *zones)
{
    for (sw_zone *zone; (zone = zones->first) != NULL; spill_free(zone))
        zones->first = zone->next;
}
