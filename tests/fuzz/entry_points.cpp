// What libFuzzer calls. TILESIM_FUZZ_TARGET names the target; tools/fuzz sets it.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <random>
#include <string>

#include "models/interface/error.hpp"
#include "tests/fuzz/targets.hpp"

namespace tilesim::fuzz {
namespace {

using Target = void (*)(std::string_view);

Target chosen_target() {
  const std::map<std::string_view, Target> targets{
      {"descriptor", descriptor}, {"config", config}, {"table", table},   {"npy", npy},    {"mtx", mtx},
      {"noc_trace", noc_trace},   {"sweep", sweep},   {"report", report}, {"cores", cores}};
  const char* name = std::getenv("TILESIM_FUZZ_TARGET");
  if (name && targets.contains(name)) return targets.at(name);
  for (const auto& [known, target] : targets) fmt::print("{}\n", known);
  std::exit(name ? EXIT_FAILURE : EXIT_SUCCESS);
}

Target target = nullptr;

// Changing bytes at random seldom spells a number at which size arithmetic goes wrong.
bool swap_a_number(std::string& text, std::minstd_rand& random) {
  constexpr std::array kEdges{"0",
                              "1",
                              "-1",
                              "2",
                              "3",
                              "31",
                              "33",
                              "255",
                              "4096",
                              "65536",
                              "100000",
                              "2147483647",
                              "2147483648",
                              "4294967296",
                              "17592186044416",
                              "9223372036854775807",
                              "-9223372036854775808",
                              "1e308",
                              "0.01",
                              "nan"};
  constexpr std::string_view kDigits = "0123456789";
  const std::size_t first = text.find_first_of(kDigits, random() % (text.size() + 1));
  if (first == std::string::npos) return false;
  text.replace(first, text.find_first_not_of(kDigits, first) - first, kEdges[random() % kEdges.size()]);
  return true;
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
  std::minstd_rand random(seed);
  std::string text(data, size);
  const bool swapped = random() % 2 == 0 && tilesim::fuzz::swap_a_number(text, random);
  return swapped ? text.copy(data, max_size) : LLVMFuzzerMutate(data, size, max_size);
}
}
// NOLINTEND(readability-identifier-naming)
