"""Decides which of an encode's frames go with each of the source's, and says what did not fit."""

import math
from collections.abc import Iterator

from .._frame import Frame
from ._video import ScoringError, Shown, Video

# Containers round rates, as 24000/1001 to 23.976.
_RATE_TOLERANCE = 1e-5
# A stated duration may be off by the frames that are reordered, and by a packet of sound.
_SPARE_FRAMES, _SPARE_SECONDS = 2, 0.05


class Pairing:
    """Times count from each video's first frame, since muxers shift them."""

    def __init__(self, encode: Video, source: Video, choice: str) -> None:
        self._encode, self._source = encode, source
        self._rates = encode.stream["rate"], source.stream["rate"]
        self._rates_differ = all(self._rates) and not math.isclose(
            *self._rates, rel_tol=_RATE_TOLERANCE
        )
        self._by_order = choice == "order" or (choice == "auto" and self._only_speed_differs())
        self._refuses_gaps = choice == "auto" and not self._rates_differ
        self._paired = self._left_out = self._repeated = 0
        self._last_start = 0.0

    def frames_for(self, original: Shown) -> Iterator[Frame]:
        """Call it for each of the source's frames in turn."""
        encode = self._encode
        # Beyond this time, the source's next frame is the nearer one.
        limit = original.end - min(encode.period, original.end - original.start) / 2
        count = 0
        while encode.next and (count == 0 if self._by_order else encode.time < limit):
            shown = encode.take()
            self._last_start = shown.start
            count += 1
            yield shown.frame

        self._paired += count
        self._repeated += max(count - 1, 0)
        if count == 0 and encode.next:
            self._left_out += 1
            if self._refuses_gaps and encode.time - self._last_start > 1.5 * encode.period:
                raise ScoringError(
                    f"frames are missing at {original.start:.2f} s, so the file is damaged or its "
                    "encoder dropped them; --pairing time scores the frames that it has"
                )

    def notes(self) -> list[str]:
        """Call it when both videos have ended."""
        encode, source, notes = self._encode, self._source, []
        if self._is_cut_off():
            raise ScoringError(
                f"it is cut off: its video ends after {encode.taken} frames, at "
                f"{encode.time:.2f} s of the {encode.duration:.2f} s that the file states"
            )
        if self._rates_differ:
            how = "in order" if self._by_order else "by time"
            rates = "its frame rate is {:.6g} and the source's {:.6g}".format(*self._rates)
            notes.append(f"{rates}; frames were paired {how}")
        elif self._left_out or self._repeated:
            notes.append(
                f"its timestamps differ from the source's, of whose frames {self._left_out} were "
                f"left out and {self._repeated} used again; if it has the same frames, use "
                "--pairing order"
            )
        if encode.taken != source.taken:
            notes.append(
                f"it has {encode.taken} frames and the source {source.taken}; {self._paired} were "
                "scored, on the assumption that both begin with the same frame"
            )
        return notes

    def _only_speed_differs(self) -> bool:
        """Whether the frame counts that the files imply agree better than their durations do."""
        ours, theirs = self._encode.duration, self._source.duration
        if not (self._rates_differ and ours and theirs):
            return False
        longer = math.log(ours / theirs)
        return abs(longer + math.log(self._rates[0] / self._rates[1])) < abs(longer)

    def _is_cut_off(self) -> bool:
        """Whether the encode claims to last as long as the source, but ends before both."""
        encode, source = self._encode, self._source
        spare = _SPARE_FRAMES * max(encode.period, source.period) + _SPARE_SECONDS
        return (
            encode.taken < source.taken
            and encode.time + spare < source.time <= (encode.duration or 0) + spare
            and encode.time + spare < (encode.duration or 0)
        )
