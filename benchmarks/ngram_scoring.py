"""Scoring the Bible's verses beside the `kenlm` module, which reads the same model as ARPA."""

import math
import shutil
import tempfile
from pathlib import Path

import numpy as np

from confest.ngram import NgramModel

from .harness import best_seconds, print_table
from .ngram import bible

ROUNDS = 15


def row(model, peer, label, verses):
    lines = [" ".join(verse) for verse in verses]
    jobs = [
        lambda: [peer.score(line) for line in lines],
        lambda: model.log_likelihoods(lines, split=True),
        lambda: [model.log_likelihoods([line], split=True) for line in lines],
        lambda: model.log_likelihoods(map(str.split, lines)),
    ]
    np.testing.assert_allclose(jobs[1]() / math.log(10), jobs[0](), rtol=1e-5)
    # The jobs take turns, so that a slow moment of the machine falls on all of them.
    theirs, *ours = np.min([[best_seconds(job, 1) for job in jobs] for _ in range(ROUNDS)], axis=0)
    scale = 1e9 / sum(len(verse) + 1 for verse in verses)
    cells = (f"{seconds * scale:.0f} ({theirs / seconds:.2f})" for seconds in ours)
    return model.order, label, f"{theirs * scale:.0f}", *cells


def rows(kenlm, path):
    train, test = bible()
    config = kenlm.Config()
    config.show_progress = False
    for order in (2, 3, 5):
        model = NgramModel(order).fit(train)
        model.to_arpa(path)
        peer = kenlm.Model(str(path), config)
        yield row(model, peer, "Held out", test)
        yield row(model, peer, "Trained on", train[::3])


def main():
    if not shutil.which("bible"):
        print("Skipped: the text comes from the `bible` command, in Debian's package bible-kjv.")
        return
    import kenlm

    header = ["Order", "Verses", "`kenlm`", "`split=True`", "The same, a call each"]
    with tempfile.TemporaryDirectory() as folder:
        print_table([*header, "Split in Python"], rows(kenlm, Path(folder, "bible.arpa")))


if __name__ == "__main__":
    main()
