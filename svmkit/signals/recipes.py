"""The features that svmkit tries when the user names none. A later recipe must clearly beat those before it."""

import math

from svmkit.errors import SvmkitError
from svmkit.signals.window import MAX_LENGTH, Window

_MOTION = "std,min,max,mad,segments"
_MOVES = "mad,segments:5", "std,mad,segments:10", "segments:5"
_WINDOWS_A_SECOND = 11  # of sound; more would keep a small core busy
_HOPS = 10  # in a window that looks for a movement
_LONG = 1024  # samples, from which a window has enough frames for a fine spectrum
_LONGEST_WORD = 3.0  # seconds


def candidates(window: Window, *, novelty: bool, audio: bool = False) -> tuple[Window, ...]:
    """`window` with each recipe that suits it, unless it has features.

    Novelty has no labels to choose by. A log gets a second recipe, of bands alone, for a model that adapts.
    """
    if window.recipe:
        return (window,)
    windows, refusal = [], None
    for recipe in _recipes(window, novelty, audio):
        try:
            windows.append(window.with_features(recipe))
        except SvmkitError as error:
            refusal = error
    if refusal and not windows:
        raise refusal
    if novelty:
        return tuple(windows[: 2 if windows[0].spectrum and windows[0].features and not audio else 1])
    return tuple(windows)


def _recipes(window: Window, novelty: bool, audio: bool) -> list[str]:
    """These were settled by cross-validation on the training files of benchmarks/sound.py."""
    rate = window.rate if window.rate and 0 < window.rate < math.inf else 8000  # a bad one is refused later
    frame = 2 ** min(max(round(math.log2(rate / 125)), 5), 8)  # 8 ms
    block = 2 ** max(math.ceil(math.log2(max(window.length, 1) / frame / 1000)), 0)  # keeps a long window's ring small
    words = [f"emphasis,frame:{frame},block:4,mel:{min(frame // 4, 12)},cepstra:6,shape,contour:10"]
    # Recipes with `power` come late, since another microphone or distance would change it.
    sounds = [
        f"emphasis,frame:{4 * frame},block:{block},mel:16,cepstra:10,shape,swing,flux,envelope",
        f"emphasis,frame:{2 * frame},block:{block},mel:16,cepstra:12,power,swing,flux,envelope",
    ]
    vibration = [
        f"frame:256,block:{block},linear:32,shape,swing,envelope",
        f"emphasis,frame:256,block:{block},linear:64,shape,envelope",
        f"emphasis,frame:256,block:{block},linear:32,power,envelope",
    ]
    if novelty:
        # It cannot learn which features matter, so it gets how much a signal moves, and in which bands.
        frames, bands = ("frame:32", 4) if window.length < _LONG else (f"frame:128,block:{block}", 8)
        spectra = [f"std,{frames},linear:{bands},power", f"{frames},linear:{2 * bands},power"]
        return [f"frame:{4 * frame},block:{block},mel:16,power"] * audio + spectra + ["std,mad"]
    if audio and window.length >= _LONG:
        return [*words * (window.length <= _LONGEST_WORD * rate), *sounds, *vibration]
    rhythm = f"mean,std,min,max,mad,frame:{64 if window.length >= 128 else 32},geometric:8,power"
    return [
        *vibration * (window.length > MAX_LENGTH),
        _MOTION,
        rhythm,
        *vibration * (_LONG <= window.length <= MAX_LENGTH),
    ]


def for_events(length: int, rate: float | None, audio: bool) -> list[tuple[int, int, str]]:
    """Lengths near this one, each with a hop and features. A later one must clearly beat those before it.

    These were settled on held-out streams from the training files of benchmarks/events.py.
    """
    if not audio or length < _LONG // 2:
        hop = max(round(length / _HOPS), 1)
        return [(_HOPS * hop, hop, recipe) for recipe in _MOVES]
    # Sixteen blocks or so, of frames of up to 16 ms. Each block is a stretch of the sound's contour, or half of one.
    frame = 2 ** max(min(round(math.log2((rate or 8000) / 62)), int(math.log2(length / 16)), 8), 5)
    block = 2 ** min(max(round(math.log2(length / 17 / frame)), 0), 6)
    step, bands = frame * block, min(frame // 4, 24)
    length = max(round((length / step - 1) / 2), 4) * 2 * step + step
    hop = step * max(min(round((rate or 8000) / _WINDOWS_A_SECOND / step), length // step // 4), 2)
    words = f"emphasis,frame:{frame},block:{block},mel:{bands}"
    short = max(min(frame, 64), step // 64)
    lean = f"emphasis,frame:{short},block:{step // short},mel:{min(bands, 12)}"
    stretches = min((length // step) // 2, 12)
    return [
        (length, hop, f"{words},cepstra:{min(bands, 10)},contour:{stretches},floor,aligned"),
        (length, hop, f"{words},cepstra:{min(bands, 10)},power,contour:{stretches},floor,aligned"),
        (length, hop, f"{lean},cepstra:6,contour:{stretches},floor,aligned"),  # for a chip with no room for those
    ]
