#include "column/zone.h"

#include "column/calendar.h"

enum { DAY = SW_SECONDS_PER_DAY };

static int64_t time_of_change(const sw_clock_change *change, int64_t year, int offset)
{
    sw_civil_date start = {year, change->month ? (unsigned)change->month : 1, 1};
    int64_t first = sw_days_from_civil(start), day = change->weekday;
    if (change->month) {
        day = sw_floor_modulo(change->weekday - sw_weekday(first) - 1, 7) + 7L * (change->week - 1);
        day -= day >= sw_days_in_month(year, start.month) ? 7 : 0;
    } else if (change->week) {
        day += (day >= 60 && sw_days_in_month(year, 2) == 29) - 1;
    }
    return (first + day) * DAY + change->seconds - offset;
}

static int offset_by_rule(const sw_zone *zone, int64_t seconds)
{
    if (zone->summer == zone->standard)
        return zone->standard;
    int64_t year = sw_civil_from_days(sw_floor_divide(seconds + zone->standard, DAY)).year;
    int64_t start = time_of_change(&zone->to_summer, year, zone->standard);
    int64_t end = time_of_change(&zone->to_standard, year, zone->summer);
    return ((seconds >= start) + (seconds < end) + (end < start) >= 2) ? zone->summer
                                                                       : zone->standard;
}

int sw_zone_offset(const sw_zone *zone, int64_t utc_seconds)
{
    if (!zone)
        return 0;
    if (!zone->count || utc_seconds >= zone->changes[zone->count - 1])
        return offset_by_rule(zone, utc_seconds);
    size_t low = 0;
    for (size_t left = zone->count; left > 1; left -= left / 2)
        low += zone->changes[low + left / 2 - 1] <= utc_seconds ? left / 2 : 0;
    return zone->offsets[low];
}

/* The offset to take from a clock's reading. A reading that was skipped moves on by the gap. One
 * that came twice is the first, unless `preferred`, which may be NULL, is that of the second. */
static int offset_of_reading(const sw_zone *zone, int64_t seconds, const int *preferred)
{
    if (preferred && sw_zone_offset(zone, seconds - *preferred) == *preferred)
        return *preferred;
    int before = sw_zone_offset(zone, seconds - DAY),
        found = sw_zone_offset(zone, seconds - before);
    return found == before || sw_zone_offset(zone, seconds - found) != found ? before : found;
}

static int64_t ticks_per_second(sw_type type)
{
    return SW_MICROS_PER_SECOND * sw_ticks_per_micro(type);
}

static int offset_at(sw_type type, int64_t value)
{
    return sw_zone_offset(type.zone, sw_floor_divide(value, ticks_per_second(type)));
}

spill_int128 sw_to_clock(sw_type type, int64_t value)
{
    return (spill_int128)value +
           (sw_zone_of(type) ? offset_at(type, value) * ticks_per_second(type) : 0);
}

static spill_int128 from_clock(sw_type type, spill_int128 reading, const int *preferred)
{
    if (!sw_zone_of(type) || reading != (int64_t)reading)
        return reading;
    int64_t ticks = ticks_per_second(type), seconds = sw_floor_divide((int64_t)reading, ticks);
    return reading - offset_of_reading(type.zone, seconds, preferred) * ticks;
}

spill_int128 sw_from_clock(sw_type type, spill_int128 reading)
{
    return from_clock(type, reading, NULL);
}

spill_int128 sw_from_clock_near(sw_type type, spill_int128 reading, int64_t near)
{
    return sw_zone_of(type) ? from_clock(type, reading, &(int){offset_at(type, near)}) : reading;
}

spill_int128 sw_move_in_calendar(sw_type type, int64_t value, int64_t months, int64_t days)
{
    int64_t per_day = sw_ticks_per_day(type);
    spill_int128 reading = sw_to_clock(type, value);
    if (months) {
        int64_t day = sw_floor_divide(sw_saturate(reading), per_day);
        days += sw_add_months(day, months) - day;
    }
    return sw_from_clock_near(type, reading + (spill_int128)days * per_day, value);
}
