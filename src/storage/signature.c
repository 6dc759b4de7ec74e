#include "storage/signature.h"

#include <nettle/base16.h>
#include <nettle/hmac.h>
#include <nettle/sha2.h>
#include <stdio.h>
#include <string.h>

#define ALGORITHM "AWS4-HMAC-SHA256"
#define PAYLOAD "UNSIGNED-PAYLOAD" /* Hashing each part would cost more than writing it. */
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789-"

typedef struct {
    char text[2 * SHA256_DIGEST_SIZE + 1];
} hex_digest;

static hex_digest in_hex(const uint8_t *digest)
{
    hex_digest hex = {""};
    base16_encode_update(hex.text, SHA256_DIGEST_SIZE, digest);
    return hex;
}

static hex_digest hash_lines(const char *const *lines, size_t count)
{
    struct sha256_ctx context;
    uint8_t digest[SHA256_DIGEST_SIZE];
    sha256_init(&context);
    for (size_t i = 0; i < count; i++) {
        sha256_update(&context, i > 0, (const uint8_t *)"\n");
        sha256_update(&context, strlen(lines[i]), (const uint8_t *)lines[i]);
    }
    sha256_digest(&context, sizeof digest, digest);
    return in_hex(digest);
}

/* Each text's HMAC is the key for the next. */
static hex_digest chain_hmacs(const char *secret, const char *const *texts, size_t count)
{
    uint8_t key[SW_KEY_BYTES + sizeof "AWS4"];
    size_t size = (size_t)snprintf((char *)key, sizeof key, "AWS4%s", secret);
    for (size_t i = 0; i < count; i++, size = SHA256_DIGEST_SIZE) {
        struct hmac_sha256_ctx context;
        hmac_sha256_set_key(&context, size, key);
        hmac_sha256_update(&context, strlen(texts[i]), (const uint8_t *)texts[i]);
        hmac_sha256_digest(&context, SHA256_DIGEST_SIZE, key);
    }
    return in_hex(key);
}

/* A bucket is part of the host's name at AWS, unless its certificate would not cover that. */
static spill_status locate(const sw_aws_profile *profile, const sw_s3_call *call,
                           sw_signed_call *out, spill_error *err)
{
    const char *bucket = sw_after_scheme(call->path), *endpoint = profile->endpoint;
    size_t length = strcspn(bucket, "/"), end = strlen(endpoint);
    if (!length || length > SW_LONGEST_BUCKET ||
        strspn(bucket, NAME_CHARACTERS "._ABCDEFGHIJKLMNOPQRSTUVWXYZ") < length)
        return spill_fail(err, SPILL_BAD_CALL, "that is no bucket's name; write s3://bucket/key");
    if (strlen(sw_key_of(call->path)) > SW_LONGEST_KEY)
        return spill_fail(err, SPILL_BAD_CALL, "a key has at most %d bytes; shorten it",
                          SW_LONGEST_KEY);
    if (call->region[strspn(call->region, NAME_CHARACTERS "_ABCDEFGHIJKLMNOPQRSTUVWXYZ")])
        return spill_fail(err, SPILL_IO, "the region is not a plain name; correct AWS_REGION");
    if (end && ((strncmp(endpoint, "http://", strlen("http://")) != 0 &&
                 strncmp(endpoint, "https://", strlen("https://")) != 0) ||
                strpbrk(endpoint, "@?# \r\n")))
        return spill_fail(
            err, SPILL_IO,
            "the endpoint is not of the form https://host[:port]; correct AWS_ENDPOINT_URL");
    while (end && endpoint[end - 1] == '/')
        end--;
    const char *domain =
        strncmp(call->region, "cn-", strlen("cn-")) == 0 ? "amazonaws.com.cn" : "amazonaws.com";
    sw_url key = sw_url_escape(sw_key_of(call->path), true);
    if (end)
        snprintf(out->url, sizeof out->url, "%.*s/%.*s/%s", (int)end, endpoint, (int)length, bucket,
                 key.text);
    else if (strspn(bucket, NAME_CHARACTERS) < length)
        snprintf(out->url, sizeof out->url, "https://s3.%s.%s/%.*s/%s", call->region, domain,
                 (int)length, bucket, key.text);
    else
        snprintf(out->url, sizeof out->url, "https://%.*s.s3.%s.%s/%s", (int)length, bucket,
                 call->region, domain, key.text);
    return SPILL_OK;
}

spill_status sw_sign(const sw_aws_profile *profile, const sw_s3_call *call, sw_signed_call *out,
                     spill_error *err)
{
    SPILL_TRY(locate(profile, call, out, err));
    const char *host = sw_after_scheme(out->url), *resource = strchrnul(host, '/');
    const char *mark = call->mark, *token = profile->token;
    char moment[sizeof "20240131T100000Z"], day[sizeof "20240131"], names[128], scope[128],
        text[512];
    struct tm fields;
    strftime(moment, sizeof moment, "%Y%m%dT%H%M%SZ", gmtime_r(&call->now, &fields));
    strftime(day, sizeof day, "%Y%m%d", &fields);
    size_t size = (size_t)snprintf(
        out->headers, sizeof out->headers,
        "host:%.*s\nx-amz-content-sha256:" PAYLOAD "\nx-amz-date:%s\n%s%s%s%s%s%s",
        (int)(resource - host), host, moment, *mark ? "x-amz-meta-spillway:" : "", mark,
        *mark ? "\n" : "", *token ? "x-amz-security-token:" : "", token, *token ? "\n" : "");
    SW_ASSERT(size < sizeof out->headers);
    snprintf(names, sizeof names, "host;x-amz-content-sha256;x-amz-date%s%s",
             *mark ? ";x-amz-meta-spillway" : "", *token ? ";x-amz-security-token" : "");
    snprintf(scope, sizeof scope, "%s/%s/s3/aws4_request", day, call->region);
    const char *canonical[] = {call->method, resource, call->query, out->headers, names, PAYLOAD};
    snprintf(text, sizeof text, ALGORITHM "\n%s\n%s\n%s", moment, scope,
             hash_lines(canonical, SPILL_COUNT(canonical)).text);
    const char *steps[] = {day, call->region, "s3", "aws4_request", text};
    if (*profile->key)
        snprintf(out->headers + size, sizeof out->headers - size,
                 "Authorization: " ALGORITHM " Credential=%s/%s, SignedHeaders=%s, Signature=%s\n",
                 profile->key, scope, names,
                 chain_hmacs(profile->secret, steps, SPILL_COUNT(steps)).text);
    size = strlen(out->url);
    snprintf(out->url + size, sizeof out->url - size, "%s%s", *call->query ? "?" : "", call->query);
    return SPILL_OK;
}
