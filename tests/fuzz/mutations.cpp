#include "tests/fuzz/mutations.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <regex>
#include <set>
#include <sstream>
#include <vector>

namespace tilesim::fuzz {
namespace {

std::vector<std::smatch> matches_in(const std::string& text, const std::regex& pattern) {
  return {std::sregex_iterator(text.begin(), text.end(), pattern), std::sregex_iterator()};
}

// Parts of a text that may stand in for each other. They are learnt from all the texts that are changed.
class Kind {
 public:
  explicit Kind(const char* pattern, std::initializer_list<std::string> known = {})
      : pattern_(pattern), known_(known) {}

  bool swap_one(std::string& text, Random& random) {
    constexpr std::size_t kMostKnown = 400;
    const std::vector<std::smatch> parts = matches_in(text, pattern_);
    if (parts.empty()) return false;
    for (const std::smatch& part : parts) {
      if (known_.size() < kMostKnown) known_.insert(part.str());
    }
    const std::smatch& part = parts[random() % parts.size()];
    const std::string other =
        random() % 2 == 0 ? parts[random() % parts.size()].str() : *std::next(known_.begin(), random() % known_.size());
    text.replace(part.position(), part.length(), other);
    return true;
  }

 private:
  std::regex pattern_;
  std::set<std::string> known_;
};

bool swap_a_part(std::string& text, Random& random) {
  static std::array kinds{
      Kind(R"(\btosa\.\w+ )"),
      Kind(R"("tt(ir|nn)\.\w+")"),
      Kind(R"(\blinalg\.\w+ )"),
      Kind(R"(\b(arith|math)\.\w+ )"),
      Kind(R"(%\w+(?=[,)]| [:{]))"),  // an operand
      Kind(R"(-> !\w)"),
      Kind(R"(\b\w+(?= = [^%"]))"),  // an attribute's name
      Kind(R"(= (-?[\d.]+|true|false|"\w*"|\[[-\d, ]*\]|array<[^>]*>))", {"= []", "= {}", "= f32"}),
      Kind(R"(dense<[^>]*>)"),
      Kind(R"((\d+x)+)", {"", "?x", "*x", "0x", "1x", "1x1x1x1x1x1x1x1x"}),
      Kind(R"((b?f|u?i)\d+(?=[>,])|index)", {"i1", "i4", "i48", "i64", "ui8", "ui64", "f16", "f64"}),
      Kind(R"(\bd\d\b)", {"0", "d0 + d1"}),
      Kind(R"(\b(dense|compressed|singleton|parallel|reduction|\w+_sharded)\b(?!<))")};
  return kinds[random() % kinds.size()].swap_one(text, random);
}

// An operand, an attribute, a number of a list or a dimension.
bool drop_or_repeat_an_item(std::string& text, Random& random) {
  static const std::regex kItem(R"(, (%\w+|-?\d+|d\d)\b|\b\w+ = (\[[^\]]*\]|array<[^>]*>|[-\w.]+), |\d+x)");
  const std::vector<std::smatch> items = matches_in(text, kItem);
  if (items.empty()) return false;
  const std::smatch& item = items[random() % items.size()];
  text.replace(item.position(), item.length(), random() % 2 == 0 ? "" : item.str() + item.str());
  return true;
}

// Makes each `: (operand types) ->` follow the operands on its line.
std::string with_matching_signatures(const std::string& text) {
  std::istringstream lines(text);
  std::string mended;
  for (std::string line; std::getline(lines, line); mended += line + '\n') {
    const std::size_t open = line.rfind(" : ("), close = line.find(") ->", open);
    if (close == std::string::npos) continue;
    std::string types;
    for (std::size_t at = line.find_first_not_of(' ') + 1; (at = line.find('%', at)) < open;) {
      types.append(types.empty() ? "!" : ", !").push_back(line[++at]);
    }
    line.replace(open, close - open, " : (" + types);
  }
  return mended;
}

}  // namespace

bool swap_a_number(std::string& text, Random& random) {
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

bool mutate_mlir(std::string& text, Random& random) {
  constexpr std::array kChanges{swap_a_part, swap_a_part, swap_a_number, drop_or_repeat_an_item};
  constexpr int kMostTries = 8;
  for (int tries = 0; tries < kMostTries; ++tries) {
    if (!kChanges[random() % kChanges.size()](text, random)) continue;
    text = with_matching_signatures(text);
    return true;
  }
  return false;
}

}  // namespace tilesim::fuzz
