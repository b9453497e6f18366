#include "glue.hpp"

#include <thread>
#include <windrow/error.hpp>

#include "core/fail.hpp"

namespace windrow::python {
namespace {

// Each check takes the GIL, which costs a wait of 5 ms if another thread is running Python.
constexpr std::chrono::milliseconds signal_check_interval{100};

/// At exit, Python before 3.14 ends a daemon thread that asks for the GIL by unwinding its stack,
/// which aborts the process at the first destructor. Such a thread sleeps here instead.
[[gnu::noinline]] void take_gil(PyThreadState* thread) {
    struct SleepIfUnwound {
        ~SleepIfUnwound() {
            if (unwound) {
                std::this_thread::sleep_until(std::chrono::steady_clock::time_point::max());
            }
        }
        bool unwound = true;
    } guard;
    PyEval_RestoreThread(thread);
    guard.unwound = false;
}

nb::module_ errors() { return nb::module_::import_("windrow._errors"); }

void set_error(const nb::object& error) { PyErr_SetObject(error.type().ptr(), error.ptr()); }

}  // namespace

Unlocked::Unlocked()
    : interrupts_([this] { check_signals(); }),
      next_check_(std::chrono::steady_clock::now() + signal_check_interval),
      thread_(PyEval_SaveThread()) {}

Unlocked::~Unlocked() { take_gil(thread_); }

Unlocked::Relocked::Relocked(Unlocked& outer) : outer(outer) { take_gil(outer.thread_); }

Unlocked::Relocked::~Relocked() { outer.thread_ = PyEval_SaveThread(); }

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

std::vector<Argument> Argument::items(std::size_t length) const {
    if (PySequence_Check(value_.ptr()) == 0 || nb::isinstance<nb::str>(value_) ||
        (length != 0 && nb::len(value_) != length)) {
        refuse(length == 0 ? "a sequence" : detail::concat("a sequence of ", length, " numbers"));
    }
    std::vector<Argument> items;
    for (const nb::handle item : value_) {
        items.emplace_back(operation_, name_, item);
    }
    return items;
}

Argument Argument::member(const char* name) const {
    return {operation_, name, nb::getattr(value_, name)};
}

std::optional<ValueRange> Argument::range() const {
    if (is_none()) {
        return std::nullopt;
    }
    const std::vector<Argument> ends = items(2);
    return ValueRange{ends[0].real(), ends[1].real()};
}

std::string Argument::text() const {
    if (!nb::isinstance<nb::str>(value_)) {
        refuse("a string");
    }
    const nb::bytes utf8(value_.attr("encode")());
    return {utf8.c_str(), utf8.size()};
}

std::int64_t Argument::integer(std::int64_t least, std::int64_t greatest) const {
    if (PyIndex_Check(value_.ptr()) == 0) {
        refuse("an integer");
    }
    int overflow = 0;
    const std::int64_t number = PyLong_AsLongLongAndOverflow(value_.ptr(), &overflow);
    if (PyErr_Occurred() != nullptr) {
        refuse("an integer");
    }
    detail::require(overflow == 0 && number >= least && number <= greatest, operation_, ": ", name_,
                    " is out of range, got ", overflow == 0 ? std::to_string(number) : "over 2^63");
    return number;
}

double Argument::real() const {
    const double number = PyFloat_AsDouble(value_.ptr());
    if (PyErr_Occurred() != nullptr) {
        refuse("a number");
    }
    return number;
}

void Argument::refuse(const std::string& accepted) const {
    PyErr_Clear();
    set_error(errors().attr("wrong_type")(operation_, name_, accepted.c_str(), value_));
    throw nb::python_error();
}

Argument Arguments::operator[](const char* name) const {
    PyObject* const value = PyDict_GetItemString(keywords.ptr(), name);
    return {operation, name, value != nullptr ? value : Py_None};
}

}  // namespace windrow::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
    using namespace windrow::python;

    // Objects that a daemon thread or a registered operator holds at exit are not leaks.
    nb::set_leak_warnings(false);
    nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
        try {
            std::rethrow_exception(thrown);
        } catch (const windrow::Error& error) {
            set_error(errors().attr("from_native")(static_cast<int>(error.code()),
                                                   nb::bytes(error.what())));
        }
    });
    module.attr("version") = WINDROW_VERSION;
    bind_devices(module);
    bind_memory(module);
    bind_compute(module);
    bind_vision(module);
    bind_drawing(module);
}
