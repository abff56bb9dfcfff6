"""Ocean's cloud client, and what its configuration says about the service."""

import re
from typing import Any
from urllib.parse import urlsplit

from dwave.cloud import Client
from dwave.cloud.config import load_config
from dwave.cloud.config.constants import DEFAULT_REGION, DEFAULT_SOLVER_API_ENDPOINT
from dwave.cloud.regions import get_regions
from requests import RequestException

from replication.runtime.errors import InputError, ServiceError


def connect_client(solver_name: str | None) -> tuple[Any, str]:
    """Return a QPU client whose default solver is `solver_name`, and its region.

    The region of an explicit endpoint is read from its host name, or else is that host name.
    """
    options = load_config()
    is_regional = options.get("region") and not (options.get("endpoint") or options.get("leap_api_endpoint"))
    # Ocean would fall back to the default region if the look-up of another one failed.
    endpoint = _resolve_region(options) if is_regional and options["region"] != DEFAULT_REGION else None
    try:
        client = Client.from_config(
            client="qpu",
            solver=solver_name,
            endpoint=endpoint,
            cache_enabled=False,  # A cached graph may contain qubits that no longer work.
            defaults={"solver": {"order_by": "-num_active_qubits"}},
        )
    except (ValueError, SyntaxError) as error:
        raise InputError(
            f"D-Wave configuration: {error}. A QPU needs a Leap account: "
            "run `dwave config create`, or set DWAVE_API_TOKEN"
        ) from None
    return client, options["region"] if is_regional else infer_region(client.config.endpoint)


def infer_region(endpoint: str) -> str:
    """Return the region code of a Solver API endpoint, or its host name if that has none.

    >>> infer_region("https://eu-central-1.cloud.dwavesys.com/sapi/v2/"), infer_region(DEFAULT_SOLVER_API_ENDPOINT)
    ('eu-central-1', 'na-west-1')
    """
    hostname = urlsplit(endpoint).hostname or endpoint
    if hostname == urlsplit(DEFAULT_SOLVER_API_ENDPOINT).hostname:
        return DEFAULT_REGION
    match = re.match(r"([a-z]+-[a-z]+-\d+)\.", hostname)
    return match[1] if match else hostname


def is_hardware(config: Any, properties: dict[str, Any]) -> bool | None:
    """Return True for a QPU at a D-Wave host with a verified certificate, and None for one at any other host."""
    if properties.get("emulated") or properties.get("category") != "qpu":
        return False
    address = urlsplit(config.endpoint)
    is_dwave_host = address.scheme == "https" and f".{address.hostname}".endswith(".dwavesys.com")
    return True if is_dwave_host and not config.permissive_ssl else None


def _resolve_region(options: dict[str, Any]) -> str:
    code = options["region"]
    try:
        endpoints = {region.code: region.solver_api_endpoint for region in get_regions(options)}
    except (RequestException, ValueError) as error:
        raise ServiceError(
            f"the endpoint of region {code!r} cannot be looked up: {error}. "
            "Try again, or set that region's endpoint in the D-Wave configuration"
        ) from None
    if code not in endpoints:
        raise InputError(f"D-Wave configuration: region: expected one of {', '.join(endpoints)}, got {code!r}")
    return endpoints[code]
