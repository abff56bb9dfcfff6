"""Experiments outside the DVC pipeline: reusing recordings, evaluating parameter variants, and sweeps."""
