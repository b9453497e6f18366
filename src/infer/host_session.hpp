#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <windrow/model.hpp>

#include "network/network.hpp"

// The door to ONNX Runtime, which the core does not link. windrow::onnx opens it with the C++
// library, and the Python package with the one for Python.
namespace windrow::detail {

/// A model that takes and gives host memory. Safe to use from any thread.
class HostSession {
public:
    HostSession() = default;
    HostSession(const HostSession&) = delete;
    HostSession& operator=(const HostSession&) = delete;
    virtual ~HostSession() = default;

    /// Only for ONNX Runtime's own format, which Windrow does not read.
    [[nodiscard]] virtual std::vector<network::Declared> inputs() const = 0;
    [[nodiscard]] virtual std::vector<network::Declared> outputs() const = 0;

    /// The first output. Both arrays are on a CPU device, and of the types that the model declares.
    /// Throws ErrorCode::model or out_of_memory with the runtime's own words.
    [[nodiscard]] virtual Array run(const Array& input) = 0;
};

/// A session opens when it is first needed, and by then the file may be gone.
struct ModelFile {
    std::filesystem::path folder;  ///< Of its external data.
    std::string bytes;
};

/// `options` has its provider and threads filled in. Throws as HostSession::run() does.
using OpenSession =
    std::function<std::unique_ptr<HostSession>(const ModelFile& file, const ModelOptions& options)>;

struct HostRuntime {
    OpenSession open;    ///< Empty if there is no runtime,
    std::string advice;  ///< and then how to get one.
};

}  // namespace windrow::detail
