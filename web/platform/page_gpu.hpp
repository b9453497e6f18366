#pragma once

#include <functional>
#include <initializer_list>

#include "platform/javascript.hpp"

// The module runs in a worker, but the GPUDevice is the page's: WebGPU's objects cannot cross
// threads, and the page has to reach them. So calls are posted there. module/gpu_link.ts posts
// them, and module/gpu_player.ts makes them.
namespace windrow::web::page_gpu {

/// The number under which the page keeps an object. Those that it made itself are negative.
using Handle = int;
inline constexpr Handle nothing = 0;
inline constexpr Handle device = 1;
inline constexpr Handle queue = 2;

Handle new_handle();
/// Stands for the object among a call's arguments.
val reference(Handle handle);

struct Call {
    Handle target;
    const char* method;
    std::initializer_list<Js> arguments;
    Handle result = nothing;
};

/// The device's name, features and limits. Null if there is no device.
val description();

/// Does not wait. An error that the call raises is thrown by a later throw_earlier_error().
void send(const Call& call);
/// `on_reply` is called by a later receive(), with a Reply of module/messages.ts.
void ask(const Call& call, std::function<void(const val& reply)> on_reply);
/// Suspends the module until the reply is here.
val ask_and_wait(const Call& call);
/// Suspends the module until one reply is here, unless none is due.
void receive();

void on_loss(std::function<void()> callback);

void throw_earlier_error();
/// Waits until the page has made every call, though the GPU may not have run them. Then throws the
/// first error since the last time.
void settle();

}  // namespace windrow::web::page_gpu
