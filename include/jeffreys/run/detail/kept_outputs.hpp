#pragma once

// How a job spares a costly decoder: its samples' outputs are computed once, and what else is
// measured afterwards shares a tenth of the solves that sampling took.

#include <jeffreys/io/npy.hpp>
#include <jeffreys/model/detail/forwarding_decoder.hpp>
#include <jeffreys/model/detail/output_store.hpp>
#include <jeffreys/run/detail/folder_layout.hpp>
#include <jeffreys/run/detail/outputs.hpp>
#include <jeffreys/statistics/detail/sample_blocks.hpp>

#include <algorithm>
#include <utility>

namespace jeffreys::detail {

/// The verdict's draws from the region: as many as chose the start, or more for a long run.
inline Index spare_draws(Index evaluations, Index walkers) {
    return std::clamp<Index>(evaluations / 32, std::min<Index>(50 * walkers, 1 << 16), 1 << 16);
}

/// The folds and the headline get the work of a run that is this many times shorter.
inline constexpr Index costly_shape_discount = 32;

/// For each of the report's analyses, which together take some ten times as many solves.
inline Index spare_jacobians(Index evaluations, Index wanted) {
    return std::min(std::max<Index>(evaluations / 400, 10), wanted);
}

/// A decoder that looks in a store before it computes an output.
class recalling_decoder : public forwarding_decoder {
public:
    recalling_decoder(any_decoder map, shared_outputs kept)
        : forwarding_decoder(std::move(map)), kept_(std::move(kept)) {}

    any_density volume_kernel() const { return inner().volume_kernel(); }
    any_density leading_volume_kernel(Index rank) const {
        return inner().leading_volume_kernel(rank);
    }

    vector output(const vector_view& point) const {
        vector known = kept_->find(point);
        return known.size() > 0 ? std::move(known) : inner().output(point);
    }

private:
    shared_outputs kept_;
};

inline any_decoder recalling(const any_decoder& map, const shared_outputs& kept) {
    return kept ? any_decoder(recalling_decoder(map, kept)) : map;
}

/// Decodes samples. One that the store lacks, as after a crash, is added to it.
inline row_function sample_outputs(const any_decoder& map, const shared_outputs& kept) {
    return [known = recalling_decoder(map, kept), kept](const matrix_view& points) {
        matrix outputs(points.rows(), known.output_size());
        for (Index i = 0; i < points.rows(); ++i) {
            interruption_point();
            const vector output = known.output(points.row(i));
            kept->keep(points.row(i), output);
            outputs.row(i) = output;
        }
        return outputs;
    };
}

/// Takes nothing unless the file is the run's, and the decoder still gives its first row.
inline void read_kept_outputs(const output_folder& out, const any_decoder& map,
                              output_store& kept) {
    if (!out.written().contains(kept_outputs_name)) {
        return;
    }
    const matrix rows = read_npy(out.path() / kept_outputs_name).values;
    const Index inputs = map.input_size();
    const Index outputs = map.output_size();
    if (rows.rows() > 0 && rows.cols() == inputs + outputs &&
        output_or_nan(map, rows.row(0).head(inputs))
            .isApprox(rows.row(0).tail(outputs).transpose(), 1e-9 + map.jacobian_accuracy())) {
        for (const auto row : rows.rowwise()) {
            kept.keep(row.head(inputs), row.tail(outputs));
        }
    }
}

/// What a run left in its folder; null unless the decoder is costly.
inline shared_outputs stored_outputs(const output_folder& out, const any_decoder& map) {
    auto kept = map.costly() ? std::make_shared<output_store>() : nullptr;
    if (kept) {
        read_kept_outputs(out, map, *kept);
    }
    return kept;
}

/// A store is open, and takes memory, only while its job runs.
struct keeping_scope {
    explicit keeping_scope(shared_outputs store) : kept(std::move(store)) {
        if (kept) {
            kept->reset(true);
        }
    }
    keeping_scope(const keeping_scope&) = delete;
    keeping_scope& operator=(const keeping_scope&) = delete;
    ~keeping_scope() {
        if (kept) {
            kept->reset(false);
        }
    }

    shared_outputs kept;
};

} // namespace jeffreys::detail
