"""Times one frame of the jobs whose cost could outgrow their pixels: thin frames and many regions.

Run it with tests/support on PYTHONPATH. GST_CUDAVISION_BACKEND chooses the backend. Each figure is
for a whole pipeline, with its start-up.
"""

import time

import numpy as np

import gst
import pipelines

SIZES = [(16384, 1), (1, 16384), (2, 16384), (2, 2)]
KERNEL = ";".join([",".join(["1/3969"] * 63)] * 63)
METHODS = ["nearest", "bilinear", "bicubic", "area", "lanczos"]
ROWS = {
    "Gaussian, sigma 255": "cudagaussian sigma=255",
    "The same in a box": "cudagaussian sigma=255 roi=0,0,9000,9000",
    "63x63 filter": f'cudafilter2d kernel="{KERNEL}"',
    "Laplacian, 31 taps": "cudalaplacian kernel-size=31",
    "511x511 ellipse, 20 times": "cudamorph shape=ellipse kernel-size=511 iterations=20",
    "511x511 cross, 255 times": "cudamorph shape=cross kernel-size=511 iterations=255",
    "Integral": "cudaintegral",
    "SSIM": "tee name=t ! queue ! q.reference t. ! queue ! cudaqualityindex name=q metrics=ssim",
    **{f"Swap the sides, {m}": f"cudaresize width={{h}} height={{w}} method={m}" for m in METHODS},
}


def regions_seconds(count: int) -> float:
    """Boxes of 40x40 through a 1080p map."""
    width, height = pipelines.HD
    size = f"width={width},height={height},framerate=1/1"
    y, x = np.indices((height, width))
    map = np.dstack([0.9 * x + 0.1 * y, 0.9 * y + 0.05 * x]).astype("f4").tobytes()
    corners = np.random.default_rng(0).integers(0, pipelines.HD, (count, 2)).tolist()
    line = (
        f"appsrc name=main caps=video/x-raw,format=GRAY8,{size} ! cudaremap name=it ! fakesink "
        f"appsrc name=map caps=video/x-mat,depth=f32,channels=2,layout=interleaved,{size} ! it.map"
    )
    with gst.Pipeline(line) as pipeline:
        start = time.perf_counter()
        pipeline.feed("map", [map])
        pipeline.feed("main", [bytes(width * height)], [[*corner, 40, 40] for corner in corners])
        pipeline.wait()
        return time.perf_counter() - start


def main() -> None:
    pipelines.seconds(f"{pipelines.still(pipelines.TINY)} ! cudagaussian ! fakesink", 1)
    print(f"{'Milliseconds for RGBA':28}", *(f"{f'{w}x{h}':>9}" for w, h in SIZES))
    for name, chain in ROWS.items():
        lines = [
            f"{pipelines.still((w, h), 'RGBA')} ! {chain.format(w=w, h=h)} ! fakesink"
            for w, h in SIZES
        ]
        times = [1000 * pipelines.seconds(line, 1) for line in lines]
        print(f"{name:28}", *(f"{taken:9.1f}" for taken in times), flush=True)
    for count in 0, 3000:
        print(f"{f'Remap 1080p, {count} regions':28} {1000 * regions_seconds(count):9.1f}")


if __name__ == "__main__":
    main()
