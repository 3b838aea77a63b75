#include "sim/readers/matrix_market.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "models/interface/error.hpp"
#include "models/interface/files.hpp"
#include "models/interface/spelling.hpp"

namespace tilesim {
namespace {

constexpr std::int64_t kMaxFileBytes = std::int64_t{2} << 30;

enum class ValueField { Real, Double, Integer, Pattern, Complex };
enum class Symmetry { General, Symmetric, Hermitian, Skew };

bool is_blank(char letter) { return letter == ' ' || letter == '\t'; }

class MatrixMarketFile {
 public:
  explicit MatrixMarketFile(const std::string& path)
      : path_(path), text_(read_text_file(path, kMaxFileBytes)), rest_(text_) {
    read_banner();
    read_sizes();
  }

  TensorSpec spec() const { return {{rows_, columns_}, field_ == ValueField::Integer ? DType::I32 : DType::F32}; }

  SparseEntries read_entries() { return field_ == ValueField::Integer ? read_as<std::int64_t>() : read_as<double>(); }

 private:
  template <class... Args>
  Error error(fmt::format_string<Args...> format, Args&&... args) const {
    return bad_input(format, std::forward<Args>(args)...).at({path_, std::max(line_number_, 1)});
  }

  // Passes over blank lines and, unless the banner is wanted, comments.
  bool next_line(bool comments_count = false) {
    while (!rest_.empty()) {
      line_ = rest_.substr(0, rest_.find('\n'));
      rest_.remove_prefix(std::min(line_.size() + 1, rest_.size()));
      ++line_number_;
      skip_blanks();
      if (!line_.empty() && (comments_count || line_[0] != '%')) return true;
    }
    return false;
  }

  void skip_blanks() { line_.remove_prefix(std::ranges::find_if_not(line_, is_blank) - line_.begin()); }

  std::string_view word(std::string_view what) {
    if (line_.empty()) throw error("the line ends before its {}", what);
    const std::string_view word(line_.begin(), std::ranges::find_if(line_, is_blank));
    line_.remove_prefix(word.size());
    skip_blanks();
    return word;
  }

  void end_line(std::string_view last) const {
    if (!line_.empty() && line_[0] != '%')
      throw error("'{:.40}' follows the {}; check the line against the banner", line_, last);
  }

  std::string lower_case_word(std::string_view what) { return lower_case(std::string(word(what).substr(0, 40))); }

  std::size_t choice(std::string_view what, const std::vector<std::string>& known) {
    const std::string name = lower_case_word(what);
    const auto found = std::ranges::find(known, name);
    if (found == known.end()) throw error("unknown {} '{}'; {}", what, name, suggest(name, known));
    return found - known.begin();
  }

  void read_banner() {
    const std::string first = next_line(true) ? lower_case_word("banner") : "";
    if (first != "%%matrixmarket" && first != "%matrixmarket") {
      throw error(
          "the file starts with '{}', not with a banner such as '%%MatrixMarket matrix coordinate real general'",
          first);
    }
    choice("object", {"matrix"});
    is_array_ = choice("format", {"coordinate", "array"}) == 1;
    field_ = static_cast<ValueField>(choice("field", {"real", "double", "integer", "pattern", "complex"}));
    symmetry_ = static_cast<Symmetry>(choice("symmetry", {"general", "symmetric", "hermitian", "skew-symmetric"}));
    if (field_ == ValueField::Complex)
      throw error("the values are 'complex', which no dtype holds; save the real and imaginary parts apart");
    if (field_ == ValueField::Pattern && is_array_)
      throw error("an 'array' has no 'pattern'; use the 'coordinate' format");
  }

  std::int64_t whole_number(std::string_view what, std::int64_t lowest, std::int64_t highest) {
    const std::string_view text = word(what);
    std::int64_t number = 0;
    const auto [end, failure] = std::from_chars(text.begin() + (text[0] == '+' ? 1 : 0), text.end(), number);
    if (failure != std::errc{} || end != text.end() || number < lowest || number > highest) {
      throw error("the {} is '{:.40}', but must be a whole number from {} to {}", what, text, lowest, highest);
    }
    return number;
  }

  double real_number() {
    const std::string_view text = word("value");
    double number = 0;
    if (const auto [end, failure] = std::from_chars(text.begin(), text.end(), number);
        failure == std::errc{} && end == text.end()) {
      return number;
    }
    // The slow way takes a leading plus, Fortran's exponents, and values past the range of a double.
    std::string copy(text);
    std::ranges::replace_if(copy, [](char letter) { return letter == 'D' || letter == 'd'; }, 'e');
    char* end = nullptr;
    number = std::strtod(copy.c_str(), &end);
    if (*end != '\0') throw error("the value '{:.40}' is not a number such as -1.5e3", text);
    return number;
  }

  void read_sizes() {
    if (!next_line()) throw error("the file ends before the line of sizes");
    rows_ = whole_number("number of rows", 1, kMaxElements);
    columns_ = whole_number("number of columns", 1, kMaxElements / rows_);
    if (symmetry_ != Symmetry::General && rows_ != columns_)
      throw error("a symmetric matrix must be square, not {}x{}", rows_, columns_);
    const std::int64_t triangle = rows_ * (symmetry_ == Symmetry::Skew ? columns_ - 1 : columns_ + 1) / 2;
    listed_ = !is_array_                       ? whole_number("number of entries", 0, kMostStored)
              : symmetry_ == Symmetry::General ? rows_ * columns_
                                               : triangle;
    end_line("sizes");
  }

  // An array lists column after column, and of a symmetric matrix only the lower triangle.
  std::int64_t first_row_of(std::int64_t column) const {
    return symmetry_ == Symmetry::General ? 0 : symmetry_ == Symmetry::Skew ? column + 1 : column;
  }

  template <class T>
  T read_value() {
    if constexpr (std::is_integral_v<T>) return whole_number("value", -INT64_MAX, INT64_MAX);
    return field_ == ValueField::Pattern ? 1 : real_number();
  }

  template <class T>
  void add(SparseEntries& entries, std::int64_t row, std::int64_t column, T value) {
    if (value == 0) return;
    if (row == column && symmetry_ == Symmetry::Skew)
      throw error("a skew-symmetric matrix has zeros on its diagonal, not {}", value);
    std::vector<T>& values = hold<T>(entries.values);
    entries.indices.push_back(row * columns_ + column);
    values.push_back(value);
    if (row == column || symmetry_ == Symmetry::General) return;
    (row < column ? upper_line_ : lower_line_) = line_number_;
    entries.indices.push_back(column * columns_ + row);
    values.push_back(symmetry_ == Symmetry::Skew ? -value : value);
  }

  template <class T>
  SparseEntries read_as() {
    SparseEntries entries{{rows_, columns_}, {}, std::vector<T>()};
    for (std::int64_t i = 0, row = first_row_of(0), column = 0; i < listed_; ++i) {
      if (!next_line()) throw error("the file ends after {} of its {} entries; it may be cut short", i, listed_);
      if (!is_array_) {
        row = whole_number("row", 1, rows_) - 1;
        column = whole_number("column", 1, columns_) - 1;
      }
      add(entries, row, column, read_value<T>());
      end_line("entry");
      if (++row == rows_) row = first_row_of(++column);
    }
    if (next_line())
      throw error("there are more than the {} entries that the line of sizes gives; correct it", listed_);
    const std::int64_t unmerged = entries.size();
    sort_entries(entries);
    if (upper_line_ > 0 && lower_line_ > 0 && entries.size() < unmerged) {
      line_number_ = upper_line_;
      throw error("the matrix is symmetric, but both its triangles are listed; list one, or call it 'general'");
    }
    return entries;
  }

  std::string path_;
  std::string text_;
  std::string_view rest_;
  std::string_view line_;
  int line_number_ = 0;
  bool is_array_ = false;
  ValueField field_{};
  Symmetry symmetry_{};
  std::int64_t rows_ = 0;
  std::int64_t columns_ = 0;
  std::int64_t listed_ = 0;
  int upper_line_ = 0;  // of the latest entry above the diagonal
  int lower_line_ = 0;
};

}  // namespace

TensorSpec read_matrix_market_spec(const std::string& path) { return MatrixMarketFile(path).spec(); }

SparseEntries read_matrix_market(const std::string& path) { return MatrixMarketFile(path).read_entries(); }

}  // namespace tilesim
