"""Writes this folder's data sets, and in expected.safetensors what other programs make of them.

It needs spikingjelly==0.0.0.0.14, numpy<2.3, torchvision 0.17 or later, Pillow and safetensors.
The tests do not run it.
"""

from pathlib import Path

import numpy as np
import torch
from PIL import Image
from safetensors.numpy import save_file
from spikingjelly.datasets import integrate_events_by_fixed_frames_number
from spikingjelly.datasets.cifar10_dvs import CIFAR10DVS
from torchvision import datasets, transforms

HERE = Path(__file__).parent
RANDOM = np.random.default_rng(0)
NORMALIZE = transforms.Compose(
    [transforms.ToTensor(), transforms.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))]
)
EXPECTED = {}


def new_file(name):
    (HERE / name).parent.mkdir(parents=True, exist_ok=True)
    return HERE / name


def expect(key, channels_first):
    EXPECTED[key] = np.ascontiguousarray(np.moveaxis(np.asarray(channels_first, np.float32), -3, -1))


def photo(height, width):
    coarse = RANDOM.integers(0, 256, (3, 3, 3), dtype=np.uint8)
    return Image.fromarray(coarse).resize((width, height), Image.Resampling.BICUBIC)


def write_recording():
    addresses = RANDOM.integers(0, 1 << 16, 200)[RANDOM.integers(0, 200, 302)]
    events = np.stack([addresses, np.sort(RANDOM.integers(0, 10**6, addresses.size))], axis=1)
    path = new_file("dvs/test/cat/cifar10_cat_0.aedat")
    path.write_bytes(b"#!AER-DAT2.0\r\n# Timestamps tick is 1 us\r\n" + events.astype(">u4").tobytes())
    frames = integrate_events_by_fixed_frames_number(CIFAR10DVS.load_origin_data(path), "number", 3, 128, 128)
    counts = np.moveaxis(frames, 1, -1).ravel().astype(int)
    EXPECTED["dvs.places"] = np.repeat(np.arange(counts.size), counts).astype(np.float32)
    expect("dvs.resized", transforms.Resize((12, 16))(torch.from_numpy(frames)))


def write_imagenet():
    photo(8, 8).save(new_file("imagenet/train/n01440764/a.JPEG"))
    photo(8, 8).save(new_file("imagenet/test/unlabelled.JPEG"))
    photo(20, 31).save(new_file("imagenet/val/n01440764/colour.JPEG"), progressive=True)
    photo(33, 17).convert("L").save(new_file("imagenet/val/n01443537/grey.JPEG"))
    inks = Image.merge("CMYK", [*photo(7, 9).split(), photo(7, 9).convert("L")])
    inks.save(new_file("imagenet/val/n01484850/cmyk.JPEG"))
    photo(12, 12).save(new_file("imagenet/val/n01491361/png.JPEG"), "PNG")
    steps = transforms.Compose([transforms.Resize(10), transforms.CenterCrop(8), NORMALIZE])
    expect(
        "imagenet", torch.stack([image for image, _ in datasets.ImageFolder(HERE / "imagenet/val", steps)])
    )


def write_voc():
    root = "VOCdevkit/VOC2012"
    new_file(f"{root}/ImageSets/Segmentation/val.txt").write_text("wide\ntall\n")
    inputs, labels = torch.zeros(2, 3, 16, 16), torch.full((2, 1, 16, 16), -1.0)
    for i, (name, size, fitted) in enumerate([("wide", (15, 25), (10, 16)), ("tall", (11, 7), (16, 10))]):
        path = new_file(f"{root}/JPEGImages/{name}.jpg")
        photo(*size).save(path)
        inputs[i, :, : fitted[0], : fitted[1]] = NORMALIZE(transforms.Resize(fitted)(Image.open(path)))
        classes = RANDOM.choice([*range(21), 255], size).astype(np.uint8)
        image = Image.fromarray(classes)
        # VOC's own have a palette, and those of its augmented set are grey.
        if name == "wide":
            image.putpalette(RANDOM.integers(0, 256, 768, dtype=np.uint8).tobytes())
        image.save(new_file(f"{root}/SegmentationClass/{name}.png"))
        signed = torch.from_numpy(classes.astype(np.int8)).float()[None, None]
        labels[i, :, : fitted[0], : fitted[1]] = torch.nn.functional.interpolate(
            signed, fitted, mode="nearest-exact"
        )
    expect("voc.inputs", inputs)
    expect("voc.labels", labels)
    expect("voc.coarse_labels", torch.nn.functional.interpolate(labels, (8, 4), mode="nearest-exact"))


if __name__ == "__main__":
    write_recording()
    write_imagenet()
    write_voc()
    save_file(EXPECTED, HERE / "expected.safetensors")
