#pragma once

#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/kernel/detail/flush_denormals.hpp>
#include <jeffreys/kernel/detail/slope_kernel.hpp>
#include <jeffreys/kernel/detail/unit_states.hpp>

#include <memory>
#include <span>

namespace jeffreys::detail {

/// An operation that divides groups of units by their size.
template <class Map>
concept normalising_operation = curved_operation<Map> && requires(Map map) { map.gain_count(); };

inline feature_block::kind kind_of(const activation& function) {
    return has_bend(function) ? feature_block::kind::slopes : feature_block::kind::soft_steps;
}

/// What a slope_kernel calls: a plain forward pass and a plain backward one, with no tangents.
template <step_program Program>
class slope_passes {
    using scalar = typename Program::stored;
    using enum feature_block::kind;

public:
    slope_passes(std::shared_ptr<const Program> net, std::vector<feature_block> blocks)
        : net_(std::move(net)), blocks_(std::move(blocks)),
          group_(std::clamp<Index>((Index{1} << 17) / net_->widest, 2, 18)), codes_(0, 0) {}

    void operator()(const slope_query& asked) {
        const flush_denormals mode;
        const Index last = blocks_[asked.depth - 1].step;
        if (steps_.empty()) {
            codes_ = padded_rows<scalar>(group_, net_->dimension);
        }
        while (std::ssize(steps_) <= last) {
            steps_.emplace_back(group_, net_->steps[steps_.size()]);
        }
        for (Index done = 0; done < asked.count; done += group_) {
            interruption_point();
            slope_query part = asked;
            part.count = std::min(group_, asked.count - done);
            copy_block(asked.points.from(done), part.count, net_->dimension, codes_.write());
            if (asked.weights == nullptr) {
                part.features = asked.features.from(done);
                forward(part, last);
                continue;
            }
            part.values += done;
            std::fill_n(part.values, part.count, 0.0);
            forward(part, last);
            if (asked.gradients.data != nullptr) {
                backward(part, last);
                copy_block(codes_.read(), part.count, net_->dimension, asked.gradients.from(done));
            }
        }
    }

private:
    struct step_buffers {
        template <class Step>
            requires requires(Step layer) { layer.memo_size(); }
        step_buffers(Index points, const Step& layer)
            : value(points, layer.width + spare_units), slope(value), pull(value), cotangent(value),
              memo(points, layer.memo_size()) {}

        padded_rows<scalar> value;
        padded_rows<scalar> slope;
        padded_rows<scalar> pull; // the derivative of a unit's own term by its input
        padded_rows<scalar> cotangent;
        padded_rows<scalar> memo;
    };

    const feature_block* block_of(const slope_query& asked, Index k,
                                  feature_block::kind type) const {
        const auto used = std::span(blocks_).first(asked.depth);
        const auto found = std::ranges::find_if(used, [&](const feature_block& block) {
            return block.step == k && block.type == type;
        });
        return found != used.end() ? &*found : nullptr;
    }

    /// What step k needs for `count` points from p on.
    operands<scalar> at(Index k, Index p, Index count) {
        const std::vector<Index>& inputs = net_->steps[k].inputs;
        const auto first = (k == 0 ? codes_ : steps_[inputs.front()].value).read().from(p);
        const auto second = (k == 0 ? codes_ : steps_[inputs.back()].value).read().from(p);
        return {
            {first, second}, count, {first[0], second[0]}, steps_[k].memo.write().from(p), &work_};
    }

    void forward(const slope_query& asked, Index last) {
        for (Index k = 0; k <= last; ++k) {
            const auto& layer = net_->steps[k];
            layer.values(at(k, 0, asked.count), steps_[k].value.write());
            const feature_block* const gains = block_of(asked, k, log_gains);
            const feature_block* const totals = block_of(asked, k, log_totals);
            const feature_block* const units = block_of(asked, k, kind_of(layer.function));
            const bool soft = units != nullptr && units->type == soft_steps;
            for (Index p = 0; p < asked.count; ++p) {
                if (gains != nullptr) {
                    read_gains(asked, *gains, p);
                }
                activate(k, p, soft,
                         soft && asked.sharpness != nullptr ? asked.sharpness + units->first
                                                            : nullptr);
                if (units != nullptr) {
                    read_units(asked, *units, totals, p);
                } else {
                    std::fill_n(steps_[k].pull[p], layer.width, scalar{0});
                }
            }
        }
    }

    /// Leaves the units' features in place of the cotangents, and their derivatives as the pulls.
    void activate(Index k, Index p, bool soft, const float* sharpness) {
        const auto& layer = net_->steps[k];
        const activation function = layer.function;
        const scalar* const bias = layer.bias();
        step_buffers& own = steps_[k];
        scalar* const values = own.value[p];
        scalar* const unit_slopes = own.slope[p];
        scalar* const features = own.cotangent[p];
        scalar* const rates = own.pull[p];
        fill_padding(values, layer.units);
        for (Index i = 0, width = layer.width; i < width; i += lanes<scalar>) {
            const pack<scalar> z = load(values + i) + load(bias + i);
            const response<scalar> unit = respond<scalar>(function, z);
            pack<scalar> feature = soft ? z : unit.slope;
            pack<scalar> rate = unit.slope * unit.bend;
            if (sharpness != nullptr) {
                const pack<scalar> scale = load_as<scalar>(sharpness + i);
                const auto step = respond<scalar>({activation::kind::sigmoid}, scale * z);
                feature = step.value;
                rate = scale * step.slope;
            }
            store(values + i, unit.value);
            store(unit_slopes + i, unit.slope);
            store(features + i, feature);
            store(rates + i, rate);
        }
        std::fill(features + layer.units, features + layer.width, scalar{0});
        std::fill(rates + layer.units, rates + layer.width, scalar{0});
    }

    /// With weights, it also multiplies the pulls by the derivatives of the sum by the features.
    void read_units(const slope_query& asked, const feature_block& units,
                    const feature_block* totals, Index p) {
        const scalar* const features = steps_[units.step].cotangent[p];
        const Index width = units.end - units.first;
        pack<scalar> sizes{};
        for (Index i = 0; i < width; i += lanes<scalar>) {
            sizes += absolute<scalar>(load(features + i));
        }
        const std::array sums{sum_of_lanes<scalar>(sizes) + 1e-15,
                              dot(features, features, width) + 1e-30};
        std::array<scalar, 2> by_sums{};
        for (Index j = 0; totals != nullptr && j < 2; ++j) {
            by_sums[j] = static_cast<scalar>(
                report(asked, p, totals->first + j, std::log(sums[j])) / sums[j]);
        }
        if (asked.weights == nullptr) {
            return convert(features, width, asked.features[p] + units.first);
        }
        const float* const weights = asked.weights + units.first;
        scalar* const pull = steps_[units.step].pull[p];
        pack<scalar> sum{};
        for (Index i = 0; i < width; i += lanes<scalar>) {
            const pack<scalar> feature = load(features + i);
            const pack<scalar> weight = load_as<scalar>(weights + i);
            const pack<scalar> by_size =
                feature < 0 ? -broadcast(by_sums[0]) : broadcast(by_sums[0]);
            sum = multiply_add<scalar>(weight, feature, sum);
            store(pull + i, load(pull + i) * multiply_add<scalar>(broadcast(2 * by_sums[1]),
                                                                  feature, weight + by_size));
        }
        asked.values[p] += sum_of_lanes<scalar>(sum);
    }

    void read_gains(const slope_query& asked, const feature_block& block, Index p) {
        const scalar* const gains = steps_[block.step].memo[p] + net_->steps[block.step].width;
        scalar logarithm = 0;
        for (Index j = 0; j < block.size; ++j) {
            if (j == 0 || gains[j] != gains[j - 1]) { // a group fills several columns
                logarithm = gains[j] == 0 ? 0 : std::log(gains[j]);
            }
            report(asked, p, block.first + j, logarithm);
        }
    }

    /// Writes one feature or adds its term, and returns its weight.
    static double report(const slope_query& asked, Index p, Index place, double feature) {
        if (asked.weights == nullptr) {
            asked.features[p][place] = static_cast<float>(feature);
            return 0;
        }
        asked.values[p] += asked.weights[place] * feature;
        return asked.weights[place];
    }

    /// Leaves the gradients in place of the codes.
    void backward(const slope_query& asked, Index last) {
        for (Index k = 0; k <= last; ++k) {
            clear_columns(steps_[k].cotangent.write(), asked.count, 0, net_->steps[k].width);
        }
        for (Index k = last; k >= 0; --k) {
            step_buffers& own = steps_[k];
            for (Index p = 0; p < asked.count; ++p) {
                const std::array rows{own.slope[p], own.cotangent[p], own.pull[p]};
                for (Index i = 0, width = net_->steps[k].width; i < width; i += lanes<scalar>) {
                    store(rows[1] + i, multiply_add<scalar>(load(rows[0] + i), load(rows[1] + i),
                                                            load(rows[2] + i)));
                }
            }
            net_->steps[k].visit([&]<operation One>(const One& one) {
                const Index together = nonlinear_operation<One> ? 1 : asked.count;
                for (Index p = 0; p < asked.count; p += together) {
                    const sinks<scalar> to = sinks_of(k, p);
                    one.backward(at(k, p, together), own.cotangent.read().from(p), to);
                    if constexpr (normalising_operation<One>) {
                        const float* const weights =
                            asked.weights + block_of(asked, k, log_gains)->first;
                        one.pull_log_gains(at(k, p, 1), weights, to[0].rows[0]);
                    }
                }
            });
        }
    }

    sinks<scalar> sinks_of(Index k, Index p) {
        if (k == 0) {
            return {{{codes_.write()}}};
        }
        const std::vector<Index>& inputs = net_->steps[k].inputs;
        return {{{steps_[inputs.front()].cotangent.write().from(p), true},
                 {steps_[inputs.back()].cotangent.write().from(p), true}}};
    }

    std::shared_ptr<const Program> net_;
    std::vector<feature_block> blocks_;
    Index group_; // points that share a trip through the weights
    padded_rows<scalar> codes_;
    std::vector<step_buffers> steps_;
    workspace<scalar> work_;
};

/// `costs` has each step's multiply-adds.
template <step_program Program>
slope_kernel slope_kernel_of(std::shared_ptr<const Program> net, std::span<const double> costs) {
    using enum feature_block::kind;
    constexpr double unit_cost = 50; // of an activation, in multiply-adds
    std::vector<feature_block> blocks;
    double products = 0;
    double units = 0;
    for (Index k = 0; k <= net->last; ++k) {
        const auto& layer = net->steps[k];
        products += costs[k];
        units += static_cast<double>(layer.units);
        const auto add = [&](feature_block::kind type, Index size) {
            const Index first = blocks.empty() ? 0 : blocks.back().end;
            blocks.push_back(
                {type, k, first, size, first + padded(size), products + unit_cost * units});
        };
        layer.visit([&]<operation One>([[maybe_unused]] const One& one) {
            if constexpr (normalising_operation<One>) {
                add(log_gains, one.gain_count());
            }
        });
        if (layer.function.type != activation::kind::linear) {
            add(kind_of(layer.function), layer.units);
            add(log_totals, 2);
        }
    }
    blocks.resize(std::min<std::size_t>(blocks.size(), 200)); // a fit has few columns for each
    const Index dimension = net->dimension;
    return {dimension, blocks, static_cast<double>(dimension + 1) * products + unit_cost * units,
            slope_passes<Program>(std::move(net), blocks)};
}

} // namespace jeffreys::detail
