"""The eleven exhibits of the two sources: the equations behind each, and the claims that score it."""

from dataclasses import dataclass

import pandas as pd

TUTORIAL, PAPER = "The QELM tutorial", "The election paper"


@dataclass(frozen=True)
class SourceExhibit:
    """A figure or table of a source.

    Attributes
    ----------
    source : str
        `TUTORIAL` or `PAPER`.
    claim_prefixes : tuple of str
        Prefixes of its claims in the scorecard.
    equations : str
        Markdown for its notebook.
    """

    source: str
    claim_prefixes: tuple[str, ...]
    equations: str

    def select_claims(self, scorecard: pd.DataFrame) -> pd.DataFrame:
        """Return this exhibit's rows of `scorecard`."""
        return scorecard[scorecard["claim"].str.startswith(self.claim_prefixes)]


_FEATURE_MAP = r"""A feature is the expectation value of a Pauli string $O_\alpha$ after $L$ uploads of the input $x$:

$$f_\alpha(x) = \langle \psi(x) | O_\alpha | \psi(x) \rangle, \qquad
|\psi(x)\rangle = U \, [S(x) \, U]^L \, |0 \dots 0\rangle,$$

$$S(x) = \prod_i e^{-i x Z_i / 2}, \qquad U = e^{-iHt}, \qquad
H = J \sum_i Z_i Z_{i+1} + h_x \sum_i X_i + h_z \sum_i Z_i.$$"""
_READOUT = r"""The readout is a ridge regression on the matrix $F$ of standardised features, with a constant column:

$$\hat y(x) = w^\top f(x), \qquad w = (F^\top F + \lambda I)^{-1} F^\top y, \qquad
R^2 = 1 - \frac{\sum (y - \hat y)^2}{\sum (y - \bar y)^2}.$$"""
_SPECTRUM = r"""On $N$ qubits with $L$ uploads, every feature is a Fourier series of degree at most $LN$:

$$f_\alpha(x) = \sum_{k=-LN}^{LN} c_{\alpha k} \, e^{ikx}.$$"""
_HAMILTONIAN = r"""The annealer minimises equation 5, where $J_{ij}$ is nonzero only on the graph's couplers:

$$H(S) = -\sum_i h_i S_i - \sum_{i<j} J_{ij} S_i S_j, \qquad S_i = \pm 1.$$"""
_SIGMOID = r"""A state's target follows from its margin $m_i$ in points, the national error $e$ and the slope $k$:

$$\langle s_i \rangle_D = \frac{1}{1 + \exp(-k \, (m_i + e))}.$$"""
_UPDATE = r"""Equations 3 and 4 move each parameter by the step $1/\eta$ times the target moment ($D$) minus the
sampled moment ($M$):

$$\Delta W_{ij} = \frac{1}{\eta} \left( \langle s_i s_j \rangle_D - \langle s_i s_j \rangle_M \right), \qquad
\Delta b_i = \frac{1}{\eta} \left( \langle s_i \rangle_D - \langle s_i \rangle_M \right).$$"""
_RMSE = r"""The error is pooled over all moments $i \le j$ and over the kept iterations:

$$\mathrm{RMSE} = \sqrt{\operatorname{mean} (\langle s_i s_j \rangle_D - \langle s_i s_j \rangle_M)^2}.$$"""
_SUMMED_ERROR = r"""The plotted error is

$$\sum_{i \le j} \left( \langle s_i s_j \rangle_D - \langle s_i s_j \rangle_M \right)^2.$$"""
_TARGETS = r"""Equations 6 and 7 set the target for a pair of states. $i_n$ is 1 if state $i$ voted Democratic in past
election $n$:

$$a_{ij} = \frac{\sum_{n=1}^{11} n \, (2 i_n j_n - i_n - j_n + 1)}{\sum_{n=1}^{11} n}, \qquad
\langle s_i s_j \rangle_D = a_{ij} \min(\langle s_i \rangle_D, \langle s_j \rangle_D).$$"""
_FORECAST = r"""With $v_i$ electors in state $i$, $v_0$ outside the model, and Student's $t$ density $t_{10}$ at the
national error $e$, the forecast is

$$P = \frac{\sum_e t_{10}(e) \, P_e\left(v_0 + \sum_i v_i s_i \ge 270\right)}{\sum_e t_{10}(e)}.$$"""
_CORRELATION = r"""With $w = 1$ for a read in which the Democrat wins the election, the coefficient of state $i$ is

$$|r_i| = \frac{|\langle s_i w \rangle - \langle s_i \rangle \langle w \rangle|}
{\sqrt{\langle s_i \rangle (1 - \langle s_i \rangle) \, \langle w \rangle (1 - \langle w \rangle)}}.$$"""
_STATE_ERROR = r"""The error of state $i$ at one iteration, in points, is

$$100 \left( \langle s_i \rangle_D - \langle s_i \rangle_M \right).$$"""

SOURCE_EXHIBITS = {
    "qelm_features": SourceExhibit(TUTORIAL, ("qelm.observables",), _FEATURE_MAP),
    "qelm_fit": SourceExhibit(TUTORIAL, ("qelm.r2", "qelm.mse"), _READOUT),
    "qelm_sweep": SourceExhibit(TUTORIAL, ("qelm.sweep", "qelm.overscrambling"), _SPECTRUM),
    "chimera_cells": SourceExhibit(PAPER, ("embedding",), _HAMILTONIAN),
    "vote_share_sigmoid": SourceExhibit(PAPER, (), _SIGMOID),
    "chain_training": SourceExhibit(PAPER, ("chain.order", "chain.length_ratio"), _UPDATE),
    "chain_rmse": SourceExhibit(PAPER, ("chain.rmse", "chain.fades"), _RMSE),
    "training_error": SourceExhibit(PAPER, ("training",), f"{_UPDATE}\n\n{_SUMMED_ERROR}"),
    "forecast_comparison": SourceExhibit(PAPER, ("forecast",), f"{_TARGETS}\n\n{_FORECAST}"),
    "state_correlations": SourceExhibit(PAPER, ("correlation",), _CORRELATION),
    "state_errors": SourceExhibit(PAPER, ("errors",), _STATE_ERROR),
}
"""By exhibit name, in the sources' order."""
