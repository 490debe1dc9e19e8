#pragma once

// The linear solver of CVODES's Newton iteration. Every derivative obeys a linear equation with the
// states' own Jacobian, so one factorisation of I - gamma J serves all lanes at once: the
// simultaneous corrector of Maly and Petzold.

#include <jeffreys/model/detail/ode/cvodes_vector.hpp>
#include <jeffreys/model/detail/ode/system.hpp>

#include <sundials/sundials_dense.h>
#include <sundials/sundials_linearsolver.h>
#include <sunmatrix/sunmatrix_dense.h>

#include <vector>

namespace jeffreys::detail {

class lane_solver {
public:
    explicit lane_solver(const ode_system& system)
        : system_(system), swaps_(system.states), order_(system.states), inverses_(system.states),
          starts_(2 * system.states + 1) {
        entries_.reserve(system.states * system.states); // so that no callback throws
    }

    /// Makes an empty SUNLinearSolver this one.
    void stand_behind(SUNLinearSolver solver) {
        solver->content = this;
        solver->ops->gettype = [](SUNLinearSolver) { return SUNLINEARSOLVER_DIRECT; };
        solver->ops->setup = [](SUNLinearSolver self, SUNMatrix newton) {
            return static_cast<lane_solver*>(self->content)->factor(newton) ? 0 : SUNLS_LUFACT_FAIL;
        };
        solver->ops->solve = [](SUNLinearSolver self, SUNMatrix, N_Vector x, N_Vector b, double) {
            static_cast<const lane_solver*>(self->content)->solve(numbers_of(b), numbers_of(x));
            return 0;
        };
    }

private:
    struct entry {
        Index column;
        double value;
    };

    /// Reaction networks are sparse, so L and U are kept as lists of what is not 0, row by row.
    bool factor(SUNMatrix newton) {
        const Index n = system_.states;
        double** columns = SM_COLS_D(newton);
        const auto size = static_cast<sunindextype>(n);
        if (SUNDlsMat_denseGETRF(columns, size, size, swaps_.data()) != 0) {
            return false;
        }
        entries_.clear();
        for (Index i = 0; i < n; ++i) {
            order_[i] = i;
            inverses_[i] = 1 / columns[i][i];
        }
        for (Index i = 0; i < n; ++i) {
            std::swap(order_[i], order_[swaps_[i]]);
            for (Index j = 0; j < n; ++j) {
                if (j == i) {
                    starts_[2 * i + 1] = std::ssize(entries_);
                } else if (columns[j][i] != 0) {
                    entries_.push_back({j, columns[j][i]});
                }
            }
            starts_[2 * i + 2] = std::ssize(entries_);
        }
        return true;
    }

    void solve(const double* right, double* x) const {
        for (Index at = 0; at < system_.size(); at += system_.states * system_.lanes) {
            with_lanes(system_.lanes, [&](auto lanes) { substitute<lanes()>(right + at, x + at); });
        }
    }

    template <int Lanes>
    void substitute(const double* right, double* x) const {
        using row = Eigen::Array<double, Lanes, 1>;
        const auto less_terms = [&](row sum, Index list) {
            for (Index e = starts_[list]; e < starts_[list + 1]; ++e) {
                sum -= entries_[e].value * row::Map(x + entries_[e].column * Lanes);
            }
            return sum;
        };
        for (Index i = 0; i < system_.states; ++i) {
            row::Map(x + i * Lanes) = less_terms(row::Map(right + order_[i] * Lanes), 2 * i);
        }
        for (Index i = system_.states - 1; i >= 0; --i) {
            row::Map(x + i * Lanes) = inverses_[i] * less_terms(row::Map(x + i * Lanes), 2 * i + 1);
        }
    }

    const ode_system& system_;
    std::vector<sunindextype> swaps_;
    std::vector<Index> order_;
    std::vector<double> inverses_; // of U's diagonal
    std::vector<Index> starts_;    // of row i's entries in L at 2 i, and in U at 2 i + 1
    std::vector<entry> entries_;
};

} // namespace jeffreys::detail
