// Whole files in and out.
#pragma once

#include <cstdint>
#include <functional>
#include <iosfwd>
#include <string>
#include <string_view>

namespace tilesim {

inline constexpr std::int64_t kMaxTextFileBytes = std::int64_t{256} << 20;

// In lower case, with its dot.
std::string extension_of(const std::string& path);

// Without a UTF-8 byte-order mark, and with every line ending as '\n'. Throws bad_input naming the file.
std::string read_text_file(const std::string& path, std::int64_t max_bytes = kMaxTextFileBytes);

// The file appears whole or not at all, even if the process is killed; missing folders are made.
void write_file(const std::string& path, const std::function<void(std::ostream&)>& write);
void write_file(const std::string& path, std::string_view bytes);

// A user's name as one component of a path: it cannot lead anywhere else, and distinct names stay distinct.
std::string safe_file_name(std::string_view name);

}  // namespace tilesim
