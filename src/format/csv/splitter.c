#include "format/csv/splitter.h"

#include <errno.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

/* Read beyond a chunk's size, so that its last record is nearly always there already. */
#define SLACK (8 * SPILL_KIB)
#define LONGEST_RECORD (1024 * SPILL_MIB)
enum { COUNTING_STEP = 1024, STALL_MILLISECONDS = 100 };

SPILL_VECTORIZED size_t sw_count_lines(const char *text, size_t size)
{
    size_t lines = 0;
    for (size_t from = 0; from < size; from += 224) { /* So that a byte can hold the count. */
        uint8_t some = 0;
        for (size_t i = from, end = spill_min(size, from + 224); i < end; i++)
            some += text[i] == '\n';
        lines += some;
    }
    return lines;
}

/* A pipe may stay silent for long, and the job must still hear that it is cancelled. */
static spill_status await_input(const sw_csv_splitter *s, spill_error *err)
{
    struct pollfd wanted = {.fd = s->input->descriptor, .events = POLLIN};
    for (;;) {
        if (s->input->cancelled && *s->input->cancelled)
            return spill_fail(err, SPILL_CANCELLED, "cancelled");
        int ready = poll(&wanted, 1, STALL_MILLISECONDS);
        if (ready > 0 || (ready < 0 && errno != EINTR))
            return SPILL_OK;
    }
}

static spill_status read_some(sw_csv_splitter *s, spill_error *err)
{
    const sw_read_options *input = s->input;
    if (!s->seekable)
        SPILL_TRY(await_input(s, err));
    char *to = s->buffer->data + s->end;
    size_t room = spill_fault_transfer(input->faults, s->buffer->size - s->end);
    ssize_t got = -1;
    errno = spill_fault(input->faults, SPILL_FAULT_READ);
    if (!errno)
        got = s->seekable ? pread(input->descriptor, to, room, (off_t)s->offset)
                          : read(input->descriptor, to, room);
    if (got < 0)
        return errno == EINTR || errno == EAGAIN
                   ? SPILL_OK
                   : spill_fail(err, SPILL_IO, "cannot read %s: %s", input->name, strerror(errno));
    s->end += (size_t)got;
    s->offset += (size_t)got;
    s->ended = got == 0;
    if (s->ended && s->offset < s->size)
        return spill_fail(
            err, SPILL_IO,
            "%s became shorter while it was read; run again once nothing writes to it",
            input->name);
    return SPILL_OK;
}

/* Reads until `bytes` are waiting, or the input ends. */
static spill_status fill(sw_csv_splitter *s, size_t bytes, spill_error *err)
{
    size_t waiting = s->end - s->start;
    if (s->ended || waiting >= bytes)
        return SPILL_OK;
    spill_buffer *fresh =
        spill_buffer_create(s->budget, bytes, err); /* Workers may still read the old one. */
    if (!fresh)
        return SPILL_NO_MEMORY;
    if (s->buffer)
        memcpy(fresh->data, s->buffer->data + s->start, waiting);
    spill_buffer_release(s->buffer);
    s->buffer = fresh;
    s->buffer_offset = s->offset - waiting;
    s->start = 0;
    s->end = waiting;
    while (!s->ended && s->end < bytes)
        SPILL_TRY(read_some(s, err));
    if (s->ended && s->end && fresh->data[s->end - 1] != '\n')
        fresh->data[s->end++] = '\n';
    memset(fresh->data + s->end, 0, SPILL_PADDING);
    return SPILL_OK;
}

static spill_status check_signature(sw_csv_splitter *s, spill_error *err)
{
    static const struct {
        const char *start, *what, *advice;
    } others[] = {
        {"PAR1\x15", "Parquet", "export it as CSV"},
        {"PK\x03\x04", "a ZIP archive or a spreadsheet", "unpack it, or export it as CSV"},
        {"\x1F\x8B", "compressed with gzip", "pipe it in through zcat"},
        {"\x28\xB5\x2F\xFD", "compressed with zstd", "pipe it in through zstdcat"},
        {"\xFF\xFE", "UTF-16", "convert it with iconv -f UTF-16 -t UTF-8"},
        {"\xFE\xFF", "UTF-16", "convert it with iconv -f UTF-16 -t UTF-8"},
    };
    const char *text = s->buffer->data;
    for (size_t i = 0; i < SPILL_COUNT(others); i++)
        if (strncmp(text, others[i].start, strlen(others[i].start)) == 0)
            return spill_fail(err, SPILL_BAD_DATA, "%s is %s, not CSV in UTF-8; %s", s->input->name,
                              others[i].what, others[i].advice);
    if (strncmp(text, "\xEF\xBB\xBF", 3) == 0)
        s->start = 3;
    /* A file whose lines end in CR alone would otherwise be one vast header. */
    size_t first_line = strcspn(text, "\r\n\"");
    if (text[first_line] == '\r' && first_line + 1 < s->end && text[first_line + 1] != '\n')
        return spill_fail(
            err, SPILL_BAD_DATA,
            "%s: line 1 ends with a carriage return alone; convert the file with tr '\\r' '\\n'",
            s->input->name);
    return SPILL_OK;
}

spill_status sw_csv_splitter_open(sw_csv_splitter *s, spill_budget *budget,
                                  const sw_read_options *input, size_t first_bytes,
                                  spill_error *err)
{
    *s = (sw_csv_splitter){
        .budget = budget,
        .input = input,
        .delimiter = ',',
        .line = 1,
        .max_record = spill_min(spill_budget_limit(budget) / SW_ROWS_IN_TRANSIT, LONGEST_RECORD)};
    struct stat status;
    off_t offset = lseek(input->descriptor, 0, SEEK_CUR);
    s->seekable = offset >= 0 && fstat(input->descriptor, &status) == 0 && S_ISREG(status.st_mode);
    if (s->seekable) {
        s->offset = (uint64_t)offset;
        s->size = (uint64_t)status.st_size;
    }
    SPILL_TRY(fill(s, first_bytes, err));
    return check_signature(s, err);
}

sw_csv_splitter sw_csv_splitter_fork(sw_csv_splitter *bookmark)
{
    sw_csv_splitter onward = *bookmark;
    bookmark->offset = bookmark->buffer_offset += bookmark->start;
    bookmark->buffer = NULL;
    bookmark->start = bookmark->end = 0;
    bookmark->ended = false;
    return onward;
}

/* The size up to the first record end at or after `target`; 0 if the text has none. A quote opens
 * a field only at its start, exactly as the tokenizer has it. */
static size_t find_record_end(const char *text, size_t size, size_t target, char delimiter,
                              bool *has_quotes)
{
    const char *end = text + size, *line_end = NULL;
    for (const char *at = text; at;) {
        if (!line_end || line_end < at) {
            const char *from = at > text + target ? at : text + target;
            line_end = memchr(from, '\n', (size_t)(end - from));
        }
        if (!line_end)
            break;
        const char *quote = memchr(at, '"', (size_t)(line_end - at));
        if (!quote)
            return (size_t)(line_end - text) + 1;
        *has_quotes = true;
        bool opens = quote == text || quote[-1] == delimiter || quote[-1] == '\n';
        at = opens ? sw_csv_skip_quoted(quote, end) : quote + 1;
    }
    return 0;
}

/* Reads past the next record without keeping it, to learn its size; 0 if it has no end in reach. */
static spill_status measure_record(sw_csv_splitter *s, size_t *out, spill_error *err)
{
    enum { FIELD_START, PLAIN, QUOTED } state = FIELD_START;
    for (*out = 1; *out <= LONGEST_RECORD; ++*out) {
        if (s->start == s->end)
            SPILL_TRY(fill(s, 16 * SLACK, err));
        if (s->start == s->end)
            break;
        char c = s->buffer->data[s->start++];
        if (state == QUOTED) /* After a quote, another one reopens the field. */
            state = c == '"' ? FIELD_START : QUOTED;
        else if (c == '\n')
            return SPILL_OK;
        else
            state = c == s->delimiter                  ? FIELD_START
                    : c == '"' && state == FIELD_START ? QUOTED
                                                       : PLAIN;
    }
    *out = 0;
    return SPILL_OK;
}

static spill_status fail_long_record(sw_csv_splitter *s, spill_error *err)
{
    size_t size;
    unsigned long long line = s->line;
    SPILL_TRY(measure_record(s, &size, err));
    if (!size)
        return spill_fail(err, SPILL_BAD_DATA,
                          "%s: the row at line %llu never ends, or is over %s long; look for an "
                          "unclosed quote there",
                          s->input->name, line, spill_describe_size(LONGEST_RECORD).text);
    return spill_fail(
        err, SPILL_BAD_DATA,
        "%s: the row at line %llu is %s long, more than this memory cap allows; look for an "
        "unclosed quote there, or pass --memory %zuMiB or more",
        s->input->name, line, spill_describe_size(size).text,
        (size * SW_ROWS_IN_TRANSIT + s->input->overhead) / SPILL_MIB + 2);
}

/* Cuts what is waiting, if it holds a record's end. */
static void try_cut(const sw_csv_splitter *s, size_t bytes, size_t lines, sw_csv_chunk *out)
{
    size_t waiting = s->end - s->start, counted = 0;
    *out = (sw_csv_chunk){.first_line = s->line};
    if (!waiting)
        return;
    out->text = s->buffer->data + s->start;
    for (bytes = spill_min(bytes, waiting); counted < bytes && out->lines < lines;) {
        size_t step = spill_min(bytes - counted, spill_max(lines - out->lines, COUNTING_STEP));
        out->lines += sw_count_lines(out->text + counted, step);
        counted += step;
    }
    out->size = find_record_end(out->text, waiting, counted - 1, s->delimiter, &out->has_quotes);
    if (!out->size && s->ended) /* An unclosed quote, which the tokenizer will report. */
        out->size = waiting;
    if (out->size)
        out->lines += sw_count_lines(out->text + counted, out->size - counted);
}

spill_status sw_csv_split(sw_csv_splitter *s, size_t bytes, size_t lines, sw_csv_chunk *out,
                          spill_error *err)
{
    for (;;) {
        try_cut(s, bytes, lines, out);
        size_t waiting = s->end - s->start;
        if (out->size || s->ended)
            break;
        if (waiting >= bytes + s->max_record) { /* Gives up only on a chunk of that one record. */
            if (bytes == 1)
                return fail_long_record(s, err);
            bytes = 1;
        } else {
            size_t more = spill_max(bytes + SLACK, waiting + waiting / 2);
            SPILL_TRY(fill(s, spill_min(more, bytes + s->max_record), err));
        }
    }
    out->buffer = out->size ? spill_buffer_retain(s->buffer) : NULL;
    s->start += out->size;
    s->line += out->lines;
    return SPILL_OK;
}
