#pragma once

// One leg by CVODES 6 or 7. Each has a context and memory of its own, so threads share nothing.

#include <jeffreys/core/error.hpp>
#include <jeffreys/model/detail/ode/cvodes_newton.hpp>
#include <jeffreys/model/detail/ode/cvodes_vector.hpp>
#include <jeffreys/model/detail/ode/leg.hpp>

#include <cvodes/cvodes.h>

#include <exception>
#include <memory>
#include <new>
#include <utility>

namespace jeffreys::detail {

class cvodes_solver {
public:
    explicit cvodes_solver(ode_leg& leg) : leg_(leg), newton_(leg.system) {
        SUNContext context = nullptr;
#if SUNDIALS_VERSION_MAJOR >= 7
        SUNContext_Create(SUN_COMM_NULL, &context);
#else
        SUNContext_Create(nullptr, &context);
#endif
        context_.reset(made(context));
        const auto states = static_cast<sunindextype>(leg.system.states);
        state_.reset(made(N_VMake_Serial(static_cast<sunindextype>(leg.system.size()),
                                         leg.state.data(), context)));
        use_own_arithmetic(state_.get());
        matrix_.reset(made(SUNDenseMatrix(states, states, context)));
        linear_.reset(made(SUNLinSolNewEmpty(context)));
        newton_.stand_behind(linear_.get());
        memory_.reset(made(CVodeCreate(CV_BDF, context)));
        void* memory = memory_.get();
#if SUNDIALS_VERSION_MAJOR >= 7 // failures are thrown, so nothing is printed
        SUNContext_ClearErrHandlers(context);
#else
        CVodeSetErrFile(memory, nullptr);
#endif
        // Time counts from the leg's beginning, where the steps may have to be tiny.
        if (CVodeInit(memory, rates, 0, state_.get()) != CV_SUCCESS ||
            CVodeSetUserData(memory, this) != CV_SUCCESS ||
            CVodeWFtolerances(memory, weigh) != CV_SUCCESS ||
            CVodeSetLinearSolver(memory, linear_.get(), matrix_.get()) != CV_SUCCESS ||
            CVodeSetJacFn(memory, jacobian) != CV_SUCCESS) {
            throw std::bad_alloc(); // the arguments are sound, so nothing else can fail
        }
        CVodeSetMaxHnilWarns(memory, -1);
        CVodeSetMaxErrTestFails(memory, 20);
        CVodeSetStopTime(memory, leg.end - leg.begin);
    }

    void integrate() {
        for (const double stop : leg_.stops) {
            if (!reach(stop)) {
                return;
            }
            leg_.record();
        }
        reach(leg_.end);
    }

private:
    struct release {
        void operator()(SUNContext context) const { SUNContext_Free(&context); }
        void operator()(N_Vector numbers) const { N_VDestroy(numbers); }
        void operator()(SUNMatrix numbers) const { SUNMatDestroy(numbers); }
        void operator()(SUNLinearSolver solver) const { SUNLinSolFreeEmpty(solver); }
        void operator()(void* memory) const { CVodeFree(&memory); }
    };

    template <class Handle>
    using owned = std::unique_ptr<std::remove_pointer_t<Handle>, release>;

    template <class Object>
    static Object* made(Object* object) {
        return object != nullptr ? object : throw std::bad_alloc();
    }

    bool reach(double stop) {
        if (stop == leg_.time) {
            return true;
        }
        int outcome = CV_TOO_MUCH_WORK;
        if (leg_.steps_left > 0) { // CVODES reads 0 as its default
            long taken = 0;
            double reached = 0;
            CVodeSetMaxNumSteps(memory_.get(), leg_.steps_left);
            outcome = CVode(memory_.get(), stop - leg_.begin, state_.get(), &reached, CV_NORMAL);
            if (outcome == CV_TSTOP_RETURN) { // the state is at the leg's end, whatever was asked
                CVodeGetDky(memory_.get(), stop - leg_.begin, 0, state_.get());
            }
            CVodeGetNumSteps(memory_.get(), &taken);
            leg_.steps_left -= taken - std::exchange(steps_, taken);
            leg_.time = outcome >= 0 ? stop : leg_.begin + reached;
        }
        if (thrown_) {
            std::rethrow_exception(thrown_);
        }
        if (outcome < 0) {
            leg_.failure = reason(outcome);
        }
        return outcome >= 0;
    }

    const char* reason(int outcome) const {
        double step = 0;
        CVodeGetCurrentStep(memory_.get(), &step);
        if (outcome == CV_TOO_MUCH_ACC) {
            return "the tolerance is below rounding";
        }
        const bool moving = step >= 1e-14 * (leg_.time - leg_.begin);
        return outcome == CV_TOO_MUCH_WORK && moving ? "max_steps is used up" : leg_.obstacle();
    }

    /// No exception may pass through C. On 1, CVODES tries a shorter step; on -1 it stops.
    template <std::invocable<ode_leg&> Task>
    static int guarded(void* data, const Task& task) {
        auto& self = *static_cast<cvodes_solver*>(data);
        try {
            return task(self.leg_) ? 0 : 1;
        } catch (...) {
            self.thrown_ = std::current_exception();
            return -1;
        }
    }

    static int rates(double time, N_Vector state, N_Vector change, void* data) {
        return guarded(data, [&](ode_leg& leg) {
            return leg.rates(leg.begin + time, numbers_of(state), numbers_of(change));
        });
    }

    /// Newton's iteration needs only a rough Jacobian, so an infinite slope, as of a square root at
    /// 0, is left out.
    static int jacobian(double time, N_Vector state, N_Vector /*change*/, SUNMatrix slopes,
                        void* data, N_Vector /*spare*/, N_Vector /*spare*/, N_Vector /*spare*/) {
        return guarded(data, [&](ode_leg& leg) {
            double* first = SM_DATA_D(slopes);
            leg.retried(numbers_of(state), first, SM_LDATA_D(slopes), [&](const double* with) {
                leg.system.jacobian(leg.inside(leg.begin + time), with, first);
            });
            std::replace_if(
                first, first + SM_LDATA_D(slopes), [](double x) { return !std::isfinite(x); }, 0);
            return true;
        });
    }

    static int weigh(N_Vector state, N_Vector weights, void* data) {
        static_cast<cvodes_solver*>(data)->leg_.weigh(numbers_of(state), numbers_of(weights));
        return 0;
    }

    ode_leg& leg_;
    lane_solver newton_;
    owned<SUNContext> context_;
    owned<N_Vector> state_;
    owned<SUNMatrix> matrix_;
    owned<SUNLinearSolver> linear_;
    owned<void*> memory_;
    std::exception_ptr thrown_;
    long steps_ = 0;
};

inline void integrate_by_cvodes(ode_leg& leg) { cvodes_solver(leg).integrate(); }

} // namespace jeffreys::detail
