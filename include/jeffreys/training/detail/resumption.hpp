#pragma once

#include <jeffreys/training/detail/unit_blocks.hpp>
#include <jeffreys/training/training_state.hpp>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <iomanip>

namespace jeffreys::detail {

inline std::map<std::string, std::string> training_settings(const matrix_of<float>& examples,
                                                            const autoencoder_options& options) {
    std::uint64_t hash = 0;
    for (Index i = 0; i < examples.size(); ++i) {
        hash = std::rotl(hash ^ std::bit_cast<std::uint32_t>(examples.data()[i]), 23) *
               0x9e3779b97f4a7c15U;
    }
    std::map<std::string, std::string> settings{
        {"data", text(examples.rows(), " examples of ", examples.cols(), " values, with hash ",
                      std::setbase(16), hash)},
        {"activations", text(to_string(options.hidden), ',', to_string(options.code), ',',
                             to_string(options.output))},
        {"layer model", options.layers == layer_model::boltzmann ? "boltzmann" : "denoising"},
        {"whitening", options.inputs == whitening::none  ? "none"
                      : options.inputs == whitening::zca ? "zca"
                                                         : "standard"},
        {"dropout", text(std::setprecision(15), options.dropout)},
        {"seed", text(options.seed)}};
    for (const Index size : options.sizes) {
        settings["sizes"] += text(settings["sizes"].empty() ? "" : ",", size);
    }
    const auto describe = [](const stage_options& stage) {
        return text(std::setprecision(15), stage.epochs, " epochs of ",
                    stage.method == optimizer::adam ? "adam" : "sgd", " at rate ", stage.rate,
                    ", batch size ", stage.batch_size, ", corruption ", stage.corruption, ", L1 ",
                    stage.l1, " and L2 ", stage.l2);
    };
    settings["pretraining"] = describe(options.pretraining);
    settings["fine-tuning"] = describe(options.fine_tuning);
    return settings;
}

inline void append_numbers(std::vector<float>& numbers, const layer_list<>& layers) {
    for (const auto& [weight, bias, function] : layers) {
        numbers.insert(numbers.end(), weight.data(), weight.data() + weight.size());
        numbers.insert(numbers.end(), bias.data(), bias.data() + bias.size());
    }
}

/// Deals a state's numbers out to layers, in the order in which they were appended.
class state_reader {
public:
    explicit state_reader(const training_state& state) : numbers_(state.numbers) {}

    void fill(layer_list<>& layers) {
        for (auto& [weight, bias, function] : layers) {
            take(weight.data(), weight.size());
            take(bias.data(), bias.size());
        }
    }

    void finish() const { check(used_ == std::ssize(numbers_)); }

    static void check(bool fits) {
        require(fits, "the training state is damaged: it does not fit its own settings; train "
                      "afresh");
    }

private:
    void take(float* into, Index count) {
        check(used_ + count <= std::ssize(numbers_));
        std::copy_n(numbers_.begin() + used_, count, into);
        check(all_finite(into, count));
        used_ += count;
    }

    const std::vector<float>& numbers_;
    Index used_ = 0;
};

inline void require_same_training(const training_state& state,
                                  const std::map<std::string, std::string>& given) {
    for (const auto& [name, value] : given) {
        const auto stored = state.settings.find(name);
        state_reader::check(stored != state.settings.end());
        require(stored->second == value, "training cannot resume with other settings: its ", name,
                " was ", stored->second, ", and is now ", value);
    }
}

} // namespace jeffreys::detail
