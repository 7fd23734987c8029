"""A few windows of each class, as waveforms over spectrograms."""

import numpy as np

from svmkit.data.dataset import Dataset
from svmkit.report.drawing import INK, class_colours, new_figure, render, shown

_MOST_CLASSES, _EACH, _MOST_AXES = 12, 3, 6
_RANGE_DB = 70


def draw_signals(data: Dataset, source: str, file_format: str, seed: int) -> bytes:
    """The spectrograms share one scale, and add up the axes' power."""
    from scipy.signal import spectrogram

    window, windows = data.window, data.windows
    assert window is not None and windows is not None
    labels = data.y.astype(str) if data.y is not None and data.task != "regress" else np.full(len(windows), "")
    names, random = np.unique(labels), np.random.default_rng(seed)
    picked = [random.permutation(np.flatnonzero(labels == name))[:_EACH] for name in names[:_MOST_CLASSES]]
    frame, rate = min(max(window.length // 8, 2), 256), window.rate or 1.0
    samples = {row: np.nan_to_num(windows[row].astype(float), posinf=0, neginf=0) for row in np.concatenate(picked)}
    decibels = {
        row: 10 * np.log10(spectrogram(own.T, window="hann", nperseg=frame, noverlap=frame // 2)[2].sum(axis=0) + 1e-30)
        for row, own in samples.items()
    }
    top, duration = max(image.max() for image in decibels.values()), window.length / rate
    figure = new_figure(9.0, 0.8 + 1.7 * len(picked))
    grid = figure.subplots(
        2 * len(picked), _EACH, sharex=True, sharey="row", squeeze=False, height_ratios=[2, 3] * len(picked)
    )
    for line, (name, rows) in enumerate(zip(names, picked, strict=False)):
        waves, images = grid[2 * line], grid[2 * line + 1]
        waves[0].set_title(shown(name), loc="left", color=INK, fontsize=10)
        images[0].set_ylabel("Hz" if window.rate else "cycles a sample", fontsize=8)
        for wave, image, row in zip(waves, images, rows, strict=False):
            wave.set_prop_cycle(color=class_colours(_MOST_AXES))
            wave.plot(np.arange(window.length) / rate, samples[row][:, :_MOST_AXES], linewidth=0.5, rasterized=True)
            extent = 0, duration, 0, rate / 2
            image.imshow(
                decibels[row], "magma", origin="lower", aspect="auto", extent=extent, vmin=top - _RANGE_DB, vmax=top
            )
    for axes in grid.flat:
        axes.tick_params(labelsize=7)
    left_out = f" The first {_MOST_CLASSES} of {len(names)} classes." * (len(names) > _MOST_CLASSES)
    figure.supxlabel(f"{'Seconds' if window.rate else 'Samples'}. From {shown(source, 36)}.{left_out}", fontsize=8.5)
    return render(figure, file_format)
