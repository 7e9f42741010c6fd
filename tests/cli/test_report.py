from pathlib import Path

import pytest

TABLE = "ad,site,n,x,score\na,p,100,30,1\nb,p,50,5,2\na,q,80,8,3\nb,q,70,30,4\nc,q,9,1,5\n"


def page():
    return Path("r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("rank - --trials n --successes x --within site --top 1", "lists 2 of the 5 rows"),
        ("rank - --exposure n --events x --above 0.2 --ranks", "can be called above 0.2,"),
        ("rank - --trials n --successes x --by ad --adjust site", "Rates are adjusted"),
        ("rank - --trials n --successes x --by ad --cluster site", "share a value of “site”"),
        ("rank - --ratings n,x --values 1,2", "true mean rating"),
        ("rank - --rating score --by ad", "on a scale from 1 to 5"),
        ("experiment - --trials n --successes x --arm ad --prior 2,3", "Beta(2, 3) for every arm"),
        ("experiment - --trials n --successes x --arm ad --cluster site", "a value of “site”"),
    ],
)
def test_a_report_needs_no_other_option(confest, options, words):
    run = confest(f"{options} --alpha 0.9 --output r.html", TABLE)
    assert (run.status, run.out) == (0, ""), run.err
    assert words in page()
    assert "90% sure" in page()


def test_only_a_report_is_replaced(rank):
    Path("r.html").write_text("<!DOCTYPE html><p>Mine")
    rank(TABLE, "-o r.html").assert_refused("--force")
    assert page().endswith("Mine")
    assert rank(TABLE, "-o r.html --force").status == 0
    assert rank(TABLE, "-o r.html --alpha 0.8").status == 0
    assert "80% sure" in page()


def test_other_commands_write_no_report(confest):
    confest("bound 10 3 -o r.html").assert_refused("must end in")
