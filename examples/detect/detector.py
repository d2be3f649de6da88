"""Finds objects in frames with DETR from a model hub."""

import argparse
from collections.abc import Callable, Sequence
from typing import NamedTuple

from cudavision import Frame, ops

WIDTH, HEIGHT = 1066, 800
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Found(NamedTuple):
    """The objects in one item of a batch."""

    corners: list[list[float]]  # in the item's pixels
    labels: list[str]
    scores: list[float]


class Network(NamedTuple):
    labels: set[str]  # all that it knows
    find: Callable[[ops.Batch], list[Found]]


def add_arguments(parser: argparse.ArgumentParser, threshold: float) -> None:
    parser.add_argument("--model", default="facebook/detr-resnet-50", help="a hub name or a folder")
    parser.add_argument(
        "--threshold", type=float, default=threshold, help=f"the lowest score ({threshold})"
    )


def load_network(model: str, threshold: float) -> Network:
    import torch
    from transformers import DetrForObjectDetection

    detr = DetrForObjectDetection.from_pretrained(model).eval()
    names = detr.config.id2label

    def find(batch: ops.Batch) -> list[Found]:
        pixels = torch.from_dlpack(batch)
        if detr.device != pixels.device:
            detr.to(pixels.device)
        with torch.inference_mode():
            answer = detr(pixel_values=pixels)
            # The last class stands for "no object".
            scores, classes = answer.logits.softmax(-1)[..., :-1].max(-1)
            centres, sizes = answer.pred_boxes.split(2, -1)
            corners = torch.cat([centres - sizes / 2, centres + sizes / 2], -1).cpu()
            corners *= torch.tensor([WIDTH, HEIGHT, WIDTH, HEIGHT])
            scores, classes = scores.cpu(), classes.cpu()
        return [
            Found(
                corners[item, kept].tolist(),
                [names[number] for number in classes[item, kept].tolist()],
                scores[item, kept].tolist(),
            )
            for item, kept in enumerate(scores >= threshold)
        ]

    return Network(set(names.values()), find)


def detect(network: Network, frames: Sequence[Frame]) -> list[Found]:
    """Runs the network once for all frames, and gives the corners in each frame's own pixels."""
    grey = [255 * mean for mean in MEAN]
    batch = ops.tensor(
        frames, width=WIDTH, height=HEIGHT, fit="letterbox", fill=grey, mean=MEAN, std=STD
    )
    return [
        found._replace(corners=[list(box) for box in batch.to_frame(found.corners, item)])
        for item, found in enumerate(network.find(batch))
    ]
