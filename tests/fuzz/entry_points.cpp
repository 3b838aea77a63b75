// What libFuzzer calls. TILESIM_FUZZ_TARGET names the target; tools/fuzz sets it.
#include <cstdlib>
#include <map>
#include <string>

#include "models/interface/error.hpp"
#include "tests/fuzz/mutations.hpp"
#include "tests/fuzz/targets.hpp"

namespace tilesim::fuzz {
namespace {

using Target = void (*)(std::string_view);

Target chosen_target() {
  const std::map<std::string_view, Target> targets{{"descriptor", descriptor},
                                                   {"config", config},
                                                   {"table", table},
                                                   {"mlir", mlir_text},
                                                   {"npy", npy},
                                                   {"mtx", mtx},
                                                   {"noc_trace", noc_trace},
                                                   {"sweep", sweep},
                                                   {"report", report},
                                                   {"cores", cores}};
  const char* name = std::getenv("TILESIM_FUZZ_TARGET");
  if (name && targets.contains(name)) return targets.at(name);
  for (const auto& [known, target] : targets) fmt::print("{}\n", known);
  std::exit(name ? EXIT_FAILURE : EXIT_SUCCESS);
}

Target target = nullptr;

// Returns false to leave the change to libFuzzer. Few of its own changes leave MLIR that parses.
bool mutate(std::string& text, Random& random) {
  if (target == mlir_text) return random() % 8 != 0 && mutate_mlir(text, random);
  return random() % 2 == 0 && swap_a_number(text, random);
}

}  // namespace
}  // namespace tilesim::fuzz

// NOLINTBEGIN(readability-identifier-naming): the names are libFuzzer's.
extern "C" {

std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t max_size);

int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  tilesim::fuzz::target = tilesim::fuzz::chosen_target();
  return 0;
}

int LLVMFuzzerTestOneInput(const char* data, std::size_t size) try {
  tilesim::fuzz::target({data, size});
  return 0;
} catch (const tilesim::Error&) {
  return 0;
}

std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t max_size, unsigned seed) {
  tilesim::fuzz::Random random(seed);
  std::string text(data, size);
  return tilesim::fuzz::mutate(text, random) ? text.copy(data, max_size) : LLVMFuzzerMutate(data, size, max_size);
}
}
// NOLINTEND(readability-identifier-naming)
