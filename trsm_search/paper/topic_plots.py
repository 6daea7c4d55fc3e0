"""The topics' sets across theta, drawn with matplotlib."""

from typing import TYPE_CHECKING, Any

import numpy as np

from trsm_search.errors import MissingExtraError
from trsm_search.paper.topic_space import SETS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TITLES = {"size": "Words in the set", "recall": "Recall of keywords", "precision": "Precision of keywords"}


def new_figure(width: float, height: float) -> "Figure":
    """A figure that needs no display."""
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise MissingExtraError("Plotting", "plots") from None
    return Figure(figsize=(width, height), layout="constrained")


def figure_of(studies: list[Any]) -> "Figure":
    """The curves of some `Topics`."""
    judged = all(topics.has_keywords for topics in studies)
    figure = new_figure(10, 7) if judged else new_figure(6, 4)
    panels = figure.subplots(*((2, 2) if judged else (1, 1)), squeeze=False).ravel()
    for number, topics in enumerate(studies):
        sweep, kind = topics.sweep(), "stemmed" if topics.stem else "unstemmed"
        style = ("-", "--", "-.")[number % 3]
        for axes, (measure, title) in zip(panels, _TITLES.items(), strict=False):
            for colour, name in enumerate(SETS):
                values = np.array([table[measure][name] for table in sweep.values()], float)
                axes.plot(list(sweep), values, style, color=f"C{colour}", label=f"{name}, {kind}")
            axes.axvline(topics.theta, color="grey", linestyle=style, linewidth=0.8, label=f"θ = {topics.theta}")
            axes.set(title=title, xlabel="θ, in topics")
        if judged:
            points = np.array([list(topics.selection(percent / 100).values()) for percent in range(1, 101)], float)
            panels[3].plot(*points.T, style, color="C3", label=kind)
            panels[3].plot(*np.array(list(topics.selection().values()), float), "o", color="C3")
            panels[3].set(title="Selecting each topic's heaviest words", xlabel="recall", ylabel="precision")
            panels[3].legend()
    panels[0].set_yscale("symlog", linthresh=10)
    panels[0].set_ylim(bottom=0)
    panels[0].legend(fontsize="small", ncols=len(studies))
    for axes in panels:
        axes.grid(alpha=0.3)
    return figure
