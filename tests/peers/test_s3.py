"""S3 and https, against MinIO behind a proxy that misbehaves."""

import concurrent.futures
import hashlib
import hmac
import itertools
import json
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.fs
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake

ROOT = Path(__file__).parents[2]
sys.path.append(str(ROOT / "bench"))
from object_store import KEY, SECRET, environment, file_system, minio, proxy_for  # noqa: E402

PROGRAM = os.environ.get("SPILLWAY_PROGRAM", ROOT / "build" / "spillway")
ROWS = 2_000_000
NUMBERS = itertools.count()


class Lake:
    """A new bucket, which `@` stands for in arguments."""

    def __init__(self, port, proxy, folder):
        self.store, self.proxy, self.folder = file_system(port), proxy, folder
        self.bucket = f"bucket{next(NUMBERS)}"
        self.store.create_dir(self.bucket)

    def start(self, *arguments, **variables):
        command = [PROGRAM, "-m", "96MiB", *(str(each).replace("@/", f"s3://{self.bucket}/") for each in arguments)]
        settings = os.environ | environment(self.proxy.url) | variables
        return subprocess.Popen(command, env=settings, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    def run(self, *arguments, status=0, **variables):
        process = self.start(*arguments, **variables)
        printed, said = process.communicate(timeout=120)
        assert process.returncode == status, said
        assert SECRET not in printed + said
        return said if status else printed.splitlines()[1:]

    def put(self, name, data):
        with self.store.open_output_stream(f"{self.bucket}/{name}", compression=None) as stream:
            stream.write(data)

    def names(self, folder=""):
        found = self.store.get_file_info(pyarrow.fs.FileSelector(f"{self.bucket}/{folder}", True, True))
        return sorted(each.path.removeprefix(f"{self.bucket}/{folder}").lstrip("/") for each in found if each.is_file)

    def open_uploads(self):
        return list((self.folder / "data" / ".minio.sys" / "multipart").glob("*/*/xl.meta"))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("minio")
    with minio(folder) as port:
        yield port, folder


@pytest.fixture
def lake(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with proxy_for(server[0]) as proxy:
        yield Lake(server[0], proxy, server[1])


@pytest.fixture(scope="module")
def big():
    ids = pa.array(range(ROWS))
    table = pa.table({"id": ids, "x": pc.random(ROWS, initializer=1), "y": pc.random(ROWS, initializer=2)})
    stream = pa.BufferOutputStream()
    pq.write_table(table, stream, row_group_size=100_000)
    return stream.getvalue()


@pytest.fixture
def certificate(tmp_path):
    path = tmp_path / "server.pem"
    subject = ["-subj", "/CN=loopback", "-addext", "subjectAltName=IP:127.0.0.1"]
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject, "-keyout", "-", "-out", "-"]
    path.write_bytes(subprocess.run(command, capture_output=True, check=True).stdout)
    return path


def test_only_the_ranges_that_are_needed_are_read(lake, big):
    lake.put("t.parquet", big)
    assert lake.run("SELECT sum(id) FROM '@/t.parquet'") == [str(ROWS * (ROWS - 1) // 2)]
    assert sum(each.answer_bytes for each in lake.proxy.requests) < big.size * 0.4
    lake.proxy.requests.clear()
    assert lake.run("SELECT count(x) FROM '@/t.parquet' WHERE id < 10") == ["10"]
    assert sum(each.answer_bytes for each in lake.proxy.requests) < big.size * 0.1


@pytest.mark.parametrize("ending", ["parquet", "csv", "jsonl.zst", "arrow", "arrows"])
def test_a_job_is_right_though_a_fifth_of_its_requests_fail(lake, ending):
    chance = random.Random(1)
    lake.proxy.fault = lambda _: chance.choice([503, 500, 429, "drop", "lose", "truncate", *[None] * 24])
    rows = f"SELECT id, id % 3 AS k, md5(CAST(id AS STRING)) AS s FROM range({ROWS // 4})"
    total = "SELECT count(*), sum(id), max(s) FROM "
    expected = lake.run(f"{total}({rows})")
    lake.run("-o", f"@/t.{ending}", rows)
    assert lake.run(f"{total}'@/t.{ending}'") == expected
    for mode in ("--append", "--overwrite", "--overwrite-partitions"):
        lake.run("-o", "@/parts/", "--partition-by", "k", mode, f"SELECT * FROM '@/t.{ending}'")
        assert lake.run(f"{total}'@/parts'") == expected


def test_patterns_lists_and_partitions(lake):
    for n in range(1030):
        lake.put(f"t/k=a b+é{n % 2}/part-{n:05}.csv", f"id\n{n}\n".encode())
    lake.put("t/k=broken/part-0.csv", b'id\n"')
    assert lake.run("SELECT count(*) FROM '@/t/' WHERE k = 'a b+é1'") == ["515"]
    assert lake.run("SELECT sum(id) FROM '@/t/k=a*/part-0000{1,2}.csv'") == ["3"]
    Path("list.txt").write_text("".join(f"s3a://{lake.bucket}/t/k=a b+é0/part-{n:05}.csv\n" for n in range(98, 0, -2)))
    assert lake.run("-t", "t=@list.txt", "SELECT * FROM t LIMIT 2") == ["98,a b+é0", "96,a b+é0"]
    assert "missing.csv" in lake.run("SELECT * FROM '@/missing.csv'", status=1)
    assert "NoSuchBucket" in lake.run("SELECT * FROM 's3://no-such-bucket/t.csv'", status=1)


def test_a_delta_table_is_read_by_its_log_and_never_written(lake):
    for k in range(3):
        write_deltalake("t", pa.table({"id": range(10 * k, 10 * k + 10), "k": [f"a b{k}"] * 10}), mode="append")
    DeltaTable("t").create_checkpoint()
    DeltaTable("t").delete("id % 10 = 0")
    for path in Path("t").rglob("*.*"):
        lake.put(str(path), path.read_bytes())
    assert lake.run("SELECT count(*), min(id) FROM '@/t'") == ["27,1"]
    lake.proxy.requests.clear()
    assert lake.run("SELECT count(*), max(k) FROM '@/t' VERSION AS OF 2 WHERE id < 10") == ["10,a b0"]
    assert len({each.target for each in lake.proxy.requests if "/t/part-" in each.target}) == 1
    names = lake.names()
    for output in (["@/t/", "--overwrite"], ["@/t/", "--append"], ["@/t/more.parquet"]):
        assert "Delta Lake" in lake.run("-o", *output, "SELECT 1L AS id, 'x' AS k", status=2)
    assert lake.names() == names


def test_an_object_that_is_replaced_during_the_run_is_an_error(lake):
    rows = b"id\n" + b"1\n" * 3_000_000
    lake.put("t.csv", rows)

    def replace(request):
        if len(lake.proxy.requests) >= 4 and "Range" in request.headers:
            lake.put("t.csv", rows.replace(b"1", b"2"))

    lake.proxy.fault = replace
    assert "t.csv was replaced" in lake.run("SELECT sum(id) FROM '@/t.csv'", status=1)


@pytest.mark.parametrize(("fault", "cause"), [(503, "503"), ("drop", "nothing"), ("truncate", "partial")])
def test_it_gives_up_with_the_object_and_the_cause(lake, fault, cause):
    lake.put("t.csv", b"id\n1\n")
    lake.proxy.fault = lambda request: fault if "t.csv" in request.target else None
    said = lake.run("SELECT * FROM '@/t.csv'", status=1, AWS_MAX_ATTEMPTS="3")
    assert "t.csv" in said and cause in said


def test_a_silent_server_is_given_up_on(lake):
    lake.proxy.fault = lambda _: time.sleep(25) or "drop"
    assert "Timeout" in lake.run("SELECT * FROM '@/t.csv'", status=1, AWS_MAX_ATTEMPTS="1")


@pytest.mark.parametrize("output", [["@/t.csv"], ["@/t/", "--max-file-size", "1MiB", "--output-format", "csv"]])
def test_a_failed_or_stopped_job_leaves_the_old_rows_and_no_upload(lake, output):
    before = lake.open_uploads()
    lake.run("-o", *output, "SELECT 7 AS id")
    assert "exists already" in lake.run("-o", *output, "SELECT 8 AS id", status=2)
    failing = "SELECT id, CAST(if(id < 3000000, '1', 'x') AS INT) AS n FROM range(3000001)"
    lake.run("-o", *output, "--overwrite", failing, status=1)
    lake.proxy.requests.clear()
    job = lake.start("-o", *output, "--overwrite", "SELECT * FROM range(99999999999)")
    while not any("partNumber" in each.target for each in lake.proxy.requests):
        assert job.poll() is None
        time.sleep(0.01)
    assert lake.open_uploads() != before
    job.send_signal(signal.SIGTERM)
    job.communicate()
    assert lake.run(f"SELECT * FROM '{output[0]}'") == ["7"]
    assert lake.open_uploads() == before


@pytest.mark.parametrize("name", ["out.csv", "out"])
def test_an_output_is_not_looked_up_again_to_be_opened(lake, name):
    def lookups():
        return sum(each.method == "GET" and each.target.endswith(name) for each in lake.proxy.requests)

    lake.run("-o", f"@/a/{name}", "--output-format", "csv", "SELECT 1 AS id")
    assert lookups() == 1
    lake.proxy.requests.clear()
    lake.run("-t", f"t=@/b/{name}", "CREATE TABLE t AS SELECT 1 AS id")
    assert lookups() == 2  # The first is for the columns that the table may have.


def test_a_file_that_appears_meanwhile_is_not_replaced(lake):
    lake.proxy.fault = lambda request: lake.put("t.csv", b"id\n1\n") if "partNumber" in request.target else None
    assert "exists already" in lake.run("-o", "@/t.csv", "SELECT 2 AS id", status=2)
    assert lake.run("SELECT * FROM '@/t.csv'") == ["1"]


@pytest.mark.parametrize(
    ("mode", "new_rows"), [("--overwrite", "2,3"), ("--overwrite-partitions", "0,2,3"), ("--append", "0,1,2,3")]
)
def test_a_run_that_dies_at_any_request_leaves_the_old_table_or_the_new(lake, mode, new_rows):
    outcomes = set()
    for last in itertools.count(1):
        table = ["-o", f"@/t{last}/", "--partition-by", "k"]
        reading = f"SELECT concat_ws(',', sort_array(collect_list(id))) FROM '@/t{last}' WHERE id < 9"
        lake.proxy.fault, lake.proxy.clock_lead = lambda _: None, 0
        lake.run(*table, "SELECT id, id AS k FROM range(2)")
        passed = itertools.count()
        lake.proxy.fault = lambda _, passed=passed, last=last: "drop" if next(passed) >= last else None
        job = lake.start(*table, mode, "SELECT id, id - 1 AS k FROM range(2, 4)", AWS_MAX_ATTEMPTS="1")
        job.communicate()
        lake.proxy.fault = lambda _: None
        is_marked = "_spillway-commit" in lake.names(f"t{last}")
        if is_marked:
            lake.proxy.clock_lead = 60
            assert "stopped while it committed" in lake.run(reading, status=1)
            assert "stopped while it committed" in lake.run(f"SELECT * FROM '@/t{last}/k=1'", status=1)
            lake.run(*table, "--append", "SELECT 9L AS id, 9L AS k")
        outcomes.add(rows := lake.run(reading)[0].strip('"'))
        assert rows == new_rows or (rows == "0,1" and job.returncode)
        assert [name for name in lake.names(f"t{last}") if name.startswith("_")] == ["_SUCCESS"]
        if not job.returncode and not is_marked:
            break
    assert outcomes == {"0,1", new_rows}


def test_new_files_come_before_old_ones_go_and_success_comes_last(lake):
    for _ in range(2):
        lake.proxy.requests.clear()
        lake.run("-o", "@/t/", "--partition-by", "k", "--overwrite", "SELECT id, id AS k FROM range(70)")
    changes = [each for each in lake.proxy.requests if each.method != "GET" and "_spillway" not in each.target]
    steps = [(each.method, "_SUCCESS" in each.target) for each in changes if "uploads=" not in each.target]
    order = [step for step, _ in itertools.groupby(steps)]
    assert order == [("PUT", False), ("DELETE", True), ("POST", False), ("DELETE", False), ("PUT", True)]
    assert pq.read_table(f"{lake.bucket}/t", filesystem=lake.store).num_rows == 70


def test_readers_see_only_whole_commits_of_writers_that_overlap(lake):
    table = ["-o", "@/t/", "--partition-by", "k", "--append", "SELECT id, id AS k FROM range(10)"]
    lake.run(*table)
    lake.proxy.delay = 0.01
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        writers = [pool.submit(lake.run, *table) for _ in range(4)]
        while not all(each.done() for each in writers):
            assert int(lake.run("SELECT count(*) FROM '@/t'")[0]) % 10 == 0
    assert [each.result() for each in writers] == [[]] * 4
    assert lake.run("SELECT count(*) FROM '@/t'") == ["50"]


def test_a_folder_is_changed_only_where_that_loses_nothing(lake):
    lake.put("notes/a.txt", b"keep")
    lake.put("delta/_delta_log/00000000000000000000.json", b"{}")
    assert "a.txt" in lake.run("-o", "@/notes/", "--overwrite", "SELECT 1 AS id", status=2)
    assert "Delta" in lake.run("-o", "@/delta/k=1/", "SELECT 1 AS id", status=2)
    lake.run("-o", "@/t/", "SELECT 1 AS id")
    assert "CAST" in lake.run("-o", "@/t/", "--append", "SELECT 'a' AS id", status=2)
    assert "input" in lake.run("-o", "@/t/", "--overwrite", "SELECT * FROM '@/t'", status=2)
    for n in range(2, 5):
        lake.run("-o", "@/t/", "--append", f"SELECT {n} AS id")
    assert lake.run("SELECT * FROM '@/t'") == ["1", "2", "3", "4"]


def test_a_script_keeps_its_warehouse_there(lake):
    script = """CREATE TABLE db.t PARTITIONED BY (k) AS SELECT id, id % 2 AS k FROM range(4);
        INSERT OVERWRITE db.t PARTITION (k = 1) SELECT id * 10 FROM db.t WHERE k = 1;
        INSERT INTO db.t VALUES (100, 2); CREATE TABLE db.gone AS SELECT * FROM db.t; DROP TABLE db.gone;
        SELECT sum(id) FROM db.t"""
    assert lake.run("--warehouse", "@/w", script) == ["142"]
    assert lake.run("--warehouse", "@/w", "SHOW TABLES IN db")[0].split(",")[1] == "t"
    assert lake.names("w/db.db/gone") == []


def test_credentials_come_from_profiles_and_are_renewed(lake, tmp_path):
    lake.put("t.csv", b"id\n1\n")
    Path("keys.py").write_text(
        "import datetime, json\nopen('calls', 'a').write('.')\n"
        "end = (datetime.datetime.now(datetime.UTC) + datetime.timedelta(seconds=1)).isoformat()\n"
        f"print(json.dumps(dict(AccessKeyId={KEY!r}, SecretAccessKey={SECRET!r}, Expiration=end), indent=1))"
    )
    Path("config").write_text(
        f"\ufeff[profile role]\r\ncredential_process = {sys.executable} keys.py\r\n"
        f"[profile broken]\ncredential_process = echo {SECRET}; echo {SECRET} >&2; exit 1\n"
        "[profile sso]\nsso_role_name = reader\n[profile keys]\nregion = us-east-1\n"
    )
    Path("credentials").write_text(f"[keys]\n# x = y\naws_access_key_id={KEY}\naws_secret_access_key = {SECRET}\n")
    files = {"AWS_ACCESS_KEY_ID": "", "AWS_CONFIG_FILE": "config", "AWS_SHARED_CREDENTIALS_FILE": "credentials"}
    assert lake.run("SELECT * FROM '@/t.csv'", **files, AWS_PROFILE="keys") == ["1"]
    for profile, words in [("broken", "failed"), ("sso", "export-credentials"), ("none", "AWS_PROFILE")]:
        assert words in lake.run("SELECT * FROM '@/t.csv'", status=1, **files, AWS_PROFILE=profile)
    assert "no credentials" in lake.run("SELECT * FROM '@/t.csv'", status=1, **files)
    lake.proxy.delay = 1.1
    assert lake.run("SELECT * FROM '@/t.csv'", **files, AWS_PROFILE="role") == ["1"]
    assert len((tmp_path / "calls").read_text()) > 1


def test_tls_is_verified_and_stays_within_the_cap(lake, server, big, certificate):
    lake.put("t.parquet", big)
    Path("all.pem").write_bytes(Path("/etc/ssl/certs/ca-certificates.crt").read_bytes() + certificate.read_bytes())
    job = ["-o", "@/out.csv", "--stats", "stats.json", "SELECT *, rank() OVER (ORDER BY x) AS r FROM '@/t.parquet'"]
    with proxy_for(server[0], certificate) as lake.proxy:
        lake.proxy.delay = 0.05
        assert "AWS_CA_BUNDLE" in lake.run(*job, status=1)
        lake.run(*job, AWS_CA_BUNDLE="all.pem")
        assert lake.run("SELECT max(r) FROM '@/out.csv'", AWS_CA_BUNDLE="all.pem") == [str(ROWS)]
    assert json.loads(Path("stats.json").read_text())["peak_memory_bytes"] <= 96 << 20
    assert "96MiB" in lake.run("-m", "32MiB", "SELECT * FROM '@/t.parquet'", status=2)


@pytest.mark.parametrize("fault", [None, "whole"])
def test_https_is_read_and_its_signature_never_shown(lake, server, big, certificate, fault):
    lake.put("t.parquet", big)
    with proxy_for(server[0], certificate) as proxy:
        proxy.fault = lambda _: fault
        url = presigned(proxy.url, f"/{lake.bucket}/t.parquet")
        signature, trust = url[-64:], {"CURL_CA_BUNDLE": str(certificate)}
        assert lake.run("-t", f"t={url}", "SELECT max(id), count(y) FROM t", **trust) == [f"{ROWS - 1},{ROWS}"]
        shown = [
            *lake.run("-t", f"t={url}", "EXPLAIN SELECT input_file_name() FROM t", **trust),
            *lake.run("-t", f"t={url}", "SELECT input_file_name() FROM t LIMIT 1", **trust),
            lake.run("-t", f"t={url}", "SELECT unknown FROM t", status=2, **trust),
            lake.run("-t", f"t={url}0", "SELECT * FROM t", status=1, **trust),
            lake.run("-t", f"t={url}", "SELECT * FROM t", status=1),
            lake.run("-o", url, "SELECT 1", status=2),
        ]
    assert signature not in "".join(shown)


def presigned(endpoint, resource):
    moment = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
    scope = [moment[:8], "us-east-1", "s3", "aws4_request"]
    query = f"X-Amz-Algorithm=AWS4-HMAC-SHA256&X-Amz-Credential={'%2F'.join([KEY, *scope])}&X-Amz-Date={moment}"
    query += "&X-Amz-Expires=600&X-Amz-SignedHeaders=host"
    request = f"GET\n{resource}\n{query}\nhost:{endpoint.split('/')[2]}\n\nhost\nUNSIGNED-PAYLOAD"
    text = f"AWS4-HMAC-SHA256\n{moment}\n{'/'.join(scope)}\n{hashlib.sha256(request.encode()).hexdigest()}"
    key = f"AWS4{SECRET}".encode()
    for step in [*scope, text]:
        key = hmac.digest(key, step.encode(), "sha256")
    return f"{endpoint}{resource}?{query}&X-Amz-Signature={key.hex()}"
