"""Results as SVG."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure

rcParams.update(
    {"svg.fonttype": "none", "svg.hashsalt": "spillway", "axes.spines.top": False, "axes.spines.right": False}
)

Series = Mapping[str, Mapping[str, float]]


def save(axes: Axes, path: Path, title: str) -> None:
    axes.set_title(title, loc="left")
    axes.legend(frameon=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    assert isinstance(axes.figure, Figure)
    axes.figure.savefig(path, metadata={"Date": None, "Creator": None, "Type": None, "Format": None})


def draw_curves(path: Path, title: str, across: str, series: Series) -> None:
    axes = Figure((7, 3.6), layout="constrained").subplots()
    for name, points in series.items():
        axes.plot(list(points), list(points.values()), marker="o", label=name)
    axes.set(xlabel=across, ylabel="nanoseconds a row", ylim=(0, None))
    axes.grid(axis="y", alpha=0.3)
    save(axes, path, title)


def draw_bars(path: Path, title: str, jobs: list[str], series: Series) -> None:
    """An engine that lacks a job has no bar there."""
    axes = Figure((7, 1 + 0.14 * len(jobs) * (len(series) + 1)), layout="constrained").subplots()
    height = 1 / (len(series) + 1)
    for place, (name, seconds) in enumerate(series.items()):
        rows = [jobs.index(job) + (place - (len(series) - 1) / 2) * height for job in seconds]
        axes.bar_label(axes.barh(rows, list(seconds.values()), height, label=name), fmt="%.1f", padding=2, fontsize=7)
    axes.set_yticks(range(len(jobs)), jobs)
    axes.invert_yaxis()
    axes.set_xlabel("seconds; shorter is better")
    save(axes, path, title)
