"""Draws what `optimizer.py --save FILE` wrote: `chart.py FILE OUTPUT.svg`. Needs matplotlib."""

import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt

GROUPS = {"plain": "Plain", "held_out": "Plain, written after tuning", "tuned": "Already tuned"}
BASES = {"nvcc": "under nvcc -O3", "as written": "with its kernels as written"}

rows = json.loads(Path(sys.argv[1]).read_text())
base = "nvcc" if "nvcc" in rows[0] else "as written"
plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "chart", "font.size": 9}
counts = [sum(row["group"] == group for row in rows) for group in GROUPS]
figure, panels = plt.subplots(
    3, sharex=True, figsize=(8, 8.5), height_ratios=counts, layout="constrained"
)
for panel, (group, title) in zip(panels, GROUPS.items(), strict=True):
    own = [row for row in rows if row["group"] == group]
    pairs = sorted(
        zip(own[::2], own[1::2], strict=True), key=lambda p: p[1][base][0] / p[1]["openclc"][0]
    )
    for size, shift, colour, label in (
        (1, 0.2, "#1f5fa8", "Large size"),
        (0, -0.2, "#9cc2e8", "Small size"),
    ):
        ratios = [pair[size][base][0] / pair[size]["openclc"][0] for pair in pairs]
        places = [index + shift for index in range(len(pairs))]
        bars = panel.barh(
            places, [ratio - 1 for ratio in ratios], 0.4, 1, color=colour, label=label
        )
        for bar, ratio in zip(bars, ratios, strict=True):
            place = max(1, ratio) * 1.03, bar.get_y() + 0.2
            panel.text(*place, f"{ratio:.{2 if ratio < 10 else 0}f}", va="center", fontsize=7)
    panel.set_yticks(range(len(pairs)), [pair[0]["program"].replace("_", " ") for pair in pairs])
    panel.set_title(title, loc="left")
    panel.axvline(1, color="black", linewidth=0.6)
    panel.spines[["top", "right"]].set_visible(False)
panels[0].legend(loc="lower right", frameon=False)
ticks = 1, 2, 5, 10, 20, 50, 100
panels[-1].set(xscale="log", xlabel=f"Times faster than the same file {BASES[base]}")
panels[-1].set_xticks(ticks, [*map(str, ticks)])
figure.savefig(sys.argv[2], metadata={"Date": None})
