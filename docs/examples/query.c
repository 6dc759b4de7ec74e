/* Ranks ten million rows in 32 MiB, and reads the result as Arrow batches. */
#include <spillway.h>
#include <stdio.h>

int main(void)
{
    const char *sql = "SELECT rank() OVER (ORDER BY id * 7919 % 10000019), id FROM range(10000000)";
    spillway_query *query = spillway_query_create();
    struct ArrowArrayStream rows;
    if (!query)
        return 1;
    int failed = spillway_query_set(query, "memory", "32MiB") != SPILLWAY_OK ||
                 spillway_query_stream(query, sql, &rows) != SPILLWAY_OK;
    long long total = 0;
    if (!failed) {
        struct ArrowArray batch;
        while (!(failed = rows.get_next(&rows, &batch)) && batch.release) {
            const int64_t *ranks = batch.children[0]->buffers[1];
            for (int64_t i = 0; i < batch.length; i++)
                total += ranks[i];
            batch.release(&batch);
        }
        rows.release(&rows);
    }
    if (failed)
        fprintf(stderr, "%s\n", spillway_query_error(query));
    else
        printf("the ranks add up to %lld\n%s", total, spillway_query_stats(query));
    spillway_query_destroy(query);
    return failed != 0;
}
