"""Unpacks the headers of Linux that the drivers include, for the linter."""

import sys
from pathlib import Path

from .images import write_stubs
from .sources import XZ_CONFIG, extract

tree = Path(sys.argv[1])
if not (tree / "xz_config.h").exists():
    extract("/usr/src/linux-source-*.tar.xz", tree, "*/include/crypto",
            "*/include/linux/z*.h", "*/include/linux/xz.h")
    write_stubs(tree / "include")
    (tree / "xz.h").write_text('#include "include/linux/xz.h"\n')
    (tree / "xz_config.h").write_text(XZ_CONFIG)
