"""Compares sew-resnet18 with SpikingJelly's on the same weights. Run it through sew_resnet.sh.

A spike at the very threshold depends on the order of a float sum, and changes many others. So weights and
inputs are tried twice: as drawn, and rounded until no sum is inexact. The second must agree, or the exit
status is 1.
"""

import json
import re
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path
from typing import Any

torch = import_module("torch")
save_file = import_module("safetensors.torch").save_file
functional = import_module("spikingjelly.activation_based.functional")
neuron = import_module("spikingjelly.activation_based.neuron")
sew_resnet = import_module("spikingjelly.activation_based.model.sew_resnet")

SAMPLES = 4
STEPS = 4
# The last layer's mean over 49 positions is never exact.
TOLERANCE = 1e-3


def authors_name(name: str) -> str:
    """The authors keep each block's convolution and batch norm in one container."""
    name = re.sub(r"^(layer.*)\.conv(\d)\.", r"\1.conv\2.module.0.", name)
    name = re.sub(r"^(layer.*)\.bn(\d)\.", r"\1.conv\2.module.1.", name)
    return name.replace(".downsample.", ".downsample.0.module.")


def run(network: Any, images: Any) -> Any:
    functional.reset_net(network)
    return network(images.expand(STEPS, *images.shape)).mean(0)


def seeded_network(images: Any, exact: bool) -> Any:
    network = sew_resnet.sew_resnet18(cnf="ADD", spiking_neuron=neuron.IFNode)
    functional.set_step_mode(network, "m")
    norms = [module for module in network.modules() if isinstance(module, torch.nn.BatchNorm2d)]
    for norm in norms:
        norm.momentum = 1
        norm.weight.uniform_(0.5, 1)
        norm.bias.normal_(0, 0.3)
    run(network.train(), images)
    for module in network.modules() if exact else ():
        if isinstance(module, torch.nn.Conv2d):
            module.weight.mul_(64).round_().div_(64)
    for norm in norms if exact else ():
        norm.weight.div_(norm.running_var.sqrt()).log2_().round_().exp2_()
        norm.running_var.fill_(1 - norm.eps)
        for values in norm.running_mean, norm.bias:
            values.mul_(8).round_().div_(8)
    return network.eval()


def ours(programs: Path, folder: Path) -> tuple[Any, Any]:
    """The front end's float outputs, and the simulator's from 16-bit weights and 32-bit states."""

    def call(program: str, arguments: str) -> Any:
        command = [str(programs / program), *arguments.split(), "--json"]
        return json.loads(subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True).stdout)

    source = "sew-resnet18 --weights w.safetensors --data x.safetensors"
    floats = torch.tensor(call("fxquant", f"evaluate {source} --outputs")["outputs"])
    call("fxquant", f"export {source} --weight-bits 16 --state-bits 32 -o t.json")
    levels = torch.tensor(call("fxsim", "run t.json --outputs")["outputs"]["fc"], dtype=torch.float64)
    scale = torch.tensor(json.loads((folder / "t.json").read_text())["tensors"]["fc"]["scale"])
    return floats, levels.view(SAMPLES, STEPS, -1).mean(1) * scale


def main() -> None:
    torch.set_grad_enabled(False)
    print("| weights and inputs | `fxquant evaluate` | `fxsim run` | between images |\n|---|---|---|---|")
    for exact in False, True:
        torch.manual_seed(1)
        images = torch.nn.functional.interpolate(torch.randn(SAMPLES, 3, 28, 28), size=224, mode="bilinear")
        images = images.mul(8).round().div(8) if exact else images
        network = seeded_network(images, exact)
        expected = run(network, images)
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            save_file({authors_name(k): v for k, v in network.state_dict().items()}, folder / "w.safetensors")
            save_file({"inputs": images}, folder / "x.safetensors")
            found = [*ours(Path(sys.argv[1]).resolve(), folder), expected.roll(1, 0)]
        errors = [float((outputs - expected).norm() / expected.norm()) for outputs in found]
        print(f"| {'rounded' if exact else 'as drawn'} |", *(f"{error:.2g} |" for error in errors))
    sys.exit(int(max(errors[:2]) > TOLERANCE))


if __name__ == "__main__":
    main()
