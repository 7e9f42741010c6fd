import pytest
from matplotlib.image import imread

from examples import tutorial_picture

PAGE = """
>>> from matplotlib.figure import Figure
>>> figure = Figure(figsize=(2, 1))
>>> 1 + 1
2
"""


def test_it_saves_the_pages_figure(tmp_path):
    (tmp_path / "page.md").write_text(PAGE)
    tutorial_picture.main([str(tmp_path / "page.md"), str(tmp_path / "page.png")])
    assert imread(tmp_path / "page.png").shape[:2] == (110, 220)


@pytest.mark.parametrize(
    ("text", "cause"), [(PAGE.replace("1 + 1", "1 + 2"), "do not give"), ("Words", "draws nothing")]
)
def test_a_stale_or_empty_page_gives_no_picture(tmp_path, text, cause):
    (tmp_path / "page.md").write_text(text)
    with pytest.raises(ValueError, match=cause):
        tutorial_picture.draw(tmp_path / "page.md")
