#include "sim/cli/output.hpp"

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "models/interface/error.hpp"

namespace tilesim {

void print_result(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    throw bad_input("cannot write to standard output: {}", std::strerror(errno));
}

}  // namespace tilesim
