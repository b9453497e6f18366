#pragma once

#include <nanobind/nanobind.h>

#include <chrono>
#include <exception>
#include <memory>
#include <type_traits>

#include "core/interrupt.hpp"

// Letting go of Python's global lock, and calling back into Python.
namespace windrow::python {

namespace nb = nanobind;

[[noreturn]] void sleep_for_ever();

/// Runs a step that may wait for the GIL, as any Python code may. At exit, Python before 3.14 ends
/// a daemon thread that does so by unwinding its stack, which would run destructors without the GIL
/// and abort at the first noexcept. Such a thread sleeps here instead, as it does in 3.14.
template <class Step>
[[gnu::noinline]] auto exit_safely(const Step& step) {
    struct SleepIfEnded {
        ~SleepIfEnded() {
            if (!returned && std::uncaught_exceptions() == exceptions) {
                sleep_for_ever();
            }
        }
        int exceptions = std::uncaught_exceptions();
        bool returned = false;
    } guard;
    if constexpr (std::is_void_v<decltype(step())>) {
        step();
        guard.returned = true;
    } else {
        auto result = step();
        guard.returned = true;
        return result;
    }
}

/// The way to call a Python function. The thread holds the GIL.
template <class... Values>
nb::object invoke_python(nb::handle function, const Values&... values) {
    return exit_safely([&] { return function(values...); });
}

/// While it lives, this thread holds the GIL. For any thread, also one that Python has never seen.
class Locked {
public:
    Locked();
    Locked(const Locked&) = delete;
    Locked& operator=(const Locked&) = delete;
    ~Locked();

private:
    PyGILState_STATE state_;
};

/// A reference to a Python object that any thread may copy and drop, with or without the GIL.
std::shared_ptr<PyObject> keep_alive(nb::handle object);

/// While it lives, other Python threads run, and Ctrl-C stops the library's long operations.
class Unlocked {
public:
    Unlocked();
    Unlocked(const Unlocked&) = delete;
    Unlocked& operator=(const Unlocked&) = delete;
    ~Unlocked();

    /// Runs `function` with the GIL, on the thread that made this object.
    template <class Function>
    auto call_python(const Function& function) {
        const Relocked relocked(*this);
        return exit_safely(function);
    }

private:
    struct Relocked {
        explicit Relocked(Unlocked& outer);
        ~Relocked();
        Unlocked& outer;
        /// A check for signals would wait for the GIL that this thread holds.
        detail::InterruptScope no_checks{[] {}};
    };

    void take_gil();
    void check_signals();

    detail::InterruptScope interrupts_;
    std::chrono::steady_clock::time_point next_check_;
    PyThreadState* thread_;
};

using Unlock = nb::call_guard<Unlocked>;

/// Calls a function of the library. Its arguments are converted first, while Python is still held.
template <class Result, class... Parameters>
Result unlocked(Result (*function)(Parameters...), std::type_identity_t<Parameters>... arguments) {
    const Unlocked scope;
    return function(arguments...);
}

}  // namespace windrow::python
