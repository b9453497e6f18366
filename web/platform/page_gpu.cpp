#include "platform/page_gpu.hpp"

#include <emscripten/em_js.h>

#include <map>
#include <optional>
#include <utility>
#include <windrow/error.hpp>

// module/worker.ts replaces this import with one that returns once a reply has come. Meanwhile JSPI
// lets the worker's event loop run.
EM_JS(void, windrow_suspend, (), {})

namespace windrow::web::page_gpu {
namespace {

Handle last_handle = queue;
int last_question = 0;
std::map<int, std::function<void(const val&)>> unanswered;
std::function<void()> report_loss;
std::optional<Error> earlier_error;

val link() { return val::module_property("link"); }

val to_js(const Call& call) {
    return object({{"target", call.target},
                   {"method", call.method},
                   {"args", list(call.arguments)},
                   {"result", call.result}});
}

}  // namespace

Handle new_handle() { return ++last_handle; }

val reference(Handle handle) { return object({{"$object", handle}}); }

val description() { return link()["description"]; }

void send(const Call& call) { link().call<void>("send", to_js(call)); }

void ask(const Call& call, std::function<void(const val&)> on_reply) {
    unanswered[++last_question] = std::move(on_reply);
    link().call<void>("ask", last_question, to_js(call));
}

val ask_and_wait(const Call& call) {
    val answer;
    ask(call, [&](const val& reply) { answer = reply; });
    while (answer.isUndefined()) {
        receive();
    }
    return answer;
}

void receive() {
    if (unanswered.empty()) {
        return;
    }
    windrow_suspend();
    const val reply = link().call<val>("takeReply");
    if (reply["lost"].isTrue()) {
        report_loss();
        earlier_error.emplace(ErrorCode::device_lost, "the device was lost");
    } else if (const val error = reply["earlier"]; !error.isNull() && !earlier_error) {
        earlier_error.emplace(
            error["outOfMemory"].isTrue() ? ErrorCode::out_of_memory : ErrorCode::internal,
            "WebGPU: " + error["message"].as<std::string>());
    }
    unanswered.extract(reply["question"].as<int>()).mapped()(reply);
}

void on_loss(std::function<void()> callback) { report_loss = std::move(callback); }

void throw_earlier_error() {
    if (earlier_error) {
        throw Error(*earlier_error);
    }
}

void settle() {
    ask_and_wait({device, "settle"});
    if (const std::optional<Error> error = std::exchange(earlier_error, std::nullopt)) {
        throw Error(*error);
    }
}

}  // namespace windrow::web::page_gpu
