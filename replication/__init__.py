"""A quantum extreme learning machine and an annealer-trained election forecast, rebuilt from raw data.

The public names are imported on first use, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.3.0"
_LAZY_IMPORTS = {
    "AnnealerEmulator": "replication.sampling.samplers",
    "BoltzmannMachine": "replication.boltzmann.model",
    "ConvergenceError": "replication.runtime.errors",
    "GibbsSampler": "replication.sampling.samplers",
    "InputError": "replication.runtime.errors",
    "Options": "replication.forecasting",
    "QELM": "replication.qelm.estimator",
    "QELMClassifier": "replication.qelm.estimator",
    "Recording": "replication.boltzmann.recording",
    "ServiceError": "replication.runtime.errors",
    "SimulatedAnnealer": "replication.sampling.annealer",
    "fit": "replication.fitting",
    "forecast": "replication.forecasting",
    "load_params": "replication.params",
}
__all__ = [
    "QELM",
    "AnnealerEmulator",
    "BoltzmannMachine",
    "ConvergenceError",
    "GibbsSampler",
    "InputError",
    "Options",
    "QELMClassifier",
    "Recording",
    "ServiceError",
    "SimulatedAnnealer",
    "__version__",
    "fit",
    "forecast",
    "load_params",
]

if TYPE_CHECKING:
    from replication.boltzmann.model import BoltzmannMachine
    from replication.boltzmann.recording import Recording
    from replication.fitting import fit
    from replication.forecasting import Options, forecast
    from replication.params import load_params
    from replication.qelm.estimator import QELM, QELMClassifier
    from replication.runtime.errors import ConvergenceError, InputError, ServiceError
    from replication.sampling.annealer import SimulatedAnnealer
    from replication.sampling.samplers import AnnealerEmulator, GibbsSampler
else:  # Hidden from type checkers, which would otherwise accept any attribute.

    def __getattr__(name: str) -> object:
        if name not in _LAZY_IMPORTS:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_LAZY_IMPORTS[name]), name)


def __dir__() -> list[str]:
    return __all__
