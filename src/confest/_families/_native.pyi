from confest._inputs.numbers import Floats

def solve(
    quantiles: bool,
    rows: Floats,
    heights: Floats,
    depths: Floats,
    nodes: Floats,
    weights: Floats,
    memo: Floats,
    out: Floats,
) -> None: ...
