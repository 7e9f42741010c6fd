"""Run each compiled part of an installed confest that has no extras, as a user would."""

import sys
import sysconfig
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

import numpy as np

import confest

confest.show_config()
assert Path(confest.__file__).is_relative_to(sysconfig.get_path("platlib"))
assert files("confest").joinpath("py.typed").is_file()
assert files("confest").joinpath("_core.pyi").is_file()
assert files("confest").joinpath("report/templates/page.html").is_file()
assert not any(map(find_spec, ["pandas", "matplotlib", "click"])), "the environment is not clean"

rng = np.random.default_rng(0)
n = rng.integers(1, 10**5, 10**6)
x = rng.integers(0, n + 1)
bounds = confest.lower_bound(n, x, 0.99)

assert confest.MaximumLikelihoodSet([3, 1, 0]).contains(confest.pmf.MLS()([3, 1, 0]))
sentences = [["a", "b", "c"], ["a", "b"], ["b", "c"]] * 10
assert 1 < confest.ngram.NgramModel(2, "mls").fit(sentences).perplexity(sentences) < 5
assert len(confest.rules.mine([["a", "b"], ["a", "b"], ["c", "d"]] * 10, top=2)) == 2

loaded = {"pandas", "matplotlib", "scipy.stats"} & set(sys.modules)
assert not loaded, f"the core loaded {loaded}"

from scipy.special import betaincinv  # noqa: E402

np.testing.assert_allclose(bounds[::100], betaincinv(x[::100] + 1, (n - x)[::100] + 1, 0.01), 1e-9)
