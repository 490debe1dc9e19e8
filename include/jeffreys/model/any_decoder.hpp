#pragma once

#include <jeffreys/core/any_density.hpp>
#include <jeffreys/core/concepts.hpp>
#include <jeffreys/kernel/detail/chord_kernel.hpp>
#include <jeffreys/model/decode.hpp>
#include <jeffreys/model/detail/leading_volume.hpp>
#include <jeffreys/model/detail/volume_of.hpp>

#include <memory>
#include <string>
#include <vector>

namespace jeffreys {

/// Holds any decoder, at the cost of one indirect call per batch. It has every optional member, and
/// each says what it does where the decoder lacks it.
class any_decoder {
public:
    template <class Decoder>
        requires(!std::derived_from<Decoder, any_decoder>) && decoder<Decoder>
    any_decoder(Decoder map) : held_(std::make_shared<const holder<Decoder>>(std::move(map))) {}

    Index input_size() const { return held_->inputs; }
    Index output_size() const { return held_->outputs; }
    bool smooth() const { return held_->smooth; }
    bool costly() const { return held_->costly; }
    vector output(const vector_view& point) const { return held_->output(point); }
    matrix outputs(const matrix_view& points) const { return held_->decode_all(points); }
    linearization linearize(const vector_view& point) const { return held_->linearize(point); }

    /// Without a kernel of the decoder's own, the log volume comes from its Jacobian.
    any_density volume_kernel(const detail::shared_outputs& kept = {}) const {
        return held_->volume(kept);
    }

    /// The same for the product of the `rank` largest singular values.
    any_density leading_volume_kernel(Index rank, const detail::shared_outputs& kept = {}) const {
        detail::require(rank >= 1 && rank <= input_size(), "the rank is ", rank, "; give 1 to ",
                        input_size());
        detail::require_enough_outputs(rank, output_size());
        return held_->leading_volume(rank, kept);
    }

    /// Empty if the decoder has none.
    detail::chord_kernel path_kernel() const { return held_->path_kernel(); }

    /// 0 if the decoder shows no layers.
    Index layer_count() const { return held_->layers; }
    any_decoder first_layers(Index count) const { return held_->first_layers(count); }

    /// 0 if the decoder states none.
    double jacobian_accuracy() const { return held_->accuracy; }

    /// Empty if the decoder has none.
    linearization finer_linearization(const vector_view& point) const {
        return held_->finer(point);
    }

    /// Empty if the decoder gives none.
    const std::vector<std::string>& parameter_names() const { return held_->names; }

    /// Refuses if the decoder has none.
    vector second_derivative(const vector_view& point, const vector_view& direction) const {
        return held_->second_derivative(point, direction);
    }

    /// The decoder itself, or null if it has another type.
    template <decoder Decoder>
    const Decoder* target() const {
        const auto* typed = dynamic_cast<const holder<Decoder>*>(held_.get());
        return typed != nullptr ? &typed->map : nullptr;
    }

private:
    struct interface {
        virtual ~interface() = default;
        virtual vector output(const vector_view& point) const = 0;
        virtual matrix decode_all(const matrix_view& points) const = 0;
        virtual linearization linearize(const vector_view& point) const = 0;
        virtual any_density volume(const detail::shared_outputs& kept) const = 0;
        virtual any_density leading_volume(Index rank,
                                           const detail::shared_outputs& kept) const = 0;
        virtual linearization finer(const vector_view& point) const = 0;
        virtual detail::chord_kernel path_kernel() const = 0;
        virtual any_decoder first_layers(Index count) const = 0;
        virtual vector second_derivative(const vector_view& point,
                                         const vector_view& direction) const = 0;

        Index inputs = 0;
        Index outputs = 0;
        Index layers = 0;
        double accuracy = 0;
        bool costly = false;
        bool smooth = true;
        std::vector<std::string> names;
    };

    template <class Decoder>
    struct holder final : interface {
        explicit holder(Decoder given) : map(std::move(given)) {
            inputs = map.input_size();
            outputs = map.output_size();
            costly = detail::is_costly(map);
            layers = detail::layer_count_of(map);
            smooth = detail::has_smooth_metric(map);
            names = detail::given_names(map);
            if constexpr (inexact_decoder<Decoder>) {
                accuracy = map.jacobian_accuracy();
            }
        }

        vector output(const vector_view& point) const override { return map.output(point); }
        matrix decode_all(const matrix_view& points) const override { return decode(map, points); }
        linearization linearize(const vector_view& point) const override {
            return map.linearize(point);
        }
        any_density volume(const detail::shared_outputs& kept) const override {
            return detail::volume_of(map, kept);
        }
        any_density leading_volume(Index rank, const detail::shared_outputs& kept) const override {
            return detail::leading_volume_of(map, rank, kept);
        }
        linearization finer(const vector_view& point) const override {
            return detail::finer_or_empty(map, point);
        }

        detail::chord_kernel path_kernel() const override {
            if constexpr (requires { map.path_kernel(); }) {
                return map.path_kernel();
            }
            return {};
        }

        any_decoder first_layers([[maybe_unused]] Index count) const override {
            if constexpr (layered_decoder<Decoder>) {
                return map.first_layers(count);
            }
            detail::refuse("this decoder shows no layers; give it first_layers(count)");
        }

        vector second_derivative([[maybe_unused]] const vector_view& point,
                                 [[maybe_unused]] const vector_view& direction) const override {
            if constexpr (curved_decoder<Decoder>) {
                return map.second_derivative(point, direction);
            }
            detail::refuse("this decoder has no second derivative; give it "
                           "second_derivative(point, direction)");
        }

        Decoder map;
    };

    std::shared_ptr<const interface> held_;
};

static_assert(batch_decoder<any_decoder> && kernel_decoder<any_decoder> &&
              layered_decoder<any_decoder> && curved_decoder<any_decoder> &&
              inexact_decoder<any_decoder>);

} // namespace jeffreys
