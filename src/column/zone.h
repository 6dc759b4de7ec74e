/* column/zone.h: time zones, from the system's database. The C library's own functions keep the
 * zone in the environment, so queries that run at once could not each have theirs. */
#ifndef SW_ZONE_H
#define SW_ZONE_H

#include "column/parse.h"

#include <pthread.h>

/* A yearly change of the clocks: on the `week`th `weekday` of `month`, 5 being the last. Without a
 * month, on day `weekday` of the year, where `week` is 1 if 29 February is never counted. */
typedef struct {
    int month, week, weekday;
    int seconds; /* After that day's midnight, on the clock that was in force. */
} sw_clock_change;

/* Offsets are in seconds east of UTC. */
struct sw_zone {
    struct sw_zone *next;
    char name[64];
    int standard, summer; /* After the last of the listed changes. */
    sw_clock_change to_summer, to_standard;
    size_t count;
    int *offsets; /* Before each change. */
    int64_t changes[];
};

/* The zones that a query has used. Thread-safe. Start with `budget` and `lock` set. */
typedef struct {
    spill_budget *budget;
    pthread_mutex_t lock;
    sw_zone *first;
} sw_zones;

/* A name such as Europe/Paris, or an offset such as +05:30. `*out` is NULL for UTC. An unknown one
 * is SPILL_BAD_DATA. */
SPILL_NODISCARD spill_status sw_find_zone(sw_zones *zones, sw_text name, const sw_zone **out,
                                          spill_error *err);
void sw_zones_clear(sw_zones *zones);

/* Reads `Z`, `+01`, `-0130` or `+01:30:15`, and leaves what follows. */
bool sw_take_zone_offset(sw_text *text, int *out);

/* These accept a NULL zone. */

int sw_zone_offset(const sw_zone *zone, int64_t utc_seconds);

static inline bool sw_zone_changes(const sw_zone *zone)
{
    return zone && (zone->count || zone->summer != zone->standard);
}

/* The zone whose calendar a type's values follow. */
static inline const sw_zone *sw_zone_of(sw_type type)
{
    return type.is_instant ? type.zone : NULL;
}

/* Between a TIMESTAMP's values and its zone's clock, in its ticks. Results may lie beyond 64 bits.
 */
spill_int128 sw_to_clock(sw_type type, int64_t value);
spill_int128 sw_from_clock(sw_type type, spill_int128 reading);

/* The same, where a reading that came twice keeps the offset of the value `near`. */
spill_int128 sw_from_clock_near(sw_type type, spill_int128 reading, int64_t near);

/* Moves a DATE or TIMESTAMP by months and days of its calendar. */
spill_int128 sw_move_in_calendar(sw_type type, int64_t value, int64_t months, int64_t days);

#endif
