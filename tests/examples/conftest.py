import sys
from pathlib import Path

sys.path[:0] = [
    str(Path(__file__).parents[2] / "examples" / name) for name in ("cluster", "detect")
]
