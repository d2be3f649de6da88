# Generated from the elements' descriptors by tools/gallery.

from collections.abc import Sequence
from typing import Any, Literal

from ._batch import Batch as Batch
from ._catalog import Numbers, Path
from ._dlpack import Tensor
from ._frame import Frame
from ._operation import Operation as Operation

def accumulate(
    frame: Tensor,
    /,
    *,
    mask: Tensor | None = None,
    operation: Literal[
        "mean", "sum", "sum-squares", "weighted", "variance", "stddev", "min", "max"
    ] = "mean",
    weight: float = 0.05,
    frames: int = 0,
    emit: Literal["each", "last"] = "each",
    depth: Literal["same", "u8", "u16", "s16", "s32", "f32", "f64"] = "same",
    process_alpha: bool = False,
    roi: Numbers | None = None,
    roi_type: str | None = None,
    roi_shape: Literal["rect", "ellipse"] = "rect",
    roi_margin: float = 0.0,
    mask_channel: Literal["gray", "alpha"] = "gray",
    mask_mode: Literal["binary", "blend"] = "binary",
    mask_invert: bool = False,
    n_threads: int = 0,
) -> Frame:
    """Gives the mean, sum, spread or extreme of each sample over the frames so far.

    Args:
        frame: A Frame, a tensor, or a batch of four axes
        mask: Further frames, as for the pads of these names
        operation: What to keep of each sample
        weight: The new frame's share in the weighted mean
        frames: Restart after so many frames (0: the maximum)
        emit: When to send a result
        depth: The type of the result's samples (same: f32 for sums, variance and stddev)
        process_alpha: Process alpha too, instead of keeping it
        roi: Boxes to select, as x,y,w,h;... ([]: none)
        roi_type: The types of region metas to select, parted by commas (*: any)
        roi_shape: What a box selects
        roi_margin: Grows each box on every side by this fraction of its size
        mask_channel: What to read from the mask
        mask_mode: What the mask's values mean
        mask_invert: Select all that the mask and boxes do not
        n_threads: How many threads the CPU may use (0: all cores)
    """

def arith(
    frame: Tensor,
    /,
    *,
    operand: Tensor | None = None,
    mask: Tensor | None = None,
    operation: Literal["add", "subtract", "multiply", "divide", "absdiff", "min", "max"] = "add",
    value: float = 0.0,
    values: Numbers | None = None,
    operand_source: Literal["auto", "previous", "first"] = "auto",
    scale: float = 1.0,
    depth: Literal["same", "u8", "u16", "s16", "s32", "f32"] = "same",
    process_alpha: bool = False,
    roi: Numbers | None = None,
    roi_type: str | None = None,
    roi_shape: Literal["rect", "ellipse"] = "rect",
    roi_margin: float = 0.0,
    mask_channel: Literal["gray", "alpha"] = "gray",
    mask_mode: Literal["binary", "blend"] = "binary",
    mask_invert: bool = False,
    n_threads: int = 0,
) -> Frame:
    """Adds, subtracts, multiplies or divides by a second stream, an earlier frame or a number.

    Args:
        frame: A Frame, a tensor, or a batch of four axes
        operand, mask: Further frames, as for the pads of these names
        operation: What to compute
        value: The operand, if no frame is
        values: One for each channel, instead of value
        operand_source: What the second operand is
        scale: Multiplies the result
        depth: The type of the result's samples
        process_alpha: Process alpha too, instead of keeping it
        roi: Boxes to select, as x,y,w,h;... ([]: none)
        roi_type: The types of region metas to select, parted by commas (*: any)
        roi_shape: What a box selects
        roi_margin: Grows each box on every side by this fraction of its size
        mask_channel: What to read from the mask
        mask_mode: What the mask's values mean
        mask_invert: Select all that the mask and boxes do not
        n_threads: How many threads the CPU may use (0: all cores)
    """

def background(
    frame: Tensor,
    /,
    *,
    history: int = 500,
    threshold: float = 16.0,
    shadows: bool = False,
    learning_rate: float = -1.0,
    n_threads: int = 0,
) -> Frame:
    """Learns the scene before a fixed camera, and gives a mask of what moves in it.

    Args:
        frame: A Frame, a tensor, or a batch of four axes
        history: About how many frames the model remembers
        threshold: A pixel moves if its squared distance from the background is this many
            variances
        shadows: Mark what is only darker than the background as 127
        learning_rate: Each frame's share in the model (0: stop learning, negative: follow
            history)
        n_threads: How many threads the CPU may use (0: all cores)
    """

def balance(
    frame: Tensor,
    /,
    *,
    mask: Tensor | None = None,
    brightness: float = 0.0,
    contrast: float = 1.0,
    hue: float = 0.0,
    saturation: float = 1.0,
    gamma: float = 1.0,
    fade: float = 0.0,
    roi: Numbers | None = None,
    roi_type: str | None = None,
    roi_shape: Literal["rect", "ellipse"] = "rect",
    roi_margin: float = 0.0,
    mask_channel: Literal["gray", "alpha"] = "gray",
    mask_mode: Literal["binary", "blend"] = "binary",
    mask_invert: bool = False,
    n_threads: int = 0,
) -> Frame:
    """Adjusts brightness, contrast, hue, saturation and gamma, and fades to black.

    Args:
        frame: A Frame, a tensor, or a batch of four axes
        mask: Further frames, as for the pads of these names
        brightness: Added to luma, as a share of its whole range
        contrast: Multiplies luma's distance from black
        hue: Turns all hues, by 180 degrees at either end
        saturation: Multiplies chroma (0: grey)
        gamma: Above 1 lightens the darker tones, and below 1 darkens
        fade: Mixes the result with black (1: all black)
        roi: Boxes to select, as x,y,w,h;... ([]: none)
        roi_type: The types of region metas to select, parted by commas (*: any)
        roi_shape: What a box selects
        roi_margin: Grows each box on every side by this fraction of its size
        mask_channel: What to read from the mask
        mask_mode: What the mask's values mean
        mask_invert: Select all that the mask and boxes do not
        n_threads: How many threads the CPU may use (0: all cores)
    """

def bilateral(
    frame: Tensor,
    /,
    *,
    mask: Tensor | None = None,
    kernel_size: int = 9,
    sigma_color: float = -1.0,
    sigma_space: float = 3.0,
    process_alpha: bool = False,
    roi: Numbers | None = None,
    roi_type: str | None = None,
    roi_shape: Literal["rect", "ellipse"] = "rect",
    roi_margin: float = 0.0,
    mask_channel: Literal["gray", "alpha"] = "gray",
    mask_mode: Literal["binary", "blend"] = "binary",
    mask_invert: bool = False,
    n_threads: int = 0,
) -> Frame:
    """Smooths noise and keeps edges, by averaging pixels that are near and alike.

    Args:
        frame: A Frame, a tensor, or a batch of four axes
        mask: Further frames, as for the pads of these names
        kernel_size: The diameter of the disc, an odd number of pixels (0: three times sigma-
            space)
        sigma_color: Differences well below this many code values are smoothed (-1: a tenth of
            the range)
        sigma_space: Standard deviation in pixels
        process_alpha: Process alpha too, instead of keeping it
        roi: Boxes to select, as x,y,w,h;... ([]: none)
        roi_type: The types of region metas to select, parted by commas (*: any)
        roi_shape: What a box selects
        roi_margin: Grows each box on every side by this fraction of its size
        mask_channel: What to read from the mask
        mask_mode: What the mask's values mean
        mask_invert: Select all that the mask and boxes do not
        n_threads: How many threads the CPU may use (0: all cores)
    """

def bitwise(
    frame: Tensor,
    /,
    *,
    operand: Tensor | None = None,
    mask: Tensor | None = None,
    operation: Literal["and", "or", "xor", "not"] = "and",
    value: float = 0.0,
    values: Numbers | None = None,
    operand_source: Literal["auto", "previous", "first"] = "auto",
    process_alpha: bool = False,
    roi: Numbers | None = None,
    roi_type: str | None = None,
    roi_shape: Literal["rect", "ellipse"] = "rect",
    roi_margin: float = 0.0,
    mask_channel: Literal["gray", "alpha"] = "gray",
    mask_mode: Literal["binary", "blend"] = "binary",
    mask_invert: bool = False,
    n_threads: int = 0,
) -> Frame:
    """Combines the bits of samples with those of a second stream, an earlier frame or a number.

    Args:
        frame: A Frame, a tensor, or a batch of four axes
        operand, mask: Further frames, as for the pads of these names
        operation: What to compute
        value: The operand, if no frame is
        values: One for each channel, instead of value
        operand_source: What the second operand is
        process_alpha: Process alpha too, instead of keeping it
        roi: Boxes to select, as x,y,w,h;... ([]: none)
        roi_type: The types of region metas to select, parted by commas (*: any)
        roi_shape: What a box selects
        roi_margin: Grows each box on every side by this fraction of its size
        mask_channel: What to read from the mask
        mask_mode: What the mask's values mean
        mask_invert: Select all that the mask and boxes do not
        n_threads: How many threads the CPU may use (0: all cores)
    """

def box(
    frame: Tensor,
    /,
    *,
    mask: Tensor | None = None,
    kernel_size: int = 3,
    kernel_height: int = 0,
    border: Literal["reflect101", "replicate", "reflect", "wrap", "constant"] = "reflect101",
    border_value: Numbers | None = None,
    border_color: str | None = None,
    alpha_weighted: bool = False,
    roi: Numbers | None = None,
    roi_type: str | None = None,
    roi_shape: Literal["rect", "ellipse"] = "rect",
    roi_margin: float = 0.0,
    mask_channel: Literal["gray", "alpha"] = "gray",
    mask_mode: Literal["binary", "blend"] = "binary",
    mask_invert: bool = False,
    n_threads: int = 0,
) -> Frame:
    """Replaces each sample by the mean of a rectangle around it, at a cost that does not grow with
    the rectangle.

    Args:
        frame: A Frame, a tensor, or a batch of four axes
        mask: Further frames, as for the pads of these names
        kernel_size: The width of the box, in pixels
        kernel_height: The height of the box (0: kernel-size)
        border: What lies outside the frame
        border_value: The constant border, one value or one for each channel (empty: transparent
            black)
        border_color: #rrggbb or #rrggbbaa, instead of border-value
        alpha_weighted: Whether to weigh colour by alpha, so that transparent pixels leave no
            fringe
        roi: Boxes to select, as x,y,w,h;... ([]: none)
        roi_type: The types of region metas to select, parted by commas (*: any)
        roi_shape: What a box selects
        roi_margin: Grows each box on every side by this fraction of its size
        mask_channel: What to read from the mask
        mask_mode: What the mask's values mean
        mask_invert: Select all that the mask and boxes do not
        n_threads: How many threads the CPU may use (0: all cores)
    """

def canny(
    frame: Tensor,
    /,
    *,
    low: float = 50.0,
    high: float = 150.0,
    l2: bool = False,
    n_threads: int = 0,
) -> Frame:
    """Gives 255 on thin, connected edges, else 0. Of YUV it reads luma.

    Args:
        frame: A Frame, a tensor, or a batch of four axes
        low: A gradient above this continues an edge
        high: A gradient above this starts an edge
        l2: Take the gradient's true length, instead of |dx| + |dy|
        n_threads: How many threads the CPU may use (0: all cores)
    """

def channels(
    frame: Tensor,
    /,
    *,
    sink_0: Tensor | None = None,
    sink_1: Tensor | None = None,
    sink_2: Tensor | None = None,
    sink_3: Tensor | None = None,
    sink_4: Tensor | None = None,
    sink_5: Tensor | None = None,
    sink_6: Tensor | None = None,
    sink_7: Tensor | None = None,
    sink_8: Tensor | None = None,
    sink_9: Tensor | None = None,
    sink_10: Tensor | None = None,
    sink_11: Tensor | None = None,
    sink_12: Tensor | None = None,
    sink_13: Tensor | None = None,
    sink_14: Tensor | None = None,
    order: Numbers | None = None,
    layout: Literal["interleaved", "planar"] = "interleaved",
    n_threads: int = 0,
) -> Frame:
    """Picks, reorders and merges the channels of one or more streams.

    Args:
        frame: A Frame, a tensor, or a batch of four axes
        sink_0, sink_1, sink_2, sink_3, sink_4, sink_5, sink_6, sink_7, sink_8, sink_9, sink_10,
            sink_11, sink_12, sink_13, sink_14: Further frames, as for the pads of these names
        order: The output's channels, by their numbers through sink, sink_0, sink_1 and so on
            (empty: all)
        layout: The order of the result's samples
        n_threads: How many threads the CPU may use (0: all cores)
    """

def chromakey(
    frame: Tensor,
    /,
    *,
    color: str | None = "#00ff00",
    similarity: float = 0.7,
    softness: float = 0.7,
    spill: float = 1.0,
    n_threads: int = 0,
) -> Frame:
    """Makes a green or blue screen transparent, with soft edges and no spill.

    Args:
        frame: A Frame, a tensor, or a batch of four axes
        color: The colour of the screen, as #rrggbb
        similarity: How much paler or further off in hue a pixel may be, and still become
            transparent
        softness: How far from there towards grey pixels are partly transparent (0: a hard edge)
        spill: How much of the screen's cast is taken out of those pixels
        n_threads: How many threads the CPU may use (0: all cores)
    """

def compare(
    frame: Tensor,
    /,
    *,
    operand: Tensor | None = None,
    operation: Literal["gt", "ge", "lt", "le", "eq", "ne"] = "gt",
    value: float = 0.0,
    values: Numbers | None = None,
    operand_source: Literal["auto", "previous", "first"] = "auto",
    process_alpha: bool = False,
    n_threads: int = 0,
) -> Frame:
    """Gives 255 where a sample compares so with a second stream, an earlier frame or a number,
    else 0.

    Args:
        frame: A Frame, a tensor, or a batch of four axes
        operand: Further frames, as for the pads of these names
        operation: Which samples become 255
        value: The operand, if no frame is
        values: One for each channel, instead of value
        operand_source: What the second operand is
        process_alpha: Process alpha too, instead of keeping it
        n_threads: How many threads the CPU may use (0: all cores)
    """

def components(
    frame: Tensor,
    /,
    *,
    mask: Tensor | None = None,
    connectivity: int = 8,
    min_area: int = 1,
    max_regions: int = 1024,
    label: str | None = "blob",
    output: Literal["frame", "labels"] = "frame",
    roi: Numbers | None = None,
    roi_type: str | None = None,
    roi_shape: Literal["rect", "ellipse"] = "rect",
    roi_margin: float = 0.0,
    mask_channel: Literal["gray", "alpha"] = "gray",
    n_threads: int = 0,
) -> Frame:
    """Finds the blobs of a mask, or else of the input, and gives each a region and its area, box
    and centroid in a report.

    Args:
        frame: A Frame, a tensor, or a batch of four axes
        mask: Further frames, as for the pads of these names
        connectivity: A pixel's neighbours: 4 or 8
        min_area: The fewest pixels of a blob that is listed
        max_regions: The most blobs to list, which are the largest
        label: The type of the blobs' regions
        output: What carries the regions on
        roi: Boxes to select, as x,y,w,h;... ([]: none)
        roi_type: The types of region metas to select, parted by commas (*: any)
        roi_shape: What a box selects
        roi_margin: Grows each box on every side by this fraction of its size
        mask_channel: What to read from the mask
        n_threads: How many threads the CPU may use (0: all cores)
    """

def convertto(
    frame: Tensor,
    /,
    *,
    scale: float = 1.0,
    offset: float = 0.0,
    scales: Numbers | None = None,
    offsets: Numbers | None = None,
    depth: Literal["same", "u8", "u16", "s16", "s32", "f32", "f16", "f64"] = "same",
    layout: Literal["same", "interleaved", "planar"] = "same",
    absolute: bool = False,
    normalize: Literal["none", "minmax"] = "none",
    n_threads: int = 0,
) -> Frame:
    """Scales and offsets samples, and changes their type and layout.

    Args:
        frame: A Frame, a tensor, or a batch of four axes
        scale: Multiplies each sample
        offset: Is then added
        scales: One for each channel, instead of scale
        offsets: One for each channel, instead of offset
        depth: The type of the result's samples
        layout: The order of the result's samples
        absolute: Take the result's absolute value
        normalize: What to do before scale and offset
        n_threads: How many threads the CPU may use (0: all cores)
    """

def copy(
    frame: Tensor,
    /,
    *,
    operand: Tensor | None = None,
    mask: Tensor | None = None,
    value: float = 0.0,
    values: Numbers | None = None,
    operand_source: Literal["auto", "previous", "first"] = "auto",
    color: str | None = None,
    roi: Numbers | None = None,
    roi_type: str | None = None,
    roi_shape: Literal["rect", "ellipse"] = "rect",
    roi_margin: float = 0.0,
    mask_channel: Literal["gray", "alpha"] = "gray",
    mask_mode: Literal["binary", "blend"] = "binary",
    mask_invert: bool = False,
    n_threads: int = 0,
) -> Frame:
    """Replaces selected pixels with those of a second stream or an earlier frame, or with a
    colour.

    Args:
        frame: A Frame, a tensor, or a batch of four axes
        operand, mask: Further frames, as for the pads of these names
        value: The operand, if no frame is
        values: One for each channel, instead of value
        operand_source: What the second operand is
        color: #rrggbb or #rrggbbaa, instead of value and values
        roi: Boxes to select, as x,y,w,h;... ([]: none)
        roi_type: The types of region metas to select, parted by commas (*: any)
        roi_shape: What a box selects
        roi_margin: Grows each box on every side by this fraction of its size
        mask_channel: What to read from the mask
        mask_mode: What the mask's values mean
        mask_invert: Select all that the mask and boxes do not
        n_threads: How many threads the CPU may use (0: all cores)
    """

def cvtcolor(
    frame: Tensor,
    /,
    *,
    format: Literal[
        "unset",
        "NV12",
        "NV21",
        "I420",
        "YV12",
        "Y42B",
        "Y444",
        "YUY2",
        "UYVY",
        "P010_10LE",
        "I420_10LE",
        "P016_LE",
        "Y444_16LE",
        "GRAY8",
        "GRAY16_LE",
        "GRAY16_BE",
        "RGB",
        "BGR",
        "RGBA",
        "BGRA",
        "ARGB",
        "ABGR",
        "RGBx",
        "BGRx",
        "RGBP",
        "RGBA64_LE",
        "NV16",
        "NV24",
        "P012_LE",
        "I420_12LE",
        "I422_10LE",
        "I422_12LE",
        "Y444_10LE",
        "Y444_12LE",
        "Y210",
        "v210",
        "A420",
        "A422_10LE",
        "A444_10LE",
        "AYUV",
        "VUYA",
        "xRGB",
        "xBGR",
        "GBR",
        "RGB10A2_LE",
    ] = "unset",
    chroma: Literal["bilinear", "nearest"] = "bilinear",
    colorspace: Literal["none", "gray", "rgb", "hsv", "hls", "lab", "luv", "xyz", "ycrcb"] = "none",
    bayer_pattern: Literal["none", "rggb", "bggr", "grbg", "gbrg"] = "none",
    dither: Literal["none", "ordered"] = "none",
    n_threads: int = 0,
) -> Frame:
    """Converts between video formats and colour spaces, and demosaics Bayer frames.

    Args:
        frame: A Frame, a tensor, or a batch of four axes
        format: The output's format
        chroma: How subsampled chroma is enlarged
        colorspace: Instead of a format, a matrix in this space, scaled as in OpenCV
        bayer_pattern: Reads grey frames as a mosaic whose top left corner is this
        dither: How to round where bits are lost
        n_threads: How many threads the CPU may use (0: all cores)
    """

def deinterlace(
    frame: Tensor,
    /,
    *,
    method: Literal["adaptive", "bob"] = "adaptive",
    rate: Literal["field", "frame"] = "field",
    mode: Literal["auto", "interlaced", "disabled"] = "auto",
    field_order: Literal["auto", "tff", "bff"] = "auto",
    n_threads: int = 0,
) -> list[Frame]:
    """Makes progressive frames of interlaced ones.

    Args:
        frame: A Frame, a tensor, or a batch of four axes
        method: How to make the missing rows
        rate: Which fields become frames
        mode: Which frames to deinterlace
        field_order: Which field is the earlier
        n_threads: How many threads the CPU may use (0: all cores)
    """

def distance(frame: Tensor, /, *, n_threads: int = 0) -> Frame:
    """Gives each pixel its exact distance from the nearest black one, as a matrix of f32.

    Args:
        frame: A Frame, a tensor, or a batch of four axes
        n_threads: How many threads the CPU may use (0: all cores)
    """

def draw(
    frame: Tensor,
    /,
    *,
    roi_type: str | None = "*",
    roi: Numbers | None = None,
    roi_labels: str | None = None,
    thickness: int = 0,
    color: str | None = None,
    labels: bool = True,
    font: str | None = None,
    n_threads: int = 0,
) -> Frame:
    """Outlines the frame's regions, with their labels, track ids and scores.

    Args:
        frame: A Frame, a tensor, or a batch of four axes
        roi_type: The types of region metas to draw, parted by commas (*: any; empty: none)
        roi: Boxes to draw on every frame, as x,y,w,h;...
        roi_labels: The labels of those boxes, parted by semicolons
        thickness: Of the outlines, in pixels (0: by the frame's size)
        color: Of all outlines and tags, as #rrggbb (empty: one for each label)
        labels: Give each box a tag with its label, track id and score
        font: A Pango font description, such as "Sans Bold 20px" (with no size: by the frame's
            size)
        n_threads: How many threads the CPU may use (0: all cores)
    """

def equalize(
    frame: Tensor,
    /,
    *,
    method: Literal["clahe", "global"] = "clahe",
    clip_limit: float = 2.0,
    tiles: int = 8,
    n_threads: int = 0,
) -> Frame:
    """Spreads brightness evenly, in each part of the frame (CLAHE) or over all of it.

    Args:
        frame: A Frame, a tensor, or a batch of four axes
        method: Where the histograms are taken
        clip_limit: For clahe: the most that a bin may hold, over the mean. More gives more
            contrast and more noise (0: no limit)
        tiles: For clahe: tiles along each side
        n_threads: How many threads the CPU may use (0: all cores)
    """

def filter2d(
    frame: Tensor,
    /,
    *,
    mask: Tensor | None = None,
    kernel: Numbers | None = None,
    anchor_x: int = -1,
    anchor_y: int = -1,
    scale: float = 1.0,
    offset: float = 0.0,
    absolute: bool = False,
    depth: Literal["same", "u8", "u16", "s16", "s32", "f32"] = "same",
    border: Literal["reflect101", "replicate", "reflect", "wrap", "constant"] = "replicate",
    border_value: Numbers | None = None,
    border_color: str | None = None,
    process_alpha: bool = False,
    roi: Numbers | None = None,
    roi_type: str | None = None,
    roi_shape: Literal["rect", "ellipse"] = "rect",
    roi_margin: float = 0.0,
    mask_channel: Literal["gray", "alpha"] = "gray",
    mask_mode: Literal["binary", "blend"] = "binary",
    mask_invert: bool = False,
    n_threads: int = 0,
) -> Frame:
    """Correlates each channel with a kernel. Of YUV it filters luma.

    Args:
        frame: A Frame, a tensor, or a batch of four axes
        mask: Further frames, as for the pads of these names
        kernel: Rows of weights, up to 63x63 (empty: the identity)
        anchor_x: The kernel's column that lies on the pixel (-1: half its width, rounded down)
        anchor_y: The kernel's row that lies on the pixel (-1: half its height, rounded down)
        scale: Multiplies the sum
        offset: Is added to the scaled sum
        absolute: Take the absolute value, after scale and offset
        depth: The type of the result's samples
        border: What lies outside the frame
        border_value: The constant border, one value or one for each channel (empty: transparent
            black)
        border_color: #rrggbb or #rrggbbaa, instead of border-value
        process_alpha: Process alpha too, instead of keeping it
        roi: Boxes to select, as x,y,w,h;... ([]: none)
        roi_type: The types of region metas to select, parted by commas (*: any)
        roi_shape: What a box selects
        roi_margin: Grows each box on every side by this fraction of its size
        mask_channel: What to read from the mask
        mask_mode: What the mask's values mean
        mask_invert: Select all that the mask and boxes do not
        n_threads: How many threads the CPU may use (0: all cores)
    """

def flip(
    frame: Tensor,
    /,
    *,
    video_direction: Literal[
        "identity", "90r", "180", "90l", "horiz", "vert", "ul-lr", "ur-ll", "auto", "custom"
    ] = "identity",
    n_threads: int = 0,
) -> Frame:
    """Mirrors the picture, or turns it by quarters.

    Args:
        frame: A Frame, a tensor, or a batch of four axes
        video_direction: How to turn or mirror the picture (auto: as the stream's tag says)
        n_threads: How many threads the CPU may use (0: all cores)
    """

def gaussian(
    frame: Tensor,
    /,
    *,
    mask: Tensor | None = None,
    sigma: float = -1.0,
    sigma_y: float = -1.0,
    kernel_size: int = 0,
    kernel_height: int = 0,
    border: Literal["reflect101", "replicate", "reflect", "wrap", "constant"] = "reflect101",
    border_value: Numbers | None = None,
    border_color: str | None = None,
    alpha_weighted: bool = False,
    roi: Numbers | None = None,
    roi_type: str | None = None,
    roi_shape: Literal["rect", "ellipse"] = "rect",
    roi_margin: float = 0.0,
    mask_channel: Literal["gray", "alpha"] = "gray",
    mask_mode: Literal["binary", "blend"] = "binary",
    mask_invert: bool = False,
    n_threads: int = 0,
) -> Frame:
    """Blurs every channel with a Gaussian. Under a selection it averages selected pixels only.

    Args:
        frame: A Frame, a tensor, or a batch of four axes
        mask: Further frames, as for the pads of these names
        sigma: Standard deviation in pixels (-1: from the size, as in OpenCV; 0: no blur)
        sigma_y: Vertical standard deviation (-1: as sigma)
        kernel_size: Odd number of taps (0: three sigmas each way, or 5 with no sigma)
        kernel_height: Odd number of vertical taps (0: kernel-size if set, else from sigma-y)
        border: What lies outside the frame
        border_value: The constant border, one value or one for each channel (empty: transparent
            black)
        border_color: #rrggbb or #rrggbbaa, instead of border-value
        alpha_weighted: Whether to weigh colour by alpha, so that transparent pixels leave no
            fringe
        roi: Boxes to select, as x,y,w,h;... ([]: none)
        roi_type: The types of region metas to select, parted by commas (*: any)
        roi_shape: What a box selects
        roi_margin: Grows each box on every side by this fraction of its size
        mask_channel: What to read from the mask
        mask_mode: What the mask's values mean
        mask_invert: Select all that the mask and boxes do not
        n_threads: How many threads the CPU may use (0: all cores)
    """

def graphcut(
    frame: Tensor,
    /,
    *,
    seeds: Tensor | None = None,
    mode: Literal["grabcut", "refine", "network"] = "grabcut",
    output: Literal["mask", "alpha"] = "mask",
    time_limit: float = 0.0,
    connectivity: int = 8,
    smoothness: float = 50.0,
    downscale: int = 1,
    start: Literal["box", "contrast"] = "box",
    iterations: int = 5,
    temporal: bool = True,
    roi: Numbers | None = None,
    roi_type: str | None = None,
    roi_shape: Literal["rect", "ellipse"] = "rect",
    roi_margin: float = 0.0,
    mask_channel: Literal["gray", "alpha"] = "gray",
    n_threads: int = 0,
) -> Frame:
    """Parts a subject from its background by the exact minimum cut of the pixel grid.

    Args:
        frame: A Frame, a tensor, or a batch of four axes
        seeds: Further frames, as for the pads of these names
        mode: What is cut
        output: How the result comes out
        time_limit: Milliseconds after which a frame gets the best labels so far (0: no limit)
        connectivity: A pixel's neighbours: 4 or 8
        smoothness: The cost of parting neighbours of one colour
        downscale: Cut a grid that is so many times coarser. The mask still has the frame's size
        start: What grabcut first takes for the subject's colours
        iterations: Rounds of learning and cutting on grabcut's first frame
        temporal: Give grabcut's later frames one round, from the models before
        roi: Boxes to select, as x,y,w,h;... ([]: none)
        roi_type: The types of region metas to select, parted by commas (*: any)
        roi_shape: What a box selects
        roi_margin: Grows each box on every side by this fraction of its size
        mask_channel: What to read from the mask
        n_threads: How many threads the CPU may use (0: all cores)
    """

def guided(
    frame: Tensor,
    /,
    *,
    guide: Tensor | None = None,
    radius: int = 8,
    epsilon: float = 0.001,
    process_alpha: bool = False,
    n_threads: int = 0,
) -> Frame:
    """Smooths a frame but keeps the edges of a guide, which turns a hard mask into a soft matte.

    Args:
        frame: A Frame, a tensor, or a batch of four axes
        guide: Further frames, as for the pads of these names
        radius: How far a window reaches, in pixels
        epsilon: The variance of the guide, for samples from 0 to 1, below which detail is
            smoothed away
        process_alpha: Process alpha too, instead of keeping it
        n_threads: How many threads the CPU may use (0: all cores)
    """

def histogram(
    frame: Tensor,
    /,
    *,
    mask: Tensor | None = None,
    bins: int = 256,
    range: Numbers | None = None,
    roi: Numbers | None = None,
    roi_type: str | None = None,
    roi_shape: Literal["rect", "ellipse"] = "rect",
    roi_margin: float = 0.0,
    mask_channel: Literal["gray", "alpha"] = "gray",
    mask_mode: Literal["binary", "blend"] = "binary",
    mask_invert: bool = False,
    n_threads: int = 0,
) -> Any:
    """Reports each frame's histogram.

    Args:
        frame: A Frame, a tensor, or a batch of four axes
        mask: Further frames, as for the pads of these names
        bins: How many bins of equal width
        range: lower,upper, of which upper is left out (empty: all of an integer type, or 0,1
            for f32)
        roi: Boxes to select, as x,y,w,h;... ([]: none)
        roi_type: The types of region metas to select, parted by commas (*: any)
        roi_shape: What a box selects
        roi_margin: Grows each box on every side by this fraction of its size
        mask_channel: What to read from the mask
        mask_mode: What the mask's values mean
        mask_invert: Select all that the mask and boxes do not
        n_threads: How many threads the CPU may use (0: all cores)
    """

def integral(
    frame: Tensor,
    /,
    *,
    depth: Literal["f32", "s32", "f64"] = "f32",
    squared: bool = False,
    zero_border: bool = False,
    process_alpha: bool = False,
    n_threads: int = 0,
) -> Frame:
    """Makes the summed-area table of each channel, as a matrix. Of YUV it sums luma.

    Args:
        frame: A Frame, a tensor, or a batch of four axes
        depth: The type of the result's samples
        squared: Sum the squares of the samples
        zero_border: Start with a row and a column of zeros, as OpenCV does
        process_alpha: Process alpha too, instead of keeping it
        n_threads: How many threads the CPU may use (0: all cores)
    """

def laplacian(
    frame: Tensor,
    /,
    *,
    kernel_size: int = 1,
    scale: float = 1.0,
    offset: float = 0.0,
    absolute: bool = True,
    depth: Literal["same", "u8", "u16", "s16", "s32", "f32"] = "same",
    border: Literal["reflect101", "replicate", "reflect", "wrap", "constant"] = "reflect101",
    border_value: Numbers | None = None,
    border_color: str | None = None,
    process_alpha: bool = False,
    n_threads: int = 0,
) -> Frame:
    """Adds the second derivatives across and down of each channel. YUV gives grey.

    Args:
        frame: A Frame, a tensor, or a batch of four axes
        kernel_size: Odd number of taps each way (1: the pixel and its four neighbours)
        scale: Multiplies the derivative
        offset: Is added to the scaled derivative
        absolute: Give an unsigned result its absolute value, after scale and offset
        depth: The type of the result's samples
        border: What lies outside the frame
        border_value: The constant border, one value or one for each channel (empty: transparent
            black)
        border_color: #rrggbb or #rrggbbaa, instead of border-value
        process_alpha: Process alpha too, instead of keeping it
        n_threads: How many threads the CPU may use (0: all cores)
    """

def lut(
    frame: Tensor,
    /,
    *,
    mask: Tensor | None = None,
    table: Numbers | None = None,
    location: Path | None = None,
    depth: Literal["same", "u8", "u16", "s16", "s32", "f32"] = "same",
    interpolation: Literal["tetrahedral", "trilinear"] = "tetrahedral",
    process_alpha: bool = False,
    roi: Numbers | None = None,
    roi_type: str | None = None,
    roi_shape: Literal["rect", "ellipse"] = "rect",
    roi_margin: float = 0.0,
    mask_channel: Literal["gray", "alpha"] = "gray",
    mask_mode: Literal["binary", "blend"] = "binary",
    mask_invert: bool = False,
    n_threads: int = 0,
) -> Frame:
    """Replaces samples by their entries in a table, or grades colours by a .cube file.

    Args:
        frame: A Frame, a tensor, or a batch of four axes
        mask: Further frames, as for the pads of these names
        table: A result for every input value, or a row with one for each channel
        location: A text file with such a table, or a .cube, .vlt or .3dl file
        depth: The type of the result's samples
        interpolation: How a 3D cube is read
        process_alpha: Process alpha too, instead of keeping it
        roi: Boxes to select, as x,y,w,h;... ([]: none)
        roi_type: The types of region metas to select, parted by commas (*: any)
        roi_shape: What a box selects
        roi_margin: Grows each box on every side by this fraction of its size
        mask_channel: What to read from the mask
        mask_mode: What the mask's values mean
        mask_invert: Select all that the mask and boxes do not
        n_threads: How many threads the CPU may use (0: all cores)
    """

def match(
    frame: Tensor,
    /,
    *,
    template: Tensor | None = None,
    threshold: float = 0.8,
    overlap: float = 0.5,
    max_regions: int = 1024,
    label: str | None = "match",
    output: Literal["frame", "map"] = "frame",
    n_threads: int = 0,
) -> Frame:
    """Finds a template by normalised correlation, and gives each match a region.

    Args:
        frame: A Frame, a tensor, or a batch of four axes
        template: Further frames, as for the pads of these names
        threshold: The score that a match must exceed
        overlap: Matches that share more than this part of both their width and their height are
            one
        max_regions: The most matches to list, which are the best
        label: The type of the matches' regions
        output: What goes on
        n_threads: How many threads the CPU may use (0: all cores)
    """

def math(
    frame: Tensor,
    /,
    *,
    operation: Literal["exp", "log", "sqrt", "abs"] = "exp",
    depth: Literal["same", "u8", "u16", "s16", "s32", "f32"] = "f32",
    process_alpha: bool = False,
    n_threads: int = 0,
) -> Frame:
    """Applies a function to each sample.

    Args:
        frame: A Frame, a tensor, or a batch of four axes
        operation: What to compute
        depth: The type of the result's samples
        process_alpha: Process alpha too, instead of keeping it
        n_threads: How many threads the CPU may use (0: all cores)
    """

def median(
    frame: Tensor,
    /,
    *,
    mask: Tensor | None = None,
    kernel_size: int = 3,
    process_alpha: bool = False,
    roi: Numbers | None = None,
    roi_type: str | None = None,
    roi_shape: Literal["rect", "ellipse"] = "rect",
    roi_margin: float = 0.0,
    mask_channel: Literal["gray", "alpha"] = "gray",
    mask_mode: Literal["binary", "blend"] = "binary",
    mask_invert: bool = False,
    n_threads: int = 0,
) -> Frame:
    """Replaces each sample by the median of those around it, which removes specks.

    Args:
        frame: A Frame, a tensor, or a batch of four axes
        mask: Further frames, as for the pads of these names
        kernel_size: The side of the window, an odd number of pixels
        process_alpha: Process alpha too, instead of keeping it
        roi: Boxes to select, as x,y,w,h;... ([]: none)
        roi_type: The types of region metas to select, parted by commas (*: any)
        roi_shape: What a box selects
        roi_margin: Grows each box on every side by this fraction of its size
        mask_channel: What to read from the mask
        mask_mode: What the mask's values mean
        mask_invert: Select all that the mask and boxes do not
        n_threads: How many threads the CPU may use (0: all cores)
    """

def morph(
    frame: Tensor,
    /,
    *,
    mask: Tensor | None = None,
    operation: Literal[
        "dilate", "erode", "open", "close", "gradient", "tophat", "blackhat"
    ] = "dilate",
    shape: Literal["rect", "ellipse", "cross"] = "rect",
    kernel_size: int = 3,
    kernel_height: int = 0,
    kernel: Numbers | None = None,
    anchor_x: int = -1,
    anchor_y: int = -1,
    iterations: int = 1,
    process_alpha: bool = False,
    roi: Numbers | None = None,
    roi_type: str | None = None,
    roi_shape: Literal["rect", "ellipse"] = "rect",
    roi_margin: float = 0.0,
    mask_channel: Literal["gray", "alpha"] = "gray",
    mask_mode: Literal["binary", "blend"] = "binary",
    mask_invert: bool = False,
    n_threads: int = 0,
) -> Frame:
    """Dilates, erodes, or combines the two. Of YUV it filters luma, and a difference is grey.

    Args:
        frame: A Frame, a tensor, or a batch of four axes
        mask: Further frames, as for the pads of these names
        operation: What to compute
        shape: The kernel's shape
        kernel_size: The shape's width
        kernel_height: The shape's height (0: as kernel-size)
        kernel: Rows of 0 and 1, up to 63x63, instead of a shape and size
        anchor_x: The kernel's column that lies on the pixel (-1: half its width, rounded down)
        anchor_y: The kernel's row that lies on the pixel (-1: half its height, rounded down)
        iterations: How often each dilation and erosion is repeated
        process_alpha: Process alpha too, instead of keeping it
        roi: Boxes to select, as x,y,w,h;... ([]: none)
        roi_type: The types of region metas to select, parted by commas (*: any)
        roi_shape: What a box selects
        roi_margin: Grows each box on every side by this fraction of its size
        mask_channel: What to read from the mask
        mask_mode: What the mask's values mean
        mask_invert: Select all that the mask and boxes do not
        n_threads: How many threads the CPU may use (0: all cores)
    """

def overlay(
    frame: Tensor,
    /,
    *,
    overlay: Tensor | None = None,
    x: int = 0,
    y: int = 0,
    shift_x: int = 0,
    shift_y: int = 0,
    width: int = 0,
    height: int = 0,
    alpha: float = 1.0,
    n_threads: int = 0,
) -> Frame:
    """Blends a picture, a stream, text or subtitles onto the video.

    Args:
        frame: A Frame, a tensor, or a batch of four axes
        overlay: Further frames, as for the pads of these names
        x: The gap to the left edge, or if negative to the right edge
        y: The gap to the top edge, or if negative to the bottom edge
        shift_x: Moves the overlay right from there, or left
        shift_y: Moves the overlay down from there, or up
        width: The overlay's width (0: its own, or by its shape)
        height: The overlay's height (0: its own, or by its shape)
        alpha: The opacity of the picture on the overlay pad
        n_threads: How many threads the CPU may use (0: all cores)
    """

def pixelate(
    frame: Tensor,
    /,
    *,
    mask: Tensor | None = None,
    block_size: int = 16,
    roi: Numbers | None = None,
    roi_type: str | None = None,
    roi_shape: Literal["rect", "ellipse"] = "rect",
    roi_margin: float = 0.0,
    mask_channel: Literal["gray", "alpha"] = "gray",
    mask_mode: Literal["binary", "blend"] = "binary",
    mask_invert: bool = False,
    n_threads: int = 0,
) -> Frame:
    """Replaces each block of the frame's grid by its mean.

    Args:
        frame: A Frame, a tensor, or a batch of four axes
        mask: Further frames, as for the pads of these names
        block_size: The side of a block, in pixels
        roi: Boxes to select, as x,y,w,h;... ([]: none)
        roi_type: The types of region metas to select, parted by commas (*: any)
        roi_shape: What a box selects
        roi_margin: Grows each box on every side by this fraction of its size
        mask_channel: What to read from the mask
        mask_mode: What the mask's values mean
        mask_invert: Select all that the mask and boxes do not
        n_threads: How many threads the CPU may use (0: all cores)
    """

def polar(
    frame: Tensor,
    /,
    *,
    operand: Tensor | None = None,
    operation: Literal[
        "magnitude", "magnitude-squared", "phase", "cart-to-polar", "polar-to-cart"
    ] = "magnitude",
    degrees: bool = False,
    process_alpha: bool = False,
    n_threads: int = 0,
) -> Frame:
    """Gives the magnitude and angle of pairs from two streams or two channels, or turns them back.

    Args:
        frame: A Frame, a tensor, or a batch of four axes
        operand: Further frames, as for the pads of these names
        operation: What to compute
        degrees: Angles are in degrees, not radians
        process_alpha: Process alpha too, instead of keeping it
        n_threads: How many threads the CPU may use (0: all cores)
    """

def qualityindex(
    frame: Tensor,
    /,
    *,
    reference: Tensor | None = None,
    mask: Tensor | None = None,
    metrics: str | Sequence[str] = "q+uqi+ssim+psnr+norm",
    peak: float = 0.0,
    vmaf_model: Path | None = "vmaf_v0.6.1",
    encode_width: int = 0,
    encode_height: int = 0,
    encode_depth: int = 0,
    roi: Numbers | None = None,
    roi_type: str | None = None,
    roi_shape: Literal["rect", "ellipse"] = "rect",
    roi_margin: float = 0.0,
    mask_channel: Literal["gray", "alpha"] = "gray",
    mask_mode: Literal["binary", "blend"] = "binary",
    mask_invert: bool = False,
    n_threads: int = 0,
) -> Any:
    """Scores each frame against that of the reference pad, and posts a summary at the end.

    Args:
        frame: A Frame, a tensor, or a batch of four axes
        reference, mask: Further frames, as for the pads of these names
        metrics: What to compute, joined by +, of q, uqi, ssim, psnr, norm, vmaf, ms-ssim, cambi
        peak: The signal's range, for PSNR and SSIM (0: all of an integer type, or 1 for f32)
        vmaf_model: The name of one of Netflix's models, or the path of a model's file
        encode_width: For CAMBI: the encode's width before it was scaled (0: the frame's)
        encode_height: For CAMBI: the encode's height before it was scaled (0: the frame's)
        encode_depth: For CAMBI: the encode's bits before they were converted (0: the frame's)
        roi: Boxes to select, as x,y,w,h;... ([]: none)
        roi_type: The types of region metas to select, parted by commas (*: any)
        roi_shape: What a box selects
        roi_margin: Grows each box on every side by this fraction of its size
        mask_channel: What to read from the mask
        mask_mode: What the mask's values mean
        mask_invert: Select all that the mask and boxes do not
        n_threads: How many threads the CPU may use (0: all cores)
    """

def remap(
    frame: Tensor,
    /,
    *,
    map: Tensor | None = None,
    map_location: Path | None = None,
    calibration_location: Path | None = None,
    zoom: float = 1.0,
    rectify: bool = False,
    method: Literal["bilinear", "nearest", "bicubic"] = "bilinear",
    border: Literal["reflect101", "replicate", "reflect", "wrap", "constant"] = "constant",
    border_value: Numbers | None = None,
    border_color: str | None = None,
    alpha_weighted: bool = False,
    n_threads: int = 0,
) -> Frame:
    """Takes each pixel from where a map says, or undoes a lens's distortion.

    Args:
        frame: A Frame, a tensor, or a batch of four axes
        map: Further frames, as for the pads of these names
        map_location: A .npy file of HxWx2 floats, the x and y of each pixel's source, instead
            of the map pad
        calibration_location: A camera file of OpenCV, ROS or Kalibr whose distortion to undo,
            instead of a map
        zoom: A factor for the calibration's focal length
        rectify: Whether to apply the calibration's rectification and projection matrices, as
            ROS does
        method: How to interpolate
        border: What lies outside the frame
        border_value: The constant border, one value or one for each channel (empty: transparent
            black)
        border_color: #rrggbb or #rrggbbaa, instead of border-value
        alpha_weighted: Whether to weigh colour by alpha, so that transparent pixels leave no
            fringe
        n_threads: How many threads the CPU may use (0: all cores)
    """

def reshape(frame: Tensor, /, *, channels: int = 0, rows: int = 0, n_threads: int = 0) -> Frame:
    """Reads the same samples as another number of channels and rows.

    Args:
        frame: A Frame, a tensor, or a batch of four axes
        channels: The result's channels (0: the input's)
        rows: The result's rows (0: the input's)
        n_threads: How many threads the CPU may use (0: all cores)
    """

def resize(
    frame: Tensor,
    /,
    *,
    width: int = 0,
    height: int = 0,
    divisible_by: int = 1,
    method: Literal["bilinear", "nearest", "bicubic", "area", "lanczos"] = "bilinear",
    antialias: bool = False,
    sharpness: float = 0.5,
    crop: Numbers | None = None,
    add_borders: bool = False,
    border_value: Numbers | None = None,
    border_color: str | None = None,
    alpha_weighted: bool = False,
    n_threads: int = 0,
) -> Frame:
    """Crops, scales and letterboxes.

    Args:
        frame: A Frame, a tensor, or a batch of four axes
        width: The output's width (0: from height and the picture's shape, or from downstream)
        height: The output's height (0: from width and the picture's shape, or from downstream)
        divisible_by: Round a side that the element chooses to the nearest multiple of this
        method: How to interpolate
        antialias: Widen bilinear and bicubic by the reduction, with the filters of Pillow
        sharpness: For bicubic with antialias: -a of the cubic, which is 0.5 in Pillow and 0.6
            in FFmpeg
        crop: The part of the input to take, as x,y,w,h (empty: all)
        add_borders: Keep the shape with bars, in square pixels unless downstream takes only
            others
        border_value: The bars' colour, one value or one for each channel (empty: transparent
            black)
        border_color: #rrggbb or #rrggbbaa, instead of border-value
        alpha_weighted: Whether to weigh colour by alpha, so that transparent pixels leave no
            fringe
        n_threads: How many threads the CPU may use (0: all cores)
    """

def sobel(
    frame: Tensor,
    /,
    *,
    dx: int = 0,
    dy: int = 0,
    kernel_size: int = 3,
    scharr: bool = False,
    scale: float = 1.0,
    offset: float = 0.0,
    absolute: bool = True,
    depth: Literal["same", "u8", "u16", "s16", "s32", "f32"] = "same",
    border: Literal["reflect101", "replicate", "reflect", "wrap", "constant"] = "reflect101",
    border_value: Numbers | None = None,
    border_color: str | None = None,
    process_alpha: bool = False,
    n_threads: int = 0,
) -> Frame:
    """Takes a derivative of each channel, or the gradient's length. YUV gives grey.

    Args:
        frame: A Frame, a tensor, or a batch of four axes
        dx: The order across (0 with dy 0: the gradient's length)
        dy: The order down
        kernel_size: Odd number of taps each way (1: three taps with no smoothing)
        scharr: Smooth a 3x3 first derivative by 3, 10, 3
        scale: Multiplies the derivative
        offset: Is added to the scaled derivative
        absolute: Give an unsigned result its absolute value, after scale and offset
        depth: The type of the result's samples
        border: What lies outside the frame
        border_value: The constant border, one value or one for each channel (empty: transparent
            black)
        border_color: #rrggbb or #rrggbbaa, instead of border-value
        process_alpha: Process alpha too, instead of keeping it
        n_threads: How many threads the CPU may use (0: all cores)
    """

def stats(
    frame: Tensor,
    /,
    *,
    mask: Tensor | None = None,
    roi: Numbers | None = None,
    roi_type: str | None = None,
    roi_shape: Literal["rect", "ellipse"] = "rect",
    roi_margin: float = 0.0,
    mask_channel: Literal["gray", "alpha"] = "gray",
    mask_mode: Literal["binary", "blend"] = "binary",
    mask_invert: bool = False,
    n_threads: int = 0,
) -> Any:
    """Reports each frame's sum, mean, deviation, extremes and norms.

    Args:
        frame: A Frame, a tensor, or a batch of four axes
        mask: Further frames, as for the pads of these names
        roi: Boxes to select, as x,y,w,h;... ([]: none)
        roi_type: The types of region metas to select, parted by commas (*: any)
        roi_shape: What a box selects
        roi_margin: Grows each box on every side by this fraction of its size
        mask_channel: What to read from the mask
        mask_mode: What the mask's values mean
        mask_invert: Select all that the mask and boxes do not
        n_threads: How many threads the CPU may use (0: all cores)
    """

def tensor(
    frame: Tensor | Sequence[Tensor],
    /,
    *,
    boxes: Any = None,
    width: int = 0,
    height: int = 0,
    fit: Literal["stretch", "letterbox", "crop"] = "stretch",
    crop_fraction: float = 1.0,
    method: Literal["bilinear", "nearest", "bicubic", "area", "lanczos"] = "bilinear",
    antialias: bool = True,
    order: Literal["rgb", "bgr", "gray"] = "rgb",
    scale: Numbers | None = None,
    mean: Numbers | None = None,
    std: Numbers | None = None,
    fill: Numbers | None = None,
    depth: Literal["f32", "f16", "u8"] = "f32",
    layout: Literal["interleaved", "planar"] = "planar",
    roi: Numbers | None = None,
    roi_type: str | None = None,
    roi_margin: float = 0.0,
    n_threads: int = 0,
) -> Batch:
    """Resizes and normalises a frame, or its boxes, into a neural network's input.

    Args:
        frame: A Frame, a tensor, or a batch of four axes, or a list of those in any sizes
        boxes: N×4 corners (x0, y0, x1, y1), each for one item
        width: An item's width (0: from height and the frame's shape)
        height: An item's height (0: from width and the frame's shape, or else the frame's)
        fit: What to do with a picture of another shape
        crop_fraction: How much of the short side fit=crop keeps, such as ImageNet's 0.875
        method: How to interpolate
        antialias: Widen bilinear and bicubic by the reduction, with the filters of Pillow
        order: An item's channels
        scale: Multiplies colours that run from 0 to 255 (empty: 1/255, or 1 for u8)
        mean: Is then subtracted: one value, or one for each channel (empty: 0)
        std: Then divides: one value, or one for each channel (empty: 1)
        fill: The colour of bars and of what lies outside the frame, as grey or R,G,B from 0 to
            255 (empty: 0)
        depth: The type of the result's samples
        layout: The order of an item's samples
        roi: Boxes to select, as x,y,w,h;... ([]: none)
        roi_type: The types of region metas to select, parted by commas (*: any)
        roi_margin: Grows each box on every side by this fraction of its size
        n_threads: How many threads the CPU may use (0: all cores)
    """

def threshold(
    frame: Tensor,
    /,
    *,
    method: Literal["fixed", "otsu", "mean", "gaussian", "range"] = "fixed",
    threshold: float = 127.0,
    kernel_size: int = 11,
    offset: float = 2.0,
    lower: Numbers | None = None,
    upper: Numbers | None = None,
    invert: bool = False,
    n_threads: int = 0,
) -> Frame:
    """Makes a mask of the pixels that are above a fixed, found or local level, or within a range
    of colours.

    Args:
        frame: A Frame, a tensor, or a batch of four axes
        method: Which pixels become 255
        threshold: The level of the fixed method, in code values
        kernel_size: The odd side of the window, for mean and gaussian
        offset: What is taken from the window's mean, in code values
        lower: The least of a range, one value or one for each channel (empty: none)
        upper: The most of a range, one value or one for each channel (empty: none)
        invert: Swap 0 and 255
        n_threads: How many threads the CPU may use (0: all cores)
    """

def tonemap(
    frame: Tensor,
    /,
    *,
    curve: Literal["bt2390", "clip"] = "bt2390",
    source_peak: float = 0.0,
    target_peak: float = 203.0,
    dither: Literal["none", "ordered"] = "ordered",
    n_threads: int = 0,
) -> Frame:
    """Turns PQ, HLG or wide-gamut video into BT.709 SDR.

    Args:
        frame: A Frame, a tensor, or a batch of four axes
        curve: How highlights are brought into range
        source_peak: The brightest light of HDR input, in nits. 0 takes it from the caps, or
            else is 1000.
        target_peak: The nits that the output's white stands for. Fewer make it brighter.
        dither: How to round where bits are lost
        n_threads: How many threads the CPU may use (0: all cores)
    """

def warp(
    frame: Tensor,
    /,
    *,
    matrix: Numbers | None = None,
    inverse: bool = False,
    src_points: Numbers | None = None,
    dst_points: Numbers | None = None,
    angle: float = 0.0,
    zoom: float = 1.0,
    width: int = 0,
    height: int = 0,
    method: Literal["bilinear", "nearest", "bicubic"] = "bilinear",
    border: Literal["reflect101", "replicate", "reflect", "wrap", "constant"] = "constant",
    border_value: Numbers | None = None,
    border_color: str | None = None,
    alpha_weighted: bool = False,
    n_threads: int = 0,
) -> Frame:
    """Rotates, zooms, or applies an affine or perspective map.

    Args:
        frame: A Frame, a tensor, or a batch of four axes
        matrix: 6 or 9 numbers that map source to destination
        inverse: Apply the map the other way round
        src_points: 3 or 4 rows of x,y in the input, instead of a matrix
        dst_points: Where src-points go (empty: the output's corner pixels, clockwise from top
            left)
        angle: Degrees anticlockwise about the input's centre, instead of a matrix or points
        zoom: Magnification about the input's centre
        width: The output's width (0: the input's)
        height: The output's height (0: the input's)
        method: How to interpolate
        border: What lies outside the frame
        border_value: The constant border, one value or one for each channel (empty: transparent
            black)
        border_color: #rrggbb or #rrggbbaa, instead of border-value
        alpha_weighted: Whether to weigh colour by alpha, so that transparent pixels leave no
            fringe
        n_threads: How many threads the CPU may use (0: all cores)
    """
