"""Ocean's own annealing simulators, behind our embedding, as a check on the emulator's physics."""

from typing import Any

import numpy as np
import pandas as pd

from replication.sampling.settings import DimodSettings, EmulatorSettings


def build_ocean_samplers(emulator: EmulatorSettings) -> dict[str, DimodSettings]:
    """Match the emulator's sweeps and final β. The rotor and path-integral samplers use a linear annealing schedule."""
    betas, ramp = (
        np.geomspace(emulator.beta_start, emulator.beta_end, emulator.sweeps),
        np.linspace(0, emulator.beta_end, emulator.sweeps),
    )
    thermal = {"beta_schedule": betas.tolist(), "proposal_acceptance_criteria": "Gibbs"}
    transverse = {"Hp_field": ramp.tolist(), "Hd_field": ramp[::-1].tolist()}
    samplers: dict[str, tuple[str, dict[str, Any]]] = {
        "Ocean simulated annealing": ("SimulatedAnnealingSampler", thermal),
        "Ocean rotor": ("RotorModelAnnealingSampler", transverse),
        "Ocean path integral": ("PathIntegralAnnealingSampler", transverse),
    }
    return {
        name: DimodSettings(
            path=f"dwave.samplers.{sampler}",
            options=options | {"beta_schedule_type": "custom"},
            embed=True,
            chain_strength=emulator.chain_strength,
        )
        for name, (sampler, options) in samplers.items()
    }


def select_portable_rows(table: pd.DataFrame) -> pd.DataFrame:
    """Drop Ocean's path-integral sampler, whose C++ random distributions are platform-dependent."""
    return table[~table["sampler"].str.startswith("Ocean path integral")]
