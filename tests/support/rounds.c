#include "support/rounds.h"

#include "format/arrow/arrow.h"

typedef struct {
    host_piece *items;
    size_t count;
} piece_list;

typedef struct {
    rounds_host *host;
    const char *sql;
    struct ArrowSchema table_schema, piece_schema;
    piece_list pieces, reports; /* Of the current round. */
    FILE *output;
} runner;

/* A stream of pieces, one in each batch. */
typedef struct {
    const struct ArrowSchema *schema;
    piece_list left;
} piece_stream;

typedef struct {
    struct ArrowArray column, *children[1];
    const void *buffers[3];
    int32_t offsets[2];
} piece_batch;

static void add_piece(piece_list *list, host_piece piece)
{
    list->items = must(realloc(list->items, (list->count + 1) * sizeof piece));
    list->items[list->count++] = piece;
}

static void drop_pieces(piece_list *list, size_t kept)
{
    while (list->count > kept)
        free(list->items[--list->count].bytes);
    if (!kept) {
        free(list->items);
        list->items = NULL;
    }
}

static void release_batch(struct ArrowArray *array)
{
    free(array->private_data);
    array->release = NULL;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
    assert_ok(
        sw_arrow_copy_schema(((piece_stream *)stream->private_data)->schema, out, &test_error));
    return 0;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    piece_list *left = &((piece_stream *)stream->private_data)->left;
    *out = (struct ArrowArray){0};
    if (!left->count)
        return 0;
    host_piece *drawn = &left->items[random_below(left->count)], piece = *drawn;
    *drawn = left->items[--left->count];
    piece_batch *batch = must(malloc(sizeof *batch));
    *batch = (piece_batch){
        {.length = 1, .n_buffers = 3, .buffers = batch->buffers, .release = release_batch},
        {&batch->column},
        {NULL, batch->offsets, piece.bytes},
        {0, (int32_t)piece.size}};
    *out = (struct ArrowArray){.length = 1,
                               .n_buffers = 1,
                               .n_children = 1,
                               .buffers = batch->buffers,
                               .children = batch->children,
                               .release = release_batch,
                               .private_data = batch};
    return 0;
}

static void release_stream(struct ArrowArrayStream *stream)
{
    free(((piece_stream *)stream->private_data)->left.items);
    free(stream->private_data);
    stream->release = NULL;
}

/* Takes over the list, and borrows its pieces' bytes. */
static struct ArrowArrayStream stream_of(const struct ArrowSchema *schema, piece_list pieces)
{
    piece_stream *own = must(malloc(sizeof *own));
    *own = (piece_stream){schema, pieces};
    return (struct ArrowArrayStream){get_schema, get_next, NULL, release_stream, own};
}

static void set(spillway_query *query, const char *name, const char *value)
{
    assert_int_equal(spillway_query_set(query, name, value), SPILLWAY_OK);
}

static spillway_query *plain_query(const rounds_host *host)
{
    spillway_query *query = must(spillway_query_create());
    set(query, "memory", "32MiB");
    set(query, "spill-dir", ".");
    set(query, "spill-io", "sync");
    set(query, "threads", "1");
    for (const char *const *option = host->options; option && *option; option += 2)
        set(query, option[0], option[1]);
    return query;
}

static const char *part_sql(const rounds_host *host, size_t part)
{
    return text_of(
        "SELECT * FROM (SELECT *, monotonically_increasing_id() AS position, '' FROM %s) "
        "WHERE position DIV 7 %% %zu = %zu",
        host->table, host->limits.table_parts, part);
}

static struct ArrowArrayStream table_part(const rounds_host *host, size_t part)
{
    spillway_query *query = plain_query(host);
    struct ArrowArrayStream stream;
    if (spillway_query_stream(query, part_sql(host, part), &stream) != SPILLWAY_OK)
        fail_msg("%s", spillway_query_error(query));
    spillway_query_destroy(query);
    return stream;
}

static spillway_query *query_on(const runner *r, struct ArrowArrayStream table)
{
    spillway_query *query = plain_query(r->host);
    set(query, "numbered-input", "true");
    assert_int_equal(spillway_query_add_stream(query, "t", &table), SPILLWAY_OK);
    if (r->host->prepare)
        r->host->prepare(query);
    return query;
}

static spillway_status end_query(const runner *r, spillway_query *query, spillway_status status)
{
    if (status != SPILLWAY_OK && !*r->host->error)
        snprintf(r->host->error, sizeof r->host->error, "%s", spillway_query_error(query));
    assert_int_equal(query->tuning.leaked, 0);
    spillway_query_destroy(query);
    return status;
}

static spillway_status keep_output(runner *r, spillway_query *query)
{
    struct ArrowArrayStream stream;
    spillway_status status = spillway_query_stream(query, r->sql, &stream);
    if (status != SPILLWAY_OK)
        return status;
    struct ArrowArray batch;
    int failure;
    for (; !(failure = stream.get_next(&stream, &batch)) && batch.release; batch.release(&batch)) {
        const int32_t *labels = batch.children[0]->buffers[1],
                      *ends = batch.children[1]->buffers[1];
        for (int64_t i = 0; i < batch.length; i++) {
            size_t size = (size_t)(ends[i + 1] - ends[i]);
            char *bytes = memcpy(must(malloc(size)),
                                 (const char *)batch.children[1]->buffers[2] + ends[i], size);
            add_piece(labels[i] < 0 ? &r->reports : &r->pieces,
                      (host_piece){labels[i], bytes, size});
        }
    }
    stream.release(&stream);
    return failure ? SPILLWAY_FAILED : SPILLWAY_OK;
}

static spillway_status keep_result(runner *r, spillway_query *query, size_t task)
{
    set(query, "output", "task.csv");
    set(query, "overwrite", "true");
    set(query, "no-sync", "true");
    set(query, "no-output-header", task ? "true" : "false");
    spillway_status status = spillway_query_run(query, r->sql);
    if (status != SPILLWAY_OK)
        return status;
    char *text = must(read_file("task.csv"));
    fputs(text, r->output);
    free(text);
    const char *figure = must(strstr(spillway_query_stats(query), "rows_in"));
    size_t rows = strtoul(figure + strlen("rows_in\": "), NULL, 10);
    r->host->rows += rows;
    r->host->most_rows = spill_max(r->host->most_rows, rows);
    r->host->empty_tasks += !rows;
    return SPILLWAY_OK;
}

static spillway_status run_task(runner *r, const spillway_round *round, size_t task, size_t tasks)
{
    const rounds_host *host = r->host;
    bool is_dealt = round->input == SPILLWAY_DEALT_PIECES,
         is_first = round->input == SPILLWAY_TABLE;
    piece_list own = {0};
    for (size_t i = 0; i < host->piece_count; i++)
        if ((is_dealt ? (size_t)host->pieces[i].label : i) % tasks == task)
            add_piece(&own, host->pieces[i]);
    struct ArrowArrayStream pieces = stream_of(&r->piece_schema, own);
    spillway_query *query = query_on(r, is_first ? table_part(host, task)
                                                 : stream_of(&r->table_schema, (piece_list){0}));
    assert_int_equal(
        spillway_query_set_task(query, round->instructions[is_dealt ? task : 0], &pieces),
        SPILLWAY_OK);
    return end_query(r, query,
                     round->gives_result ? keep_result(r, query, task) : keep_output(r, query));
}

static spillway_status run_round(runner *r, const spillway_round *round)
{
    rounds_host *host = r->host;
    host->rounds++;
    host->summaries += round->gives_reports && !round->gives_pieces;
    if (host->before_round)
        host->before_round(host);
    size_t tasks = round->input == SPILLWAY_DEALT_PIECES ? round->tasks : host->limits.table_parts;
    spillway_status status = SPILLWAY_OK;
    for (size_t task = 0; task < tasks && status == SPILLWAY_OK; task++) {
        size_t pieces = r->pieces.count, reports = r->reports.count;
        status = run_task(r, round, task, tasks);
        if (status == SPILLWAY_OK && !round->gives_result && one_in(8)) {
            drop_pieces(&r->pieces, pieces);
            drop_pieces(&r->reports, reports);
            status = run_task(r, round, task, tasks);
        }
    }
    assert_true(round->gives_pieces || !r->pieces.count);
    assert_true(status != SPILLWAY_OK || r->reports.count == (round->gives_reports ? tasks : 0));
    if (round->gives_pieces) {
        drop_pieces(&(piece_list){host->pieces, host->piece_count}, 0);
        host->pieces = r->pieces.items;
        host->piece_count = r->pieces.count;
        r->pieces = (piece_list){0};
    }
    return status;
}

static spillway_status plan_next(runner *r, spillway_query *coordinator, spillway_round *round)
{
    size_t count = r->reports.count;
    spillway_text *reports = must(calloc(count + 1, sizeof *reports));
    for (size_t i = 0; i < count; i++)
        reports[count - 1 - i] =
            (spillway_text){r->reports.items[i].bytes, r->reports.items[i].size};
    spillway_status status = spillway_query_next_round(coordinator, r->sql, reports, count, round);
    free(reports);
    drop_pieces(&r->reports, 0);
    return status;
}

static void keep_warning(void *user, const char *message)
{
    rounds_host *host = user;
    size_t used = strlen(host->warnings);
    snprintf(host->warnings + used, sizeof host->warnings - used, "%s\n", message);
}

static void describe(const rounds_host *host, const char *sql, struct ArrowSchema *out)
{
    spillway_query *query = plain_query(host);
    if (spillway_query_describe(query, sql, out) != SPILLWAY_OK)
        fail_msg("%s", spillway_query_error(query));
    spillway_query_destroy(query);
}

spillway_status run_in_rounds(rounds_host *host, const char *sql)
{
    *host = (rounds_host){host->table, host->options, host->limits, host->prepare,
                          .before_round = host->before_round};
    size_t size;
    runner r = {host, sql, .output = must(open_memstream(&host->output, &size))};
    describe(host, part_sql(host, 0), &r.table_schema);
    describe(&(rounds_host){0}, "SELECT CAST('' AS BINARY)", &r.piece_schema);
    spillway_query *coordinator = query_on(&r, stream_of(&r.table_schema, (piece_list){0}));
    spillway_query_on_warning(coordinator, keep_warning, host);
    spillway_round round;
    spillway_status status = spillway_query_first_round(coordinator, sql, &host->limits, &round);
    while (status == SPILLWAY_OK && (status = run_round(&r, &round)) == SPILLWAY_OK &&
           !round.gives_result)
        status = plan_next(&r, coordinator, &round);
    end_query(&r, coordinator, status);
    drop_pieces(&(piece_list){host->pieces, host->piece_count}, 0);
    drop_pieces(&r.reports, 0);
    host->pieces = NULL;
    r.table_schema.release(&r.table_schema);
    r.piece_schema.release(&r.piece_schema);
    fclose(r.output);
    return status;
}
