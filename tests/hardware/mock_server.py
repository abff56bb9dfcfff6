"""A mock of D-Wave's Solver API on loopback. Its answers come from the classical emulator.

It follows D-Wave's documentation (dwavesystems/dwave-ocean-sdk: docs/leap_sapi/sapi_rest.rst, docs/shared/sapi_rest.rst
and the QPU solver properties and parameters), not our client. The documentation does not say how a stale `graph_id` is
reported, so `stale_identity_mode` offers three ways. test_mock_server.py tests it against Ocean's `DWaveSampler`.
"""

import base64
import json
import socket
import threading
import zlib
from collections import Counter
from copy import deepcopy
from dataclasses import dataclass
from uuid import uuid4

import numpy as np
from dwave import graphs
from dwave.cloud.testing.mocks import qpu_problem_timing_data
from werkzeug import Request, Response
from werkzeug.serving import WSGIRequestHandler, make_server

from replication.sampling.device import Chip, Emulator, Noise
from replication.sampling.ising import Ising

NAME = "Mock"
REGIONS = ("eu-central-1", "na-east-1")
TOKEN = "mock-token-Zq7"
_OPTIONS = ("num_reads", "auto_scale", "answer_mode", "annealing_time", "anneal_schedule", "fast_anneal")
_UNFINISHED_STATUSES = ("PENDING", "IN_PROGRESS")


class HttpError(Exception):
    """Raised by a hook or a handler, with an HTTP status and a message."""


class ConnectionDropped(Exception):
    """Raised by a hook: the connection closes without a payload."""


@dataclass
class Problem:
    job: dict
    qubits: list
    ising: Ising
    spins: np.ndarray
    """(qubit, read)."""
    status: str = "PENDING"
    expired: bool = False


class _SilentRequestHandler(WSGIRequestHandler):
    def log(self, *_):
        pass


def _filter_fields(description, fields):
    """Apply a `filter` such as "none,+identity,+properties.category" or "all,-status"."""
    base, *changes = fields.split(",")
    if base not in ("all", "none") or any(change[:1] not in ("+", "-") for change in changes):
        raise HttpError(400, "Invalid filter")
    result = deepcopy(description) if base == "all" else {}
    for change in changes:
        *parents, name = change[1:].split(".")
        source, destination = description, result
        for parent in parents:
            source, destination = source[parent], destination.setdefault(parent, {})
        if change[0] == "+":
            destination[name] = deepcopy(source[name])
        else:
            destination.pop(name, None)
    return result


class MockSolverServer:
    def __init__(self):
        self.graph = graphs.chimera_graph(2)
        self.graph.remove_node(3)
        self.noise = Noise()
        self.properties = {
            "category": "qpu",
            "emulated": True,
            "supported_problem_types": ["ising", "qubo"],
            "parameters": dict.fromkeys(_OPTIONS, ""),
            "h_range": [-3.0, 3.0],
            "j_range": [-1.0, 1.0],
            "num_reads_range": [1, 10_000],
            "annealing_time_range": [0.5, 2000.0],
            "max_anneal_schedule_points": 12,
            "problem_run_duration_range": [0, 1_000_000],
            "default_annealing_time": 20.0,
            "default_programming_thermalization": 1000.0,
            "default_readout_thermalization": 0.0,
            "problem_timing_data": qpu_problem_timing_data("advantage"),
        }
        self.name = NAME
        self.other_names = []
        """Further QPUs, with this one's graph but their own graph ids. They are listed, and accept no problem."""
        self.stale_identity_mode = "item"
        """A wrong solver identity gives an error `item` in the response, an `http` error, or a `failed` problem."""
        self.online = True
        self.quota = None
        """Total number of problems accepted."""
        self.microseconds = 15_000
        """The QPU time that it reports for each problem."""
        self.hook = lambda event, count: None
        """Called before (`submit`, `poll`, `search`, `solvers`) and after (`submitted`, ...) a request."""
        self.get_next_status = lambda problem: "COMPLETED"
        self.answers_immediately = False
        """Whether the payload to a submission already has the answer, as it may for a quick problem."""
        self.uses_text_errors = False
        """Whether errors are plain text. The documentation shows both that and JSON."""
        self.problems, self.events = {}, Counter()
        self._lock = threading.RLock()
        self._server = make_server(
            "127.0.0.1", 0, self._handle_request, threaded=True, request_handler=_SilentRequestHandler
        )
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()

    def inject_fault(self, event, error, *counts):
        """Raise `error` at these occurrences of the event, counting from 1, or else at all of them."""

        def raise_fault(actual_event, count):
            if actual_event == event and (not counts or count in counts):
                raise error

        self.hook = raise_fault

    def clear_faults(self):
        self.inject_fault(None, None)

    def _emit_event(self, event):
        self.events[event] += 1
        self.hook(event, self.events[event])

    def _handle_request(self, environ, start_response):
        request = Request(environ)
        try:
            body = request.get_data()
            with self._lock:
                kind, payload = self._route_request(request, body)
            media = f"application/vnd.dwave.sapi.{kind}+json; version=3.0.0"
            if kind == "regions":
                media = "application/vnd.dwave.metadata.regions+json; version=1.0.0"
            response = Response(json.dumps(payload), content_type=media)
        except HttpError as error:
            code, message = error.args
            text = message if self.uses_text_errors else json.dumps({"error_code": code, "error_msg": message})
            response = Response(text, code)
        except ConnectionDropped:
            environ["werkzeug.socket"].shutdown(socket.SHUT_RDWR)
            response = Response()
        return response(environ, start_response)

    def _route_request(self, request, body):
        if request.path.strip("/") == "metadata/regions":
            self._emit_event("regions")
            endpoint = f"http://127.0.0.1:{self.port}/sapi/"
            return "regions", [{"code": code, "name": code, "endpoint": endpoint} for code in REGIONS]
        if request.headers.get("X-Auth-Token") != TOKEN:
            raise HttpError(401, "Invalid token or access denied")
        if request.args.get("timeout", "1") not in map(str, range(1, 31)):
            raise HttpError(400, "The timeout is a whole number of seconds from 1 to 30")
        names, fields = [self.name, *self.other_names], request.args.get("filter", "all")
        match request.method, request.path.strip("/").split("/"):
            case "GET", ["sapi", "solvers", "remote"]:
                self._emit_event("solvers")
                return "solver-definition-list", [self._describe_solver(name, fields) for name in names]
            case "GET", ["sapi", "solvers", "remote", name] if name in names:
                self._emit_event("solvers")
                return "solver-definition", self._describe_solver(name, fields)
            case "POST", ["sapi", "problems"]:
                self._emit_event("submit")
                deflated = request.headers.get("Content-Encoding") == "deflate"
                payloads = [self._accept_job(job) for job in json.loads(zlib.decompress(body) if deflated else body)]
                self._emit_event("submitted")
                return "problems", payloads
            case "GET", ["sapi", "problems"]:
                self._emit_event("search")
                if ids := request.args.get("id"):
                    return "problems", [self._advance_problem(problem_id) for problem_id in ids.split(",")]
                label = request.args["label"]
                unexpired = {
                    problem_id: problem for problem_id, problem in self.problems.items() if not problem.expired
                }
                return "problems", [
                    self._describe_problem(problem_id)
                    for problem_id in unexpired
                    if label in unexpired[problem_id].job.get("label", "")
                ]
            case "GET", ["sapi", "problems", problem_id]:
                self._emit_event("poll")
                payload = self._poll_problem(problem_id)
                self._emit_event("polled")
                return "problem", payload
        raise HttpError(404, "Not found")

    def _get_identity(self, name):
        graph_id = zlib.crc32(repr((sorted(self.graph), self._list_couplers(), name == self.name or name)).encode())
        return {"name": name, "version": {"graph_id": f"{graph_id:010x}"}}

    def _describe_solver(self, name, fields):
        family = self.graph.graph["family"]
        chip = {
            "topology": {"type": family, "shape": [self.graph.graph["rows"]]},
            "num_qubits": self._count_qubits(),
            "qubits": sorted(self.graph),
            "couplers": self._list_couplers(),
        }
        description = {
            "identity": self._get_identity(name),
            "status": "ONLINE" if self.online or name != self.name else "OFFLINE",
            "description": "A classical emulator",
            "avg_load": 0.0,
            "properties": self.properties | chip,
        }
        return _filter_fields(description, fields)

    def _count_qubits(self):
        """Includes a last qubit that never works, so that the count differs from the highest label plus one."""
        return max(self.graph) + 2

    def _list_couplers(self):
        return sorted(map(sorted, self.graph.edges))

    def _accept_job(self, job):
        if job["solver"] != self._get_identity(self.name):
            return self._reject_stale_job(job)
        biases, couplings = (np.frombuffer(base64.b64decode(job["data"][k]), "<f8") for k in ("lin", "quad"))
        qubits = np.array(sorted(self.graph))[~np.isnan(biases)].tolist()
        index = {qubit: position for position, qubit in enumerate(qubits)}
        edges = [(index[u], index[v]) for u, v in self._list_couplers() if u in index and v in index]
        ising = Ising(biases[~np.isnan(biases)], *np.array(edges).T.copy(), couplings.copy())
        chip = Chip(self.graph, self.properties["h_range"], self.properties["j_range"])
        options = job["params"]
        reads = options.get("num_reads", 1)
        shortest, longest = self.properties["annealing_time_range"]
        _, max_duration = self.properties["problem_run_duration_range"]
        faults = {
            "Insufficient remaining solver access time": self.quota is not None and len(self.problems) >= self.quota,
            "Fast anneal requires zero biases": options.get("fast_anneal") and ising.biases.any(),
            "Run duration out of range": self._compute_duration(options) > max_duration,
            "Unknown parameter": not set(options) <= set(_OPTIONS),
            "Too many reads": reads > self.properties["num_reads_range"][1],
            "Annealing time out of range": not shortest <= options.get("annealing_time", 20) <= longest,
            "Weights out of range": not options.get("auto_scale", True) and chip.compute_range_ratio(ising) > 1,
        }
        if fault := next(filter(faults.get, faults), None):
            return {"error_code": 400, "error_msg": fault}
        # Equal problems get equal reads, so that an interrupted run can be compared with an uninterrupted one.
        rng = np.random.default_rng(zlib.crc32(biases.tobytes() + couplings.tobytes()))
        anneal = Emulator(chip, np.geomspace(0.1, 3, 20), self.noise).bind_graph(qubits, ising.heads, ising.tails)
        spins = anneal(chip.scale_to_range(ising) if options.get("auto_scale", True) else ising, reads, rng)
        self.problems[problem_id := str(uuid4())] = Problem(job, qubits, ising, spins)
        return self._poll_problem(problem_id) if self.answers_immediately else self._describe_problem(problem_id)

    def _reject_stale_job(self, job):
        if self.stale_identity_mode == "http":
            raise HttpError(404, "No such solver")
        if self.stale_identity_mode == "item":
            return {"error_code": 400, "error_msg": "No such solver"}
        self.problems[problem_id := str(uuid4())] = Problem(job, [], None, None, "FAILED")
        return self._describe_problem(problem_id)

    def _compute_duration(self, options):
        """The documented run duration: (annealing time + readout thermalization) × reads + programming."""
        annealing, readout, programming = (
            options.get(name, self.properties[f"default_{name}"])
            for name in ("annealing_time", "readout_thermalization", "programming_thermalization")
        )
        return (annealing + readout) * options.get("num_reads", 1) + programming

    def _describe_problem(self, problem_id):
        problem = self.problems[problem_id]
        status = {
            "id": problem_id,
            "type": "ising",
            "solver": problem.job["solver"],
            "label": problem.job.get("label"),
            "status": problem.status,
            "submitted_on": "2016-11-08T00:00:00.000000Z",
        }
        if problem.status not in _UNFINISHED_STATUSES:
            status["solved_on"] = "2016-11-08T00:00:01.000000Z"
        if problem.status == "FAILED":
            status["error_message"] = "Cryostat fault"
        return status

    def _advance_problem(self, problem_id):
        """Update the problem's status and describe it, without its answer."""
        if problem_id not in self.problems:
            raise HttpError(404, "No such problem for this token")
        problem = self.problems[problem_id]
        if problem.expired:
            raise HttpError(410, "Gone")
        if problem.status in _UNFINISHED_STATUSES:
            problem.status = self.get_next_status(problem)
        return self._describe_problem(problem_id)

    def _poll_problem(self, problem_id):
        status = self._advance_problem(problem_id)
        if status["status"] != "COMPLETED":
            return status
        return status | {"answer": self._encode_answer(self.problems[problem_id])}

    def _encode_answer(self, problem):
        """Raw: every read in its order, with no counts. Histogram, the default: distinct reads by by_energy energy."""
        ising, spins = problem.ising, problem.spins
        arrays = {"energies": ising.biases @ spins + ising.couplings @ (spins[ising.heads] * spins[ising.tails])}
        if problem.job["params"].get("answer_mode", "histogram") == "histogram":
            _, first, counts = np.unique(spins, axis=1, return_index=True, return_counts=True)
            by_energy = np.argsort(arrays["energies"][first])
            spins = spins[:, first[by_energy]]
            arrays = {
                "energies": arrays["energies"][first[by_energy]],
                "num_occurrences": counts[by_energy].astype("<i4"),
            }
        arrays |= {"active_variables": np.array(problem.qubits, "<i4"), "solutions": np.packbits(spins.T > 0, axis=1)}
        encoded = {name: base64.b64encode(array.tobytes()).decode() for name, array in arrays.items()}
        timing = {"qpu_access_time": self.microseconds}
        return encoded | {"format": "qp", "num_variables": self._count_qubits(), "timing": timing}
