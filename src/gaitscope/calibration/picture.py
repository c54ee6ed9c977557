"""One picture of a calibration: where each camera saw the board, and how well each view fits."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gaitscope.calibration.adjustment import rms
from gaitscope.calibration.result import Calibration
from gaitscope.files import atomic_path

MAX_COLUMNS = 4
PANEL_INCHES = (4.2, 3.3)


def write_picture(calibration: Calibration, path: Path) -> None:
    count = len(calibration.rig)
    columns = min(count, MAX_COLUMNS)
    rows = -(-count // columns)
    figure = Figure(figsize=(max(columns, 2) * PANEL_INCHES[0], (rows + 0.9) * PANEL_INCHES[1]), layout="constrained")
    grid = figure.add_gridspec(rows + 1, columns, height_ratios=[1] * rows + [0.6])
    panels = [figure.add_subplot(grid[divmod(index, columns)]) for index in range(count)]
    most = float(np.nanpercentile(calibration.errors_px, 98))
    for axes, camera, quality, pixels, errors in zip(
        panels,
        calibration.rig,
        calibration.quality.cameras,
        calibration.views.pixels,
        calibration.errors_px,
        strict=True,
    ):
        dots = axes.scatter(pixels[..., 0], pixels[..., 1], c=errors, s=6, vmin=0, vmax=most, linewidths=0)
        axes.set(xlim=(0, camera.size[0]), ylim=(camera.size[1], 0), aspect="equal", xticks=[], yticks=[])
        axes.set_title(f"{camera.name}: {quality.coverage:.0%} coverage, {quality.views} views", parse_math=False)
    figure.colorbar(dots, ax=panels, label="corner error (px)", shrink=0.8)
    _plot_views(figure.add_subplot(grid[-1, :]), calibration)
    figures = [line for line in calibration.summary().splitlines() if line.startswith(("Reprojection", "Expected"))]
    figure.suptitle("\n".join(figures), parse_math=False)
    with atomic_path(path) as scratch:
        figure.savefig(scratch, dpi=100)


def _plot_views(axes: Axes, calibration: Calibration) -> None:
    views = calibration.views
    for name, seen, errors in zip(views.names, views.seen, rms(calibration.errors_px, axis=2), strict=True):
        axes.plot(views.numbers[seen], errors[seen], "o", markersize=4, label=name.replace("$", r"\$"))
    if dropped := [view.number for view in views.dropped]:
        axes.vlines(dropped, 0, 1, transform=axes.get_xaxis_transform(), colors="0.6", linestyles=":", label="dropped")
    axes.set(xlabel="view", ylabel="RMS error (px)", ylim=(0, None))
    axes.locator_params(axis="x", integer=True)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, ncols=-(-len(views.names) // 6))
