#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <windrow/model.hpp>

#include "infer/geometry.hpp"
#include "infer/gpu_history.hpp"
#include "infer/host_session.hpp"
#include "network/network.hpp"

namespace windrow::detail {

/// What a Model holds: the network for a GPU, and a session of ONNX Runtime once one is needed.
class LoadedModel {
public:
    static Model load(const std::filesystem::path& path, const ModelOptions& options,
                      const HostRuntime& runtime);
    static LoadedModel& of(const Model& model);

    LoadedModel(const std::filesystem::path& path, ModelOptions options, HostRuntime runtime);

    [[nodiscard]] const std::string& name() const { return name_; }
    [[nodiscard]] const ModelOptions& options() const { return options_; }
    [[nodiscard]] const ModelGeometry& geometry() const { return geometry_; }
    [[nodiscard]] DType input_type() const { return input_type_; }
    [[nodiscard]] DType output_type() const { return output_type_; }
    /// From brightness to the values in a tensor of this type.
    [[nodiscard]] ValueMap values_in(DType tensor, std::int64_t channels) const;

    /// As Model::unsupported(). If it is empty, there is a network.
    [[nodiscard]] const std::string& unsupported() const { return unsupported_; }
    [[nodiscard]] const network::Network& network() const { return *network_; }
    [[nodiscard]] GpuHistory& gpu_history() { return gpu_history_; }

    [[nodiscard]] bool has_host_runtime() const { return static_cast<bool>(runtime_.open); }
    /// Opens ONNX Runtime's session, unless it is open. Without one, the error gives `reason`.
    void require_session(std::string_view reason);
    /// From f32 on a CPU device to the same, once there is a session. Errors do not name the model.
    [[nodiscard]] Array run_on_host(const Array& input) const;

private:
    void read_file(const std::filesystem::path& path);
    void find_geometry_of(const Shape& declared);
    [[nodiscard]] Array run_on_columns(const TensorSize& size, Layout layout,
                                       const std::vector<float>& columns);

    std::string name_;
    ModelOptions options_;
    HostRuntime runtime_;
    std::unique_ptr<const network::Network> network_;
    std::string unsupported_;
    DType input_type_ = DType::f32;
    DType output_type_ = DType::f32;
    ModelGeometry geometry_;
    GpuHistory gpu_history_;

    std::mutex session_mutex_;
    ModelFile file_;  ///< Until the session opens.
    std::unique_ptr<HostSession> session_;
};

}  // namespace windrow::detail
