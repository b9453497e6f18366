#include "infer/session.hpp"

#include <onnxruntime_cxx_api.h>

#include <algorithm>
#include <cctype>
#include <chrono>
#include <cmath>
#include <unordered_map>

#include "core/arithmetic.hpp"
#include "core/fail.hpp"
#include "infer/planes.hpp"
#include "tiles/limits.hpp"

namespace windrow {
namespace detail {
namespace {

/// Large enough for six halvings, and small enough to run in a moment.
constexpr std::int64_t probe_side = 64;

/// "CUDAExecutionProvider" is "cuda".
std::string short_provider_name(const std::string& name) {
    std::string word = name.substr(0, name.find("ExecutionProvider"));
    for (char& letter : word) {
        letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    }
    return word;
}

void add_provider(Ort::SessionOptions& session, const ModelOptions& options) {
    const std::string wanted = short_provider_name(options.provider);
    const std::unordered_map<std::string, std::string> settings(options.provider_options.begin(),
                                                                options.provider_options.end());
    std::string present;
    for (const std::string& name : Ort::GetAvailableProviders()) {
        if (short_provider_name(name) != wanted) {
            present += (present.empty() ? "" : ", ") + short_provider_name(name);
            continue;
        }
        if (wanted == "cuda") {
            Ort::CUDAProviderOptions cuda;
            cuda.Update(settings);
            session.AppendExecutionProvider_CUDA_V2(*cuda);
        } else if (wanted == "tensorrt") {
            Ort::TensorRTProviderOptions tensorrt;
            tensorrt.Update(settings);
            session.AppendExecutionProvider_TensorRT_V2(*tensorrt);
        } else if (wanted == "cpu") {
            require(settings.empty(), "model: the provider cpu takes no options");
        } else {
            session.AppendExecutionProvider(name, settings);
        }
        return;
    }
    fail(ErrorCode::invalid_argument, "model: provider must be one that this ONNX Runtime has (",
         present, "), got ", options.provider);
}

std::string one_line(std::string text) {
    std::ranges::replace(text, '\n', ' ');
    text.erase(text.find_last_not_of(' ') + 1);
    return text;
}

/// ONNX Runtime reports a failed allocation only in words.
ErrorCode code_of(const Ort::Exception& error) {
    const std::string_view text = error.what();
    const bool memory = text.find("Failed to allocate") != std::string_view::npos ||
                        text.find("bad_alloc") != std::string_view::npos;
    return memory ? ErrorCode::out_of_memory : ErrorCode::model;
}

/// The types of tensor that can hold a picture.
struct ElementType {
    DType dtype;
    ONNXTensorElementDataType onnx;
};

ElementType element_type(const std::string& model, std::string_view role,
                         const Ort::TypeInfo& type) {
    if (type.GetONNXType() == ONNX_TYPE_TENSOR) {
        for (const ElementType& known :
             {ElementType{DType::f32, ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT},
              {DType::f16, ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16},
              {DType::u8, ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8}}) {
            if (known.onnx == type.GetTensorTypeAndShapeInfo().GetElementType()) {
                return known;
            }
        }
    }
    fail(ErrorCode::model, model, " is not an image-to-image model: its ", role,
         " must be a tensor of f32, f16 or u8");
}

/// Calls `action` with the elements of a tensor, as their own type.
template <class Action>
void with_elements(Ort::Value& tensor, DType dtype, const Action& action) {
    if (dtype == DType::f32) {
        action(tensor.GetTensorMutableData<float>());
    } else if (dtype == DType::f16) {
        action(tensor.GetTensorMutableData<Ort::Float16_t>());
    } else {
        action(tensor.GetTensorMutableData<std::uint8_t>());
    }
}

void check(const ModelOptions& options) {
    require(options.threads >= 0, "model: threads must be at least 0, got ", options.threads);
    require_extent("model", "multiple", options.multiple);
}

}  // namespace

struct Session::Runtime {
    // Its log would only repeat what the exceptions say.
    Ort::Env environment{ORT_LOGGING_LEVEL_FATAL, "windrow"};
    Ort::Session session{nullptr};
    std::string input_name;
    std::string output_name;
    ElementType input_type{};
    ElementType output_type{};

    [[nodiscard]] Ort::Value make_input(const Shape& shape) const {
        return Ort::Value::CreateTensor(Ort::AllocatorWithDefaultOptions(), shape.data(),
                                        shape.size(), input_type.onnx);
    }

    Ort::Value run(const Ort::Value& input) {
        const char* const from = input_name.c_str();
        const char* const to = output_name.c_str();
        return std::move(session.Run(Ort::RunOptions(), &from, &input, 1, &to, 1).front());
    }
};

Session::Session(const std::filesystem::path& path, ModelOptions options)
    : name_(path.string()), options_(std::move(options)) {
    check(options_);
    std::error_code trouble;
    if (!std::filesystem::is_regular_file(path, trouble)) {
        fail(ErrorCode::io, "cannot read the model ", name_, ": ",
             trouble ? trouble.message() : "it is not a file");
    }
    try {
        load(path);
        probe();
    } catch (const Ort::Exception& error) {
        fail(code_of(error), "cannot load the model ", name_, ": ", one_line(error.what()));
    }
}

Session::~Session() = default;

void Session::load(const std::filesystem::path& path) {
    runtime_ = std::make_unique<Runtime>();
    runtime_->environment.DisableTelemetryEvents();
    Ort::SessionOptions settings;
    settings.SetIntraOpNumThreads(options_.threads);
    // Between runs, the cores belong to stitching and to encoders.
    settings.AddConfigEntry("session.force_spinning_stop", "1");
    add_provider(settings, options_);
    Ort::Session& session = runtime_->session;
    session = Ort::Session(runtime_->environment, path.c_str(), settings);
    if (session.GetInputCount() != 1 || session.GetOutputCount() < 1) {
        fail(ErrorCode::model, name_,
             " is not an image-to-image model: it must have one input and ", "an output, got ",
             session.GetInputCount(), " and ", session.GetOutputCount());
    }
    runtime_->input_name = session.GetInputNames().front();
    runtime_->output_name = session.GetOutputNames().front();
    runtime_->input_type = element_type(name_, "input", session.GetInputTypeInfo(0));
    runtime_->output_type = element_type(name_, "output", session.GetOutputTypeInfo(0));
    info_.dtype = runtime_->input_type.dtype;
}

/// Tries each layout and number of channels that the declared shape allows, on a grey picture.
void Session::probe() {
    const Shape declared =
        runtime_->session.GetInputTypeInfo(0).GetTensorTypeAndShapeInfo().GetShape();
    const Shape known = declared.empty() ? Shape(4, -1) : declared;
    std::string first_fault;
    for (const auto& [layout, channels] :
         {std::pair(Layout::nchw, 3), {Layout::nhwc, 3}, {Layout::nchw, 1}, {Layout::nhwc, 1}}) {
        if (known.size() != 4) {
            break;
        }
        const TensorSize open = TensorSize::of(known, layout);
        // Channels that are left open are only believed of a model that leaves its sides open too.
        const bool all_open = open.channels < 0 && open.width < 0 && open.height < 0;
        if (open.channels != channels && !all_open) {
            continue;
        }
        info_.layout = layout;
        info_.channels = channels;
        info_.width = std::max<std::int64_t>(open.width, 0);
        info_.height = std::max<std::int64_t>(open.height, 0);
        fixed_batch_ = std::max<std::int64_t>(open.count, 0);

        const TensorSize size = input_size(1, probe_side, probe_side);
        Shape result;
        try {
            Ort::Value input = runtime_->make_input(size.shape(layout));
            const float grey = 0.5F;
            with_elements(input, info_.dtype, [&](auto* tensor) {
                pack(std::array{&grey}, 1, 1, {size, layout, info_.dtype, options_}, tensor);
            });
            result = runtime_->run(input).GetTensorTypeAndShapeInfo().GetShape();
        } catch (const Ort::Exception& error) {
            if (first_fault.empty()) {
                first_fault = concat("it fails on the shape ", size.shape(layout), ": ",
                                     one_line(error.what()));
            }
            continue;
        }
        for (const Layout out : {Layout::nchw, Layout::nhwc}) {
            const std::int64_t scale =
                result.size() == 4 ? TensorSize::of(result, out).width / size.width : 0;
            const TensorSize scaled{size.count, channels, size.height * scale, size.width * scale};
            if (scale >= 1 && result == scaled.shape(out)) {
                output_layout_ = out;
                info_.scale = static_cast<int>(scale);
                return;
            }
        }
        if (first_fault.empty()) {
            first_fault =
                concat("its output must have the shape of its input at a whole scale, got ", result,
                       " from ", size.shape(layout));
        }
    }
    fail(ErrorCode::model, name_, " is not an image-to-image model: ",
         first_fault.empty()
             ? concat("its input must be NCHW or NHWC with 1 or 3 channels, got the shape ",
                      declared)
             : first_fault);
}

TensorSize Session::input_size(std::int64_t count, std::int64_t width, std::int64_t height) const {
    const auto side = [&](std::int64_t fixed, std::int64_t wanted) {
        return fixed > 0 ? fixed : round_up(std::max(wanted, least_side), options_.multiple);
    };
    return {fixed_batch_ > 0 ? fixed_batch_ : count, info_.channels, side(info_.height, height),
            side(info_.width, width)};
}

void Session::run(std::span<const float* const> inputs, std::span<float* const> outputs,
                  std::int64_t width, std::int64_t height) {
    const TensorSize size = input_size(std::ssize(inputs) / info_.channels, width, height);
    const TensorSize scaled{size.count, size.channels, size.height * info_.scale,
                            size.width * info_.scale};
    const DType output_dtype = runtime_->output_type.dtype;
    const std::size_t batch_planes = size.count * size.channels;
    try {
        Ort::Value input = runtime_->make_input(size.shape(info_.layout));
        for (std::size_t first = 0; first < inputs.size(); first += batch_planes) {
            const std::size_t planes = std::min(batch_planes, inputs.size() - first);
            with_elements(input, info_.dtype, [&](auto* tensor) {
                pack(inputs.subspan(first, planes), width, height,
                     {size, info_.layout, info_.dtype, options_}, tensor);
            });

            const auto start = std::chrono::steady_clock::now();
            Ort::Value output = runtime_->run(input);
            run_seconds_ +=
                std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();

            const Shape shape = output.GetTensorTypeAndShapeInfo().GetShape();
            if (shape != scaled.shape(output_layout_)) {
                fail(ErrorCode::model, name_, ": the output must have the shape ",
                     scaled.shape(output_layout_), ", got ", shape,
                     "; the model may need sides that are a multiple of some number");
            }
            with_elements(output, output_dtype, [&](const auto* tensor) {
                if (!unpack(tensor, {scaled, output_layout_, output_dtype, options_},
                            outputs.subspan(first, planes), width * info_.scale,
                            height * info_.scale)) {
                    fail(ErrorCode::model, name_, ": the output holds NaN or infinity");
                }
            });
        }
    } catch (const Ort::Exception& error) {
        fail(code_of(error), name_, " fails on the shape ", size.shape(info_.layout), ": ",
             one_line(error.what()));
    }
}

}  // namespace detail

std::vector<std::string> model_providers() {
    std::vector<std::string> names = Ort::GetAvailableProviders();
    std::ranges::transform(names, names.begin(), detail::short_provider_name);
    return names;
}

Model::Model(const std::filesystem::path& path, const ModelOptions& options)
    : session_(std::make_shared<detail::Session>(path, options)) {}

ModelInfo Model::info() const { return session_->info(); }

}  // namespace windrow
