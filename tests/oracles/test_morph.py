import cv2
import numpy as np
import pytest

from filters import OPERATIONS, element, morph
from frames import FORMATS, Frame, assert_equal, random_frame, run


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("operation", ["close", "gradient"])
def test_every_format(format, operation):
    frame = random_frame(format)
    assert_equal(
        run(f"cudamorph operation={operation}", frame),
        morph(frame, operation, element("rect", 3, 3)),
    )


@pytest.mark.parametrize("operation", OPERATIONS)
@pytest.mark.parametrize("shape", ["rect", "ellipse", "cross"])
@pytest.mark.parametrize(
    ("width", "height", "iterations"), [(5, 5, 1), (4, 9, 2), (31, 1, 1), (1, 6, 3), (21, 14, 1)]
)
def test_shapes(operation, shape, width, height, iterations):
    frame = random_frame("RGBA")
    settings = f"operation={operation} shape={shape} kernel-size={width} kernel-height={height}"
    result = run(f"cudamorph {settings} iterations={iterations} process-alpha=true", frame)
    assert_equal(
        result,
        morph(
            frame,
            operation,
            element(shape, width, height),
            iterations=iterations,
            process_alpha=True,
        ),
    )


@pytest.mark.parametrize("shape", ["rect", "ellipse", "cross"])
@pytest.mark.parametrize("size", [3, 43, 151, 511])
def test_large_shapes(shape, size):
    # Random frames would come out white.
    sparse = random_frame("GRAY8", 320, 170).channels[0]
    sparse *= np.random.default_rng(1).random(sparse.shape) < 3e-4
    frame = Frame("GRAY8", [sparse])
    result = run(f"cudamorph shape={shape} kernel-size={size}", frame)
    assert_equal(result, [cv2.dilate(sparse.astype(np.uint8), element(shape, size, size))])


@pytest.mark.parametrize("shape", ["rect", "cross"])
def test_anchor(shape):
    frame = random_frame("GRAY16_LE")
    result = run(
        f"cudamorph operation=open shape={shape} kernel-size=7 anchor-x=0 anchor-y=5", frame
    )
    assert_equal(result, morph(frame, "open", element(shape, 7, 7, (0, 5)), (0, 5)))


@pytest.mark.parametrize(("width", "height"), [(2, 3), (9, 9), (63, 63)])
@pytest.mark.parametrize("operation", ["dilate", "erode"])
def test_drawn_kernel(width, height, operation):
    kernel = (np.random.default_rng(width).random((height, width)) < 0.6).astype(np.uint8)
    frame = random_frame("GRAY16_LE", 90, 70)
    result = run(f'cudamorph operation={operation} kernel="{kernel.tolist()}"', frame)
    assert_equal(result, morph(frame, operation, kernel))


def test_iterated_cross_is_a_diamond():
    dot = np.zeros((21, 21))
    dot[10, 10] = 255
    [diamond] = run("cudamorph shape=cross iterations=5", Frame("GRAY8", [dot])).channels
    assert np.count_nonzero(diamond) == 61


@pytest.mark.parametrize("shape", ["rect", "ellipse", "cross"])
@pytest.mark.parametrize("size", [1, 2])
def test_frames_smaller_than_the_kernel(shape, size):
    frame = random_frame("RGB", size, size)
    for operation in OPERATIONS:
        result = run(f"cudamorph operation={operation} shape={shape} kernel-size=31", frame)
        assert_equal(result, morph(frame, operation, element(shape, 31, 31)))


def test_largest_rectangle_on_a_large_frame():
    """Tap by tap, this would be 2 × 10¹² steps, and count as a hang."""
    picture, expected = np.full((2, 2160, 3840), 255)
    picture[1000, 3700] = expected[745:1256, 3445:] = 7
    result = run("cudamorph operation=erode kernel-size=511", Frame("GRAY8", [picture]))
    assert_equal(result, [expected])
