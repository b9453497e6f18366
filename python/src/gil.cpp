#include "gil.hpp"

#include <thread>

namespace windrow::python {
namespace {

// Each check takes the GIL, which costs a wait of 5 ms if another thread is running Python.
constexpr std::chrono::milliseconds signal_check_interval{100};

PyGILState_STATE ensure_gil() {
    // A thread that is new to Python needs a state, which an interpreter that ends cannot make.
    if (Py_IsInitialized() == 0 && PyGILState_GetThisThreadState() == nullptr) {
        sleep_for_ever();
    }
    return exit_safely(PyGILState_Ensure);
}

}  // namespace

void sleep_for_ever() {
    while (true) {
        std::this_thread::sleep_for(std::chrono::hours(1));
    }
}

Locked::Locked() : state_(ensure_gil()) {}

Locked::~Locked() {
    exit_safely([this] { PyGILState_Release(state_); });
}

std::shared_ptr<PyObject> keep_alive(nb::handle object) {
    return {object.inc_ref().ptr(), [](PyObject* kept) {
                if (Py_IsInitialized() != 0) {  // Else the process is ending, and frees it.
                    const Locked scope;
                    exit_safely([kept] { Py_DecRef(kept); });
                }
            }};
}

Unlocked::Unlocked()
    : interrupts_([this] { check_signals(); }),
      next_check_(std::chrono::steady_clock::now() + signal_check_interval),
      thread_(PyEval_SaveThread()) {}

Unlocked::~Unlocked() { take_gil(); }

Unlocked::Relocked::Relocked(Unlocked& outer) : outer(outer) { outer.take_gil(); }

Unlocked::Relocked::~Relocked() { outer.thread_ = PyEval_SaveThread(); }

void Unlocked::take_gil() {
    exit_safely([this] { PyEval_RestoreThread(thread_); });
}

void Unlocked::check_signals() {
    if (std::chrono::steady_clock::now() < next_check_) {
        return;
    }
    call_python([] {
        if (PyErr_CheckSignals() != 0) {
            throw nb::python_error();
        }
    });
    next_check_ = std::chrono::steady_clock::now() + signal_check_interval;
}

}  // namespace windrow::python
