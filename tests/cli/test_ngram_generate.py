import pytest
from click import testing

from confest.cli._commands.ngram import generating
from confest.ngram import NgramModel


@pytest.fixture(autouse=True)
def model(confest):
    fitted = NgramModel(2).fit([["the", "red", "fox"], ["the", "café", "hen"]])
    fitted.save("m")
    return fitted


@pytest.mark.parametrize("batch_tokens", [1, 7000, 1 << 20])
def test_sentences_are_the_librarys_in_batches_of_any_size(
    confest, model, monkeypatch, batch_tokens
):
    monkeypatch.setattr(generating, "_BATCH_TOKENS", batch_tokens)
    run = confest("ngram generate m --count 300 --seed 4")
    assert run.out.splitlines() == list(map(" ".join, model.generate(300, 4)))
    assert not run.err


def test_runs_without_a_seed_differ(confest):
    assert confest("ngram generate m --count 99").out != confest("ngram generate m --count 99").out


def test_an_arpa_model_with_sentences_cut_short(confest, model):
    model.to_arpa("m.arpa.gz")
    expected = NgramModel.from_arpa("m.arpa.gz").generate(10, 1, max_length=2)
    run = confest("ngram generate m.arpa.gz --seed 1 --max-length 2")
    assert run.out.splitlines() == list(map(" ".join, expected))
    assert f"{sum(len(words) == 2 for words in expected)} sentence(s) reached" in run.err


@pytest.mark.parametrize("name", ["c", "c.arpa"])
@pytest.mark.parametrize("flag", ["", "--characters"])
def test_a_model_of_characters_knows_it(confest, name, flag):
    confest(f"ngram fit --order 10 -o {name} --characters", "a <space>\n" * 1000)
    run = confest(f"ngram generate {name} --count 2 --seed 0 {flag}")
    assert (run.out, run.err) == ("a <space>\n" * 2, "")
    confest("ngram generate m --characters").assert_refused("of words; leave out --characters")


@pytest.mark.parametrize(("terminal", "escape"), [(False, "\x1b"), (True, r"\x1b")])
def test_odd_tokens_keep_to_their_line(confest, monkeypatch, terminal, escape):
    NgramModel(2).fit([["\x1b]0;", "a\r\nb", "\udc80"]] * 1000).save("odd")
    monkeypatch.setattr(testing._NamedTextIOWrapper, "isatty", lambda self: terminal)
    run = confest("ngram generate odd --count 1 --seed 0")
    assert run.out == escape + r"]0; a\r\nb \udc80" + "\n"


@pytest.mark.parametrize(
    "option", ["--count -1", "--seed -1", "--max-length 0", f"--max-length {10**30}"]
)
def test_bad_options(confest, option):
    confest(f"ngram generate m {option}").assert_refused(option.split()[0])
