"""Branch and bound for the best rules, in parts that `_native.pyx` compiles as one.

Items are numbered by rank, commonest first. An antecedent grows only by commoner items, so each
is met once, and the baskets that hold it shrink as fast as they can. Rules that are kept hold
labels instead, which are the items' positions in label order.

`walk` is the search, and `pruning` its reasons to turn back, which `scores` and `excess` prove.
Each step is `counting` an item's partners and then `projection` onto those that matter, as rows,
which are read in `batches`, or as `columns` of bits. `team` is what threads share: the `leaders`,
and the `partners` of each item.

No part touches a Python object, so none needs the GIL.
"""
