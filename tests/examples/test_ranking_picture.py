import numpy as np
from matplotlib.image import imread

import confest
from examples import ranking_picture as picture


def test_the_picture_is_typical_of_its_data():
    def true_rate_of_the_best(products, estimator):
        best = confest.rank(products, "reviews", "positive", estimator=estimator, top=picture.SHOWN)
        return best["true_rate"].mean()

    observed, bound = np.transpose(
        [
            [true_rate_of_the_best(products, estimator) for estimator in picture.RANKINGS.values()]
            for products in map(picture.generate_reviews, range(20))
        ]
    )
    gain = bound - observed
    assert gain.min() > 0
    assert abs(gain[picture.SEED] - gain.mean()) < gain.std() / 2


def test_the_command(tmp_path):
    picture.main([str(tmp_path / "ranking.png")])
    assert imread(tmp_path / "ranking.png").std() > 0
