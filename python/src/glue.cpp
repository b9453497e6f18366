#include "glue.hpp"

#include "core/fail.hpp"

namespace windrow::python {

nb::module_ errors() {
    return exit_safely([] { return nb::module_::import_("windrow._errors"); });
}

void set_error(const nb::object& error) { PyErr_SetObject(error.type().ptr(), error.ptr()); }

nb::object python_range(const std::optional<ValueRange>& range) {
    return range ? nb::object(nb::make_tuple(range->low, range->high)) : nb::none();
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

bool Argument::truth() const {
    const int holds = exit_safely([this] { return PyObject_IsTrue(value_.ptr()); });
    if (holds < 0) {
        throw nb::python_error();
    }
    return holds != 0;
}

std::int64_t Argument::integer(std::int64_t least, std::int64_t greatest) const {
    if (PyIndex_Check(value_.ptr()) == 0) {
        refuse("an integer");
    }
    int overflow = 0;
    const std::int64_t number =
        exit_safely([&] { return PyLong_AsLongLongAndOverflow(value_.ptr(), &overflow); });
    if (PyErr_Occurred() != nullptr) {
        refuse("an integer");
    }
    if (overflow != 0 || number < least || number > greatest) {
        refuse_magnitude();
    }
    return number;
}

double Argument::real() const {
    const double number = exit_safely([this] { return PyFloat_AsDouble(value_.ptr()); });
    if (PyErr_Occurred() != nullptr) {
        if (PyErr_ExceptionMatches(PyExc_OverflowError) != 0) {
            refuse_magnitude();
        }
        refuse("a number");
    }
    return number;
}

void Argument::refuse(const std::string& accepted) const {
    PyErr_Clear();
    set_error(
        invoke_python(errors().attr("wrong_type"), operation_, name_, accepted.c_str(), value_));
    throw nb::python_error();
}

void Argument::refuse_magnitude() const {
    PyErr_Clear();
    set_error(invoke_python(errors().attr("out_of_range"), operation_, name_, value_));
    throw nb::python_error();
}

Argument Arguments::operator[](const char* name) const {
    // There are few, and looking one up would make a string and hash it.
    PyObject* key = nullptr;
    PyObject* value = nullptr;
    for (Py_ssize_t next = 0; PyDict_Next(keywords.ptr(), &next, &key, &value) != 0;) {
        if (PyUnicode_CompareWithASCIIString(key, name) == 0) {
            return {operation, name, value};
        }
    }
    return {operation, name, Py_None};
}

}  // namespace windrow::python
