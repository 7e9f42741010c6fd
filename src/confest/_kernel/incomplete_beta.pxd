from confest._kernel.doubledouble cimport Wide


cdef struct Point:  # a number in [0, 1] and its complement
    Wide x
    Wide y


cdef struct Equation:  # I_x(a, b) = p, for p <= 1/2
    double a
    double b
    double p
    Wide log_p
    Wide log_beta
    Wide log_scaled_beta  # log(b B(a, b)); set only when b < 1


cdef struct Residual:
    double value  # log(I_x / p)
    double slope  # its derivative in logit x


cdef Residual residual(const Equation* equation, Point point) noexcept nogil
