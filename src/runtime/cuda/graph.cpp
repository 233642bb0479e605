#include "runtime/cuda/graph.hpp"

#include "core/shared_library.hpp"

namespace gradplan::cuda {
namespace {

/// Other threads may go on using CUDA while this one captures.
constexpr int kCaptureThreadLocal = 1;

struct GraphCalls {
  using Captured = struct OpaqueCaptured*;

  Result (*begin_capture)(Stream, int mode);
  Result (*end_capture)(Stream, Captured*);
  Result (*instantiate)(OpaqueExecutable**, Captured, unsigned long long flags);
  Result (*destroy)(Captured);
  Result (*launch)(OpaqueExecutable*, Stream);
  Result (*destroy_executable)(OpaqueExecutable*);
};

const GraphCalls& calls() {
  static const GraphCalls loaded = [] {
    SharedLibrary code = SharedLibrary::open("libcuda.so.1");
    GraphCalls result{};
    code.bind(result.begin_capture, "cuStreamBeginCapture_v2");
    code.bind(result.end_capture, "cuStreamEndCapture");
    code.bind(result.instantiate, "cuGraphInstantiateWithFlags");
    code.bind(result.destroy, "cuGraphDestroy");
    code.bind(result.launch, "cuGraphLaunch");
    code.bind(result.destroy_executable, "cuGraphExecDestroy");
    code.keep_loaded();
    return result;
  }();
  return loaded;
}

} // namespace

Graph::Graph(std::shared_ptr<const Session> session, const std::function<void()>& work)
    : session_(std::move(session)) {
  constexpr const char* kAction = "record a graph on the GPU";
  const Session::Scope scope(*session_);
  const Driver& driver = session_->driver();
  driver.check(calls().begin_capture(session_->stream(), kCaptureThreadLocal), kAction);
  GraphCalls::Captured captured = nullptr;
  try {
    work();
  } catch (...) {
    if (calls().end_capture(session_->stream(), &captured) == Result::Success) {
      calls().destroy(captured);
    }
    throw;
  }
  driver.check(calls().end_capture(session_->stream(), &captured), kAction);
  const Result made = calls().instantiate(&executable_, captured, 0);
  calls().destroy(captured);
  driver.check(made, kAction);
}

Graph::~Graph() {
  session_->dispose(calls().destroy_executable, executable_);
}

void Graph::enqueue() const {
  const Session::Scope scope(*session_);
  session_->driver().check(calls().launch(executable_, session_->stream()), "replay a graph on the GPU");
}

} // namespace gradplan::cuda
