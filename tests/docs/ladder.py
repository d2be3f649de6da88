"""Scores a ladder of the sample clip, and puts the table and the plot into docs/scoring.md."""

import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs/scoring.md"
RUNGS = {720: "900k", 480: "400k", 270: "150k"}
EXAMPLE = re.compile(r"(?<=```console\n\$ cudavision )(.*)\n[^`]*")


def main() -> None:
    page = PAGE.read_text()
    [words] = EXAMPLE.findall(page)
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(ROOT / "media/cockatoo.mp4", Path(folder, "source.mp4"))
        for height, rate in RUNGS.items():
            settings = f"-vf scale=-2:{height} -c:v libx264 -preset veryfast -threads 1 -b:v {rate}"
            encode = f"ffmpeg -v error -i source.mp4 -an {settings} {height}p.mp4"
            subprocess.run(encode.split(), cwd=folder, check=True)
        command = sys.executable, "-m", "cudavision", *shlex.split(words)
        table = subprocess.check_output(command, cwd=folder, text=True)
        shutil.copy(Path(folder, "ladder.png"), ROOT / "docs/pictures")
    PAGE.write_text(EXAMPLE.sub(lambda match: f"{words}\n{table}", page))


if __name__ == "__main__":
    main()
