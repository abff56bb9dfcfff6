"""Side-by-side views: a result beside its baseline, and our values beside the published ones."""

from pathlib import Path

import pandas as pd
from PIL import Image, ImageDraw

_HEADING_HEIGHT, _GUTTER_WIDTH = 56, 48  # pixels


def save_side_by_side(images: dict[str, Path], output_path: Path) -> None:
    """Join PNG files from left to right, each under its key as a heading."""
    panels = [Image.open(path).convert("RGB") for path in images.values()]
    width = sum(panel.width for panel in panels) + _GUTTER_WIDTH * (len(panels) - 1)
    combined = Image.new("RGB", (width, _HEADING_HEIGHT + max(panel.height for panel in panels)), "white")
    left = 0
    for heading, panel in zip(images, panels, strict=True):
        ImageDraw.Draw(combined).text((left + 8, 8), heading, fill="black", font_size=34)
        combined.paste(panel, (left, _HEADING_HEIGHT))
        left += panel.width + _GUTTER_WIDTH
    combined.save(output_path)


def tabulate_claims(claims: pd.DataFrame, baseline_claims: pd.DataFrame | None = None) -> pd.DataFrame:
    """Format scorecard rows for display. A baseline value is matched by claim and run."""
    columns = {
        "Claim": claims["statement"],
        "Run": claims["run"],
        "Published": claims["published"].astype(str),
    }
    if baseline_claims is not None:
        matched = claims[["claim", "run"]].merge(baseline_claims, how="left")
        columns["Baseline"] = pd.Series(_format_estimates(matched), claims.index)
    columns |= {
        "Ours": pd.Series(_format_estimates(claims), claims.index),
        "Tolerance": claims["tolerance"],
        "Verdict": claims["verdict"] + claims["calibrated"].map({True: " (calibrated)", False: ""}),
    }
    return pd.DataFrame(columns)


def _format_estimates(claims: pd.DataFrame) -> list[str]:
    return [
        "–" if pd.isna(value) else f"{value:.4g}" + (f" ± {stderr:.2g}" if stderr > 0 else "")
        for value, stderr in zip(claims["ours"], claims["stderr"], strict=True)
    ]
