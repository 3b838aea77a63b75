// Failures, sorted by whose fault they are.
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace tilesim {

// The first four are the process's exit statuses.
enum class Status { Ok, Failed, BadInput, NotModelled, Skipped };

std::string_view name_of(Status status);

struct SourceLine {
  std::string file;
  int line = 0;  // from 1; 0 when unknown
};

class Error : public std::runtime_error {
 public:
  Error(Status status, const std::string& message, SourceLine where = {})
      : std::runtime_error(message), status_(status), where_(std::move(where)) {}

  Status status() const { return status_; }
  const SourceLine& where() const { return where_; }
  // The same error, placed at `where` unless it already has a place.
  Error at(const SourceLine& where) const { return {status_, what(), where_.file.empty() ? where : where_}; }
  // "file:line: message"
  std::string describe() const;

 private:
  Status status_;
  SourceLine where_;
};

// The workload is at fault: it hangs, breaks a rule or does not fit the chip.
template <class... Args>
Error workload_fault(fmt::format_string<Args...> format, Args&&... args) {
  return {Status::Failed, fmt::format(format, std::forward<Args>(args)...)};
}

template <class... Args>
Error bad_input(fmt::format_string<Args...> format, Args&&... args) {
  return {Status::BadInput, fmt::format(format, std::forward<Args>(args)...)};
}

template <class... Args>
Error not_modelled(fmt::format_string<Args...> format, Args&&... args) {
  return {Status::NotModelled, fmt::format(format, std::forward<Args>(args)...)};
}

// The remedy for an unknown name: "did you mean 'x'?" if one is close, else the choices.
std::string suggest(std::string_view name, const std::vector<std::string>& known);

// "1.5 MiB"
std::string human_bytes(double bytes);

}  // namespace tilesim
