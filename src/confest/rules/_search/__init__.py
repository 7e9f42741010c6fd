"""Branch and bound for the best rules, in parts that `_native.pyx` compiles as one.

Items are numbered by rank, commonest first. An antecedent grows only by commoner items, so each
is met once, and the baskets that hold it shrink as fast as they can. Rules that are kept hold
labels instead, which are the items' positions in label order.

No part touches a Python object, so none needs the GIL.
"""
