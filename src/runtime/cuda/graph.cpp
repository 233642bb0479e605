#include "runtime/cuda/graph.hpp"

#include "core/shared_library.hpp"

namespace gradplan::cuda {
namespace {

/// Other threads may go on using CUDA while this one captures.
constexpr int kCaptureThreadLocal = 1;

struct GraphCalls {
  using Captured = struct OpaqueCaptured*;
  using Executable = struct OpaqueExecutable*;

  Result (*begin_capture)(Stream, int mode);
  Result (*end_capture)(Stream, Captured*);
  Result (*instantiate)(Executable*, Captured, unsigned long long flags);
  Result (*destroy)(Captured);
  Result (*launch)(Executable, Stream);
  Result (*destroy_executable)(Executable);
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

std::function<void()> capture_graph(const std::shared_ptr<const Session>& session,
                                    const std::function<void()>& work) {
  constexpr const char* kAction = "record a graph on the GPU";
  const Session::Scope scope(*session);
  const Driver& driver = session->driver();
  driver.check(calls().begin_capture(session->stream(), kCaptureThreadLocal), kAction);
  GraphCalls::Captured captured = nullptr;
  try {
    work();
  } catch (...) {
    if (calls().end_capture(session->stream(), &captured) == Result::Success) {
      calls().destroy(captured);
    }
    throw;
  }
  driver.check(calls().end_capture(session->stream(), &captured), kAction);
  GraphCalls::Executable executable = nullptr;
  const Result made = calls().instantiate(&executable, captured, 0);
  calls().destroy(captured);
  driver.check(made, kAction);
  return [session, executable, owner = session->own(calls().destroy_executable, executable)] {
    const Session::Scope replaying(*session);
    session->driver().check(calls().launch(executable, session->stream()), "replay a graph on the GPU");
  };
}

} // namespace gradplan::cuda
