"""Problems on D-Wave's Solver API (SAPI), through the blocking calls of Ocean's cloud client.

`DWaveSampler` is not used: it cannot find a problem whose id was lost in transit, and its client fetches an old answer
only while that solver is online with an unchanged graph.
"""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from threading import Event
from typing import Any

import numpy as np
from dwave.cloud.api import Problems, exceptions, models
from dwave.cloud.api.resources import accepts
from dwave.cloud.coders import decode_qp_numpy
from requests import RequestException
from tenacity import Retrying, retry_if_exception, stop_after_attempt, wait_chain, wait_fixed

from replication.hardware.journal import JournalEntry
from replication.hardware.solver import (
    RESUME_ADVICE,
    LostAnswerError,
    PollingTimeoutError,
    ProblemRejectedError,
    TrainingStopped,
)
from replication.runtime.errors import InputError, ServiceError

RETRY_DELAYS = (1.0, 5.0, 20.0)
"""Seconds before each retry after a transient failure."""
POLL_INTERVAL = 0.1
STATUS_INTERVAL = 60.0
"""Seconds between messages about an unfinished problem."""
_LONG_POLL_SECONDS = 2
_TRANSIENT_ERRORS = (exceptions.InternalServerError, exceptions.RequestTimeout, exceptions.ResourceLimitsExceededError)
_REJECTION_ERRORS = (exceptions.ResourceBadRequestError, exceptions.ResourceNotFoundError)
_FAILURE_STATUSES = ("FAILED", "CANCELLED")


@contextmanager
def translate_service_errors() -> Iterator[None]:
    """Convert the cloud client's exceptions to ServiceError."""
    try:
        yield
    except InputError:
        raise  # It is a ValueError too, and already has its advice.
    except exceptions.ResourceAuthenticationError:
        raise ServiceError("the solver service refused the API token; check it with `dwave ping`") from None
    except (RequestException, ValueError) as error:  # A response that does not parse raises ValueError.
        raise ServiceError(f"the solver service failed: {str(error).rstrip('.')}. {RESUME_ADVICE}") from None


def create_retry_policy(stop_event: Event) -> Retrying:
    """Return a policy that retries transient failures after `RETRY_DELAYS`, until `stop_event` is set."""
    return Retrying(
        retry=retry_if_exception(_is_transient),
        wait=wait_chain(*map(wait_fixed, RETRY_DELAYS)),
        stop=stop_after_attempt(len(RETRY_DELAYS) + 1),
        sleep=lambda seconds: _sleep_unless_stopped(seconds, stop_event),
        reraise=True,
    )


def decode_spins(answer: dict[str, Any], qubits: list[int], reads: int) -> np.ndarray:
    """Return the (qubit, read) spins of an encoded QPU answer, in the solver's order of reads.

    A raw answer has a row for each read and no `num_occurrences`. A histogram's rows are repeated by their counts.
    """
    decoded = decode_qp_numpy({"type": "ising", "answer": dict(answer)})
    rows = decoded["solutions"].repeat(decoded.get("num_occurrences", 1), axis=0)
    if sorted(decoded["active_variables"]) != qubits or len(rows) != reads:
        raise ValueError(f"expected {reads} reads of the {len(qubits)} submitted qubits")
    return rows[:, qubits].T


class _Problems(Problems):
    @accepts(media_type="application/vnd.dwave.sapi.problem+json", version="~=3.0", ask_version="3.0.0")
    def poll_problem(self, problem_id: str) -> dict[str, Any]:
        """Return the unvalidated response of `get_problem`, whose model rejects a raw answer."""
        return self.session.get(problem_id, params={"timeout": _LONG_POLL_SECONDS}).json()


class Submission:
    """The requests about one journal entry. Each has its own session, since Ocean's are not thread-safe."""

    def __init__(
        self, problems: _Problems, entry: JournalEntry, stop_event: Event, polling_timeout: float | None
    ) -> None:
        self._problems, self._entry, self._stop_event = problems, entry, stop_event
        self._polling_timeout = polling_timeout

    def solve_job(self, job: models.ProblemJob) -> None:
        """Submit `job`, wait, and journal the outcome."""
        for attempt in create_retry_policy(self._stop_event):
            with attempt:
                # A submission whose response was lost may have been accepted, so a retry searches for it first.
                existing_id = self._find_id_by_label() if attempt.retry_state.attempt_number > 1 else None
                problem_id = existing_id or self._submit_job(job)
        self._entry.record_id(problem_id)
        if failure := self._wait_for_outcome(problem_id, time.monotonic(), first_message_delay=STATUS_INTERVAL):
            raise ProblemRejectedError(f"problem {problem_id} ended as {failure}. {RESUME_ADVICE}")

    def recover_entry(self, start_time: float) -> None:
        """Journal the outcome of a problem left in flight. The timeout counts from the monotonic `start_time`."""
        problem_id = self._entry.id or self._query_problem(self._entry.label, self._find_id_by_label)
        if problem_id is None:
            self._entry.record_withdrawal()
            return
        self._entry.record_id(problem_id)
        self._wait_for_outcome(problem_id, start_time, first_message_delay=0)

    def _submit_job(self, job: models.ProblemJob) -> str:
        try:
            [response] = self._problems.submit_problems([job])
        except _REJECTION_ERRORS as error:
            reason = str(error)
        else:
            if not isinstance(response, models.ProblemSubmitError):
                return response.id
            reason = response.error_msg
        self._entry.record_withdrawal()
        raise ProblemRejectedError(f"the solver refused a problem: {reason.rstrip('.')}. {RESUME_ADVICE}")

    def _find_id_by_label(self) -> str | None:
        label = self._entry.label
        matches = self._problems.list_problems(label=label)  # The service matches substrings.
        return next((problem.id for problem in matches if problem.label == label), None)

    def _wait_for_outcome(self, problem_id: str, start_time: float, first_message_delay: float) -> str | None:
        """Poll until the problem ends, and journal the outcome. Return the failure reason, or None on success."""
        next_message_time = first_message_delay
        while True:
            response = self._query_problem(problem_id, lambda: self._problems.poll_problem(problem_id))
            status = models.ProblemStatus.model_validate(response).status.value
            if status == "COMPLETED":
                self._record_answer(problem_id, response)
                return None
            if status in _FAILURE_STATUSES:
                self._entry.record_failure(status)
                return f"{status} ({response.get('error_message', 'no reason given')})"
            elapsed, timeout = time.monotonic() - start_time, self._polling_timeout
            if timeout is not None and elapsed >= timeout:
                raise PollingTimeoutError(
                    f"problem {problem_id} is still {status} after polling_timeout={timeout:g} s of the D-Wave "
                    f"configuration. {RESUME_ADVICE}"
                )
            if elapsed >= next_message_time:
                limit = "no polling_timeout is configured" if timeout is None else f"polling_timeout={timeout:g} s"
                message = f"Waiting for problem {problem_id}: {status} after {elapsed:,.0f} s ({limit})."
                print(message, file=sys.stderr, flush=True)
                next_message_time = elapsed + STATUS_INTERVAL
            _sleep_unless_stopped(POLL_INTERVAL, self._stop_event)

    def _record_answer(self, problem_id: str, response: dict[str, Any]) -> None:
        entry = self._entry
        try:
            spins = decode_spins(response["answer"], entry.placement.qubits, entry.reads)
        except (LookupError, TypeError, ValueError) as error:
            cause = f"the answer to problem {problem_id} cannot be decoded ({type(error).__name__}: {error})"
            raise LostAnswerError(entry, cause) from None
        entry.record_answer(spins, response["answer"].get("timing", {}))

    def _query_problem(self, id_or_label: str, send_request: Callable[[], Any]) -> Any:
        """Return the result of `send_request`, or raise LostAnswerError if the service no longer has the problem."""
        try:
            return create_retry_policy(self._stop_event)(send_request)
        except exceptions.RequestError as error:
            if error.error_code == HTTPStatus.GONE:
                cause = f"problem {id_or_label} has expired: Leap keeps your latest 1,000 problems, for up to 365 days"
            elif error.error_code in (HTTPStatus.NOT_FOUND, HTTPStatus.FORBIDDEN):
                cause = (
                    f"the service does not list problem {id_or_label} ({str(error).rstrip('.')}); "
                    "check that this is the account and region that submitted it"
                )
            else:
                raise
            raise LostAnswerError(self._entry, cause) from None


@contextmanager
def open_submission(config: Any, entry: JournalEntry, stop_event: Event) -> Iterator[Submission]:
    with translate_service_errors(), _Problems.from_config(config) as problems:
        yield Submission(problems, entry, stop_event, config.polling_timeout)


def _sleep_unless_stopped(seconds: float, stop_event: Event) -> None:
    if stop_event.wait(seconds):
        raise TrainingStopped


def _is_transient(error: BaseException) -> bool:
    """Return whether `error` is a network failure, a timeout, HTTP 429 or HTTP 5xx."""
    if isinstance(error, exceptions.RequestError):
        return isinstance(error, _TRANSIENT_ERRORS)
    return isinstance(error, RequestException)
