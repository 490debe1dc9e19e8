#pragma once

#include <jeffreys/kernel/detail/precise_steps.hpp>

#include <algorithm>
#include <cmath>

namespace jeffreys::detail {

/// The log volume at any point: every step is precise.
template <step_program Program>
class careful_volume {
public:
    careful_volume(const Program& net, Index rank)
        : steps_(net, net.last, rank), gram_(net.dimension, rank, net.outputs) {}

    void prepare(const Program& net, bool for_gradient) { steps_.prepare(net, for_gradient); }

    double value(const Program& net, const double* point) {
        if (std::any_of(point, point + net.dimension, [](double x) { return std::isnan(x); })) {
            return not_a_number;
        }
        const double log_scale = steps_.advance(net, point);
        return log_scale > -infinity
                   ? log_scale + gram_.factor(steps_.tangents(), padded(net.outputs))
                   : log_scale;
    }

    /// After a finite `value`.
    void gradient(const Program& net, double* out) {
        gram_.whiten(steps_.tangents(), padded(net.outputs), steps_.scratch());
        steps_.template gradient<double>(net, gram_, read_only(steps_.scratch()), nullptr, out);
    }

private:
    precise_steps<Program> steps_;
    gram_factor<double> gram_;
};

} // namespace jeffreys::detail
