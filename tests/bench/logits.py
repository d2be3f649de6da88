"""How far a classifier's logits move if ops.tensor takes the place of its own Pillow transform.

It needs PyTorch and timm, and downloads the model. torchvision's resizing is the yardstick.
"""

import importlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

import cudavision
from cudavision import Frame, ops

MODEL = "hf-hub:timm/resnet18.a1_in1k"
CLIPS = [Path(__file__).parents[2] / "media" / name for name in ("cockatoo.mp4", "street.mp4")]
EVERY = 5


def sample_frames() -> Iterator[Frame]:
    for clip in CLIPS:
        pipeline = cudavision.Pipeline("filesrc name=file ! decodebin ! cudavisionupload")
        pipeline.set("file", location=clip)
        with pipeline:
            yield from (frame for number, frame in enumerate(pipeline) if number % EVERY == 0)


def ours(frame: Frame, config: dict[str, Any]) -> Any:
    _, height, width = config["input_size"]
    batch = ops.tensor(
        frame,
        width=width,
        height=height,
        fit="crop",
        crop_fraction=config["crop_pct"],
        method=config["interpolation"],
        mean=config["mean"],
        std=config["std"],
    )
    return np.array(batch)[0]


def main() -> None:
    torch, timm = importlib.import_module("torch"), importlib.import_module("timm")
    model = timm.create_model(MODEL, pretrained=True).eval()
    config = timm.data.resolve_data_config({}, model=model)
    transform = timm.data.create_transform(**config)

    inputs: dict[str, list[Any]] = {}
    for frame in sample_frames():
        rgb = ops.cvtcolor(frame, format="RGB")
        pixels = np.array(rgb)
        for way, tensor in {
            "Pillow": transform(Image.fromarray(pixels)),
            "torchvision": transform(torch.from_numpy(pixels).permute(2, 0, 1) / 255),
            "ops.tensor of RGB": ours(rgb, config),
            "ops.tensor of the decoder's YUV": ours(frame, config),
        }.items():
            inputs.setdefault(way, []).append(torch.as_tensor(tensor))
    with torch.inference_mode():
        logits = {way: model(torch.stack(tensors)) for way, tensors in inputs.items()}
    own = logits.pop("Pillow")
    for way, other in logits.items():
        error, changed = (other - own).abs(), (other.argmax(1) != own.argmax(1)).sum()
        print(f"{way}: mean {error.mean():.4f}, largest {error.max():.3f},", end=" ")
        print(f"{changed} of {len(own)} answers changed")


if __name__ == "__main__":
    main()
