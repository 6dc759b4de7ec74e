/* What needs no server: signatures, listings, profiles and URLs. peers/test_s3.py has the rest. */
#include "storage/keys.h"
#include "storage/signature.h"
#include "support/blocks.h"

static sw_signed_call sign(const sw_aws_profile *profile, const char *path)
{
    sw_signed_call out;
    assert_ok(sw_sign(profile, &(sw_s3_call){"GET", path, "uploads=", "", "eu-west-1", 1700000000},
                      &out, &test_error));
    return out;
}

static void a_bucket_is_in_the_host_only_where_a_certificate_covers_it(void **state)
{
    (void)state;
    sw_aws_profile profile = {0};
    assert_string_equal(sign(&profile, "s3://logs/k=a b/+").url,
                        "https://logs.s3.eu-west-1.amazonaws.com/k%3Da%20b/%2B?uploads=");
    assert_string_equal(sign(&profile, "s3a://a.b/t").url,
                        "https://s3.eu-west-1.amazonaws.com/a.b/t?uploads=");
    assert_null(strstr(sign(&profile, "s3://logs/t").headers, "Authorization"));
    sw_signed_call out;
    assert_int_equal(
        sw_sign(&profile, &(sw_s3_call){"GET", "s3://a@b/t", "", "", "x", 0}, &out, &test_error),
        SPILL_BAD_CALL);
}

/* The signature was worked out with Python's hmac. */
static void a_session_token_is_signed(void **state)
{
    (void)state;
    sw_aws_profile profile = {"key", "secret", "token", .endpoint = "http://127.0.0.1:9000/"};
    assert_non_null(
        strstr(sign(&profile, "s3://logs/k=1/t").headers,
               "x-amz-security-token, "
               "Signature=5d0675c18643cdabe58808eb58a51185616b90b5a557c48d44e95ff621d708e1\n"));
}

static void secrets_leave_a_url(void **state)
{
    (void)state;
    assert_string_equal(sw_without_secrets("https://u:p@h.test/a@b.csv?sig=1#x").text,
                        "https://h.test/a@b.csv");
    assert_string_equal(sw_without_secrets("s3://b/what?.csv").text, "s3://b/what?.csv");
}

static spill_status append_name(void *names, const char *name, const sw_entry *entry,
                                spill_error *err)
{
    (void)err;
    snprintf((char *)names + strlen(names), 40, "%s:%d ", name, (int)entry->size);
    return SPILL_OK;
}

static spill_status read_page(const char *elements, sw_key_page *page)
{
    spill_budget *budget;
    assert_ok(spill_budget_create(SPILL_MIB, NULL, &budget, &test_error));
    char text[1024];
    snprintf(text, sizeof text, " <ListBucketResult>%s</ListBucketResult>", elements);
    spill_bytes xml = {.budget = budget};
    assert_ok(spill_bytes_append(&xml, text, strlen(text), &test_error));
    spill_status status = sw_read_page(&xml, page, &test_error);
    spill_buffer_release(xml.buffer);
    spill_budget_destroy(budget);
    return status;
}

static void a_listing_is_decoded_only_if_it_says_so_and_never_ends_early(void **state)
{
    (void)state;
    char names[256] = "";
    sw_key_page page = {"s3://b/t/", true, append_name, .user = names};
#define KEY "<Contents><Key>t/a+%2B&amp;</Key><Size>3</Size></Contents>"
    assert_ok(read_page(KEY, &page));
    assert_ok(read_page(KEY "<CommonPrefixes><Prefix>t/k%3D1/</Prefix></"
                            "CommonPrefixes><EncodingType>url</EncodingType>",
                        &page));
    assert_string_equal(names, "a+%2B&:3 a +&:3 k=1/:0 ");
#define MORE "<IsTruncated>true</IsTruncated><NextContinuationToken>x</NextContinuationToken>"
    assert_ok(read_page(MORE, &page));
    assert_string_equal(page.token, "x");
    const char *const wrong[] = {MORE, "<IsTruncated>true</IsTruncated>", "<Contents>",
                                 "<Contents><Key>t/a</Key></Contents>",
                                 "<Contents><Key>u/a</Key><Size>3</Size></Contents>"};
    for (size_t i = 0; i < SPILL_COUNT(wrong); i++)
        assert_int_equal(read_page(wrong[i], &page), SPILL_BAD_DATA);
}

static void a_profile_has_the_settings_of_s3_and_of_no_other_service(void **state)
{
    (void)state;
    static const char config[] =
        "[default]\nregion = a\n[profile p]\nservices = own\nsts =\n  region = b\nregion = c\n"
        "[services own]\ns3 =\n  endpoint_url = http://127.0.0.1:1\nsqs =\n  endpoint_url = "
        "other\n";
    write_bytes("config", config, strlen(config));
    clearenv();
    setenv("AWS_CONFIG_FILE", "config", true);
    setenv("AWS_PROFILE", "p", true);
    sw_aws_profile profile;
    static atomic_bool stop;
    assert_ok(sw_load_profile(&stop, &profile, &test_error));
    assert_string_equal(profile.region, "c");
    assert_string_equal(profile.endpoint, "http://127.0.0.1:1");
    assert_int_equal(sw_parse_iso_time("1970-01-01T01:00:01.5+01:00"), 1500000000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bucket_is_in_the_host_only_where_a_certificate_covers_it),
        cmocka_unit_test(a_session_token_is_signed), cmocka_unit_test(secrets_leave_a_url),
        cmocka_unit_test(a_listing_is_decoded_only_if_it_says_so_and_never_ends_early),
        in_scratch(a_profile_has_the_settings_of_s3_and_of_no_other_service)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
