"""Rebuild the packaged recognition statistics.

python data/render_and_track.py DATA build/tracked
python data/population.py DATA build/tracked
"""

import argparse
from pathlib import Path

from corpus import examples

from gaitscope.recognition.population import PACKAGED
from gaitscope.recognition.training import train


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds mocap/")
    parser.add_argument("tracked", type=Path, help="what render_and_track.py wrote")
    parser.add_argument("-o", "--output", type=Path, default=PACKAGED)
    parser.add_argument("--without", nargs="+", default=[], metavar="PERSON")
    options = parser.parse_args()

    kept = [example for example in examples(options.data, options.tracked) if example.person not in options.without]
    population = train(kept)
    population.save(options.output)
    tracked = sum(example.true_style is not None for example in kept)
    print(f"{len({example.person for example in kept})} people, {len(kept) - tracked} recordings, {tracked} tracked")


if __name__ == "__main__":
    main()
