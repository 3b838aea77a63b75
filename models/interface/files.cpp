#include "models/interface/files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <memory>

#include "models/interface/error.hpp"
#include "models/interface/spelling.hpp"

namespace tilesim {
namespace {

namespace fs = std::filesystem;

std::string with_plain_line_ends(std::string text) {
  std::size_t kept = std::min(text.find('\r'), text.size());
  for (std::size_t i = kept; i < text.size(); ++i) {
    if (text[i] == '\r' && text[i + 1] == '\n') continue;
    text[kept++] = text[i] == '\r' ? '\n' : text[i];
  }
  text.resize(kept);
  return text;
}

// Where a file is written before it takes its name. It has no name of its own where the file system allows, so that
// nothing is left behind by a process that dies.
class Draft {
 public:
  explicit Draft(const fs::path& target)
      : name_(fmt::format("{}.{}.part", target.string(), gettid())),
        descriptor_(open(target.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666)) {}
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    if (descriptor_ >= 0) close(descriptor_);
    unlink(name_.c_str());
  }

  std::string path() const { return descriptor_ < 0 ? name_ : fmt::format("/proc/self/fd/{}", descriptor_); }
  bool publish(const fs::path& target) const {
    if (descriptor_ >= 0 && linkat(AT_FDCWD, path().c_str(), AT_FDCWD, name_.c_str(), AT_SYMLINK_FOLLOW) != 0) {
      return false;
    }
    return std::rename(name_.c_str(), target.c_str()) == 0;
  }

 private:
  std::string name_;
  int descriptor_;
};

}  // namespace

std::string extension_of(const std::string& path) { return lower_case(fs::path(path).extension()); }

std::string read_text_file(const std::string& path, std::int64_t max_bytes) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  std::array<char, 1 << 16> block;
  while (file.read(block.data(), block.size()).gcount() > 0) {
    text.append(block.data(), file.gcount());
    if (std::ssize(text) > max_bytes) {
      throw bad_input("the file is larger than the limit of {}", human_bytes(max_bytes)).at({path});
    }
  }
  if (!file.eof()) throw bad_input("cannot read the file: {}", std::strerror(errno)).at({path});
  if (text.find('\0') != std::string::npos) {
    throw bad_input("the file is binary or UTF-16, not plain text; save it as UTF-8").at({path});
  }
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  return with_plain_line_ends(std::move(text));
}

void write_file(const std::string& path, const std::function<void(std::ostream&)>& write) {
  const auto failure = [&](const std::string& cause) {
    return bad_input("cannot write the file: {}", cause).at({path});
  };
  const auto write_to = [&](const std::string& name) {
    std::ofstream file(name, std::ios::binary);
    if (file) write(file);
    file.close();
    if (!file) throw failure(std::strerror(errno));
  };
  std::error_code error;
  // A device or a pipe, such as /dev/stdout, must not be replaced.
  if (fs::is_other(fs::status(path, error))) return write_to(path);
  // Nor must a link, which /dev/stdout also is when it leads to a plain file.
  const fs::path target = fs::weakly_canonical(fs::absolute(path), error);
  if (!error) fs::create_directories(target.parent_path(), error);
  if (error) throw failure(error.message());
  const Draft draft(target);
  write_to(draft.path());
  if (!draft.publish(target)) throw failure(std::strerror(errno));
}

void write_file(const std::string& path, std::string_view bytes) {
  write_file(path, [&](std::ostream& out) { out << bytes; });
}

std::string safe_file_name(std::string_view name) {
  std::string safe;
  for (const unsigned char letter : name) {
    const bool plain = std::isalnum(letter) || letter == '_' || letter >= 0x80;
    if (plain || (!safe.empty() && (letter == '.' || letter == '-' || letter == ' '))) {
      safe += static_cast<char>(letter);
    } else {
      safe += fmt::format("%{:02X}", letter);
    }
  }
  return safe.empty() ? "%" : safe;
}

}  // namespace tilesim
