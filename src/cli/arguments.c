#include "cli/arguments.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char help[] =
    "Usage: spillway [options] 'SELECT ...'\n"
    "       spillway [options] -f job.sql\n"
    "       spillway [options]            a shell, on a terminal\n"
    "\n"
    "Runs SQL window queries and job scripts over files of any size, inside a hard memory cap.\n"
    "\n"
    "  spillway -t t=flights/ -o out.parquet --memory 32MiB \\\n"
    "    'SELECT *, row_number() OVER (PARTITION BY origin ORDER BY date) AS n FROM t'\n"
    "\n"
    "Query\n"
    "  -f, --file PATH         read the query or the script from PATH\n"
    "      --warehouse DIR     where names lie: t is DIR/t, and db.t is DIR/db.db/t\n"
    "      --var NAME=VALUE    fills ${NAME} as one literal, never as SQL text\n"
    "      --time-zone ZONE    such as Europe/Paris or +05:30 (default: UTC)\n"
    "      --double-quotes auto|strings|names\n"
    "                          what \"x\" is (default: a string, but a name as a key or an alias)\n"
    "      --load LIBRARY.so   add its aggregates and table functions; may repeat\n"
    "Input\n"
    "  -t, --table NAME=PATH   FROM NAME reads a file, a folder, a glob, a Delta Lake table,\n"
    "                          an s3:// or https:// URL, @LIST of files, or - for standard input.\n"
    "                          FROM 'PATH', FROM stdin and FROM range(n) need no option\n"
    "      --input-format csv|tsv|hive|jsonl|parquet|arrow|arrows\n"
    "                          default: by the ending and the content; text may be .gz or .zst\n"
    "      --sorted-by 'k, ts DESC'\n"
    "                          the input is in this order: no sort; verified while reading\n"
    "      --table-option NAME.OPTION=VALUE\n"
    "                          one of those two or of the next, for one table: u.delimiter=';'\n"
    "Text input, where detection is not enough\n"
    "      --schema 'a BIGINT, b DECIMAL(9,2)'\n"
    "                          types for some or all columns; their names if there is no header\n"
    "      --header, --no-header, --skip-lines N, --empty-rows auto|skip|keep\n"
    "      --delimiter C, --quote C|none, --escape C\n"
    "      --null TEXT, --decimal-mark ',', --date-format dd/MM/yyyy, --encoding NAME\n"
    "      --allow-missing-columns\n"
    "                          NULL for a column that a file lacks, even if it has others\n"
    "      --rejects PATH      set bad rows aside there, and go on\n"
    "Output\n"
    "  -o, --output PATH       a .parquet, .arrow, .csv or .jsonl file, or a folder; all or "
    "nothing\n"
    "                          (default: CSV on standard output, or a table on a terminal)\n"
    "      --output-format csv|tsv|hive|jsonl|parquet|arrow|arrows|table\n"
    "      --compression zstd|snappy|gzip|lz4|none\n"
    "                          default: zstd for Parquet, none for Arrow; for text, by .gz or "
    ".zst\n"
    "      --parquet-version 1|2\n"
    "                          2 adds encodings that not every reader knows (default: 1)\n"
    "      --output-delimiter C, --output-null TEXT, --no-output-header\n"
    "      --guard-formulas    put ' before CSV text that a spreadsheet would run as a formula\n"
    "      --partition-by COLS, --max-file-size SIZE\n"
    "                          write a folder, laid out as Spark does\n"
    "      --overwrite         replace an output that exists\n"
    "      --overwrite-partitions\n"
    "                          replace only the key=value folders that this run writes\n"
    "      --append            add files to a folder, or to its partitions\n"
    "      --no-sync           do not wait for the output to reach the disk\n"
    "      --keep-order        rows come out in input order\n"
    "      --null-order smallest|largest|first|last\n"
    "                          where NULLs sort (default: smallest)\n"
    "Resources\n"
    "  -m, --memory SIZE       cap on the whole process, such as 256MiB or 2G; at least 32MiB\n"
    "                          (default: a quarter of RAM or of the cgroup's limit)\n"
    "  -j, --threads N         default: the cores that the process may use\n"
    "      --spill-dir DIR     may repeat, to stripe over disks (default: $TMPDIR or /var/tmp)\n"
    "      --spill-limit SIZE  the most disk to hold at once\n"
    "      --spill-io auto|uring|sync\n"
    "                          auto is io_uring, or pread and pwrite where that is refused\n"
    "Reports\n"
    "      --explain           print the plan and stop\n"
    "      --analyze           run, then print the plan with each operator's figures\n"
    "      --progress, --no-progress\n"
    "                          on standard error (default: on a terminal)\n"
    "      --max-rows N|all    the most rows that a terminal shows (default: 40)\n"
    "      --stats PATH        write the run's figures as JSON\n"
    "  -h, --help, --version\n"
    "\n"
    "SQL, as in Spark: [WITH] SELECT [DISTINCT] FROM input [WHERE] [GROUP BY] [HAVING] [WINDOW]\n"
    "                  [QUALIFY] [UNION|INTERSECT|EXCEPT ...] [ORDER BY] [LIMIT] [OFFSET]; VALUES\n"
    "  joins       INNER LEFT RIGHT FULL SEMI ANTI CROSS NATURAL ASOF, with ON or USING\n"
    "  subqueries  scalar, IN and EXISTS\n"
    "  reshaping   ROLLUP, CUBE and GROUPING SETS, with grouping and grouping_id; PIVOT; UNPIVOT\n"
    "  frames      ROWS RANGE GROUPS, with EXCLUDE\n"
    "  nested      ARRAY, MAP and STRUCT, with a[0], m['k'], s.field, s.* and x -> lambdas;\n"
    "              explode and its kin in a select list, in LATERAL VIEW and in FROM\n"
    "  tables      sessionize matchpath noop noopstreaming, as in FROM sessionize(TABLE(t)\n"
    "              PARTITION BY k ORDER BY (ts), INTERVAL 30 MINUTES); read_files\n"
    "Statements: INSERT INTO|OVERWRITE, CREATE TABLE|VIEW|DATABASE, DROP TABLE|VIEW, USE, SET,\n"
    "  DESCRIBE, SHOW TABLES|DATABASES, EXPLAIN [ANALYZE]\n"
    "\n"
    "Exit status: 0 done; 1 the data or the machine failed; 2 the call or the SQL is wrong.\n";

enum { HELP_WIDTH = 96, MOST_FUNCTIONS = 1024 };

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void cli_print_help(void)
{
    const char *names[MOST_FUNCTIONS];
    size_t count = 0, column = HELP_WIDTH;
    while (count < MOST_FUNCTIONS && (names[count] = spillway_function_name(count)))
        count++;
    qsort(names, count, sizeof *names, compare_names);
    printf("%s\nFunctions", help);
    for (size_t i = 0; i < count; i++) {
        if (i && strcmp(names[i], names[i - 1]) == 0)
            continue;
        bool wraps = column + strlen(names[i]) >= HELP_WIDTH;
        printf(wraps ? "\n  %s" : " %s", names[i]);
        column = (wraps ? 1 : column) + 1 + strlen(names[i]);
    }
}

typedef struct {
    const char *name;
    char letter;
    bool takes_value;
} flag;

/* Long flags are matched whole: an abbreviation would break as soon as a flag is added. */
static const flag flags[] = {
    {"table", 't', true},
    {"table-option", 0, true},
    {"file", 'f', true},
    {"output", 'o', true},
    {"overwrite", 0, false},
    {"no-sync", 0, false},
    {"schema", 0, true},
    {"null-order", 0, true},
    {"memory", 'm', true},
    {"threads", 'j', true},
    {"spill-dir", 0, true},
    {"spill-limit", 0, true},
    {"spill-io", 0, true},
    {"explain", 0, false},
    {"analyze", 0, false},
    {"progress", 0, false},
    {"no-progress", 0, false},
    {"stats", 0, true},
    {"help", 'h', false},
    {"version", 0, false},
    {"input-format", 0, true},
    {"sorted-by", 0, true},
    {"delimiter", 0, true},
    {"no-header", 0, false},
    {"skip-lines", 0, true},
    {"empty-rows", 0, true},
    {"null", 0, true},
    {"decimal-mark", 0, true},
    {"date-format", 0, true},
    {"encoding", 0, true},
    {"rejects", 0, true},
    {"output-format", 0, true},
    {"compression", 0, true},
    {"output-delimiter", 0, true},
    {"output-null", 0, true},
    {"no-output-header", 0, false},
    {"guard-formulas", 0, false},
    {"partition-by", 0, true},
    {"max-file-size", 0, true},
    {"overwrite-partitions", 0, false},
    {"keep-order", 0, false},
    {"time-zone", 0, true},
    {"var", 0, true},
    {"load", 0, true},
    {"double-quotes", 0, true},
    {"append", 0, false},
    {"header", 0, false},
    {"quote", 0, true},
    {"escape", 0, true},
    {"allow-missing-columns", 0, false},
    {"parquet-version", 0, true},
    {"warehouse", 0, true},
    {"max-rows", 0, true},
};

static spillway_status refuse(const char *problem, const char *argument)
{
    fprintf(stderr, "spillway: %s%.80s; see spillway --help\n", problem, argument);
    return SPILLWAY_INVALID;
}

/* `*attached` gets a value that is part of the argument, as in -j4 or --threads=4. */
static const flag *find_flag(const char *argument, const char **attached)
{
    bool is_long = argument[1] == '-';
    size_t length = is_long ? strcspn(argument, "=") : 2;
    *attached = argument[length] ? argument + length + is_long : NULL;
    for (const flag *f = flags; f < flags + sizeof flags / sizeof flags[0]; f++)
        if (is_long
                ? strlen(f->name) == length - 2 && strncmp(f->name, argument + 2, length - 2) == 0
                : f->letter == argument[1])
            return f;
    return NULL;
}

static spillway_status apply(const char *name, const char *value, spillway_query *query,
                             cli_arguments *out)
{
    spillway_status status = SPILLWAY_OK;
    if (strcmp(name, "output") == 0)
        out->prints_rows = strcmp(value, "-") == 0;
    if (strcmp(name, "file") == 0)
        out->sql_path = value;
    else if (strcmp(name, "explain") == 0)
        out->action = CLI_EXPLAIN;
    else if (strcmp(name, "analyze") == 0)
        out->action = CLI_ANALYZE;
    else if (strcmp(name, "help") == 0)
        out->action = CLI_HELP;
    else if (strcmp(name, "version") == 0)
        out->action = CLI_VERSION;
    else if (strstr(name, "progress"))
        out->shows_progress = strcmp(name, "progress") == 0;
    else if ((status = spillway_query_set(query, name, value)) != SPILLWAY_OK)
        fprintf(stderr, "spillway: %s\n", spillway_query_error(query));
    return status;
}

/* A query may begin with a comment, which looks like a flag up to its first space or line break. */
static bool is_flag(const char *argument)
{
    return argument[0] == '-' && argument[1] &&
           (argument[1] != '-' || strcspn(argument, " \n") >= strcspn(argument, "="));
}

spillway_status cli_parse_arguments(int argc, char **argv, spillway_query *query,
                                    cli_arguments *out)
{
    *out = (cli_arguments){.shows_progress = isatty(STDERR_FILENO), .prints_rows = true};
    bool flags_ended = false;
    for (int i = 1; i < argc && out->action < CLI_HELP; i++) {
        const char *argument = argv[i], *value;
        if (!flags_ended && strcmp(argument, "--") == 0) {
            flags_ended = true;
        } else if (flags_ended || !is_flag(argument)) {
            if (out->sql)
                return refuse("the query must be one argument, in quotes, but it is followed by ",
                              argument);
            out->sql = argument;
        } else {
            const flag *found = find_flag(argument, &value);
            if (!found)
                return refuse("unknown option ", argument);
            if (value && !found->takes_value)
                return refuse("this option takes no value: ", argument);
            if (!value && found->takes_value && !(value = argv[++i]))
                return refuse("this option needs a value: ", argument);
            spillway_status status = apply(found->name, value ? value : "true", query, out);
            if (status != SPILLWAY_OK)
                return status;
        }
    }
    if (out->action == CLI_RUN && !out->sql && !out->sql_path && isatty(STDIN_FILENO) &&
        isatty(STDOUT_FILENO))
        out->action = CLI_SHELL;
    else if (out->action < CLI_HELP && !out->sql == !out->sql_path)
        return refuse(out->sql ? "give the query as an argument or with -f, not both"
                               : "no query is given",
                      "");
    return SPILLWAY_OK;
}
