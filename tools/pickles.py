"""Pickle an object of every public class, beside the values that it gives.

Run it with a release installed: python -m tools.pickles. A fixture stands for what users stored,
so one that exists is never written again.
"""

import json
import pickle

import numpy as np

import confest
from confest import ngram, pmf, rules
from tools.generated import ROOT

FOLDER = ROOT / "tests/compatibility/pickles"

TRIALS, SUCCESSES = [1, 7, 40, 10**6], [0, 7, 13, 31]
COUNTS = {"a": 5, "b": 2, "c": 1, "d": 1, "e": 0}
REFERENCE = {"e": 0.3, "d": 0.25, "c": 0.2, "b": 0.15, "a": 0.1}
SENTENCES = [text.split() for text in ("a b c", "a b", "b c a", "c c d", "a b c d") * 2]
BASKETS = [["tea", "jam"], ["tea", "jam", "bun"], ["egg", "ham"], ["egg", "ham", "bun"]] * 6


def samples():
    """Objects by name, with settings other than the defaults wherever there are any."""
    prior = confest.BetaPrior(0.5, 2.5)
    mined = rules.mine(BASKETS, top=5, by="lift", alpha=0.9)
    return {
        "BetaPrior": prior,
        "LowerBound": confest.LowerBound(0.9, prior),
        "UpperBound": confest.UpperBound(0.95, (2, 3)),
        "MLE": confest.MLE(8),
        "Laplace": confest.Laplace(),
        "PosteriorMean": confest.PosteriorMean(prior),
        "ClopperPearson": confest.ClopperPearson(0.9, "upper"),
        "Wilson": confest.Wilson(0.8, "upper"),
        "Wald": confest.Wald(0.7, "upper"),
        "MaximumLikelihood": pmf.MaximumLikelihood(),
        "AddBeta": pmf.AddBeta(0.5),
        "GoodTuring": pmf.GoodTuring(),
        "MaxEntropy": pmf.MaxEntropy([{"a", "b"}, {"b", "c"}], epsilon=0.01),
        "MLS": pmf.MLS(REFERENCE),
        "MLS-zipf": pmf.MLS(pmf.Zipf(1.5)),
        "MaximumLikelihoodSet": pmf.MaximumLikelihoodSet(list(COUNTS.values())),
        "MaximumLikelihoodSet-labelled": pmf.MaximumLikelihoodSet(COUNTS),
        "Membership": pmf.MaximumLikelihoodSet(COUNTS).check(REFERENCE),
        "NgramModel": ngram.NgramModel(3, "mls", min_count=5).fit(SENTENCES),
        "NgramModel-unfitted": ngram.NgramModel(4, "mls", min_count=2),
        "Transactions": rules.Transactions.from_baskets(BASKETS),
        "Rules": mined,
        "Rule": mined[0],
    }


def behaviour(name, it):
    """What a user can see of the sample of this name, as values that JSON can hold."""
    match name:
        case "BetaPrior":
            seen = [it.a, it.b, it.mean, confest.lower_bound(TRIALS, SUCCESSES, prior=it)]
        case "MaximumLikelihoodSet" | "MaximumLikelihoodSet-labelled":
            seen = [it.counts, it.n, it.k, it.select(), it.bounds(), it.entropy_range()]
        case "Membership":
            seen = [it.inside, it.pair, it.violation]
        case "NgramModel":
            seen = [repr(it), it.vocabulary, it.distribution(["a", "b"]), it.perplexity(SENTENCES)]
        case "NgramModel-unfitted":
            seen = [repr(it), it.fit(SENTENCES).log_likelihoods(SENTENCES)]
        case "Transactions":
            seen = [it.items, it.counts, it.to_sparse().toarray(), list(rules.mine(it, top=5))]
        case "Rules":
            seen = [it.by, it.alpha, list(it)]
        case "Rule":
            seen = it._asdict()
        case _:
            seen = it(COUNTS) if isinstance(it, pmf.PmfEstimator) else it(TRIALS, SUCCESSES)
    return json.loads(json.dumps(seen, default=lambda array: np.asarray(array).tolist()))


def main():
    for name, sample in samples().items():
        path = FOLDER / f"{name}.pickle"
        if not path.exists():
            stored = pickle.dumps(sample, protocol=4)
            values = json.dumps(behaviour(name, sample))
            path.write_bytes(stored)
            path.with_suffix(".json").write_text(values + "\n", encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
