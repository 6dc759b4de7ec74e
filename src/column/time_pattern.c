#include "column/time_pattern.h"

#include "column/calendar.h"
#include "column/decimal.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

/* One step of a pattern. */
typedef struct {
    char letter; /* Or a bracket; 0 for a literal. */
    char literal;
    int count;
} item;

typedef struct {
    sw_text rest;
    bool is_quoted;
} reader;

/* Each field's letter, and how often it may repeat. Those after the space are only printed. */
static const char letters[] = "yMLdDHkKhmsSaXxZ EQqFGV",
                  most_repeats[] = "644232222229155504441422";

static bool next_item(reader *r, item *out)
{
    while (sw_text_take(&r->rest, '\'')) {
        if (sw_text_take(&r->rest, '\'')) {
            *out = (item){.literal = '\''};
            return true;
        }
        r->is_quoted = !r->is_quoted;
    }
    if (r->rest.at == r->rest.end)
        return false;
    char c = *r->rest.at++;
    bool is_field = !r->is_quoted && isalpha((unsigned char)c);
    *out = is_field || (!r->is_quoted && (c == '[' || c == ']')) ? (item){c, 0, 1}
                                                                 : (item){.literal = c};
    while (is_field && sw_text_take(&r->rest, c))
        out->count++;
    return true;
}

const char *sw_pattern_problem(sw_text pattern, bool is_for_parsing)
{
    reader r = {pattern, false};
    int depth = 0;
    for (item step; next_item(&r, &step);) {
        depth += (step.letter == '[') - (step.letter == ']');
        if (depth < 0 || depth > 9)
            return "has unmatched brackets";
        if (!isalpha((unsigned char)step.letter))
            continue;
        const char *known = strchr(letters, step.letter);
        if (!known)
            return step.letter == 'Y'
                       ? "has Y, the week's year; write y for the year"
                       : "has a letter that is not a known field; put text in quotes";
        if (is_for_parsing && known > strchr(letters, ' '))
            return "has a field that can be printed but not parsed; remove it from the text first";
        if (step.count > most_repeats[known - letters] - '0' ||
            (step.letter == 'V' && step.count != 2) || (step.letter == 'Z' && step.count == 4))
            return "repeats a letter too often";
    }
    return r.is_quoted ? "has a quote that is never closed" : NULL;
}

static char *put_number(char *to, int64_t value, int width)
{
    if (value < 0)
        *to++ = '-';
    uint64_t rest = (uint64_t)llabs(value);
    size_t length = spill_max(sw_digit_count(rest), (size_t)width);
    for (size_t i = length; i-- > 0; rest /= 10)
        to[i] = (char)('0' + rest % 10);
    return to + length;
}

static char *put_name(char *to, const char *name, int count)
{
    return mempcpy(to, name, count < 4 ? 3 : strlen(name));
}

static char *put_offset(char *to, item step, int offset)
{
    int form = step.letter == 'Z' && step.count < 5 ? 2 : step.count, size = abs(offset);
    if (!offset && (step.letter == 'X' || (step.letter == 'Z' && form == 5)))
        return mempcpy(to, "Z", 1);
    *to++ = offset < 0 ? '-' : '+';
    to = put_number(to, size / 3600, 2);
    bool has_colons = form == 3 || form == 5;
    if (form > 1 || size / 60 % 60)
        to = put_number(mempcpy(to, ":", has_colons), size / 60 % 60, 2);
    return form > 3 && size % 60 ? put_number(mempcpy(to, ":", has_colons), size % 60, 2) : to;
}

typedef struct {
    sw_civil_date date;
    int64_t days, micros; /* The second is within the day. */
    int offset;
    const sw_zone *zone;
} moment;

static char *put_date_field(char *to, item step, const moment *m)
{
    static const char *const weekdays[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                           "Friday", "Saturday", "Sunday"};
    static const char *const ordinals[] = {"1st", "2nd", "3rd", "4th"};
    int64_t year = m->date.year, quarter = (m->date.month + 2) / 3;
    switch (step.letter) {
    case 'y':
        to =
            stpcpy(to, step.count >= 4 && year >= sw_power_of_ten((unsigned)step.count) ? "+" : "");
        return put_number(to, step.count == 2 ? llabs(year) % 100 : year, step.count);
    case 'M':
    case 'L':
        return step.count < 3 ? put_number(to, m->date.month, step.count)
                              : put_name(to, sw_month_names[m->date.month - 1], step.count);
    case 'd':
        return put_number(to, m->date.day, step.count);
    case 'D':
        return put_number(to, m->days - sw_days_from_civil((sw_civil_date){year, 1, 1}) + 1,
                          step.count);
    case 'E':
        return put_name(to, weekdays[sw_weekday(m->days)], step.count);
    case 'F':
        return put_number(to, (m->date.day - 1) % 7 + 1, 1);
    case 'G':
        return stpcpy(to, step.count < 4 ? (year > 0 ? "AD" : "BC")
                          : year > 0     ? "Anno Domini"
                                         : "Before Christ");
    default:
        return step.count == 4
                   ? stpcpy(stpcpy(to, ordinals[quarter - 1]), " quarter")
                   : put_number(stpcpy(to, step.count == 3 ? "Q" : ""), quarter, step.count % 3);
    }
}

static char *put_field(char *to, item step, const moment *m)
{
    int64_t seconds = m->micros / SW_MICROS_PER_SECOND, hour = seconds / 3600;
    switch (step.letter) {
    case 'H':
    case 'K':
        return put_number(to, hour % (step.letter == 'H' ? 24 : 12), step.count);
    case 'k':
    case 'h':
        return put_number(to, (hour + 23) % (step.letter == 'k' ? 24 : 12) + 1, step.count);
    case 'm':
    case 's':
        return put_number(to, (step.letter == 'm' ? seconds / 60 : seconds) % 60, step.count);
    case 'S':
        put_number(to, m->micros % SW_MICROS_PER_SECOND * 1000, 9);
        return to + step.count;
    case 'a':
        return stpcpy(to, hour < 12 ? "AM" : "PM");
    case 'V':
        return stpcpy(to, m->zone ? m->zone->name : "UTC");
    case 'X':
    case 'x':
    case 'Z':
        return put_offset(to, step, m->offset);
    default:
        return put_date_field(to, step, m);
    }
}

char *sw_print_by_pattern(char *to, sw_text pattern, int64_t micros, const sw_zone *zone)
{
    moment m = {.offset = sw_zone_offset(zone, sw_floor_divide(micros, SW_MICROS_PER_SECOND)),
                .zone = zone};
    micros = sw_saturate((spill_int128)micros + m.offset * SW_MICROS_PER_SECOND);
    m.days = sw_floor_divide(micros, SW_MICROS_PER_DAY);
    m.micros = sw_floor_modulo(micros, SW_MICROS_PER_DAY);
    m.date = sw_civil_from_days(m.days);
    reader r = {pattern, false};
    for (item step; next_item(&r, &step);) {
        if (!step.letter)
            *to++ = step.literal;
        else if (step.letter != '[' && step.letter != ']')
            to = put_field(to, step, &m);
    }
    return to;
}

/* What has been parsed so far. */
typedef struct {
    sw_text rest;
    unsigned year, month, day, day_of_year, hour, minute, second, nanos;
    bool has_short_hour, has_half, is_afternoon, has_offset;
    int offset;
} fields;

static bool take_word(sw_text *text, const char *word, size_t length)
{
    bool found = sw_text_length(*text) >= length && strncasecmp(text->at, word, length) == 0;
    text->at += found ? length : 0;
    return found;
}

static bool take_number(fields *f, item step, int most_digits, unsigned least, unsigned most,
                        unsigned *out)
{
    return sw_take_digits(&f->rest, most_digits, out) >= step.count && *out >= least &&
           *out <= most;
}

static bool take_month(fields *f, item step)
{
    if (step.count < 3)
        return take_number(f, step, 2, 1, 12, &f->month);
    for (f->month = 1; f->month <= 12; f->month++) {
        const char *name = sw_month_names[f->month - 1];
        if (take_word(&f->rest, name, step.count == 3 ? 3 : strlen(name)))
            return true;
    }
    return false;
}

static bool take_hour(fields *f, item step)
{
    f->has_short_hour = step.letter == 'h' || step.letter == 'K';
    unsigned hours = f->has_short_hour ? 12 : 24,
             least = islower((unsigned char)step.letter) ? 1 : 0;
    bool is_valid = take_number(f, step, 2, least, hours - 1 + least, &f->hour);
    f->hour %= hours;
    return is_valid;
}

static bool take_field(fields *f, item step)
{
    switch (step.letter) {
    case 'y':
        if (!take_number(f, step, step.count == 2 || step.count > 4 ? step.count : 4, 0, 99999,
                         &f->year))
            return false;
        f->year += step.count == 2 ? 2000 : 0;
        return true;
    case 'M':
    case 'L':
        return take_month(f, step);
    case 'd':
        return take_number(f, step, 2, 1, 31, &f->day);
    case 'D':
        return take_number(f, step, 3, 1, 366, &f->day_of_year);
    case 'm':
    case 's':
        return take_number(f, step, 2, 0, 59, step.letter == 'm' ? &f->minute : &f->second);
    case 'S': {
        int digits = sw_take_digits(&f->rest, step.count, &f->nanos);
        f->nanos *= (unsigned)sw_power_of_ten((unsigned)(9 - digits));
        return digits;
    }
    case 'a':
        f->is_afternoon = take_word(&f->rest, "PM", 2);
        return f->has_half = f->is_afternoon || take_word(&f->rest, "AM", 2);
    case 'X':
    case 'x':
    case 'Z':
        return f->has_offset = sw_take_zone_offset(&f->rest, &f->offset);
    case 0:
        return take_word(&f->rest, &step.literal, 1);
    default:
        return take_hour(f, step);
    }
}

/* Up to the closing bracket or the end. A part in brackets may be missing. */
static bool take_section(reader *r, fields *f)
{
    bool matches = true;
    for (item step; next_item(r, &step) && step.letter != ']';) {
        if (step.letter != '[') {
            matches = matches && take_field(f, step);
            continue;
        }
        fields tried = *f;
        if (take_section(r, &tried))
            *f = tried;
    }
    return matches;
}

bool sw_parse_by_pattern(sw_text text, sw_text pattern, sw_type type, int64_t *out)
{
    fields f = {text, .year = 1970, .month = 1, .day = 1};
    if (!take_section(&(reader){pattern, false}, &f) || f.rest.at < f.rest.end ||
        f.day > sw_days_in_month(f.year, f.month) ||
        f.day_of_year > 337 + sw_days_in_month(f.year, 2) ||
        (f.has_half && !f.has_short_hour && f.hour && f.is_afternoon != (f.hour >= 12)))
        return false;
    int64_t days = f.day_of_year
                       ? sw_days_from_civil((sw_civil_date){f.year, 1, 1}) + f.day_of_year - 1
                       : sw_days_from_civil((sw_civil_date){f.year, f.month, f.day});
    unsigned hour = f.hour + (f.is_afternoon && f.hour < 12 ? 12 : 0);
    int64_t seconds = days * 86400 + (hour * 60 + f.minute) * 60L + f.second - f.offset;
    *out = seconds * SW_MICROS_PER_SECOND + f.nanos / 1000;
    if (!f.has_offset)
        *out = (int64_t)sw_from_clock(type, *out);
    return true;
}
