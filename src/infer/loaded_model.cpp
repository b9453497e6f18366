#include "infer/loaded_model.hpp"

#include <fstream>
#include <windrow/elementwise.hpp>

#include "core/arrays.hpp"
#include "core/fail.hpp"
#include "cpu/parallel.hpp"
#include "tiles/limits.hpp"

namespace windrow {
namespace detail {
namespace {

/// Protocol buffers hold no more.
constexpr std::uintmax_t max_file_bytes = std::uintmax_t{1} << 31;

DType picture_type(const std::string& model, std::string_view role,
                   const network::Declared& tensor) {
    const DType dtype = tensor.dtype.value_or(DType::i32);
    if (dtype != DType::f32 && dtype != DType::f16 && dtype != DType::u8) {
        fail(ErrorCode::model, model, " is not an image-to-image model: its ", role,
             " must be a tensor of f32, f16 or u8");
    }
    return dtype;
}

network::Network load_network(const std::filesystem::path& path) {
    try {
        return network::Network::load(path);
    } catch (const Error& error) {
        fail(error.code(), "cannot load the model: ", error.what());
    }
}

std::string one_line(std::string text) {
    std::ranges::replace(text, '\n', ' ');
    text.erase(text.find_last_not_of(' ') + 1);
    return text;
}

}  // namespace

Model LoadedModel::load(const std::filesystem::path& path, const ModelOptions& options,
                        const HostRuntime& runtime) {
    return Model(std::make_shared<LoadedModel>(path, options, runtime));
}

LoadedModel& LoadedModel::of(const Model& model) {
    require(model.loaded_ != nullptr, "the model has been moved from");
    return *model.loaded_;
}

LoadedModel::LoadedModel(const std::filesystem::path& path, ModelOptions options,
                         HostRuntime runtime)
    : name_(path.string()), options_(std::move(options)), runtime_(std::move(runtime)) {
    require(options_.threads >= 0, "model: threads must be at least 0, got ", options_.threads);
    require_extent("model", "multiple", options_.multiple);
    require(!options_.provider.empty() || options_.provider_options.empty(),
            "model: no provider is named, and cpu takes no options");
    read_file(path);
    if (path.extension() == ".ort") {
        unsupported_ = "a reader for .ort files";
        require_session("Windrow lacks " + unsupported_);
    } else {
        network_ = std::make_unique<network::Network>(load_network(path));
        unsupported_ = network_->unsupported();
    }
    if (!options_.provider.empty()) {
        require_session("a provider is named");
    }

    const auto inputs = network_ ? network_->inputs() : session_->inputs();
    const auto outputs = network_ ? network_->outputs() : session_->outputs();
    if (inputs.size() != 1 || outputs.empty()) {
        fail(ErrorCode::model, name_,
             " is not an image-to-image model: it must have one input and ", "an output, got ",
             inputs.size(), " and ", outputs.size());
    }
    input_type_ = picture_type(name_, "input", inputs.front());
    output_type_ = picture_type(name_, "output", outputs.front());
    find_geometry_of(inputs.front().shape);
    (void)values_in(input_type_, geometry_.fixed.channels);  // Checks the options.
}

void LoadedModel::read_file(const std::filesystem::path& path) {
    std::error_code trouble;
    if (!std::filesystem::is_regular_file(path, trouble)) {
        fail(ErrorCode::io, "cannot read the model ", name_, ": ",
             trouble ? trouble.message() : "it is not a file");
    }
    if (!has_host_runtime()) {
        return;  // Nothing will need the bytes.
    }
    const std::uintmax_t size = std::filesystem::file_size(path, trouble);
    if (size > max_file_bytes) {
        fail(ErrorCode::model, "cannot load the model ", name_, ": it is larger than 2 GiB");
    }
    file_.folder = std::filesystem::absolute(path).parent_path();
    file_.bytes.resize(size);
    if (!std::ifstream(path, std::ios::binary).read(file_.bytes.data(), std::ssize(file_.bytes))) {
        fail(ErrorCode::io, "cannot read the model ", name_, ": ",
             std::generic_category().message(errno));
    }
}

/// By the executor's inference if it knows the model, and otherwise by running it.
void LoadedModel::find_geometry_of(const Shape& declared) {
    std::string lacking;
    const auto infer = [&](const Shape& input) {
        const network::Inferred inferred = network_->infer(input);
        if (!inferred) {
            lacking = lacking.empty() && inferred.unsupported ? inferred.why : lacking;
            fail(ErrorCode::model, "it fails on the shape ", input, ": ", inferred.why);
        }
        return inferred.output;
    };
    const auto run = [&](const Shape& input) {
        return run_on_host(Array::zeros(Device::cpu(), DType::f32, input)).shape();
    };
    ModelProbe probe;
    if (has_host_runtime()) {
        probe.run = std::bind_front(&LoadedModel::run_on_columns, this);
    }
    while (true) {
        probe.is_inference = unsupported_.empty();
        if (probe.is_inference) {
            probe.output_shape = infer;
        } else {
            require_session("Windrow lacks " + unsupported_);
            probe.output_shape = run;
        }
        try {
            geometry_ = find_geometry(declared, options_.multiple, probe);
            return;
        } catch (const Error& error) {
            if (error.code() != ErrorCode::model) {
                throw;
            }
            if (!probe.is_inference || lacking.empty()) {
                fail(ErrorCode::model, name_, " is not an image-to-image model: ", error.what());
            }
            unsupported_ = lacking;
        }
    }
}

Array LoadedModel::run_on_columns(const TensorSize& size, Layout layout,
                                  const std::vector<float>& columns) {
    require_session("");
    const ValueMap map = values_in(input_type_, size.channels);
    const Array input = Array::empty(Device::cpu(), DType::f32, size.shape(layout));
    const bool planar = layout == Layout::nchw;
    for (std::int64_t i = 0; i < input.size(); ++i) {
        const std::int64_t x = (planar ? i : i / size.channels) % size.width;
        const std::int64_t c = (planar ? i / (size.width * size.height) : i) % size.channels;
        host_data<float>(input)[i] = static_cast<float>((columns[x] * map.gain[c]) + map.bias[c]);
    }
    return run_on_host(input);
}

ValueMap LoadedModel::values_in(DType tensor, std::int64_t channels) const {
    return value_map("model",
                     {.range = options_.range.value_or(tensor == DType::u8 ? 255 : 1),
                      .mean = options_.mean,
                      .deviation = options_.deviation},
                     channels, DType::f32);
}

void LoadedModel::require_session(std::string_view reason) {
    const std::scoped_lock lock(session_mutex_);
    if (session_) {
        return;
    }
    if (!has_host_runtime()) {
        fail(ErrorCode::unsupported, name_, " needs ONNX Runtime, because ", reason, ": ",
             runtime_.advice);
    }
    ModelOptions resolved = options_;
    resolved.provider = options_.provider.empty() ? "cpu" : options_.provider;
    // Left to itself, ONNX Runtime counts the machine's cores, and not those that we may use.
    resolved.threads = options_.threads > 0 ? options_.threads : cpu::thread_count(Device::cpu());
    try {
        session_ = runtime_.open(file_, resolved);
    } catch (const Error& error) {
        if (error.code() == ErrorCode::invalid_argument) {
            throw;
        }
        fail(error.code(), "cannot load the model ", name_, ": ", one_line(error.what()));
    }
    std::string().swap(file_.bytes);
}

Array LoadedModel::run_on_host(const Array& input) const {
    const Array rounded = input_type_ == DType::u8 ? round(input) : input;
    const Array typed = input_type_ == DType::f32 ? input : cast(rounded, input_type_);
    Array output;
    try {
        output = session_->run(typed);
    } catch (const Error& error) {
        fail(error.code(), "it fails on the shape ", input.shape(), ": ", one_line(error.what()));
    }
    return output.dtype() == DType::f32 ? output : cast(output, DType::f32);
}

}  // namespace detail

ModelInfo Model::info() const {
    const detail::LoadedModel& loaded = detail::LoadedModel::of(*this);
    const detail::ModelGeometry& geometry = loaded.geometry();
    return {.layout = geometry.layout,
            .dtype = loaded.input_type(),
            .channels = static_cast<int>(geometry.fixed.channels),
            .width = geometry.fixed.width,
            .height = geometry.fixed.height,
            .scale = geometry.scale,
            .crop = geometry.crop,
            .multiple = geometry.multiple};
}

std::string Model::unsupported() const { return detail::LoadedModel::of(*this).unsupported(); }

}  // namespace windrow
