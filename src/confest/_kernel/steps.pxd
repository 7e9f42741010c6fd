from confest._kernel.doubledouble cimport Wide


cdef extern from "steps.h" nogil:
    const double LAST_STEP, REFINABLE_STEP, NEGLIGIBLE, POWER_LAW_LIMIT

    ctypedef struct Steed:
        double term

    double rough_deviate(double log_tail)
    double fitted_remainder(double inverse)
    Wide log_gamma_above_one(double c)
    bint is_near_power_law(double a, double b, double z, double power_x)
    double corrected_power_law(double a, double b, double power_x)
    Wide first_term(double a, Wide gap)
    Steed before_later_terms(double a)
    Steed next_term(Steed last, double n, double a, double b, double x, double y, double gap)
    double step_size(double step, double slope, double gap, double spread)
    double refined_step(double newton, double slope, double gap, double spread, double skew)
    double change_in_x(double x, double y, double growth)
