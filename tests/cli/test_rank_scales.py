"""The command follows the library's rules for a scale that is not listed."""

import pytest


def log(ratings):
    return "k,r\n" + "".join(f"a,{rating}\n" for rating in ratings)


@pytest.mark.parametrize("names", ["5,4,3,2,1", "five,four,three,two,one"])
def test_columns_are_worth_their_numbers(confest, names):
    table = f"k,{names}\nworst,0,0,0,0,50\nbest,50,0,0,0,0\n"
    assert confest(f"rank - --ratings {names}", table).column("k") == ["best", "worst"]


def test_columns_from_good_to_bad_need_values(confest):
    line, table = "rank - --ratings Excellent,Terrible", "k,Excellent,Terrible\nb,0,9\na,9,0\n"
    confest(line, table).assert_refused("give --values")
    assert confest(f"{line} --values 2,1", table).column("k") == ["a", "b"]


@pytest.mark.parametrize("ratings", [[1, 2, 3, 4, 5, 99], [0, 1, 2, 3, 4, 5], [4, 5]])
def test_a_log_in_doubt_needs_values(confest, ratings):
    line = "rank - --rating r --by k"
    confest(line, log(ratings)).assert_refused("column 'r'", "--values 1,2,3,4,5")
    run = confest(f"{line} --values 1,2,3,4,5 --invalid skip", log(ratings))
    assert run.column("count", int) == [min(len(ratings), 5)]


def test_a_level_that_nobody_chose_is_counted(confest):
    assert confest("rank - --rating r --by k", log([1, 2, 4, 5])).column("count_3", int) == [0]
