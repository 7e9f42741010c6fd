"""The dual of a maximum entropy problem, and its solution.

With features F and p ~ exp(weights @ F), all three forms minimise

    log Z(weights) - weights @ targets + epsilon @ |weights| + ridge @ weights ** 2.

No value of it is below the entropy of a feasible pmf, so a negative one proves there is none.

L-BFGS-B comes first. It crawls where features depend on each other and epsilon is small, since
the dual is then nearly flat between its kinks, and Newton's method takes over.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import Bounds, OptimizeResult, linprog, minimize
from scipy.special import logsumexp, softmax

from confest._inputs.numbers import Floats
from confest.pmf._newton import newton_path, step_work

# Errors in the marginals, as fractions of each feature's largest magnitude.
_AIM = 1e-13
_ACCEPTABLE = 1e-9
_ROUNDS = 60
_ITERATIONS_A_ROUND = 200
_STALLS_BEFORE_NEWTON = 2
# Newton's method takes about 100 steps. It cuts in early if they are quick, and otherwise is the
# last resort, up to about a second a step.
_QUICK_STEP = 2e6
_SLOWEST_STEP = 3e8
_NAMED_FEATURES = 10


class Dual:
    """One problem. `numbers` are the features' positions in the user's list, for messages."""

    def __init__(
        self,
        features: sparse.csr_array,
        targets: Floats,
        epsilon: Floats,
        ridge: Floats,
        numbers: NDArray[np.intp],
    ) -> None:
        size = abs(features).max(axis=1).toarray().ravel()
        size[size == 0] = 1
        self.features = sparse.csr_array(sparse.diags_array(1 / size) @ features)
        self.transposed = self.features.T.tocsr()
        self.squared = self.features.power(2)
        self.targets, self.epsilon = targets / size, epsilon / size
        self.ridge = ridge / size / size
        self.numbers = numbers

    def solve(self) -> Floats:
        """The optimal pmf, or a ValueError if the constraints conflict."""
        weights = np.zeros(self.targets.size)
        best, least_error = np.empty(0), np.inf
        stalls, work = 0, step_work(self.features)
        for _ in range(_ROUNDS):
            scores = self.transposed @ weights
            p = softmax(scores)
            error = self._error(weights, p)
            stalled = error > least_error / 2
            if error < least_error:
                best, least_error = p, error
            if error <= _AIM or (stalled and least_error <= _ACCEPTABLE):
                break
            log_z = float(logsumexp(scores))
            value = log_z - weights @ self.targets + self.epsilon @ np.abs(weights)
            value += self.ridge @ weights**2
            if value < -1 and not self.ridge.any():
                break
            stalls += stalled
            if stalled and stalls == _STALLS_BEFORE_NEWTON and work <= _QUICK_STEP:
                found = self._solve_by_newton()
                if found is not None:
                    return found
            weights = self._improve(weights, scores - log_z, value, error)
        if least_error > _ACCEPTABLE:
            self._report_conflict()
            found = self._solve_by_newton() if _QUICK_STEP < work <= _SLOWEST_STEP else None
            if found is not None:
                return found
            raise RuntimeError(
                f"the optimiser stopped with a marginal {least_error:.2g} from its goal; "
                "a larger epsilon or penalty makes the problem easier"
            )
        return best

    def _solve_by_newton(self) -> Floats | None:
        best, least_error = None, _ACCEPTABLE
        for weights in newton_path(self.features, self.targets, self.epsilon, self.ridge):
            p = softmax(self.transposed @ weights)
            error = self._error(weights, p)
            if error <= least_error:
                best, least_error = p, error
            if error <= _AIM:
                break
        return best

    def _error(self, weights: Floats, p: Floats) -> float:
        """The longest move of a proximal gradient step. No marginal misses by more."""
        slope = self.features @ p - self.targets + 2 * self.ridge * weights
        return float(np.abs(slope - np.clip(slope - weights, -self.epsilon, self.epsilon)).max())

    def _improve(self, weights: Floats, log_p: Floats, value: float, error: float) -> Floats:
        """Run the optimiser on the change in the dual, which keeps digits that its value loses."""
        p = np.exp(log_p)
        means = self.features @ p
        variances = np.maximum(self.squared @ p - means**2, 0)
        # Steps are in units of curvature. Where there is none yet, the error limits the step.
        unit = 1 / np.sqrt(variances + 2 * self.ridge + np.maximum(abs(means - self.targets), _AIM))
        # |weight| is smooth as a sum of a positive and a negative part, each bounded by 0.
        split = np.flatnonzero(self.epsilon)
        owner = np.concatenate([np.arange(weights.size), split])
        sign = np.concatenate([np.ones(weights.size), -np.ones(split.size)])
        bounded = self.epsilon[owner] > 0
        parts = np.where(bounded, np.maximum(sign * weights[owner], 0), weights[owner])
        unit, cost = unit[owner], self.epsilon[owner]

        def change(steps: Floats) -> tuple[float, Floats]:
            moves = steps * unit
            step = np.bincount(owner, sign * moves)
            shifts = self.transposed @ step - step @ means
            if shifts.max() < 30:
                log_z = np.log1p(p @ np.expm1(shifts))
            else:
                log_z = logsumexp(log_p + shifts)
            linear = means - self.targets + self.ridge * (2 * weights + step)
            slope = self.features @ np.exp(log_p + shifts - log_z) - self.targets
            slope += 2 * self.ridge * (weights + step)
            return log_z + step @ linear + cost @ moves, (sign * slope[owner] + cost) * unit

        def stop_if_infeasible(intermediate_result: OptimizeResult) -> None:
            if value + intermediate_result.fun < -1 and not self.ridge.any():
                raise StopIteration

        lowest = np.where(bounded, -parts / unit, -np.inf)
        options: Any = {"maxiter": _ITERATIONS_A_ROUND, "maxcor": 20, "ftol": 0}
        options["gtol"] = max(error * 1e-7, _AIM / 2) * unit.min()
        steps = minimize(
            change,
            np.zeros(owner.size),
            method="L-BFGS-B",
            jac=True,
            bounds=Bounds(lowest, np.inf) if split.size else None,
            callback=stop_if_infeasible,
            options=options,
        ).x
        parts = np.where(steps <= lowest, 0, parts + steps * unit)
        return np.asarray(np.bincount(owner, sign * parts), dtype=np.float64)

    def _report_conflict(self) -> None:
        """Raise if the least possible worst miss of the enforced marginals is above 0."""
        enforced = np.flatnonzero(self.ridge == 0)
        if not enforced.size:
            return
        features, k = self.features[enforced], self.features.shape[1]
        targets, epsilon = self.targets[enforced], self.epsilon[enforced]
        miss = sparse.csr_array(-np.ones((2 * enforced.size, 1)))
        inequalities: Any = sparse.hstack([sparse.vstack([features, -features]), miss])
        result: Any = linprog(
            np.append(np.zeros(k), 1),
            A_ub=inequalities,
            b_ub=np.concatenate([epsilon + targets, epsilon - targets]),
            A_eq=np.append(np.ones(k), 0)[None],
            b_eq=[1],
            options={"primal_feasibility_tolerance": 1e-10},
        )
        if result.status == 0 and result.x[-1] > _AIM:
            binding = np.abs(result.ineqlin.marginals).reshape(2, -1).sum(axis=0) > 0
            numbers = self.numbers[enforced[binding]]
            named = ", ".join(map(str, numbers[:_NAMED_FEATURES]))
            raise ValueError(
                "the constraints are infeasible: no pmf meets the targets of "
                f"feature{'s' * (numbers.size > 1)} {named}"
                f"{' and others' * (numbers.size > _NAMED_FEATURES)}; "
                "change them, raise epsilon or use a penalty"
            )
