#include <algorithm>
#include <windrow/superpixels.hpp>

#include "core/arrays.hpp"
#include "core/fail.hpp"
#include "cpu/parallel.hpp"
#include "segment/methods.hpp"

namespace windrow {

using namespace detail;
using namespace detail::segment;

class detail::SlicState {
public:
    SlicState(const Image& image, const SlicOptions& options) : options_(options) {
        constexpr std::string_view name = "SlicSteps";
        require_no_previous(name, options);
        const Source source = checked_source(name, image, options);
        gpu::Recorder recorder(image.device(), name);
        picture_ = prepare(recorder, Method::slic, source, options);
        options_.mask = {};
    }

    [[nodiscard]] Device device() const { return colors().words.device(); }
    [[nodiscard]] const PixelMap& colors() const { return picture_.colors; }
    [[nodiscard]] Shape shape() const { return {colors().height, colors().width}; }

    [[nodiscard]] Clusters seed(gpu::Recorder& recorder) const {
        return Clusters::seed(recorder, colors(), slic_params(colors(), picture_.grid, options_));
    }

    [[nodiscard]] Grid grid_of(std::string_view name, const Array& centers) const {
        require(static_cast<bool>(centers), name, ": centers must be an array, got none");
        require_same_device(name, device(), centers.device());
        const Shape sides = centers.shape();
        require(
            centers.dtype() == DType::f32 && sides.size() == 3 && sides[2] == 5 && sides[0] >= 1 &&
                sides[0] <= colors().height && sides[1] >= 1 && sides[1] <= colors().width,
            name, ": centers must be f32 of shape (rows, columns, 5) with a grid from (1, 1) to ",
            shape(), ", got ", centers.dtype(), " ", sides);
        return {static_cast<std::uint32_t>(sides[1]), static_cast<std::uint32_t>(sides[0])};
    }

    [[nodiscard]] Clusters clusters_of(gpu::Recorder& recorder, const Array& centers) const {
        const Grid grid = grid_of(recorder.operation(), centers);
        return Clusters::from_floats(recorder, colors(), slic_params(colors(), grid, options_),
                                     centers);
    }

    [[nodiscard]] PixelMap map_of(std::string_view name, const Array& assignment) const {
        require(static_cast<bool>(assignment), name, ": assignment must be an array, got none");
        require_same_device(name, device(), assignment.device());
        require(assignment.dtype() == DType::u32 && assignment.shape() == shape(), name,
                ": assignment must be u32 of the image's shape ", shape(), ", got ",
                assignment.dtype(), " ", assignment.shape());
        return {assignment, colors().width, colors().height};
    }

private:
    SlicOptions options_;
    Picture picture_;
};

SlicSteps::SlicSteps(const Image& image, const SlicOptions& options)
    : state_(std::make_shared<const SlicState>(image, options)) {}

Array SlicSteps::initial_centers() const {
    gpu::Recorder recorder(state_->device(), "SlicSteps::initial_centers");
    return state_->seed(recorder).to_floats();
}

Array SlicSteps::assign(const Array& centers) const {
    gpu::Recorder recorder(state_->device(), "SlicSteps::assign");
    const PixelMap assignment = state_->colors().empty_like();
    state_->clusters_of(recorder, centers).assign(assignment);
    return assignment.words.reshape(state_->shape());
}

Array SlicSteps::update(const Array& assignment, const Array& centers) const {
    gpu::Recorder recorder(state_->device(), "SlicSteps::update");
    Clusters clusters = state_->clusters_of(recorder, centers);
    clusters.update(state_->map_of(recorder.operation(), assignment));
    return clusters.to_floats();
}

Superpixels SlicSteps::connect(const Array& assignment, const Array& centers) const {
    gpu::Recorder recorder(state_->device(), "SlicSteps::connect");
    PixelMap map = state_->map_of(recorder.operation(), assignment);
    if (!on_gpu(recorder)) {
        // The CPU works in place.
        map = map.empty_like();
        cpu::parallel_copy(recorder.device(), host_bytes(map.words), host_bytes(assignment),
                           capacity_bytes(assignment));
    }
    const Labeling labeling =
        segment::connect(recorder, map, state_->clusters_of(recorder, centers).centers(),
                         connect_options(map, state_->grid_of(recorder.operation(), centers)));
    return WarmStart::result(labeling.labels.words.reshape(state_->shape()), labeling.count,
                             nullptr);
}

Superpixels slic_hybrid(const Image& image, const Device& gpu, const SlicOptions& options) {
    const SlicSteps on_cpu(image, options);
    const Device cpu = image.device();
    require(!cpu.is_gpu() && gpu.is_gpu(),
            "slic_hybrid: the image must be on a CPU device, and the other device a GPU");
    SlicOptions gpu_options = options;
    gpu_options.mask = options.mask ? options.mask.to(gpu) : Array();
    const SlicSteps on_gpu(image.to(gpu), gpu_options);

    Array centers = on_cpu.initial_centers();
    for (int round = 1; round < options.iterations; ++round) {
        centers = on_cpu.update(on_gpu.assign(centers.to(gpu)).to(cpu), centers);
    }
    centers = centers.to(gpu);
    return on_gpu.connect(on_gpu.assign(centers), centers);
}

}  // namespace windrow
