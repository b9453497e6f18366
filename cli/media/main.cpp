#include "media.hpp"

int main(int argc, char** argv) {
    windrow::cli::Media media;
#if WINDROW_ONNX
    media.upscale_job = windrow::cli::upscale_job;
#endif
#if WINDROW_VIDEO
    media.process_video = windrow::cli::process_video;
#endif
    return windrow::cli::run_program(argc, argv, media);
}
