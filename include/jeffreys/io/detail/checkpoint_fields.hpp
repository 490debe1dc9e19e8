#pragma once

#include <jeffreys/io/detail/number_bytes.hpp>
#include <jeffreys/io/safetensors.hpp>
#include <jeffreys/sampling/state.hpp>

#include <boost/crc.hpp>
#include <nlohmann/json.hpp>

#include <array>
#include <charconv>
#include <concepts>
#include <string_view>

namespace jeffreys::detail {

inline constexpr const char* checkpoint_version = "2";
inline constexpr std::string_view setting_prefix = "setting.";

inline std::string valid_utf8(const std::string& words) {
    using nlohmann::json;
    return json::parse(json(words).dump(-1, ' ', false, json::error_handler_t::replace));
}

/// Calls visit(name, array) for every array of a state.
void for_each_array(std::convertible_to<const sampler_state&> auto& state,
                    const std::copy_constructible auto& visit) {
    visit("points", state.walkers.points);
    visit("reference", state.walkers.reference.values);
    visit("reference_gradients", state.walkers.reference.gradients);
    visit("tempered", state.walkers.tempered.values);
    visit("tempered_gradients", state.walkers.tempered.gradients);
    visit("blobs", state.walkers.tempered.blobs);
    visit("betas", state.betas);
    visit("tuning", state.tuning);
    visit("accepted", state.accepted);
    visit("swapped", state.swapped);
    visit("journey", state.journey);
    if (state.rungs() > 1) {
        visit("replicas", state.replicas);
        visit("visits", state.visits);
    }
}

auto counts_of(std::convertible_to<const sampler_state&> auto& state) {
    return std::array{&state.plan.warmup, &state.plan.steps,  &state.plan.thin,
                      &state.step,        &state.evaluations, &state.failures,
                      &state.round_trips, &state.divergences};
}

/// What format 2 adds. Each is left out while it is empty or 0, as it is in a state of format 1.
inline void put_optional_parts(tensor_file& file, const std::string& prefix,
                               const sampler_state& state) {
    const auto put = [&](const std::string& name, const matrix& values) {
        if (values.size() > 0) {
            file.tensors[prefix + name] = {{values.rows(), values.cols()}, values};
        }
    };
    put("gathered",
        matrix::Constant(state.gathered > 0 ? 1 : 0, 1, static_cast<double>(state.gathered)));
    put("divergent_starts", state.divergent_starts);
    for (const auto& [place, values] : state.tuning_arrays) {
        put(text("tuning.", place), values);
    }
}

/// False if they are damaged. The state must have its other arrays and its constraints.
inline bool get_optional_parts(const tensor_file& file, const std::string& prefix,
                               sampler_state& state) {
    const auto get = [&](const std::string& name) {
        const auto found = file.tensors.find(prefix + name);
        return found == file.tensors.end() ? matrix() : found->second.values;
    };
    const double gathered = get("gathered").sum();
    const matrix& starts = state.divergent_starts = get("divergent_starts");
    if (!(gathered >= 0 && gathered < 0x1p60) || !starts.allFinite() ||
        (starts.rows() > 0 && starts.cols() != state.chain_dimension())) {
        return false;
    }
    state.gathered = static_cast<Index>(gathered);
    const std::string stem = prefix + "tuning.";
    for (const auto& [name, item] : file.tensors) {
        if (name.starts_with(stem)) {
            Index place = -1;
            std::from_chars(name.data() + stem.size(), name.data() + name.size(), place);
            if (place < 0 || place >= state.tuning.size()) {
                return false;
            }
            state.tuning_arrays[place] = item.values;
        }
    }
    return true;
}

/// A row for each block: its kind, its size and its bounds. The names are metadata.
inline void put_constraints(tensor_file& file, const constraints& rules) {
    const auto& blocks = blocks_of(rules);
    matrix table(blocks.size(), 4);
    for (Index i = 0; i < table.rows(); ++i) {
        const constraint_block& block = blocks[i];
        table.row(i) << static_cast<int>(block.kind), static_cast<double>(block.size), block.lower,
            block.upper;
        file.metadata[text("parameter.", i)] = valid_utf8(block.name);
    }
    file.tensors["constraints"] = {{table.rows(), table.cols()}, table};
}

/// Empty if they are damaged.
inline constraints get_constraints(tensor_file& file) {
    const matrix& table = file.tensors["constraints"].values;
    constraints rules;
    for (Index i = 0; table.cols() == 4 && i < table.rows(); ++i) {
        const double kind = table(i, 0);
        const double size = table(i, 1);
        if (!((kind == 0 || kind == 1 || kind == 2) && size >= 1 && size < 0x1p31)) {
            return {};
        }
        try {
            rules = with_block(rules, {file.metadata[text("parameter.", i)],
                                       static_cast<constraint_block::rule>(static_cast<int>(kind)),
                                       static_cast<Index>(size), table(i, 2), table(i, 3)});
        } catch (const input_error&) {
            return {};
        }
    }
    return rules;
}

/// CRC-32 of every name, shape, value and metadata string but the checksum itself.
inline std::string checksum_of(const tensor_file& file) {
    boost::crc_32_type crc;
    const auto add = [&](const std::string& words) {
        crc.process_bytes(words.c_str(), words.size() + 1);
    };
    for (const auto& [name, item] : file.tensors) {
        add(name + shape_text(item.shape));
        crc.process_bytes(item.values.data(), sizeof(double) * item.values.size());
    }
    for (const auto& [key, value] : file.metadata) {
        if (key != "checksum") {
            add(key);
            add(value);
        }
    }
    return std::to_string(crc.checksum());
}

inline bool is_consistent(const sampler_state& state) {
    const walker_set& set = state.walkers;
    const Index rows = set.size();
    const Index gradient_size = set.tempered.gradients.cols();
    bool consistent = state.rungs() > 0 && rows > 0 && rows % state.rungs() == 0 &&
                      state.dimension() > 0 && state.plan.thin > 0 &&
                      state.tuning.rows() == state.rungs() &&
                      state.swapped.size() == state.rungs() - 1 &&
                      set.reference.gradients.cols() == gradient_size &&
                      (gradient_size == 0 || gradient_size == state.dimension());
    for (const Index length :
         {set.reference.values.size(), set.reference.gradients.rows(), set.tempered.values.size(),
          set.tempered.gradients.rows(), set.tempered.blobs.rows(), state.accepted.size(),
          state.journey.size()}) {
        consistent = consistent && length == rows;
    }
    const auto replicas = state.replicas.array();
    return consistent &&
           (state.rungs() == 1 || (replicas.size() == rows && state.visits.rows() == rows &&
                                   state.visits.cols() == 1 + 2 * state.dimension() &&
                                   (replicas >= 0 && replicas < static_cast<double>(rows)).all()));
}

} // namespace jeffreys::detail
