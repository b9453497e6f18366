#include "bindings/call.hpp"

#include <cmath>
#include <sstream>

#include "core/arrays.hpp"
#include "core/fail.hpp"
#include "core/hex_color.hpp"
#include "platform/webgpu.hpp"

namespace windrow::web {

using detail::concat;
using detail::fail;
using detail::require;

namespace {

constexpr double largest_exact_integer = 0x1p53;
constexpr std::string_view dtype_names = "u8 u16 u32 i32 f16 f32 i8 i16";

std::map<int, Kept> kept_by_id;
int last_id = 0;

std::vector<std::string> words_of(std::string_view names) {
    std::istringstream stream{std::string(names)};
    return {std::istream_iterator<std::string>(stream), {}};
}

std::string joined(const std::vector<std::string>& words) {
    std::string text;
    for (const std::string& word : words) {
        text += (text.empty() ? "" : ", ") + word;
    }
    return text;
}

std::string described(const val& value) {
    if (value.isString()) {
        return concat('"', value.as<std::string>(), '"');
    }
    if (value.isArray()) {
        return concat("a list of ", value["length"].as<int>());
    }
    if (!value.instanceof(val::global("Object"))) {
        return val::global("String")(value).as<std::string>();
    }
    return value["wire"].isString() ? "other data" : "an object";
}

}  // namespace

std::string name_at(std::string_view names, int position) { return words_of(names).at(position); }

void Value::refuse(std::string_view expected) const {
    fail(ErrorCode::invalid_argument, call_->operation(), ": ", name_, " must be ", expected,
         ", got ", described(value_));
}

bool Value::flag() const {
    if (!value_.isTrue() && !value_.isFalse()) {
        refuse("true or false");
    }
    return value_.isTrue();
}

double Value::number() const {
    if (!is_number()) {
        refuse("a number");
    }
    return value_.as<double>();
}

std::int64_t Value::integer() const {
    const double given = is_number() ? number() : NAN;
    if (given != std::trunc(given) || std::abs(given) > largest_exact_integer) {
        refuse("an integer");
    }
    return static_cast<std::int64_t>(given);
}

std::string Value::text() const {
    if (!value_.isString()) {
        refuse("a string");
    }
    return value_.as<std::string>();
}

int Value::choice(std::string_view names) const {
    const std::vector<std::string> words = words_of(names);
    const auto found = std::ranges::find(words, value_.isString() ? text() : "");
    if (found == words.end()) {
        refuse("one of " + joined(words));
    }
    return static_cast<int>(found - words.begin());
}

DType Value::dtype() const { return static_cast<DType>(choice(dtype_names)); }

Shape Value::shape() const {
    Shape shape;
    convert(*this, shape);
    return shape;
}

std::array<std::uint8_t, 4> Value::color() const {
    const std::optional levels = detail::color_from_hex(text());
    if (!levels) {
        refuse("a colour such as \"#d32f2f\"");
    }
    return *levels;
}

std::vector<Value> Value::items() const {
    if (!is_list()) {
        refuse("a list");
    }
    std::vector<Value> items;
    for (const val& item : emscripten::vecFromJSArray<val>(value_)) {
        items.emplace_back(*call_, item, concat(name_, '[', items.size(), ']'));
    }
    return items;
}

std::vector<std::string> Value::keys() const {
    if (!value_.instanceof(val::global("Object")) || is_list() || value_["wire"].isString()) {
        refuse("an object");
    }
    return emscripten::vecFromJSArray<std::string>(val::global("Object").call<val>("keys", value_));
}

Value Value::member(const std::string& key) const {
    return {*call_, is_given() ? value_[key] : val(), key};
}

bool Value::is(const char* wire) const {
    return is_given() && value_["wire"].strictlyEquals(val(wire));
}

bool Value::is_picture() const { return member("picture").value_.isTrue(); }

val Value::bytes() const {
    if (!is("samples")) {
        refuse("a typed array or an ArrayBuffer");
    }
    return value_["bytes"];
}

const Kept* Value::find_kept() const {
    if (!is("kept")) {
        return nullptr;
    }
    const auto found = kept_by_id.find(value_["id"].as<int>());
    require(found != kept_by_id.end(), call_->operation(), ": ", name_, " has been freed");
    return &found->second;
}

Array Value::kept_array() const {
    const auto* const superpixels = std::get_if<Superpixels>(find_kept());
    return superpixels != nullptr ? superpixels->labels : kept<Array>("a DeviceArray");
}

Array Value::array() const {
    const Device& device = call_->device();
    if (is("kept")) {
        return kept_array().to(device);
    }
    if (is("texture")) {
        return to_array(image_of_texture(device, value_["handle"].as<int>(),
                                         member("width").integer(), member("height").integer()));
    }
    if (is("buffer")) {
        const PageBuffer buffer{value_["handle"].as<int>(),
                                static_cast<std::uint64_t>(member("size").integer()),
                                static_cast<WGPUBufferUsage>(member("usage").integer())};
        return array_of_buffer(device, buffer, call_->argument(1, "dtype").dtype(),
                               call_->argument(2, "shape").shape());
    }
    if (!is("samples")) {
        refuse("a typed array, a picture or a DeviceArray");
    }
    const DType dtype = member("dtype").dtype();
    const Shape shape = member("shape").shape();
    const std::int64_t elements = byte_length(bytes()) / size_of(dtype);
    require(detail::checked_elements(call_->operation(), shape) == elements, call_->operation(),
            ": ", name_, " has ", elements, " elements, which do not make the shape ", shape);
    const Array array = Array::empty(Device::cpu(), dtype, shape);
    copy_array_buffer(bytes(), detail::host_bytes(array));
    return array.to(device);
}

Image Value::image() const {
    const Array samples = array();
    require(samples.rank() > 1, call_->operation(), ": ", name_,
            " needs a size: give a typed array as {data, width, height}");
    return to_image(samples);
}

Regions Value::regions() const {
    if (const Value labels = member("labels"); labels.is_given()) {
        return {labels.array(), member("count").integer()};
    }
    return array();
}

void convert(const Value& value, bool& out) { out = value.flag(); }
void convert(const Value& value, std::int64_t& out) { out = value.integer(); }
void convert(const Value& value, double& out) { out = value.number(); }
void convert(const Value& value, std::string& out) { out = value.text(); }
void convert(const Value& value, DType& out) { out = value.dtype(); }
void convert(const Value& value, Array& out) { out = value.array(); }

void convert(const Value& value, int& out) {
    if (!std::in_range<int>(value.integer())) {
        value.refuse("an integer of 32 bits");
    }
    out = static_cast<int>(value.integer());
}

void convert(const Value& value, ValueRange& out) {
    const std::vector<Value> ends = value.items();
    if (ends.size() != 2) {
        value.refuse("[low, high]");
    }
    out = {ends[0].number(), ends[1].number()};
}

void convert(const Value& value, Superpixels& out) {
    const Value labels = value.member("labels");
    out = labels.kept<Superpixels>("those of superpixels that were made with keep: true");
}

Value Options::take(const char* name) {
    known_.emplace_back(name);
    return given_.member(name);
}

void Options::finish() const {
    for (const std::string& key : given_.keys()) {
        require(std::ranges::find(known_, key) != known_.end(), operation_,
                ": there is no option \"", key, '"',
                known_.empty() ? "" : "; it has " + joined(known_));
    }
}

Call::Call(val request, Device device)
    : request_(std::move(request)),
      operation_(request_["operation"].as<std::string>()),
      device_(std::move(device)) {}

Call::~Call() { std::ranges::for_each(uncommitted_, free); }

Value Call::argument(int index, const char* name) const {
    return {*this, request_["args"][index], name};
}

Options Call::options() const { return {{*this, request_["options"], "options"}, operation_}; }

void Call::progress(std::int64_t done, std::int64_t total) const {
    request_.call<void>("progress", Js(done).value, Js(total).value);
}

val Call::keep(Kept kept, const val& about) {
    uncommitted_.push_back(++last_id);
    kept_by_id.emplace(last_id, std::move(kept));
    return object({{"wire", "kept"}, {"id", last_id}, {"about", about}});
}

void Call::free(int id) { kept_by_id.erase(id); }

val Call::samples(const Array& array, Kept kept, bool is_picture) {
    val about = object({{"dtype", std::string(name_of(array.dtype()))},
                        {"shape", list(array.shape())},
                        {"picture", is_picture}});
    if (!request_["keep"].isTrue()) {
        const Array on_host = array.to(Device::cpu());
        about.set("wire", "samples");
        about.set("bytes", to_array_buffer(detail::host_bytes(on_host),
                                           on_host.size() * size_of(array.dtype())));
        return about;
    }
    if (array.device().is_gpu()) {
        const webgpu::BufferRange range = webgpu::buffer_range(array);
        about.set("handle", handle_of(range.buffer));
        about.set("offset", Js(range.offset).value);
    }
    return keep(std::move(kept), about);
}

val Call::result(const Array& array) { return array ? samples(array, array, false) : val(); }

val Call::result(const Image& image) {
    const Array array = to_array(image);
    return samples(array, array, true);
}

val Call::result(const Superpixels& superpixels) {
    return object({{"labels", samples(superpixels.labels, superpixels, false)},
                   {"count", Regions(superpixels).count()}});
}

val Call::result(const Regions& regions) {
    return object({{"labels", result(regions.labels())}, {"count", regions.count()}});
}

}  // namespace windrow::web
