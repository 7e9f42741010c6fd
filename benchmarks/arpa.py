"""ARPA files on the King James Bible: writing beside Counter, and reading beside KenLM."""

import itertools
import math
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import kenlm
import numpy as np

from confest.ngram import NgramModel

from .harness import print_table
from .ngram import bible, resized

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
FROM_ARPA = (
    "from confest.ngram import NgramModel",
    """model = NgramModel.from_arpa({arpa!r})
model.log_likelihoods(open({text!r}, encoding="utf-8"), split=True)""",
)
KENLM = "import kenlm", 'sum(map(kenlm.Model({arpa!r}).score, open({text!r}, encoding="utf-8")))'
# It leaves at once, so that freeing a Counter is not counted against it. Linux's own count of the
# peak is read, because getrusage would include the parent's.
SCRIPT = """import os, re, time
{0}
peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024
before, start = peak(), time.{clock}()
{1}
print(time.{clock}() - start, peak() - before, flush=True)
os._exit(0)"""


def run(*arguments):
    """The wall-clock seconds of a Python process, and the figures that it prints."""
    start = time.perf_counter()
    output = subprocess.check_output([sys.executable, *arguments], stderr=subprocess.DEVNULL)
    return time.perf_counter() - start, *map(float, output.split())


def script(job, clock="perf_counter", **names):
    return "-c", SCRIPT.format(job[0], job[1].format(**names), clock=clock)


def measure(*commands, repeats=5):
    """For each command, the least of its seconds and of each figure that it prints.

    The commands take turns, so that a slow spell of the machine falls on all of them.
    """
    rounds = [[run(*command) for command in commands] for _ in range(repeats)]
    return [np.min(runs, axis=0) for runs in zip(*rounds, strict=True)]


def write_verses(path, verses):
    Path(path).write_text("".join(" ".join(verse) + "\n" for verse in verses), "utf-8")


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


def rewrite(arpa, change):
    """Apply `change` to the list of lines of each section of a file that confest wrote."""
    _, *sections, _ = Path(arpa).read_bytes().split(b"\n\n")
    for i, section in enumerate(sections):
        title, *lines = section.split(b"\n")
        sections[i] = b"\n".join([title, *change(lines), b"\n"])
    counts = [b"ngram %d=%d\n" % (n, s.count(b"\n") - 2) for n, s in enumerate(sections, 1)]
    with open(arpa, "wb") as file:
        file.writelines([b"\\data\\\n", *counts, b"\n", *sections, b"\\end\\\n"])


def by_suffix(verses):
    """As lmplz sorts: from the last word back, with words ranked by their first use."""
    words = dict.fromkeys(itertools.chain(["<unk>", "<s>", "</s>"], *verses))
    ranks = {word.encode(): rank.to_bytes(4) for rank, word in enumerate(words)}
    return lambda lines: sorted(
        lines, key=lambda line: b"".join(map(ranks.get, line.split(b"\t")[1].split()[::-1]))
    )


def with_gaps():
    """Drop a tenth of the n-grams, and all that extend them. As in SRILM, suffixes go missing."""
    rng, dropped = random.Random(0), set()

    def change(lines):
        for line in lines:
            ngram = line.split(b"\t")[1]
            prefix = ngram.rpartition(b" ")[0]
            if prefix and (prefix in dropped or rng.random() < 0.1):
                dropped.add(ngram)
            else:
                yield line

    return change


def reading_rows(train, test, folder):
    arpa, text = os.path.join(folder, "read.arpa"), os.path.join(folder, "test.txt")
    for tokens, tenths, order, prune, changes in [
        ("0.8 million", 10, 3, None, ["lmplz"]),
        ("0.8 million", 10, 5, None, ["lmplz"]),
        ("10 million", 120, 5, None, ["confest", "lmplz"]),
        ("10 million, pruned", 120, 5, (0, 1), ["lmplz"]),
        ("10 million, pruned", 120, 5, (0, 1), ["gaps"]),
    ]:
        verses = resized(train, tenths)
        NgramModel(order, prune=prune).fit(verses).to_arpa(arpa)
        write_verses(text, resized(test, tenths))
        for lines in changes:
            if lines != "confest":
                rewrite(arpa, with_gaps() if lines == "gaps" else by_suffix(verses))
            with open(arpa, "rb") as file:
                ngrams = sum(map(int, re.findall(rb"ngram \d+=(\d+)", file.read(200))))
            (_, ours, our_bytes), (_, theirs, their_bytes) = measure(
                script(FROM_ARPA, "process_time", arpa=arpa, text=text),
                script(KENLM, "process_time", arpa=arpa, text=text),
                repeats=3,
            )
            yield (
                *(tokens, order, lines, f"{ngrams:,}"),
                *(f"{figure:.2f}" for figure in (theirs, ours, ours / theirs)),
                *(f"{size / ngrams:.0f}" for size in (their_bytes, our_bytes)),
                f"{our_bytes / their_bytes:.2f}",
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
        write_verses(text, train)
        header = ["Order", "File", "`Counter`, s", "Library, s", "Ratio"]
        header += ["`Counter` process, s", "Command, s", "Ratio"]
        print_table(header, writing_rows(text, folder))
        header = ["Tokens", "Order", "Lines", "N-grams", "`kenlm`, s", "confest, s", "Ratio"]
        header += ["`kenlm`, bytes", "confest, bytes", "Ratio"]
        print_table(header, reading_rows(train, test, folder))
        header = ["Order", "The model", "Its file in `kenlm`", "Its file in `from_arpa`"]
        print_table([*header, "Largest gap"], agreement_rows(train, test, folder))


if __name__ == "__main__":
    main()
