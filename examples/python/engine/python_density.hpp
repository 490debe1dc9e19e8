#pragma once

// Python functions as log densities. Each takes a batch of points, one a row.

#include "session.hpp"

#include <jeffreys/sampling/any_target.hpp>

namespace engine {

struct python_density {
    shared_session calls;
    held_object function;

    void values(const jf::matrix_view& points, jf::vector_ref values) const {
        calls->call([&] { copy_into(values.data(), values.size(), (*function)(copy_of(points))); });
    }

protected:
    /// For a function that returns the values and a row of further numbers for each.
    void call_for_pair(const py::object& pair_function, const jf::matrix_view& points,
                       jf::vector_ref values, jf::matrix_ref further) const {
        calls->call([&] {
            const py::tuple found = pair_function(copy_of(points));
            jf::matrix rows(further.rows(), further.cols());
            copy_into(values.data(), values.size(), found[0]);
            copy_into(rows.data(), rows.size(), found[1]);
            further = rows;
        });
    }
};

struct density_with_gradient : python_density {
    held_object with_gradient;

    void values_and_gradients(const jf::matrix_view& points, jf::vector_ref values,
                              jf::matrix_ref gradients) const {
        call_for_pair(*with_gradient, points, values, gradients);
    }
};

/// Its function returns the blobs too.
struct density_with_blobs : python_density {
    jf::Index size;

    jf::Index blob_size() const { return size; }

    void values_and_blobs(const jf::matrix_view& points, jf::vector_ref values,
                          jf::matrix_ref blobs) const {
        call_for_pair(*function, points, values, blobs);
    }
};

static_assert(jf::differentiable_density<density_with_gradient> &&
              jf::batch_blob_density<density_with_blobs>);

/// `prior` may be None.
inline jf::any_target target_of(const shared_session& calls, const jf::any_density& likelihood,
                                const py::object& prior) {
    if (prior.is_none()) {
        return likelihood;
    }
    return jf::posterior(jf::any_density(python_density{calls, hold(prior)}), likelihood);
}

} // namespace engine
