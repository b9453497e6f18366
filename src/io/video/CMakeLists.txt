find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
set(WINDROW_FFMPEG_MODULES
  libavformat>=62 libavcodec>=62 libavfilter>=11 libswresample>=6 libswscale>=9 libavutil>=60
  CACHE INTERNAL "Found again by find_package(windrow)")
pkg_check_modules(WindrowFFmpeg REQUIRED IMPORTED_TARGET GLOBAL ${WINDROW_FFMPEG_MODULES})

add_library(windrow_video
  companions.cpp container.cpp deinterlacer.cpp demuxer.cpp encoded_sound.cpp encoder.cpp ffmpeg.cpp
  file_checks.cpp pictures.cpp reader.cpp side_data.cpp sound_tracks.cpp subtitle_track.cpp
  timeline.cpp writer.cpp)
add_library(windrow::video ALIAS windrow_video)
windrow_configure(windrow_video)
windrow_compile_in_groups(windrow_video)
target_link_libraries(windrow_video
  PUBLIC windrow::windrow PRIVATE windrow_pending_file PkgConfig::WindrowFFmpeg Threads::Threads)
