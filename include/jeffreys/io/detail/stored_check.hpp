#pragma once

// Compares a network with the tensors check.ROLE.inputs and check.ROLE.outputs.

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/io/detail/safetensors_header.hpp>
#include <jeffreys/io/detail/stored_layers.hpp>
#include <jeffreys/io/detail/stored_network.hpp>
#include <jeffreys/kernel/activation.hpp>
#include <jeffreys/model/network.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <string>
#include <vector>

namespace jeffreys::detail {

class stored_check {
public:
    static bool is_in(const safetensors_header& header, const std::string& role) {
        return header.entries().contains("check." + role + ".inputs") ||
               header.entries().contains("check." + role + ".outputs");
    }

    stored_check(const safetensors_header& header, const network<float>& loaded,
                 const std::vector<stored_layer>& stored, const std::string& role)
        : loaded_(loaded), role_(role), name_("check." + role) {
        constexpr Index max_rows = 64;
        const matrix inputs = read_finite(header, name_ + ".inputs");
        const matrix outputs = read_finite(header, name_ + ".outputs");
        const Index rows = inputs.size() / loaded.input_size();
        fits_ = rows > 0 && inputs.size() == rows * loaded.input_size() &&
                outputs.size() == rows * loaded.output_size();
        if (!fits_) {
            return;
        }
        inputs_ = matrix::Map(inputs.data(), std::min(rows, max_rows), loaded.input_size());
        outputs_ = matrix::Map(outputs.data(), inputs_.rows(), loaded.output_size());
        misfit_ = misfit_of(loaded);
        const auto allow_for = [&](const std::string& name) {
            const auto found = header.entries().find(name);
            const std::string dtype = found == header.entries().end() ? "" : found->second.dtype;
            tolerance_ = std::max(tolerance_, dtype == "BF16"  ? bf16_tolerance
                                              : dtype == "F16" ? f16_tolerance
                                                               : 0);
        };
        allow_for(name_ + ".outputs");
        // Outputs from autocast keep its rounding when they are stored in a wider type.
        if (outputs.size() >= enough_values) {
            tolerance_ =
                std::max({tolerance_, is_held_by<Eigen::bfloat16>(outputs) ? bf16_tolerance : 0,
                          is_held_by<Eigen::half>(outputs) ? f16_tolerance : 0});
        }
        for (const auto& layer : stored) {
            allow_for(layer.name + ".weight");
        }
    }

    /// Whether the outputs agree to single precision, which settles what names leave in doubt.
    bool is_exact() const { return fits_ && misfit_ <= single_tolerance * outputs_.norm(); }

    /// For a check that is not exact: refuses an error that the coarsest stored type's rounding
    /// does not explain.
    void enforce() const {
        const char* const mend = "; check the layers, their order and the activations, and that "
                                 "the module was in eval() mode (--no-check loads it regardless)";
        require(fits_, "the ", role_, " maps ", loaded_.input_size(), " values to ",
                loaded_.output_size(), ", which does not fit the shapes of ", name_, ".inputs and ",
                name_, ".outputs", mend);
        // TF32 leaves no trace in the outputs, nor does a last step in single precision. To allow
        // for them regardless would let a wrong activation through.
        const double error = misfit_ / outputs_.norm();
        constexpr double most_from_bf16 = 0.25;
        require(misfit_ <= tolerance_ * outputs_.norm(), "the ", role_,
                " does not give the stored ", name_, ".outputs: its relative error is ", error,
                ", and rounding explains ", tolerance_, mend,
                error < most_from_bf16
                    ? ". A sound model is off by this much too if its outputs were computed under "
                      "autocast (BF16 or F16) or with TF32: compute them again with "
                      "model.double(), from inputs.double()"
                    : "");
        if (outputs_.size() >= enough_values) {
            try_other_activations();
        }
    }

private:
    static constexpr double single_tolerance = 2e-4;
    static constexpr double f16_tolerance = 5e-3;
    static constexpr double bf16_tolerance = 4e-2;
    static constexpr Index enough_values = 8; ///< To rule out a coincidence.

    template <std::constructible_from<float> Narrow>
    static bool is_held_by(const matrix& values) {
        return std::all_of(values.data(), values.data() + values.size(), [](double value) {
            return static_cast<float>(Narrow(static_cast<float>(value))) == value;
        });
    }

    double misfit_of(const network<float>& tried) const {
        return (tried.outputs(inputs_) - outputs_).norm();
    }

    /// A wrong activation can hide in a 16-bit type's tolerance. No change to a sound network
    /// removes most of its rounding error, and the right activation removes most of a wrong one's.
    void try_other_activations() const {
        auto layers = loaded_.layers();
        Index weights = 0;
        for (const auto& layer : layers) {
            weights += layer.weight.size();
        }
        constexpr Index most_work = Index{1} << 26; // some seconds
        for (std::size_t k = 0; k < layers.size() && weights * std::ssize(layers) < most_work;
             ++k) {
            const activation given = layers[k].function;
            for (const char* name : {"linear", "sigmoid", "tanh", "relu", "leaky_relu:0.1",
                                     "leaky_relu:0.2", "elu", "softplus", "gelu", "silu"}) {
                layers[k].function = parse_activation(name);
                const double misfit = misfit_of(network<float>(layers));
                require(!(misfit < misfit_ / 3), "the ", role_, " does not give the stored ", name_,
                        ".outputs: its relative error is ", misfit_ / outputs_.norm(),
                        ", and only ", misfit / outputs_.norm(), " with ", name, " for ",
                        to_string(given), " after layer ", k + 1,
                        "; check the activations (--no-check loads it regardless)");
            }
            layers[k].function = given;
        }
    }

    const network<float>& loaded_;
    std::string role_;
    std::string name_;
    matrix inputs_;
    matrix outputs_;
    bool fits_ = false;
    double misfit_ = 0;
    double tolerance_ = single_tolerance;
};

} // namespace jeffreys::detail
