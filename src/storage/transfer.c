#include "storage/transfer.h"

#include "storage/signature.h"
#include "storage/xml.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    CONNECT_SECONDS = 10,
    SILENT_SECONDS = 20,
    SILENT_SECONDS_AFTER_BODY = 60,
    MOST_REDIRECTS = 10
};
/* An attempt may take this long, and a second more for each so many bytes. */
enum { LONGEST_SECONDS = 900, SLOWEST_RATE = 16384 };
enum { BUFFER_BYTES = 128 * 1024, LONGEST_ERROR = 16384 };

struct sw_transfer {
    CURL *handle;
    struct curl_slist *headers;
    uint64_t sent;
    double last_active;
    bool is_cut; /* The rest of the answer was not wanted. */
    spill_status status;
    spill_error error;
};

static bool is_get(const sw_request *request)
{
    return strcmp(request->method, "GET") == 0;
}

static bool sends(const sw_request *request)
{
    return *request->method == 'P';
}

static uint64_t size_to_send(const sw_request *request)
{
    return request->body ? request->body->size : request->size;
}

static size_t give_bytes(char *to, size_t one, size_t capacity, void *user)
{
    const sw_request *request = user;
    sw_transfer *t = request->transfer;
    size_t size = spill_min(one * capacity, size_to_send(request) - t->sent);
    if (size && request->body)
        memcpy(to, request->body->buffer->data + t->sent, size);
    else if (size)
        t->status =
            spill_scratch_read(request->scratch, request->place + t->sent, to, size, &t->error);
    t->sent += size;
    t->last_active = spill_seconds();
    return t->status == SPILL_OK ? size : CURL_READFUNC_ABORT;
}

/* libcurl sends again by itself when a kept connection turns out to be closed. */
static int rewind_bytes(void *user, curl_off_t offset, int origin)
{
    sw_request *request = user;
    request->transfer->sent = (uint64_t)offset;
    return origin == SEEK_SET ? CURL_SEEKFUNC_OK : CURL_SEEKFUNC_CANTSEEK;
}

static spill_status store_bytes(sw_request *request, const char *data, size_t size,
                                spill_error *err)
{
    if (request->size)
        SPILL_TRY(spill_scratch_write(request->scratch, request->place + request->answer.size, data,
                                      size, err));
    else
        SPILL_TRY(spill_scratch_append(request->scratch, data, size, err));
    request->scratch->space->written -= size; /* The statistics count only what spills. */
    return SPILL_OK;
}

static size_t take_bytes(const char *data, size_t one, size_t count, void *user)
{
    sw_request *request = user;
    sw_transfer *t = request->transfer;
    sw_answer *answer = &request->answer;
    size_t size = one * count;
    sw_curl.easy_getinfo(t->handle, CURLINFO_RESPONSE_CODE, &answer->code);
    bool is_wanted = answer->code / 100 == 2 && is_get(request);
    t->last_active = spill_seconds();
    t->is_cut = is_wanted ? request->size && answer->size + size > request->size
                          : answer->size > LONGEST_ERROR;
    if (t->is_cut)
        return 0;
    t->status = is_wanted && request->scratch
                    ? store_bytes(request, data, size, &t->error)
                    : spill_bytes_append(&answer->body, data, size, &t->error);
    answer->size += size;
    return t->status == SPILL_OK ? size : 0;
}

static spill_status add_header(sw_transfer *t, const char *line)
{
    struct curl_slist *longer = sw_curl.slist_append(t->headers, line);
    if (!longer)
        return spill_fail_system_memory(&t->error);
    t->headers = longer;
    return SPILL_OK;
}

/* The region that was learnt for the request's bucket. It is empty if none was. */
static char *region_of(sw_transfer_settings *shared, const sw_request *request, bool adds)
{
    char bucket[SW_LONGEST_BUCKET + 1];
    const char *start = sw_after_scheme(request->path);
    snprintf(bucket, sizeof bucket, "%.*s", (int)strcspn(start, "/"), start);
    for (size_t i = 0; i < SPILL_COUNT(shared->moved); i++)
        if (strcmp(shared->moved[i].bucket, bucket) == 0)
            return shared->moved[i].region;
    if (!adds)
        return "";
    size_t added = shared->moved_count++ % SPILL_COUNT(shared->moved);
    memcpy(shared->moved[added].bucket, bucket, sizeof bucket);
    return shared->moved[added].region;
}

static spill_status address_to_s3(sw_transfer_settings *shared, sw_request *request)
{
    sw_transfer *t = request->transfer;
    sw_aws_profile *profile = &shared->profile;
    if (!shared->has_profile || (profile->renewal && time(NULL) >= profile->renewal)) {
        shared->has_profile = false;
        SPILL_TRY(sw_load_profile(&request->is_unwanted, profile, &t->error));
        shared->has_profile = true;
    }
    const char *region = region_of(shared, request, false);
    sw_s3_call call = {request->method,
                       request->path,
                       request->query,
                       request->mark,
                       *region ? region : profile->region,
                       time(NULL)};
    sw_signed_call signed_call;
    SPILL_TRY(sw_sign(profile, &call, &signed_call, &t->error));
    char *rest;
    for (char *line = strtok_r(signed_call.headers, "\n", &rest); line;
         line = strtok_r(NULL, "\n", &rest))
        SPILL_TRY(add_header(t, line));
    sw_curl.easy_setopt(t->handle, CURLOPT_URL, signed_call.url);
    sw_curl.easy_setopt(t->handle, CURLOPT_PATH_AS_IS, 1L);
    return SPILL_OK;
}

static void set_certificates(CURL *handle, const char *own)
{
    const char *choices[] = {own, getenv("CURL_CA_BUNDLE"), getenv("SSL_CERT_FILE")};
    for (size_t i = SPILL_COUNT(choices); i--;)
        if (choices[i] && *choices[i])
            sw_curl.easy_setopt(handle, CURLOPT_CAINFO, choices[i]);
    /* With a folder too, each connection would parse and keep its own copy of them all. */
    sw_curl.easy_setopt(handle, CURLOPT_CAPATH, NULL);
}

static spill_status prepare(sw_transfer_settings *shared, sw_request *request)
{
    sw_transfer *t = request->transfer;
    CURL *handle = t->handle = sw_curl.easy_init();
    if (!handle)
        return spill_fail_system_memory(&t->error);
#define SET(option, value) sw_curl.easy_setopt(handle, CURLOPT_##option, value)
    bool is_s3 = sw_is_s3(request->path);
    if (is_s3) {
        SPILL_TRY(address_to_s3(shared, request));
    } else {
        SET(URL, request->path);
        SET(FOLLOWLOCATION, 1L);
        SET(MAXREDIRS, (long)MOST_REDIRECTS);
    }
    SET(PROTOCOLS_STR, is_s3 ? "http,https" : "https");
    set_certificates(handle, is_s3 ? shared->profile.certificates : NULL);
    if (*request->condition)
        SPILL_TRY(add_header(t, request->condition));
    if (sends(request)) {
        SPILL_TRY(add_header(t, "Expect:"));
        SET(UPLOAD, 1L);
        SET(INFILESIZE_LARGE, (curl_off_t)size_to_send(request));
        SET(UPLOAD_BUFFERSIZE, (long)BUFFER_BYTES);
        SET(READFUNCTION, give_bytes);
        SET(READDATA, request);
        SET(SEEKFUNCTION, rewind_bytes);
        SET(SEEKDATA, request);
    } else if (request->size) {
        char range[48];
        snprintf(range, sizeof range, "%" PRIu64 "-%" PRIu64, request->from,
                 request->from + request->size - 1);
        SET(RANGE, range);
    }
    SET(CUSTOMREQUEST, request->method);
    SET(HTTPHEADER, t->headers);
    SET(HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1); /* HTTP/2 would buffer megabytes for each. */
    SET(USERAGENT, "spillway/" SPILLWAY_VERSION);
    SET(WRITEFUNCTION, take_bytes);
    SET(WRITEDATA, request);
    SET(PRIVATE, request);
    SET(BUFFERSIZE, (long)BUFFER_BYTES);
    SET(NOSIGNAL, 1L);
    SET(CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    /* A whole file's size is not known, so there its rate is bounded, not its time. */
    bool is_unbounded = request->scratch && !request->size && is_get(request);
    SET(TIMEOUT, is_unbounded ? 0L : (long)(LONGEST_SECONDS + request->size / SLOWEST_RATE));
    SET(LOW_SPEED_LIMIT, is_unbounded ? (long)SLOWEST_RATE : 0L);
    SET(LOW_SPEED_TIME, (long)LONGEST_SECONDS);
    return SPILL_OK;
}

static void destroy(sw_request *request)
{
    sw_transfer *t = request->transfer;
    if (t->status != SPILL_OK) {
        request->status = t->status;
        snprintf(request->cause, sizeof request->cause, "%.*s", (int)sizeof request->cause - 1,
                 t->error.message);
    }
    sw_curl.easy_cleanup(t->handle);
    sw_curl.slist_free_all(t->headers);
    free(t);
    request->transfer = NULL;
}

bool sw_transfer_begin(sw_transfer_settings *shared, CURLM *multi, sw_request *request)
{
    request->answer =
        (sw_answer){.body = {request->answer.body.budget, .buffer = request->answer.body.buffer}};
    if (request->scratch && !request->size && is_get(request))
        request->place = request->scratch->end;
    sw_transfer *t = request->transfer = calloc(1, sizeof *t); /* Within libcurl's reserve. */
    if (!t) {
        request->status = SPILL_NO_MEMORY;
        snprintf(request->cause, sizeof request->cause, "the system has no memory left");
        return false;
    }
    t->status = prepare(shared, request);
    t->last_active = spill_seconds();
    if (t->status == SPILL_OK && sw_curl.multi_add_handle(multi, t->handle) != CURLM_OK)
        t->status = spill_fail_system_memory(&t->error);
    if (t->status == SPILL_OK)
        return true;
    destroy(request);
    return false;
}

bool sw_transfer_has_stalled(const sw_request *request)
{
    return spill_seconds() - request->transfer->last_active >
           (sends(request) && size_to_send(request) ? SILENT_SECONDS_AFTER_BODY : SILENT_SECONDS);
}

static const char *header(const sw_transfer *t, const char *name)
{
    struct curl_header *found;
    return sw_curl.easy_header(t->handle, name, 0, CURLH_HEADER, -1, &found) == CURLHE_OK
               ? found->value
               : "";
}

static void read_answer(sw_request *request)
{
    const sw_transfer *t = request->transfer;
    sw_answer *answer = &request->answer;
    sw_curl.easy_getinfo(t->handle, CURLINFO_RESPONSE_CODE, &answer->code);
    snprintf(answer->mark, sizeof answer->mark, "%s", header(t, "x-amz-meta-spillway"));
    snprintf(answer->tag, sizeof answer->tag, "%s", header(t, "ETag"));
    if (!*answer->tag)
        snprintf(answer->tag, sizeof answer->tag, "%s", header(t, "Last-Modified"));
    answer->modified = sw_curl.getdate(header(t, "Last-Modified"), NULL);
    answer->date = sw_curl.getdate(header(t, "Date"), NULL);
    answer->date = answer->date > 0 ? answer->date : time(NULL);
    const char *range = header(t, "Content-Range"), *slash = strchr(range, '/');
    answer->from = strtoull(range + strcspn(range, "0123456789"), NULL, 10);
    answer->whole_size = strtoull(slash ? slash + 1 : header(t, "Content-Length"), NULL, 10);
    /* Completing an upload can fail after its answer has begun with 200. */
    if ((answer->code / 100 != 2 || !is_get(request)) &&
        sw_xml_value(&answer->body, "Error", "Code", answer->error, sizeof answer->error) &&
        answer->code / 100 == 2)
        answer->code = 500;
}

/* The server's own words are left out, since they may quote the request. */
static void describe_refusal(const sw_transfer_settings *shared, sw_request *request)
{
    static const char *const advice[][2] = {
        {"SignatureDoesNotMatch", "check the secret key"},
        {"InvalidAccessKeyId", "check the access key and the endpoint"},
        {"ExpiredToken", "renew the credentials"},
        {"InvalidToken", "check the session token"},
        {"RequestTimeTooSkewed", "set this machine's clock"},
        {"NoSuchBucket", "check the bucket's name and the endpoint"},
        {"InvalidObjectState", "restore the object from its archive"}};
    const sw_answer *answer = &request->answer;
    bool is_anonymous = sw_is_s3(request->path) && !*shared->profile.key;
    const char *way_out = answer->code >= 500 || answer->code == 429 ? "try again later"
                          : is_anonymous && answer->code == SW_HTTP_FORBIDDEN
                              ? "no credentials were found, so set AWS_ACCESS_KEY_ID and "
                                "AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"
                              : "check the path and its permissions";
    for (size_t i = 0; i < SPILL_COUNT(advice); i++)
        way_out = strcmp(answer->error, advice[i][0]) == 0 ? advice[i][1] : way_out;
    snprintf(request->cause, sizeof request->cause, "the server answered %ld%s%s; %s", answer->code,
             *answer->error ? " " : "", answer->error, way_out);
}

static bool learns_region(sw_transfer_settings *shared, const sw_request *request)
{
    char region[SW_REGION_BYTES];
    if (!sw_xml_value(&request->answer.body, "Error", "Region", region, sizeof region))
        snprintf(region, sizeof region, "%s", header(request->transfer, "x-amz-bucket-region"));
    if (*region)
        memcpy(region_of(shared, request, true), region, sizeof region);
    return *region;
}

static sw_outcome judge_answer(sw_transfer_settings *shared, sw_request *request)
{
    long code = request->answer.code;
    const char *error = request->answer.error;
    describe_refusal(shared, request);
    if ((code >= 500 && code != 501) || code == 429 || code == 408 ||
        strcmp(error, "RequestTimeout") == 0 || strcmp(error, "IncompleteBody") == 0 ||
        strcmp(error, "ConditionalRequestConflict") == 0)
        return SW_TRY_AGAIN;
    if (!sw_is_s3(request->path))
        return SW_FINAL;
    if (strcmp(error, "ExpiredToken") == 0) {
        shared->has_profile = false;
        return SW_TRY_AGAIN_LESS;
    }
    return (code == 301 || code == 307 || code == 400) && learns_region(shared, request)
               ? SW_TRY_AGAIN_LESS
               : SW_FINAL;
}

static sw_outcome judge_failure(sw_request *request, CURLcode result)
{
    bool is_untrusted =
        result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE;
    snprintf(request->cause, sizeof request->cause, "%s; %s", sw_curl.easy_strerror(result),
             !is_untrusted             ? "check the address and the network"
             : sw_is_s3(request->path) ? "name its authority's certificate with AWS_CA_BUNDLE"
                                       : "name its authority's certificate with CURL_CA_BUNDLE");
    if (is_untrusted || result == CURLE_URL_MALFORMAT || result == CURLE_UNSUPPORTED_PROTOCOL ||
        result == CURLE_TOO_MANY_REDIRECTS)
        return SW_FINAL;
    return result == CURLE_OPERATION_TIMEDOUT || result == CURLE_COULDNT_RESOLVE_HOST
               ? SW_TRY_AGAIN_LESS
               : SW_TRY_AGAIN;
}

sw_outcome sw_transfer_end(sw_transfer_settings *shared, CURLM *multi, sw_request *request,
                           CURLcode result)
{
    sw_transfer *t = request->transfer;
    sw_outcome outcome = SW_FINAL;
    bool has_answer = result == CURLE_OK || t->is_cut;
    if (has_answer)
        read_answer(request);
    if (t->status == SPILL_OK)
        outcome = has_answer ? judge_answer(shared, request) : judge_failure(request, result);
    request->status = has_answer && outcome == SW_FINAL ? SPILL_OK : SPILL_IO;
    sw_curl.multi_remove_handle(multi, t->handle);
    destroy(request);
    return outcome;
}
