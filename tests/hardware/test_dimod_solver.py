import dimod
import pytest

from replication import GibbsSampler
from replication.runtime.errors import InputError, ServiceError
from tests.hardware.cases import assert_matches_uninterrupted_run, build_small_plan, collect_plan, read_journal_rows
from tests.hardware.mock_server import TOKEN

CALLS = []
FAILING_CALL_NUMBERS = set()


class FlakySampler(GibbsSampler):
    def sample(self, bqm, **options):
        CALLS.append(bqm)
        if len(CALLS) in FAILING_CALL_NUMBERS:
            raise ConnectionError(f"connection reset for {TOKEN}")
        samples = super().sample(bqm, **options).aggregate()
        return dimod.SampleSet(samples.record, samples.variables, {"timing": {"qpu_access_time": 1e6}}, "SPIN")


@pytest.fixture(autouse=True)
def reset_call_log():
    CALLS.clear()
    FAILING_CALL_NUMBERS.clear()


def build_remote_plan(**settings):
    return build_small_plan(kind="dimod", path=f"{__name__}.FlakySampler", **settings)


@pytest.mark.parametrize("settings", [{}, {"embed": True, "size": 1, "gauges": 2}], ids=["logical", "embedded"])
def test_journalled_answers_survive_failure(settings):
    plan = build_remote_plan(**settings)
    FAILING_CALL_NUMBERS.add(5)
    with pytest.raises(ServiceError, match=r"ConnectionError: connection reset for \[token\]"):
        collect_plan(plan)
    assert sum(bool(row["spins"]) for row in read_journal_rows()) == 4
    recording = collect_plan(plan)
    assert len(CALLS) == 6 * settings.get("gauges", 1) + 1
    assert recording.hardware is None
    assert bool(recording.embedding) == bool(settings)
    assert_matches_uninterrupted_run(plan)


def test_reported_time_counts_against_budget(capsys):
    for _ in range(2):
        with pytest.raises(InputError, match="raise qpu_budget_seconds"):
            collect_plan(build_remote_plan(), budget=2.5)
    assert len(CALLS) == 2
    assert "unknown for this sampler" in capsys.readouterr().out


@pytest.mark.parametrize("options", [{}, {"answer_mode": "raw"}], ids=["histogram", "raw"])
def test_dwave_sampler_works_by_import_path(service, options):
    recording = collect_plan(build_small_plan(kind="dimod", path="dwave.system.DWaveSampler", options=options))
    assert recording.hardware is None
    assert [problem.job["params"]["auto_scale"] for problem in service.problems.values()] == [False] * 6


def test_token_argument_is_rejected_before_any_write(tmp_path):
    with pytest.raises(InputError, match="remove 'api_token'") as raised:
        collect_plan(build_remote_plan(arguments={"clients": [{"api_token": "secret-value"}]}))
    assert "secret-value" not in str(raised.value)
    assert not (tmp_path / "data").exists()


class SingleReadSampler(GibbsSampler):
    def sample(self, bqm, **options):
        return super().sample(bqm)


def test_wrong_read_count_error_names_sampler():
    with pytest.raises(InputError, match=r"SingleReadSampler.* 1 .*40"):
        collect_plan(build_small_plan(kind="dimod", path=f"{__name__}.SingleReadSampler"))
