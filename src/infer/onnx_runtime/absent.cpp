// Stands for session.cpp in a build without ONNX Runtime, where models run on a GPU alone.
#include <windrow/model.hpp>

#include "infer/loaded_model.hpp"

namespace windrow {

std::vector<std::string> model_providers() { return {}; }

Model::Model(const std::filesystem::path& path, const ModelOptions& options)
    : Model(detail::LoadedModel::load(path, options, {.advice = "build with WINDROW_ONNX"})) {}

}  // namespace windrow
