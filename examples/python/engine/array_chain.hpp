#pragma once

// Python's arrays as the library's chains. They borrow the arrays.

#include "arrays.hpp"

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/sampling/state.hpp>

#include <cmath>

namespace engine {

class array_samples {
public:
    /// Steps by walkers by coordinates.
    explicit array_samples(const array& points)
        : steps_(points.shape(0)), walkers_(points.shape(1)),
          points_(points.data(), steps_ * walkers_, points.shape(2)) {}

    jf::Index steps() const { return steps_; }
    jf::Index walkers() const { return walkers_; }
    jf::Index dimension() const { return points_.cols(); }

    jf::matrix read_steps(jf::Index first, jf::Index count) const {
        return points_.middleRows(first * walkers_, count * walkers_);
    }

private:
    jf::Index steps_;
    jf::Index walkers_;
    Eigen::Map<const jf::matrix> points_;
};

struct array_chain : array_samples {
    Eigen::Map<const jf::matrix> log_prob;
    Eigen::Map<const jf::matrix> log_likelihood;
    jf::sampler_state state;

    const jf::vector& betas() const { return state.betas; }

    /// From the number of the replica at each step and walker, so that other steps do not count.
    void recount_visits(const jf::matrix& replicas) {
        state.visits.setZero(std::lround(replicas.maxCoeff()) + 1, 1 + 2 * dimension());
        for (jf::Index step = 0; step < steps(); ++step) {
            const jf::matrix points = read_steps(step, 1);
            for (jf::Index walker = 0; walker < walkers(); ++walker) {
                state.count_visit(std::lround(replicas(step, walker)), points.row(walker));
            }
        }
    }

    jf::matrix read_log_prob(jf::Index first, jf::Index count) const {
        return log_prob.middleRows(first, count);
    }

    jf::matrix read_log_likelihood(jf::Index first, jf::Index count) const {
        return log_likelihood.middleRows(first, count);
    }
};

static_assert(jf::sample_source<array_samples> && jf::chain_source<array_chain>);

} // namespace engine
