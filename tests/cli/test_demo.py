import re

from confest import __version__


def test_the_bound_picks_better_items_and_agrees_with_scipy(confest):
    run = confest("demo --size 20000")
    by_bound, by_ratio = re.search(
        r"([\d.]+) by the bound, ([\d.]+) by the ratio", run.out
    ).groups()
    assert float(by_bound) > float(by_ratio) + 0.2
    assert float(re.search(r"at most (\S+),", run.out)[1]) < 1e-9
    assert re.search(r"betaincinv +[\d,.]+ ms", run.out)


def test_the_model_finds_the_truth_and_picks_better_ads(confest):
    out = confest("demo --size 100").out
    terms = re.findall(r"(?:coefficient|spread) +(\S+) +(\S+)", out)
    assert len(terms) == 4
    assert all(abs(float(found) - float(truth)) < 0.2 for found, truth in terms)
    model, single, uniform = map(float, re.findall(r"([\d.]+)% with", out))
    assert model > max(single, uniform)


def test_version(confest):
    assert __version__ in confest("--version").out
