#include "sim/runtime/kernel_tokens.hpp"

#include <algorithm>
#include <cctype>

namespace tilesim {

Tokens tokens_of(std::string_view source) {
  Tokens tokens;
  const auto skip_past = [&](std::string_view end, std::size_t from) {
    source.remove_prefix(std::min(source.size(), std::min(source.size(), source.find(end, from)) + end.size()));
  };
  const auto is_in_word = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  while (!source.empty()) {
    if (source.starts_with("//") || source.starts_with('#')) {
      skip_past("\n", 0);
    } else if (source.starts_with("/*")) {
      skip_past("*/", 2);
    } else if (source.starts_with('"')) {
      source.remove_prefix(std::min(source.size() - 1, source.find_first_of("\"\n", 1)) + 1);
    } else {
      const std::size_t length =
          std::max<std::size_t>(1, std::ranges::find_if_not(source, is_in_word) - source.begin());
      if (std::isspace(static_cast<unsigned char>(source[0])) == 0) tokens.push_back(source.substr(0, length));
      source.remove_prefix(length);
    }
  }
  return tokens;
}

}  // namespace tilesim
