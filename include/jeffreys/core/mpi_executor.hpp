#pragma once

// Opt-in: link jeffreys::mpi, and start the program with mpirun.

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/executors.hpp>
#include <jeffreys/core/types.hpp>

#include <mpi.h>

#include <array>
#include <concepts>
#include <exception>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace jeffreys {

/// Starts and ends MPI, for a program that does not do so itself.
class mpi_environment {
public:
    mpi_environment() {
        int provided = 0;
        MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    }
    mpi_environment(const mpi_environment&) = delete;
    mpi_environment& operator=(const mpi_environment&) = delete;

    /// MPI_Finalize waits for the other ranks. A rank that fails leaves without it, which makes
    /// mpirun end them all.
    ~mpi_environment() {
        if (std::uncaught_exceptions() == 0) {
            MPI_Finalize();
        }
    }
};

namespace detail {

template <class Compute>
concept batch_task = requires(const Compute& compute, const matrix& inputs, matrix& outputs) {
    { compute(inputs, outputs) } -> std::same_as<std::optional<row_failure>>;
};

/// The messages between the root and the ranks that serve it.
class mpi_channel {
public:
    struct order {
        int rows = -1; // negative: there is no more work
        int input_width = 0;
        int output_width = 0;
    };

    explicit mpi_channel(MPI_Comm communicator) {
        int started = 0;
        MPI_Initialized(&started);
        require(started != 0, "MPI has not been started; make an mpi_environment first");
        MPI_Comm_dup(communicator, &ranks_);
        MPI_Comm_rank(ranks_, &rank_);
        MPI_Comm_size(ranks_, &size_);
    }
    mpi_channel(const mpi_channel&) = delete;
    mpi_channel& operator=(const mpi_channel&) = delete;

    ~mpi_channel() {
        if (rank_ == 0) {
            broadcast({});
        }
        MPI_Comm_free(&ranks_);
    }

    int rank() const { return rank_; }
    int size() const { return size_; }

    order broadcast(order job) const {
        std::array numbers{job.rows, job.input_width, job.output_width};
        MPI_Bcast(numbers.data(), static_cast<int>(numbers.size()), MPI_INT, 0, ranks_);
        return {numbers[0], numbers[1], numbers[2]};
    }

    /// Every rank computes a slice. `inputs`, `outputs` and the result matter on the root only.
    template <batch_task Compute>
    std::optional<row_failure> share(order job, const double* inputs, double* outputs,
                                     const Compute& compute) const {
        const slices in(job.rows, job.input_width, size_);
        const slices out(job.rows, job.output_width, size_);
        matrix own_inputs(in.counts[rank_] / job.input_width, job.input_width);
        matrix own_outputs(own_inputs.rows(), job.output_width);
        MPI_Scatterv(inputs, in.counts.data(), in.starts.data(), MPI_DOUBLE, own_inputs.data(),
                     in.counts[rank_], MPI_DOUBLE, 0, ranks_);
        auto failure = compute(own_inputs, own_outputs);
        MPI_Gatherv(own_outputs.data(), out.counts[rank_], MPI_DOUBLE, outputs, out.counts.data(),
                    out.starts.data(), MPI_DOUBLE, 0, ranks_);
        if (failure) {
            failure->row += in.starts[rank_] / job.input_width;
        }
        return first_failure(failure);
    }

private:
    struct slices {
        slices(Index rows, int width, int ranks) : counts(ranks), starts(ranks) {
            for (int rank = 0; rank < ranks; ++rank) {
                starts[rank] = static_cast<int>(rows * rank / ranks) * width;
                counts[rank] = static_cast<int>(rows * (rank + 1) / ranks) * width - starts[rank];
            }
        }

        std::vector<int> counts;
        std::vector<int> starts;
    };

    std::optional<row_failure> first_failure(const std::optional<row_failure>& own) const {
        constexpr int none = std::numeric_limits<int>::max();
        // A fault of the machine counts from the least int, and so comes first.
        const int offset = own && own->machine_fault ? -none : 0;
        std::array<int, 2> row_and_rank{own ? static_cast<int>(own->row) + offset : none, rank_};
        MPI_Allreduce(MPI_IN_PLACE, row_and_rank.data(), 1, MPI_2INT, MPI_MINLOC, ranks_);
        if (row_and_rank[0] == none) {
            return std::nullopt;
        }
        std::string message = own ? own->message : "";
        int length = static_cast<int>(message.size());
        MPI_Bcast(&length, 1, MPI_INT, row_and_rank[1], ranks_);
        message.resize(length);
        MPI_Bcast(message.data(), length, MPI_CHAR, row_and_rank[1], ranks_);
        const bool machine_fault = row_and_rank[0] < 0;
        return row_failure{row_and_rank[0] + (machine_fault ? none : 0), message, machine_fault};
    }

    MPI_Comm ranks_ = MPI_COMM_NULL;
    int rank_ = 0;
    int size_ = 1;
};

} // namespace detail

/// Shares each batch of likelihoods among MPI ranks, and among `threads` threads in each.
/// Every rank makes the same sampler. The root runs it; the others call its `serve()`, which
/// returns when the root's executor and all its copies are gone.
class mpi_executor {
public:
    explicit mpi_executor(Index threads = 1, MPI_Comm communicator = MPI_COMM_WORLD)
        : threads_(threads), channel_(std::make_shared<const detail::mpi_channel>(communicator)) {}

    bool is_root() const { return channel_->rank() == 0; }
    Index ranks() const { return channel_->size(); }
    Index workers() const { return threads_.workers(); }

    template <std::invocable<Index, Index> Task>
    void run(Index count, const Task& task) const {
        threads_.run(count, task);
    }

    template <detail::batch_task Compute>
    std::optional<detail::row_failure> map_rows(const matrix& inputs, matrix& outputs,
                                                const Compute& compute) const {
        detail::require(is_root(), "only the root rank runs a sampler; the others call serve()");
        detail::require(inputs.size() + outputs.size() <= std::numeric_limits<int>::max(),
                        "a batch passes MPI's limit of 2^31 numbers; use fewer walkers");
        const auto job =
            channel_->broadcast({static_cast<int>(inputs.rows()), static_cast<int>(inputs.cols()),
                                 static_cast<int>(outputs.cols())});
        return channel_->share(job, inputs.data(), outputs.data(), compute);
    }

    template <detail::batch_task Compute>
    void serve(const Compute& compute) const {
        detail::require(!is_root(), "the root rank runs the sampler; only the others call serve()");
        for (auto job = channel_->broadcast({}); job.rows >= 0; job = channel_->broadcast({})) {
            channel_->share(job, nullptr, nullptr, compute);
        }
    }

private:
    openmp_executor threads_;
    std::shared_ptr<const detail::mpi_channel> channel_;
};

static_assert(detail::distributed_executor<mpi_executor>);

} // namespace jeffreys
