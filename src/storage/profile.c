#include "storage/profile.h"

#include "column/json.h"
#include "spill/buffer.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PROCESS_SECONDS = 60, POLL_MILLISECONDS = 100, RENEWAL_MARGIN_SECONDS = 300 };
#define NANOS INT64_C(1000000000)

/* A profile as its files have it. */
typedef struct {
    const char *name;
    sw_aws_profile values;
    char process[PATH_MAX], role[SW_KEY_BYTES];
    bool is_found;
} stored;

#define COPY(to, text) snprintf(to, sizeof(to), "%s", text)

static const char *variable(const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}

static char *trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (char *end = text + strlen(text); end > text && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    return text;
}

static void take_setting(stored *s, const char *name, const char *value)
{
#define SETTING(name, member)             \
    {                                     \
        name, s->member, sizeof s->member \
    }
    const struct {
        const char *name;
        char *text;
        size_t capacity;
    } settings[] = {SETTING("aws_access_key_id", values.key),
                    SETTING("aws_secret_access_key", values.secret),
                    SETTING("aws_session_token", values.token),
                    SETTING("region", values.region),
                    SETTING("endpoint_url", values.endpoint),
                    SETTING("ca_bundle", values.certificates),
                    SETTING("credential_process", process),
                    SETTING("role_arn", role),
                    SETTING("sso_role_name", role)};
    for (size_t i = 0; i < SPILL_COUNT(settings); i++)
        if (strcasecmp(name, settings[i].name) == 0)
            snprintf(settings[i].text, settings[i].capacity, "%s", value);
}

/* Sections are `[name]` or `[profile name]`. A key without a value heads the settings of one
 * service, which are indented; those of S3 count. A profile's `services` names a section of them.
 */
static void read_file(stored *s, const char *path_variable, const char *own_name)
{
    char path[PATH_MAX], line[SW_TOKEN_BYTES + 64], services[SW_KEY_BYTES] = "";
    snprintf(path, sizeof path, "%s/.aws/%s", variable("HOME", ""), own_name);
    FILE *file = fopen(variable(path_variable, path), "re");
    for (int pass = 0; file && pass < (*services ? 2 : 1); pass++) {
        const char *kind = pass ? "services " : "profile ", *wanted = pass ? services : s->name;
        bool is_wanted = false, is_other_service = false;
        for (fseek(file, 0, SEEK_SET); fgets(line, sizeof line, file);) {
            char *text = trim(line + strspn(line, "\xEF\xBB\xBF")), *equals = strchr(text, '=');
            if (*text == '[') {
                *strchrnul(text++, ']') = '\0';
                text = trim(text);
                text += strncmp(text, kind, strlen(kind)) == 0 ? strlen(kind) : 0;
                s->is_found |= is_wanted = strcmp(trim(text), wanted) == 0;
                is_other_service = false;
            } else if (is_wanted && equals && !strchr("#;", *text)) {
                *equals = '\0';
                const char *name = trim(text), *value = trim(equals + 1);
                if (!*value || text == line)
                    is_other_service = !*value && strcmp(name, "s3") != 0;
                if (!pass && strcmp(name, "services") == 0)
                    COPY(services, value);
                else if (!is_other_service)
                    take_setting(s, name, value);
            }
        }
    }
    if (file)
        fclose(file);
}

int64_t sw_parse_iso_time(const char *text)
{
    struct tm fields = {0}, zone = {0};
    const char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S", &fields);
    if (!rest || fields.tm_year < 70)
        return 0;
    int64_t nanos = 0;
    if (*rest == '.')
        for (int64_t unit = NANOS / 10; isdigit((unsigned char)*++rest); unit /= 10)
            nanos += (*rest - '0') * unit;
    strptime(rest, "%z", &zone);
    int64_t seconds = timegm(&fields) - zone.tm_gmtoff;
    return seconds < INT64_MAX / NANOS ? seconds * NANOS + nanos : INT64_MAX;
}

static bool take_member(sw_text object, const char *name, char *to, size_t capacity)
{
    sw_text text = sw_json_content(sw_json_member(object, name));
    if ((size_t)(text.end - text.at) >= capacity)
        return false;
    char *end = sw_undo_json_escapes(to, text);
    *(end ? end : to) = '\0';
    return end;
}

bool sw_take_credentials(char *json, size_t size, sw_aws_profile *out)
{
    sw_text object = sw_json_document(json, size);
    char expiry[64];
    if (!object.end || !take_member(object, "AccessKeyId", out->key, sizeof out->key) ||
        !take_member(object, "SecretAccessKey", out->secret, sizeof out->secret) ||
        !take_member(object, "SessionToken", out->token, sizeof out->token) ||
        !take_member(object, "Expiration", expiry, sizeof expiry))
        return false;
    time_t now = time(NULL), end = sw_parse_iso_time(expiry) / NANOS,
           life = end > now ? end - now : 0;
    out->renewal =
        end ? now + 1 + life - (time_t)spill_min((size_t)life / 2 + 1, RENEWAL_MARGIN_SECONDS) : 0;
    return *out->key && *out->secret;
}

/* What it says on standard error is dropped, since that may hold a secret. */
static int spawn(const char *command, int output, pid_t *child)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
    int error = posix_spawn(child, "/bin/sh", &actions, &attributes,
                            (char *[]){"sh", "-c", (char *)command, NULL}, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* NULL, or what went wrong. */
static const char *run_process(const char *command, const atomic_bool *stop, sw_aws_profile *out)
{
    enum { CAPACITY = 2 * SW_TOKEN_BYTES };
    char json[CAPACITY + 1 + SPILL_PADDING] = "";
    int ends[2], status = 0;
    pid_t child;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return "cannot start";
    int error = spawn(command, ends[1], &child);
    close(ends[1]);
    size_t size = 0;
    bool is_read = false, has_ended = false;
    for (time_t end = time(NULL) + PROCESS_SECONDS;
         !error && !has_ended && !*stop && time(NULL) < end;) {
        struct pollfd output = {.fd = is_read ? -1 : ends[0], .events = POLLIN};
        if (poll(&output, 1, is_read ? 1 : POLL_MILLISECONDS) > 0) {
            ssize_t got = read(ends[0], json + size, CAPACITY - size);
            size += got > 0 ? (size_t)got : 0;
            is_read = got <= 0;
        }
        has_ended = is_read && waitpid(child, &status, WNOHANG) != 0;
    }
    close(ends[0]);
    if (error)
        return "cannot start";
    if (!has_ended) {
        kill(-child, SIGKILL);
        waitpid(child, NULL, 0);
        return "did not end within a minute";
    }
    return status                                 ? "failed"
           : sw_take_credentials(json, size, out) ? NULL
                                                  : "printed no credentials";
}

static spill_status find_credentials(const stored *s, const atomic_bool *stop, sw_aws_profile *out,
                                     spill_error *err)
{
    if (variable("AWS_ACCESS_KEY_ID", NULL)) {
        COPY(out->key, variable("AWS_ACCESS_KEY_ID", ""));
        COPY(out->secret, variable("AWS_SECRET_ACCESS_KEY", ""));
        COPY(out->token, variable("AWS_SESSION_TOKEN", ""));
    } else if (*s->process && (*s->role || !*out->key)) {
        const char *fault = run_process(s->process, stop, out);
        if (fault)
            return spill_fail(
                err, SPILL_IO,
                "the credential_process of the AWS profile %.99s %s; run it by hand to see why",
                s->name, fault);
    } else if (*s->role) {
        return spill_fail(
            err, SPILL_IO,
            "the AWS profile %.99s has a role or single sign-on; use another profile with "
            "`credential_process = aws configure export-credentials --profile %.99s`",
            s->name, s->name);
    }
    if (*out->key && !*out->secret)
        return spill_fail(err, SPILL_IO,
                          "the AWS access key has no secret; set AWS_SECRET_ACCESS_KEY, or "
                          "aws_secret_access_key in the profile");
    if (strpbrk(out->key, "\r\n") || strpbrk(out->token, "\r\n") || strpbrk(out->secret, "\r\n"))
        return spill_fail(err, SPILL_IO,
                          "the AWS credentials have a line break in them; remove it");
    return SPILL_OK;
}

spill_status sw_load_profile(const atomic_bool *stop, sw_aws_profile *out, spill_error *err)
{
    stored s = {.name = variable("AWS_PROFILE", variable("AWS_DEFAULT_PROFILE", "default"))};
    read_file(&s, "AWS_CONFIG_FILE", "config");
    read_file(&s, "AWS_SHARED_CREDENTIALS_FILE", "credentials");
    if (!s.is_found && strcmp(s.name, "default") != 0)
        return spill_fail(err, SPILL_IO,
                          "the AWS profile %.99s is in neither ~/.aws/config nor "
                          "~/.aws/credentials; correct AWS_PROFILE",
                          s.name);
    *out = s.values;
    COPY(out->region,
         variable("AWS_REGION", variable("AWS_DEFAULT_REGION",
                                         *s.values.region ? s.values.region : "us-east-1")));
    COPY(out->endpoint,
         variable("AWS_ENDPOINT_URL_S3", variable("AWS_ENDPOINT_URL", s.values.endpoint)));
    COPY(out->certificates, variable("AWS_CA_BUNDLE", s.values.certificates));
    return find_credentials(&s, stop, out, err);
}
