"""Runs SCALE-Sim without trace files, which its own command line always writes.

usage: run_scalesim.py CONFIG TOPOLOGY LAYOUT FOLDER
"""

import sys

from scalesim.scale_sim import scalesim

if __name__ == "__main__":
    config, topology, layout, folder = sys.argv[1:]
    scalesim(
        save_disk_space=True,
        verbose=False,
        config=config,
        topology=topology,
        layout=layout,
        input_type_gemm=True,
    ).run_scale(top_path=folder)
