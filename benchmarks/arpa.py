"""ARPA files on the King James Bible: writing beside Counter, and reading beside KenLM."""

import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import kenlm
import numpy as np

from confest.ngram import NgramModel

from .harness import print_table
from .ngram import bible

REPEATS = 5
# Each job is the imports, and then the part that is timed.
COUNTER = (
    "from collections import Counter",
    """counts = Counter()
for line in open({text!r}, encoding="utf-8"):
    tokens = ["<s>", *line.split(), "</s>"]
    counts.update(zip(*[tokens[i:] for i in range({order})]))""",
)
FIT = (
    "from confest.ngram import NgramModel",
    'NgramModel({order}).fit(map(str.split, open({text!r}, encoding="utf-8"))).to_arpa({arpa!r})',
)
FROM_ARPA = "from confest.ngram import NgramModel", "model = NgramModel.from_arpa({arpa!r})"
KENLM = "import kenlm", "model = kenlm.Model({arpa!r})"
# It leaves at once, so that freeing a Counter is not counted against it. Linux's own count of the
# peak is read, because getrusage would include the parent's.
SCRIPT = """import os, re, time
{0}
peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024
before, start = peak(), time.perf_counter()
{1}
print(time.perf_counter() - start, peak() - before, flush=True)
os._exit(0)"""


def run(*arguments):
    """The wall-clock seconds of a Python process, and the figures that it prints."""
    start = time.perf_counter()
    output = subprocess.check_output([sys.executable, *arguments], stderr=subprocess.DEVNULL)
    return time.perf_counter() - start, *map(float, output.split())


def script(job, **names):
    return "-c", SCRIPT.format(job[0], job[1].format(**names))


def measure(*commands):
    """For each command, the least of its seconds and of each figure that it prints.

    The commands take turns, so that a slow spell of the machine falls on all of them.
    """
    rounds = [[run(*command) for command in commands] for _ in range(REPEATS)]
    return [np.min(runs, axis=0) for runs in zip(*rounds, strict=True)]


def writing_rows(text, folder):
    for order in (3, 5):
        paths = [os.path.join(folder, f"{order}{suffix}") for suffix in (".arpa", ".arpa.gz")]
        command = "-m", "confest", "ngram", "fit", text, "--order", str(order), "--output"
        (counter_process, counter, _), *ours = measure(
            script(COUNTER, text=text, order=order),
            *(script(FIT, text=text, order=order, arpa=path) for path in paths),
            *((*command, path) for path in paths),
        )
        for path, (_, library, _), (process,) in zip(paths, ours[:2], ours[2:], strict=True):
            figures = counter, library, library / counter
            figures += counter_process, process, process / counter_process
            file = f"`{Path(path).name[1:]}`, {os.path.getsize(path) / 1e6:.0f} MB"
            yield order, file, *(f"{figure:.2f}" for figure in figures)


def reading_rows(folder):
    for order in (3, 5):
        arpa = os.path.join(folder, f"{order}.arpa")
        ngrams = Path(arpa).read_bytes().count(b"\n-")
        (_, ours, our_bytes), (_, theirs, their_bytes) = measure(
            script(FROM_ARPA, arpa=arpa), script(KENLM, arpa=arpa)
        )
        yield (
            order,
            f"{ngrams:,}",
            *(f"{figure:.2f}" for figure in (theirs, ours, ours / theirs)),
            *(f"{size / ngrams:.0f}" for size in (their_bytes, our_bytes)),
        )


def agreement_rows(train, test, folder):
    arpa = os.path.join(folder, "agreement.arpa")
    config = kenlm.Config()
    config.show_progress, config.arpa_complain = False, kenlm.ARPALoadComplain.NONE
    for order in (2, 3, 5):
        model = NgramModel(order).fit(train)
        model.to_arpa(arpa)
        peer = kenlm.Model(arpa, config)
        log10s = [sum(score[0] for score in peer.full_scores(" ".join(verse))) for verse in test]
        ours = model.log_likelihoods(test) / math.log(10)
        perplexities = (
            model.perplexity(test),
            10 ** (-sum(log10s) / sum(len(verse) + 1 for verse in test)),
            NgramModel.from_arpa(arpa).perplexity(test),
        )
        gap = abs(log10s / ours - 1).max()
        yield order, *(f"{value:.5f}" for value in perplexities), f"{gap:.1e}"


def main():
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    train, test = bible()
    with tempfile.TemporaryDirectory() as folder:
        text = os.path.join(folder, "bible.txt")
        Path(text).write_text("".join(" ".join(verse) + "\n" for verse in train), "utf-8")
        header = ["Order", "File", "`Counter`, s", "Library, s", "Ratio"]
        header += ["`Counter` process, s", "Command, s", "Ratio"]
        print_table(header, writing_rows(text, folder))
        header = ["Order", "N-grams", "`kenlm`, s", "`from_arpa`, s", "Ratio"]
        print_table([*header, "`kenlm`, bytes", "`from_arpa`, bytes"], reading_rows(folder))
        header = ["Order", "The model", "Its file in `kenlm`", "Its file in `from_arpa`"]
        print_table([*header, "Largest gap"], agreement_rows(train, test, folder))


if __name__ == "__main__":
    main()
