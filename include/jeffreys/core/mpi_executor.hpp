#pragma once

// Opt-in: link jeffreys::mpi, and start the program with mpirun.

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/executors.hpp>
#include <jeffreys/core/types.hpp>

#include <mpi.h>

#include <array>
#include <atomic>
#include <concepts>
#include <csignal>
#include <exception>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace jeffreys {

/// Starts and ends MPI, unless the program does so itself.
class mpi_environment {
public:
    mpi_environment() {
        MPI_Initialized(&started_before_);
        if (started_before_ == 0) {
            int provided = 0;
            MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
        }
    }
    mpi_environment(const mpi_environment&) = delete;
    mpi_environment& operator=(const mpi_environment&) = delete;

    /// MPI_Finalize waits for the other ranks. A rank that fails leaves without it, which makes
    /// mpirun end them all.
    ~mpi_environment() {
        int ended = 0;
        MPI_Finalized(&ended);
        if (started_before_ == 0 && ended == 0 && std::uncaught_exceptions() == 0) {
            MPI_Finalize();
        }
    }

private:
    int started_before_ = 0;
};

namespace detail {

template <class Compute>
concept batch_task = requires(const Compute& compute, const matrix& inputs, matrix& outputs) {
    { compute(inputs, outputs) } -> std::same_as<std::optional<row_failure>>;
};

/// While it lives, SIGINT and SIGTERM do nothing, unless the program handles them. A scheduler
/// signals every rank, and the root needs the others to finish its step. After one signal the rank
/// stays deaf, for mpirun sends another while the root is still writing.
class signal_shelter {
public:
    signal_shelter() {
        struct sigaction action{};
        action.sa_handler = hear; // SIG_IGN would pass on to the programs that a density starts
        action.sa_flags = SA_RESTART;
        replace(SIG_DFL, action);
    }
    signal_shelter(const signal_shelter&) = delete;
    signal_shelter& operator=(const signal_shelter&) = delete;

    ~signal_shelter() {
        if (!heard) {
            struct sigaction action{};
            action.sa_handler = SIG_DFL;
            replace(hear, action);
        }
    }

private:
    static void hear(int /*number*/) { heard = true; }

    static void replace(void (*handler)(int), struct sigaction action) {
        sigemptyset(&action.sa_mask);
        for (const int number : {SIGINT, SIGTERM}) {
            struct sigaction present{};
            sigaction(number, nullptr, &present);
            if (present.sa_handler == handler) {
                sigaction(number, &action, nullptr);
            }
        }
    }

    static inline std::atomic<bool> heard = false;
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
        int ended = 0;
        MPI_Finalized(&ended);
        require(ended == 0, "MPI has ended; make the mpi_executor before MPI_Finalize");
        MPI_Comm_dup(communicator, &ranks_);
        MPI_Comm_rank(ranks_, &rank_);
        MPI_Comm_size(ranks_, &size_);
        // MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF, while MPI still works.
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_close, &key_, nullptr);
        MPI_Comm_set_attr(MPI_COMM_SELF, key_, this);
    }
    mpi_channel(const mpi_channel&) = delete;
    mpi_channel& operator=(const mpi_channel&) = delete;

    ~mpi_channel() { close(); }

    /// The root tells the other ranks that there is no more work.
    void close() const {
        if (is_open()) {
            MPI_Comm_delete_attr(MPI_COMM_SELF, key_);
        }
    }

    bool is_open() const { return ranks_ != MPI_COMM_NULL; }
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
        // A rank that left now would strand the others, so an exception waits for the batch's end.
        std::optional<row_failure> failure;
        std::exception_ptr thrown;
        try {
            failure = compute(own_inputs, own_outputs);
        } catch (const std::exception& fault) {
            thrown = std::current_exception();
            failure = row_failure{0, fault.what(), true};
        }
        MPI_Gatherv(own_outputs.data(), out.counts[rank_], MPI_DOUBLE, outputs, out.counts.data(),
                    out.starts.data(), MPI_DOUBLE, 0, ranks_);
        if (failure) {
            failure->row += in.starts[rank_] / job.input_width;
        }
        failure = first_failure(failure);
        if (thrown && rank_ == 0) {
            std::rethrow_exception(thrown);
        }
        return failure;
    }

private:
    static int on_close(MPI_Comm /*self*/, int key, void* attribute, void* /*extra*/) {
        auto& channel = *static_cast<mpi_channel*>(attribute);
        if (channel.rank_ == 0) {
            channel.broadcast({});
        }
        MPI_Comm_free_keyval(&key); // takes effect when the attribute is gone
        return MPI_Comm_free(&channel.ranks_);
    }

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
    int key_ = MPI_KEYVAL_INVALID;
    int rank_ = 0;
    int size_ = 1;
};

} // namespace detail

/// Shares each batch of likelihoods among MPI ranks, and among `threads` threads in each.
/// Every rank makes the same sampler. The root runs it; the others call its `serve()`, which
/// returns when the root calls `dismiss` or MPI_Finalize, or its executor and all copies are gone.
class mpi_executor {
public:
    explicit mpi_executor(Index threads = 1, MPI_Comm communicator = MPI_COMM_WORLD)
        : threads_(threads), channel_(std::make_shared<detail::mpi_channel>(communicator)) {}

    bool is_root() const { return channel_->rank() == 0; }
    Index ranks() const { return channel_->size(); }
    Index workers() const { return threads_.workers(); }

    /// On the root, lets the other ranks return from `serve()`, for good. Call it before the
    /// program's own messages to them. Elsewhere it does nothing.
    void dismiss() const {
        if (is_root()) {
            channel_->close();
        }
    }

    template <std::invocable<Index, Index> Task>
    void run(Index count, const Task& task) const {
        threads_.run(count, task);
    }

    template <detail::batch_task Compute>
    std::optional<detail::row_failure> map_rows(const matrix& inputs, matrix& outputs,
                                                const Compute& compute) const {
        detail::require(is_root(), "only the root rank runs a sampler; the others call serve()");
        detail::require(channel_->is_open(), "the other ranks have stopped serving; sample before "
                                             "dismiss() and MPI_Finalize");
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
        const detail::signal_shelter shelter;
        const detail::interruption_scope root_decides(false);
        while (channel_->is_open()) {
            if (const auto job = channel_->broadcast({}); job.rows >= 0) {
                channel_->share(job, nullptr, nullptr, compute);
            } else {
                channel_->close();
            }
        }
    }

private:
    openmp_executor threads_;
    std::shared_ptr<const detail::mpi_channel> channel_;
};

static_assert(detail::distributed_executor<mpi_executor>);

} // namespace jeffreys
