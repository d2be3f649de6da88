#!/usr/bin/env python3
"""Prints the C source of the table in models.h, for the files that it is given."""

import sys
from pathlib import Path


def main() -> None:
    paths = [Path(name) for name in sys.argv[1:]]
    print('#include "models/models.h"')
    for index, path in enumerate(paths):
        numbers = ",".join(map(str, path.read_bytes()))
        print(f"static const unsigned char text_{index}[] = {{{numbers},0}};")
    print("const CuvBuiltInFile cuv_vmaf_models[] = {")
    for index, path in enumerate(paths):
        print(f'  {{ "{path.stem}", (const char *) text_{index} }},')
    print("  { 0 },\n};")


if __name__ == "__main__":
    main()
