// The only code that includes ONNX Runtime.
#include <onnxruntime_cxx_api.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <unordered_map>

#include "core/arrays.hpp"
#include "core/fail.hpp"
#include "infer/loaded_model.hpp"

namespace windrow {
namespace detail {
namespace {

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

/// ONNX Runtime reports a failed allocation only in words.
ErrorCode code_of(const Ort::Exception& error) {
    const std::string_view text = error.what();
    const bool memory = text.find("Failed to allocate") != std::string_view::npos ||
                        text.find("bad_alloc") != std::string_view::npos;
    return memory ? ErrorCode::out_of_memory : ErrorCode::model;
}

/// The types of tensor that can hold a picture.
constexpr std::array<std::pair<DType, ONNXTensorElementDataType>, 3> element_types{
    {{DType::f32, ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT},
     {DType::f16, ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16},
     {DType::u8, ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8}}};

network::Declared declared(const Ort::TypeInfo& type) {
    network::Declared tensor;
    if (type.GetONNXType() == ONNX_TYPE_TENSOR) {
        const auto info = type.GetTensorTypeAndShapeInfo();
        for (const auto& [dtype, onnx] : element_types) {
            tensor.dtype = onnx == info.GetElementType() ? dtype : tensor.dtype;
        }
        for (const std::int64_t side : info.GetShape()) {
            tensor.shape.push_back(std::max<std::int64_t>(side, 0));
        }
    }
    return tensor;
}

class OnnxSession final : public HostSession {
public:
    OnnxSession(const ModelFile& file, const ModelOptions& options) {
        environment_.DisableTelemetryEvents();
        Ort::SessionOptions settings;
        settings.SetIntraOpNumThreads(options.threads);
        // Between runs, the cores belong to stitching and to encoders.
        settings.AddConfigEntry("session.force_spinning_stop", "1");
        settings.AddConfigEntry("session.model_external_initializers_file_folder_path",
                                file.folder.string().c_str());
        add_provider(settings, options);
        session_ = Ort::Session(environment_, file.bytes.data(), file.bytes.size(), settings);
    }

    [[nodiscard]] std::vector<network::Declared> inputs() const override {
        std::vector<network::Declared> tensors(session_.GetInputCount());
        for (std::size_t i = 0; i < tensors.size(); ++i) {
            tensors[i] = declared(session_.GetInputTypeInfo(i));
        }
        return tensors;
    }

    [[nodiscard]] std::vector<network::Declared> outputs() const override {
        std::vector<network::Declared> tensors(session_.GetOutputCount());
        for (std::size_t i = 0; i < tensors.size(); ++i) {
            tensors[i] = declared(session_.GetOutputTypeInfo(i));
        }
        return tensors;
    }

    [[nodiscard]] Array run(const Array& input) override {
        try {
            const Shape shape = input.shape();
            const auto type = std::ranges::find(element_types, input.dtype(),
                                                [](auto known) { return known.first; });
            const Ort::Value tensor = Ort::Value::CreateTensor(
                Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault),
                host_bytes(input), capacity_bytes(input), shape.data(), shape.size(), type->second);
            const std::string input_name = session_.GetInputNames().front();
            const std::string output_name = session_.GetOutputNames().front();
            const char* const from = input_name.c_str();
            const char* const to = output_name.c_str();
            const auto output = std::make_shared<Ort::Value>(
                std::move(session_.Run(Ort::RunOptions(), &from, &tensor, 1, &to, 1).front()));
            const network::Declared result = declared(output->GetTypeInfo());
            const std::span bytes(static_cast<const std::byte*>(output->GetTensorRawData()),
                                  output->GetTensorSizeInBytes());
            return wrap(input.device(), bytes, result.dtype.value_or(DType::f32), result.shape,
                        output);
        } catch (const Ort::Exception& error) {
            fail(code_of(error), error.what());
        }
    }

private:
    // Its log would only repeat what the exceptions say.
    Ort::Env environment_{ORT_LOGGING_LEVEL_FATAL, "windrow"};
    Ort::Session session_{nullptr};
};

std::unique_ptr<HostSession> open_session(const ModelFile& file, const ModelOptions& options) {
    try {
        return std::make_unique<OnnxSession>(file, options);
    } catch (const Ort::Exception& error) {
        fail(code_of(error), error.what());
    }
}

}  // namespace
}  // namespace detail

std::vector<std::string> model_providers() {
    std::vector<std::string> names = Ort::GetAvailableProviders();
    std::ranges::transform(names, names.begin(), detail::short_provider_name);
    return names;
}

Model::Model(const std::filesystem::path& path, const ModelOptions& options)
    : Model(detail::LoadedModel::load(path, options, {.open = detail::open_session})) {}

}  // namespace windrow
