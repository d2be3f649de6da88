"""Decides how the code values of two videos are read, and which of them are converted."""

from typing import NamedTuple

# The numbers of GstVideoColorimetry. 0 is unknown.
FULL_RANGE, LIMITED_RANGE = 1, 2
_BT601_MATRIX = 4
_BT709_TRANSFER_AND_PRIMARIES = "5:1"
_HDR_TRANSFERS = {14: "HDR (PQ)", 15: "HDR (HLG)"}
_WIDE_PRIMARIES = {7: "BT.2020", 8: "Adobe RGB", 9: "XYZ", 10: "DCI-P3", 11: "Display P3"}


class Colours(NamedTuple):
    """What a file states. Each part may be unknown."""

    range: int = 0
    matrix: int = 0
    transfer: int = 0
    primaries: int = 0

    def completed_by(self, other: "Colours") -> "Colours":
        return Colours(*(own or theirs for own, theirs in zip(self, other, strict=True)))

    @property
    def is_hdr(self) -> bool:
        return self.transfer in _HDR_TRANSFERS

    @property
    def range_name(self) -> str:
        return "full" if self.range == FULL_RANGE else "limited"

    @property
    def light_name(self) -> str:
        return _HDR_TRANSFERS.get(self.transfer, "SDR")

    @property
    def gamut_name(self) -> str:
        return _WIDE_PRIMARIES.get(self.primaries, "SD or HD")


def conflict(encode: Colours, source: Colours) -> str | None:
    """Why no conversion could undo what was done to the encode's colours."""
    advice = "score it against the source as that went into the encoder"
    if encode.transfer and source.transfer and encode.light_name != source.light_name:
        return f"it is {encode.light_name} and the source {source.light_name}; {advice}"
    if encode.primaries and source.primaries and encode.gamut_name != source.gamut_name:
        return f"it has the gamut of {encode.gamut_name}, not of {source.gamut_name}; {advice}"
    return None


def colorimetry(own: Colours, other: Colours) -> str:
    """The colorimetry by which YUV is read. A file that states no matrix has the other file's.

    GStreamer would guess from the height, and so convert the small encodes of a ladder. With no
    matrix on either side, FFmpeg turns RGB into BT.601. The transfer and primaries are the same for
    all, so that nothing is tone mapped.
    """
    matrix = own.matrix or other.matrix or _BT601_MATRIX
    return f"{own.range or LIMITED_RANGE}:{matrix}:{_BT709_TRANSFER_AND_PRIMARIES}"
