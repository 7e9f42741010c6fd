"""The memory of the prior model's sweep, which is in _sweep.h."""

from libc.stdint cimport int32_t

from confest._kernel.arrays cimport NPY_FLOAT64, NPY_INT32, NPY_UINT8, data_of, import_array

import numpy as np

from confest._core import SIMD_PATH, SIMD_PATHS

import_array()


cdef extern from "_sweep.h" nogil:
    enum:
        BLOCK

    ctypedef enum Counts:
        TRIALS
        EXPOSURES

    ctypedef struct Level:
        Py_ssize_t groups
        const int32_t* parents
        double* log_spread
        double* effects
        double* curvature
        double* sums
        double* explained
        double* paths
        double* variances
        double* best
        double* totals

    ctypedef struct Chain:
        Py_ssize_t depth
        Level* levels
        const int32_t* codes
        double* covariance

    ctypedef struct Model:
        Counts counts
        Py_ssize_t rows, width, chain_count
        const double* n
        const double* x
        const double* regressors
        Chain* chains
        double centre
        double* coefficients
        double* log_spread
        double* curvature
        double* log_odds
        double* doubt
        double* scores
        double* weights
        double* information
        double* covariance
        double* step
        double* lines

    ctypedef void (*SweepFunction)(Model*) noexcept nogil
    const SweepFunction* SWEEPS
    void doubts_without(Model* model, const double* weights, double* doubt)


cdef int PATH = SIMD_PATHS.index(SIMD_PATH.split()[0])


cdef class Sweep:
    """Works in place on `coefficients`, `log_spreads` and `effects`."""

    cdef Model model
    cdef list kept
    cdef readonly object log_odds, doubt, scores, weights, curvatures, covariance
    cdef readonly list chain_covariances, variances, absorbed

    def __init__(self, n, x, regressors, chains, coefficients, log_spreads, effects, *, exposures):
        cdef Model* m = &self.model
        width, columns = len(regressors), len(effects)
        self.kept, self.chain_covariances = [chains], []
        self.variances, self.absorbed = [None] * columns, [None] * columns
        self.log_odds, self.doubt, self.scores, self.weights = [np.empty(len(n)) for _ in range(4)]
        self.curvatures, self.covariance = np.zeros(columns + 1), np.empty((width, width))
        m.counts = EXPOSURES if exposures else TRIALS
        m.rows, m.width, m.chain_count, m.centre = len(n), width, len(chains), coefficients[0]
        m.n, m.x, m.regressors = self.keep(n), self.keep(x), self.keep(regressors)
        m.coefficients, m.covariance = self.keep(coefficients), self.keep(self.covariance)
        m.log_spread = self.keep(log_spreads[columns:])
        m.curvature = self.keep(self.curvatures[columns:])
        m.log_odds, m.doubt = self.keep(self.log_odds), self.keep(self.doubt)
        m.scores, m.weights = self.keep(self.scores), self.keep(self.weights)
        m.information = self.zeros((width + 1) * width)
        m.step, m.lines = self.zeros(width), self.zeros((width + 1) * BLOCK)
        m.chains = <Chain*>self.zeros(len(chains) * sizeof(Chain))
        for at, chain in enumerate(chains):
            self.link(&m.chains[at], chain, log_spreads, effects)

    cdef int link(self, Chain* linked, chain, log_spreads, effects) except -1:
        cdef Level* level
        width = self.model.width
        covariance = np.empty((width + 1, width))
        self.chain_covariances.append(covariance[:width])
        linked.depth, linked.covariance = len(chain.columns), self.keep(covariance)
        linked.codes = <int32_t*>data_of(chain.codes, NPY_INT32)
        level = <Level*>self.zeros((linked.depth + 1) * sizeof(Level))
        level.groups = 1
        level.paths = level.variances = level.totals = self.zeros(width + 1)
        linked.levels = level + 1
        for column, parents in zip(chain.columns, chain.parents):
            level += 1
            groups = len(parents)
            paths = np.empty((width + 1, groups))
            self.variances[column], self.absorbed[column] = np.empty(groups), paths[:width]
            level.groups, level.parents = groups, <int32_t*>data_of(parents, NPY_INT32)
            level.log_spread = self.keep(log_spreads[column:])
            level.curvature = self.keep(self.curvatures[column:])
            level.effects, level.paths = self.keep(effects[column]), self.keep(paths)
            level.variances = self.keep(self.variances[column])
            level.sums, level.explained = self.zeros(paths.size), self.zeros(covariance.size)
            level.best, level.totals = self.zeros(groups), self.zeros(groups)
        return 0

    cdef double* keep(self, array) except NULL:
        self.kept.append(array)
        return <double*>data_of(array, NPY_FLOAT64)

    cdef double* zeros(self, size) except NULL:
        return self.keep(np.zeros(size))

    def run(self):
        with nogil:
            SWEEPS[PATH](&self.model)

    def doubt_without(self, weights):
        """The variance of each row's log-odds, once so much weight is taken from it."""
        doubt = np.empty(self.model.rows)
        doubts_without(&self.model, self.keep(weights), self.keep(doubt))
        return doubt


def nested(children, codes, parents):
    """Whether all rows of a child share a code. If so, `parents` is left holding each child's."""
    cdef const int32_t* child = <int32_t*>data_of(children, NPY_INT32)
    cdef const int32_t* code = <int32_t*>data_of(codes, NPY_INT32)
    cdef int32_t* parent = <int32_t*>data_of(parents, NPY_INT32)
    seen_array = np.zeros(len(parents), np.uint8)
    cdef unsigned char* seen = <unsigned char*>data_of(seen_array, NPY_UINT8)
    cdef Py_ssize_t row
    for row in range(len(codes)):
        if seen[child[row]] & (parent[child[row]] != code[row]):
            return False
        seen[child[row]], parent[child[row]] = True, code[row]
    return True
