"""`confest ngram score --field` on a corpus, beside a Python loop with json and kenlm.

Every job is a whole process, which loads the model, scores each document and writes it out.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow.json
import pyarrow.parquet as pq

from confest.ngram import NgramModel

from .harness import print_table
from .ngram import bible

REPEATS = 3
TOKENS = 10_000_000
LOOP = """import json, sys, kenlm
model = kenlm.Model("model.arpa")
for line in open("in.jsonl", encoding="utf-8"):
    record, log, tokens = json.loads(line), 0.0, 0
    for sentence in record["text"].split("\\n"):
        if words := len(sentence.split()):
            log += model.score(sentence)
            tokens += words + 1
    record.update(log10_prob=log, tokens=tokens, perplexity=10 ** (-log / tokens))
    sys.stdout.write(json.dumps(record) + "\\n")"""
# A small parent, since a child's peak memory starts at that of the process that made it.
MEASURED = """import resource, subprocess, sys
subprocess.run(sys.argv[2:], stdout=open(sys.argv[1], "wb"), stderr=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e6)"""
SCORE = "-m", "confest", "ngram", "score", "model.arpa", "--field", "text"
JOBS = {
    "loop.jsonl": ("-c", LOOP),
    "ours.jsonl": (*SCORE, "in.jsonl"),
    "nothing": (*SCORE, "in.parquet", "--output", "out.parquet"),
}


def write_corpus(folder, verses, lines, tokens):
    """Documents of this many verses, drawn at random, with an id and a nested field."""
    rng = np.random.default_rng(0)
    texts = np.array([" ".join(verse) for verse in verses], object)
    count = int(tokens / lines / np.mean([len(verse) + 1 for verse in verses]))
    with open(folder / "in.jsonl", "w", encoding="utf-8") as file:
        for at in range(count):
            text = "\n".join(texts[rng.integers(len(texts), size=lines)])
            record = {"id": at, "text": text, "meta": {"url": f"https://example.com/{at}"}}
            file.write(json.dumps(record) + "\n")
    pq.write_table(pyarrow.json.read_json(folder / "in.jsonl"), folder / "in.parquet")
    return count


def run(folder, output, arguments):
    """The processor's seconds, over all threads, and the peak in megabytes."""
    command = [sys.executable, "-c", MEASURED, output, sys.executable, *arguments]
    return list(map(float, subprocess.check_output(command, cwd=folder).split()))


def perplexities(path):
    with open(path, encoding="utf-8") as file:
        return [json.loads(line)["perplexity"] for line in file]


def rows(folder, verses):
    for lines, tokens in (1, TOKENS), (20, TOKENS), (20, 4 * TOKENS):
        count = write_corpus(folder, verses, lines, tokens)
        rounds = [[run(folder, *job) for job in JOBS.items()] for _ in range(REPEATS)]
        seconds, peaks = np.min(rounds, axis=0).T
        ours, theirs = perplexities(folder / "ours.jsonl"), perplexities(folder / "loop.jsonl")
        np.testing.assert_allclose(ours, theirs, rtol=1e-4)  # kenlm adds up in single precision
        size = (folder / "in.jsonl").stat().st_size / 1e6
        cells = (
            f"{each:.1f} s ({size / each:.0f} MB/s), {peak:.0f} MB"
            for each, peak in zip(seconds, peaks, strict=True)
        )
        yield f"{count:,} of {lines} line(s), {size:.0f} MB", *cells


def main():
    train, test = bible()
    with tempfile.TemporaryDirectory() as name:
        NgramModel(5, prune=(0, 0, 1)).fit(train).to_arpa(Path(name, "model.arpa"))
        header = ["Documents", "`json` and `kenlm`", "confest, JSON Lines", "confest, Parquet"]
        print_table(header, rows(Path(name), test))


if __name__ == "__main__":
    main()
