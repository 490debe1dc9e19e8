#pragma once

// How much of each analysis a graph's report can afford. Other decoders get all of it, and
// more Jacobians for more effort.

#include <jeffreys/geometry/slices.hpp>
#include <jeffreys/report/fan_options.hpp>
#include <jeffreys/report/geometry_files.hpp>
#include <jeffreys/run/detail/arithmetic_budget.hpp>
#include <jeffreys/run/job_monitor.hpp>

#include <algorithm>
#include <cmath>
#include <ostream>

namespace jeffreys::detail {

class report_size {
public:
    report_size(any_decoder map, const decoder_cost& cost, double effort, std::ostream* notices)
        : map_(std::move(map)), cost_(cost), effort_(effort), notices_(notices) {}

    void limit(geometry_options& options) const {
        const auto most = static_cast<Index>(
            std::clamp(effort_ * static_cast<double>(options.jacobians), 10.0, 1e6));
        options.jacobians = affordable(effort_ * report_budget / 4, cost_.jacobian, 40, most);
        if (cost_.output == 0) {
            return;
        }
        options.hidden_layers = static_cast<Index>(std::clamp(5 * effort_, 1.0, 1e3));
        // Each layer's samples are decoded about ten times, and projected on some dozens of axes.
        double per_sample = 10 * cost_.output + cost_.jacobian / 10;
        for (const Index count : spaced_layers(map_.layer_count() - 1, options.hidden_layers)) {
            const any_decoder part = map_.first_layers(count);
            per_sample += 10 * (output_cost(part) + 200 * static_cast<double>(part.output_size()));
        }
        const Index least = std::max<Index>(200, 4 * map_.input_size());
        options.samples = affordable(effort_ * report_budget, per_sample, least, options.samples);
    }

    void limit(slice_options& options) const {
        const Index dimension = map_.input_size();
        const Index slabs = (options.count > 0 ? options.count : dimension) - 1;
        const auto points = static_cast<double>(slabs * std::max<Index>(4 * dimension, 24));
        options.steps =
            steps_for("slab", options.steps, 1.25 * points * (cost_.volume + 3 * cost_.output));
    }

    void limit(fan_options& options) const {
        const auto stages = static_cast<double>(7 * (options.rays + 2 * map_.input_size()));
        options.path.max_steps = steps_for("geodesic", options.path.max_steps,
                                           stages * (cost_.jacobian + 9 * cost_.output));
    }

private:
    /// Refuses if they would be too few to mean anything.
    Index steps_for(const char* part, Index wanted, double step_cost) const {
        const Index least = std::min<Index>(wanted, 40);
        const Index steps = affordable(effort_ * sampling_budget, step_cost, 0, wanted);
        require(steps >= least, "this decoder is so costly that ", least, " steps for each ", part,
                " pass the budget; give --effort ",
                std::ceil(static_cast<double>(least) * step_cost / sampling_budget), " or more");
        say(steps < wanted ? notices_ : nullptr, "This decoder is costly, so each ", part,
            " gets at most ", steps, " steps; --effort gives more.");
        return steps;
    }

    any_decoder map_;
    decoder_cost cost_;
    double effort_;
    std::ostream* notices_;
};

} // namespace jeffreys::detail
