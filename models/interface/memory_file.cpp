#include "models/interface/memory_file.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "models/interface/error.hpp"

namespace tilesim {
namespace {

void check(bool succeeded) {
  if (!succeeded) throw bad_input("cannot pass data to another program: {}", std::strerror(errno));
}

std::size_t transferred(ssize_t bytes) {
  check(bytes > 0);
  return bytes;
}

}  // namespace

MemoryFile::MemoryFile(std::string_view contents) : descriptor_(memfd_create("tilesim", MFD_CLOEXEC)) {
  check(descriptor_ >= 0);
  for (std::size_t done = 0; done < contents.size();) {
    done += transferred(pwrite(descriptor_, contents.data() + done, contents.size() - done, static_cast<off_t>(done)));
  }
}

MemoryFile::~MemoryFile() { close(descriptor_); }

std::string MemoryFile::path() const { return fmt::format("/proc/{}/fd/{}", getpid(), descriptor_); }

std::string MemoryFile::contents() const {
  std::string text(lseek(descriptor_, 0, SEEK_END), '\0');
  for (std::size_t done = 0; done < text.size();) {
    done += transferred(pread(descriptor_, text.data() + done, text.size() - done, static_cast<off_t>(done)));
  }
  return text;
}

}  // namespace tilesim
