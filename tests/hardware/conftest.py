import os

import pytest

from replication.hardware import sapi
from replication.runtime.errors import ServiceError
from tests.hardware.cases import PLAN, PROBLEM_COUNT, collect_plan, read_journal_rows
from tests.hardware.loopback import restrict_to_loopback, unset_proxies
from tests.hardware.mock_server import TOKEN, ConnectionDropped, MockSolverServer


@pytest.fixture(autouse=True)
def service(monkeypatch, tmp_path):
    """The mock server, which is the only address that a test in this directory can reach."""
    server = MockSolverServer()
    for name in [name for name in os.environ if name.upper().startswith("DWAVE_")]:
        monkeypatch.delenv(name)
    unset_proxies(monkeypatch)
    # Each of the client's three addresses has a real service as its default.
    address = f"http://127.0.0.1:{server.port}"
    (tmp_path / "dwave.conf").write_text(
        f"[defaults]\nhttp_retry_total = 0\nendpoint = {address}/sapi/\n"
        f"metadata_api_endpoint = {address}/metadata/\nleap_api_endpoint = {address}/leap/\n"
    )
    monkeypatch.setenv("DWAVE_CONFIG_FILE", str(tmp_path / "dwave.conf"))
    monkeypatch.setenv("DWAVE_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("DWAVE_API_ENDPOINT", f"{address}/sapi/")
    monkeypatch.setenv("DWAVE_API_TOKEN", TOKEN)
    monkeypatch.setattr(sapi, "RETRY_DELAYS", (0.0, 0.0))
    monkeypatch.setattr(sapi, "POLL_INTERVAL", 0.0)
    monkeypatch.chdir(tmp_path)
    with restrict_to_loopback(server.port) as server.addresses:
        yield server
    server.close()


@pytest.fixture
def partial_journal(service):
    """Collect half of `PLAN`."""
    service.quota = PROBLEM_COUNT // 2
    with pytest.raises(ServiceError, match=r"Insufficient remaining solver access time.*same command"):
        collect_plan(PLAN)
    service.quota = None


@pytest.fixture
def in_flight_journal(service):
    """Leave a problem of `PLAN` submitted but not fetched."""
    service.inject_fault("poll", ConnectionDropped())
    with pytest.raises(ServiceError, match="same command"):
        collect_plan(PLAN)
    service.clear_faults()
    assert any(row["id"] and not row["spins"] for row in read_journal_rows())
