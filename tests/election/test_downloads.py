"""Pinned downloads, against a local HTTP server."""

import hashlib
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pooch
import pytest

from replication.election import downloads, fivethirtyeight
from replication.election.downloads import DOWNLOADS, fetch_file, sync_downloads
from replication.params import load_params
from replication.runtime.errors import InputError, ServiceError
from tests.pipeline.projects import ROOT

PINNED_PATH, CONTENT = "owner/repository/0/file.csv", b"a,b\n"
CHECKSUM = hashlib.sha256(CONTENT).hexdigest()


class ScriptedHandler(BaseHTTPRequestHandler):
    """Responds with each of `server.statuses` in order, and then with 200."""

    def do_GET(self):
        self.server.request_count += 1
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 200)
        self.end_headers()
        self.wfile.write(self.server.content)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    """The server, with an empty user cache and an empty project as the working directory."""
    server = HTTPServer(("127.0.0.1", 0), ScriptedHandler)
    server.statuses, server.content, server.request_count = [], CONTENT, 0
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setattr(downloads, "BASE_URL", f"http://127.0.0.1:{server.server_port}/")
    monkeypatch.setattr(downloads, "CHECKSUMS", {PINNED_PATH: CHECKSUM})
    monkeypatch.setattr(downloads, "_BACKOFF_SECONDS", 0)
    monkeypatch.setattr(pooch, "os_cache", lambda _: tmp_path / "cache")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("REPLICATION_MIRROR", raising=False)
    (tmp_path / "params.yaml").touch()
    monkeypatch.chdir(tmp_path)
    yield server
    stop_server(server)


def stop_server(server):
    server.shutdown()
    server.server_close()


def test_transient_statuses_are_retried(server):
    server.statuses = [429, 500, 503, 522]
    assert fetch_file("file.csv").read_bytes() == CONTENT
    assert server.request_count == 5


@pytest.mark.parametrize(
    ("status", "message", "request_count"),
    [(503, "HTTP 503 Service Unavailable after 4 retries", 5), (404, "HTTP 404 Not Found;", 1)],
)
def test_error_reports_url_and_status(server, tmp_path, status, message, request_count):
    server.statuses = [status] * 9
    with pytest.raises(ServiceError, match=f"{PINNED_PATH}: {message}"):
        fetch_file("file.csv")
    assert server.request_count == request_count
    assert list((tmp_path / "cache").iterdir()) == []


def test_checksum_mismatch_is_discarded(server):
    server.content = b"other"
    with pytest.raises(ServiceError, match="SHA-256"):
        fetch_file("file.csv")
    server.content = CONTENT
    assert fetch_file("file.csv").read_bytes() == CONTENT


def test_connection_error_suggests_mirror(server):
    stop_server(server)
    with pytest.raises(ServiceError, match=r"ConnectionError.*REPLICATION_MIRROR"):
        fetch_file("file.csv")


def test_mirror_is_verified_and_has_no_fallback(server, tmp_path, monkeypatch):
    monkeypatch.setenv("REPLICATION_MIRROR", str(tmp_path / "mirror"))
    with pytest.raises(InputError, match="has no file"):
        fetch_file("file.csv")
    (file := tmp_path / "mirror" / PINNED_PATH).parent.mkdir(parents=True)
    file.write_bytes(b"other")
    with pytest.raises(InputError, match="SHA-256"):
        fetch_file("file.csv")
    file.write_bytes(CONTENT)
    assert fetch_file("file.csv") == file
    assert server.request_count == 0


def test_tracked_files_need_no_network_even_after_being_deselected(server, tmp_path):
    sync_downloads(["file.csv"], DOWNLOADS)
    assert (DOWNLOADS / "SHA256SUMS").read_text() == f"{CHECKSUM}  file.csv\n"
    stop_server(server)
    shutil.rmtree(tmp_path / "cache")
    assert fetch_file("file.csv") == tmp_path / DOWNLOADS / "file.csv"
    sync_downloads([], DOWNLOADS)
    assert [path.name for path in DOWNLOADS.iterdir()] == ["SHA256SUMS"]
    sync_downloads(["file.csv"], DOWNLOADS)
    assert (DOWNLOADS / "file.csv").read_bytes() == CONTENT


def test_corrupt_tracked_file_is_replaced(server):
    DOWNLOADS.mkdir(parents=True)
    (DOWNLOADS / "file.csv").write_bytes(b"other")
    sync_downloads(["file.csv"], DOWNLOADS)
    assert (DOWNLOADS / "file.csv").read_bytes() == CONTENT


def test_default_build_downloads_nothing_and_download_all_lists_every_file():
    params = load_params(ROOT / "params.yaml")
    assert params.list_downloads() == []
    assert len(set(params.changed({"download_all": True}).list_downloads())) == len(downloads.CHECKSUMS)


@pytest.mark.mirror
@pytest.mark.parametrize(
    "changes",
    [{"headline": "election_2020"}, {"election.fivethirtyeight_model": "plus"}, {"repair.dependence": "demographics"}],
)
def test_listed_downloads_suffice_offline(changes, tmp_path, monkeypatch):
    small = {"election.national_errors": 1, "repair.days_between": 100}
    params = load_params(shutil.copy(ROOT / "params.yaml", tmp_path)).changed(small | changes)
    monkeypatch.chdir(tmp_path)
    sync_downloads(params.list_downloads(), DOWNLOADS)
    monkeypatch.setenv("REPLICATION_MIRROR", str(tmp_path / "empty"))
    fivethirtyeight._load_2016_archive.cache_clear()
    assert all(params.build_plans(name) for name in params.built_runs)
