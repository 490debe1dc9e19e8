#pragma once

#include <jeffreys/core/guide.hpp>
#include <jeffreys/density/detail/feature_pool.hpp>
#include <jeffreys/density/detail/nested_ridge.hpp>

#include <array>
#include <cmath>
#include <vector>

namespace jeffreys::detail {

/// Of a gradient through the first `depth` blocks and the leap that takes it, in log volumes.
inline double slope_cost(const slope_kernel& kernel, Index depth) {
    const auto size = static_cast<double>(kernel.dimension);
    const double leap = 3e4 + 100 * size * size;
    return (leap + (depth > 0 ? 2 * kernel.blocks[depth - 1].cost : 0)) / kernel.volume_cost;
}

/// Regresses values on a kernel's features. Points that are held out choose the penalty, and the
/// depth at which an effective sample should cost least.
class slope_fit {
public:
    slope_fit(const slope_kernel& kernel, const guide_data& data, const executor_view& runner)
        : kernels_(runner.workers(), kernel), data_(data), runner_(runner),
          width_(kernel.blocks.back().end), sharpness_(width_),
          centre_(data.weights.dot(data.values) / data.weights.sum()) {
        const Index count = data.points.rows();
        const Index gap = std::max<Index>(8, count / 768);
        for (Index i = 0; i < count; ++i) {
            (i % gap == 1 ? held_out_ : training_).push_back(i);
        }
    }

    /// The weights of the chosen blocks, then their sharpnesses.
    vector numbers() {
        const slope_kernel& kernel = kernels_[0];
        const std::vector<Index> typical = typical_points();
        sharpen(features_at(typical, nullptr));
        const feature_pool pool(kernel.blocks, features_at(typical, sharpness_.data()),
                                affordable_columns());
        nested_ridge ridge(pool.columns());
        padded_rows<float> rows(nested_ridge::batch, pool.columns() + 1);
        for (std::span left(training_); !left.empty();) {
            const Index count = std::min(nested_ridge::batch, std::ssize(left));
            write_rows(pool, left.first(count), rows.write());
            ridge.add(rows.read(), count, runner_);
            left = left.subspan(count);
        }
        const candidate best = choose(pool, ridge);
        const Index size = best.depth > 0 ? kernel.blocks[best.depth - 1].end : 0;
        vector found = vector::Zero(2 * size);
        pool.spread(best.coefficients, found.head(size));
        std::copy_n(sharpness_.data(), size, found.data() + size);
        return found;
    }

private:
    struct candidate {
        double price = infinity;
        Index depth = 0;
        vector coefficients{};
    };

    /// Up to 256 of those that matter, spread over the data.
    std::vector<Index> typical_points() const {
        const Index wanted = std::clamp<Index>((Index{1} << 24) / width_, 32, 256);
        const double gap = data_.weights.sum() / static_cast<double>(wanted);
        std::vector<Index> chosen;
        double owed = gap / 2;
        for (Index i = 0; i < data_.weights.size(); ++i) {
            owed += data_.weights[i];
            if (owed >= gap) {
                chosen.push_back(i);
                owed = std::fmod(owed, gap);
            }
        }
        return chosen;
    }

    /// Calls use(place in the list, features) for each listed point, on any worker.
    template <std::invocable<Index, const float*> Use>
    void for_each_point(std::span<const Index> listed, const float* sharpness, const Use& use) {
        const Index group = std::clamp<Index>((Index{1} << 21) / width_, 2, 16);
        runner_.run(divide_up(std::ssize(listed), group), [&](Index task, Index worker) {
            const Index first = task * group;
            const Index count = std::min(group, std::ssize(listed) - first);
            matrix points(count, data_.points.cols());
            for (Index p = 0; p < count; ++p) {
                points.row(p) = data_.points.row(listed[first + p]);
            }
            padded_rows<float> features(count, width_);
            slope_kernel& own = kernels_[worker];
            own.run({{points.data(), points.cols()},
                     count,
                     std::ssize(own.blocks),
                     sharpness,
                     features.write()});
            for (Index p = 0; p < count; ++p) {
                use(first + p, features[p]);
            }
        });
    }

    matrix_of<float> features_at(std::span<const Index> listed, const float* sharpness) {
        matrix_of<float> found(listed.size(), width_);
        for_each_point(listed, sharpness, [&](Index i, const float* features) {
            std::copy_n(features, width_, &found(i, 0));
        });
        return found;
    }

    /// A step is softened over a quarter of its input's standard deviation.
    void sharpen(const matrix_of<float>& inputs) {
        const Eigen::ArrayXd variances = feature_pool::column_variances(inputs);
        for (Index i = 0; i < width_; ++i) {
            sharpness_[i] =
                variances[i] > 1e-30 ? static_cast<float>(4 / std::sqrt(variances[i])) : 0;
        }
    }

    /// As many as keep the products, n c^2 / 2, and the factorisations, c^3, each within a share of
    /// what the values cost.
    Index affordable_columns() const {
        const double budget = 0.1 * kernels_[0].volume_cost;
        const double most = std::min(std::sqrt(2 * budget),
                                     std::cbrt(budget * static_cast<double>(training_.size())));
        return static_cast<Index>(std::clamp(most, 64.0, 2560.0));
    }

    /// The pooled features and the value, times the root of the weight. Zeros if any is not finite.
    void write_rows(const feature_pool& pool, std::span<const Index> listed, row_span<float> rows) {
        for_each_point(listed, sharpness_.data(), [&](Index i, const float* features) {
            auto row = vector_of<float>::Map(rows[i], pool.columns() + 1);
            pool.pool(features, rows[i]);
            row[pool.columns()] = static_cast<float>(data_.values[listed[i]] - centre_);
            row *= static_cast<float>(std::sqrt(data_.weights[listed[i]]));
            if (!row.allFinite()) {
                row.setZero();
            }
        });
    }

    candidate choose(const feature_pool& pool, const nested_ridge& ridge) {
        const slope_kernel& kernel = kernels_[0];
        padded_rows<float> rows(std::ssize(held_out_), pool.columns() + 1);
        write_rows(pool, held_out_, rows.write());
        std::vector<Index> counts;
        std::vector<Index> depths; // all of the shallow ones, and fewer of the deep
        for (Index depth = std::ssize(kernel.blocks); depth > 0; depth -= 1 + depth / 12) {
            depths.push_back(depth);
            counts.push_back(pool.columns_up_to(depth));
        }
        constexpr std::array penalties{2.0, 0.2, 0.02, 0.002};
        std::array<candidate, penalties.size()> bests;
        const auto try_penalty = [&](Index k) {
            for (std::size_t i = 0; vector & coefficients : ridge.solve(penalties[k], counts)) {
                const Index depth = depths[i++];
                const double error = error_of(coefficients, rows.read(), pool.columns());
                // A walk takes some leaps, and the error sets how many walks make a sample.
                const double price =
                    (1 + 30 * slope_cost(kernel, depth)) * std::pow(1 + error * error / 3, 5);
                if (price < bests[k].price) {
                    bests[k] = {price, depth, std::move(coefficients)};
                }
            }
        };
        runner_.run(2, [&](Index k, Index /*worker*/) { try_penalty(k); });
        if (!(bests[0].price < 1.2 * bests[1].price)) {
            runner_.run(2, [&](Index k, Index /*worker*/) { try_penalty(2 + k); });
        }
        return *std::ranges::min_element(bests, {}, &candidate::price);
    }

    /// The standard deviation of a normal error with this mean size, which outliers hardly move.
    double error_of(const vector& coefficients, row_span<const float> rows, Index target) const {
        const vector_of<float> rounded = coefficients.cast<float>();
        double sum = 0;
        double weight = 0;
        for (Index i = 0; i < std::ssize(held_out_); ++i) {
            const float root = rows[i][0];
            const float guess = rounded.dot(vector_of<float>::Map(rows[i], rounded.size()));
            sum += root * std::abs(guess - rows[i][target]);
            weight += root * root;
        }
        return 1.25 * sum / weight;
    }

    std::vector<slope_kernel> kernels_; // one for each worker
    const guide_data& data_;
    const executor_view& runner_;
    Index width_;
    std::vector<float> sharpness_;
    double centre_;
    std::vector<Index> training_;
    std::vector<Index> held_out_;
};

} // namespace jeffreys::detail
