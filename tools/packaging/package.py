# SPDX-License-Identifier: GPL-2.0-or-later
"""./dev package: the Debian packages, or a tarball for each kernel that is named."""

import argparse
import os
from pathlib import Path

from tools.building import product
from tools.common.host import DevError, entry_point

from .debs import build_debs
from .kernel_tree import read_kernel_tree, require_dwarf
from .tarball import build_tarball


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "./dev package", description="Build the Debian packages, or with --kernel a tarball for "
        "an ARM, arm64 or riscv64 device. Prints the files' paths.")
    parser.add_argument("-o", "--output", type=Path, default=product.BUILD / "packages",
                        metavar="DIR", help="where the files go (default: build/packages)")
    parser.add_argument("-r", "--kernel", action="append", type=Path, default=[], metavar="DIR",
                        help="make a tarball for the kernel that was built here; may be repeated")
    parser.add_argument("--cross-compile", metavar="PREFIX",
                        help="build the module with these tools, not Debian's")
    index = parser.add_mutually_exclusive_group()
    index.add_argument("--index", type=Path, metavar="FILE", help="pack this index of the kernel")
    index.add_argument("--no-index", action="store_true", help="pack no index")
    options = parser.parse_args()
    if not options.kernel and (options.cross_compile or options.index or options.no_index):
        parser.error("--cross-compile, --index and --no-index are for a tarball: give --kernel")
    if len(options.kernel) > 1 and options.index:
        parser.error("an index is of one kernel: give one --kernel")
    return options


def main() -> int:
    options = parse_options()
    trees = [read_kernel_tree(path) for path in options.kernel]
    if len({(tree.architecture, tree.release) for tree in trees}) < len(trees):
        raise DevError("two of the kernels have one release, and so would their tarballs' names; "
                       "package each with an --output of its own")
    if not options.index and not options.no_index:
        for tree in trees:
            require_dwarf(tree)
    try:
        options.output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise DevError(f"cannot make {options.output}: {error.strerror}") from error
    if not os.access(options.output, os.W_OK):
        raise DevError(f"cannot write in {options.output}; give another --output")
    index = options.index or not options.no_index
    tarballs = [build_tarball(tree, options.cross_compile, index, options.output) for tree in trees]
    print(*tarballs or build_debs(options.output), sep="\n")
    return 0


if __name__ == "__main__":
    entry_point(main)
