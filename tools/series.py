"""The two expansions of the beta quantile, solved exactly in rationals (see docs/method.md)."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import partial
from math import factorial

from mpmath import bernfrac

# A polynomial in two variables, keyed by exponents. Derivatives are in the first variable.
Polynomial = dict[tuple[int, int], Fraction]
# A power series in a small parameter: the polynomial at each order.
Series = Callable[[int], Polynomial]

ONE: Polynomial = {(0, 0): Fraction(1)}


def total(terms: Iterable[Polynomial]) -> Polynomial:
    result: Polynomial = defaultdict(Fraction)
    for term in terms:
        for powers, value in term.items():
            result[powers] += value
    return {powers: value for powers, value in result.items() if value}


def times(poly: Polynomial, factor: Fraction | int, first: int = 0, second: int = 0) -> Polynomial:
    """Multiply by a monomial."""
    return {(i + first, j + second): factor * value for (i, j), value in poly.items()}


def derivative(poly: Polynomial) -> Polynomial:
    return {(i - 1, j): i * value for (i, j), value in poly.items() if i}


class Unknown:
    """A series that is found an order at a time. Orders not found yet read as zero."""

    def __init__(self) -> None:
        self.terms: list[Polynomial] = [times(ONE, 1, first=1)]

    def __call__(self, order: int) -> Polynomial:
        return self.terms[order] if 0 <= order < len(self.terms) else {}

    def slope(self, order: int) -> Polynomial:
        return derivative(self(order))

    def product(self, left: Series, right: Series) -> Series:
        """The product of two series that depend on this one, remembering its settled orders."""
        settled: dict[int, Polynomial] = {}

        def term(order: int) -> Polynomial:
            if order in settled:
                return settled[order]
            factors = [(left(k), right(order - k)) for k in range(order + 1)]
            result = total(
                times(many, value, *powers)
                for few, many in factors
                for powers, value in few.items()
            )
            if order < len(self.terms):
                settled[order] = result
            return result

        return term

    def extend(
        self, residual: Series, cancel: Callable[..., tuple[Polynomial, Polynomial]]
    ) -> None:
        """Find the next order, cancelling the residual from its highest power down."""
        left, solution = residual(len(self.terms)), []
        while left:
            powers = max(left)
            term, effect = cancel(*powers, left[powers])
            solution.append(term)
            left = total([left, effect])
        self.terms.append(total(solution))


def central_series(orders: int) -> list[Polynomial]:
    """U_k, keyed by the powers (of z, of h). The power of e is k less twice that of h.

    Solves (1 + eU - hU^2)(U'' + zU') = (U + e - 2hU) U'^2.
    """
    u = Unknown()
    square = u.product(u, u)
    left = u.product(
        lambda k: total([u(k - 1), times(square(k - 2), -1, second=1)]) if k else ONE,
        lambda k: total([derivative(u.slope(k)), times(u.slope(k), 1, first=1)]),
    )
    right = u.product(
        lambda k: total([u(k), ONE if k == 1 else {}, times(u(k - 2), -2, second=1)]),
        u.product(u.slope, u.slope),
    )

    def cancel(n: int, j: int, value: Fraction) -> tuple[Polynomial, Polynomial]:
        # The linear part, U'' - zU' - U, takes z^n to n(n - 1) z^(n - 2) - (n + 1) z^n.
        c = value / (n + 1)
        return {(n, j): c}, {(n, j): -value, (n - 2, j): n * (n - 1) * c}

    for _ in range(orders):
        u.extend(lambda k: total([left(k), times(right(k), -1)]), cancel)
    return u.terms


def edge_series(orders: int) -> list[Polynomial]:
    """T_k, keyed by the powers (of g, of m).

    Solves g T T'' - (m - g) T T' + g T'^2 (m - T + m sum_j B_2j / (2j)! (T / N)^2j) = 0.
    """
    t = Unknown()
    even_powers = [t.product(t, t)]
    for _ in range(orders - 1):
        even_powers.append(t.product(even_powers[0], even_powers[-1]))

    def bracket(k: int) -> Polynomial:
        bernoulli = (
            times(even_powers[j - 1](k - j), Fraction(*bernfrac(2 * j)) / factorial(2 * j), 0, 1)
            for j in range(1, k + 1)
        )
        return total([times(ONE, int(k == 0), second=1), times(t(k), -1), *bernoulli])

    def linear(k: int) -> Polynomial:
        slope = partial(times, t.slope(k))
        return total([times(derivative(t.slope(k)), 1, 1), slope(-1, 0, 1), slope(1, 1)])

    first, second = t.product(t, linear), t.product(t.product(t.slope, t.slope), bracket)

    def cancel(power: int, j: int, value: Fraction) -> tuple[Polynomial, Polynomial]:
        # The linear part takes g^n to (n - 1)(n + m) g^n - n g^(n + 1).
        n = power - 1
        c = value / n
        return {(n, j): c}, {(power, j): -value, (n, j): (n - 1) * n * c, (n, j + 1): (n - 1) * c}

    for _ in range(orders):
        t.extend(lambda k: total([first(k), times(second(k), 1, first=1)]), cancel)
    return t.terms
