#include "sim/runtime/kernel_binary.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <libelf.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <optional>
#include <span>

namespace tilesim {
namespace {

constexpr std::uint32_t kMaxSegmentBytes = 16 << 20;

// A place in the source, and the function that was inlined there.
struct Frame {
  SourceLine where;
  std::string callee;
};

bool is_library_file(std::string_view file) {
  return file.find("kernels/include/tilesim/") != std::string_view::npos || file.starts_with("/usr/include/") ||
         file.starts_with("/usr/lib/") || file.find("/libgcc/") != std::string_view::npos;
}

Dwarf_Word number_of(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr(&die, name, &attribute), &value);
  return value;
}

std::string_view text_of(const char* text) { return text == nullptr ? "" : text; }

// Which line of the kernel's own source each instruction belongs to.
class LineTable {
 public:
  LineTable(Elf* elf, std::size_t instructions) : frame_of_(instructions) {
    const std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf(dwarf_begin_elf(elf, DWARF_C_READ, nullptr), dwarf_end);
    Dwarf_CU* header = nullptr;
    Dwarf_Die unit;
    Dwarf_Files* files = nullptr;
    // The kernel comes first, and the runtime library has no lines.
    if (dwarf_get_units(dwarf.get(), nullptr, &header, nullptr, nullptr, &unit, nullptr) != 0 ||
        dwarf_getsrcfiles(&unit, &files, nullptr) != 0) {
      return;
    }
    add_inlined_calls(unit, files);
    add_own_lines(unit);
  }

  const Frame& at(std::uint32_t pc) const {
    const std::size_t index = (pc - abi::kCodeBase) / kInstructionBytes;
    return frames_[index < frame_of_.size() ? frame_of_[index] : 0];
  }

 private:
  static constexpr std::uint32_t kInstructionBytes = 4;

  // False if the file is not the kernel's own.
  bool add_frame(const char* file, int line, std::string_view callee = {}) {
    const auto [known, is_new] = own_files_.try_emplace(file);
    if (is_new && file != nullptr && !is_library_file(file))
      known->second = std::filesystem::path(file).lexically_normal();
    if (known->second.empty()) return false;
    frames_.push_back({{known->second, line}, std::string(callee.substr(0, callee.find('<')))});
    return true;
  }

  // Code that the linker has dropped lies below kCodeBase.
  void give_to_last_frame(Dwarf_Addr begin, Dwarf_Addr end) {
    for (Dwarf_Addr pc = begin; pc < end && (pc - abi::kCodeBase) / kInstructionBytes < frame_of_.size();
         pc += kInstructionBytes) {
      frame_of_[(pc - abi::kCodeBase) / kInstructionBytes] = frames_.size() - 1;
    }
  }

  // Outermost first, so that the innermost is left.
  void add_inlined_calls(Dwarf_Die& scope, Dwarf_Files* files) {
    Dwarf_Die child;
    for (int done = dwarf_child(&scope, &child); done == 0; done = dwarf_siblingof(&child, &child)) {
      if (dwarf_tag(&child) == DW_TAG_inlined_subroutine &&
          add_frame(dwarf_filesrc(files, number_of(child, DW_AT_call_file), nullptr, nullptr),
                    static_cast<int>(number_of(child, DW_AT_call_line)), text_of(dwarf_diename(&child)))) {
        Dwarf_Addr base = 0, begin = 0, end = 0;
        for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&child, next, &base, &begin, &end)) > 0;)
          give_to_last_frame(begin, end);
      }
      add_inlined_calls(child, files);
    }
  }

  void add_own_lines(Dwarf_Die& unit) {
    for (std::size_t index = 0; index < frame_of_.size(); ++index) {
      Dwarf_Line* line = dwarf_getsrc_die(&unit, abi::kCodeBase + index * kInstructionBytes);
      int number = 0;
      if (dwarf_lineno(line, &number) == 0 && add_frame(dwarf_linesrc(line, nullptr, nullptr), number))
        frame_of_[index] = frames_.size() - 1;
    }
  }

  std::vector<Frame> frames_ = std::vector<Frame>(1);  // the first is for code without a line
  std::vector<std::uint32_t> frame_of_;
  std::map<const char*, std::string> own_files_;  // by libdw's names; empty for the libraries'
};

}  // namespace

struct KernelBinary::File {
  explicit File(std::string contents) : bytes(std::move(contents)) {
    static const bool ready = elf_version(EV_CURRENT) != EV_NONE;
    if (ready) elf.reset(elf_memory(bytes.data(), bytes.size()));
    if (elf32_getehdr(elf.get()) == nullptr) throw bad_input("a kernel is not a 32-bit ELF file: {}", elf_errmsg(-1));
  }

  // A section's contents, if it exists and is linked at `address`.
  std::string section(std::string_view name, std::uint32_t address) const {
    std::size_t names = 0;
    elf_getshdrstrndx(elf.get(), &names);
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
      const Elf32_Shdr& header = *elf32_getshdr(section);
      if (name != text_of(elf_strptr(elf.get(), names, header.sh_name)) || header.sh_size == 0) continue;
      if (header.sh_addr != address) {
        throw bad_input("a kernel's {} is not linked for address {:#x}", name, address);
      }
      if (header.sh_size > kMaxSegmentBytes) {
        throw workload_fault("a kernel's {} takes {}, which no core holds", name, human_bytes(header.sh_size));
      }
      return header.sh_type == SHT_NOBITS ? std::string(header.sh_size, '\0')
                                          : bytes.substr(header.sh_offset, header.sh_size);
    }
    return {};
  }

  const Frame& frame_at(std::uint32_t pc, const HartImage& image) {
    if (!lines) lines.emplace(elf.get(), image.code.size());
    return lines->at(pc);
  }

  std::string bytes;
  std::unique_ptr<Elf, decltype(&elf_end)> elf{nullptr, elf_end};
  std::optional<LineTable> lines;  // read on first use
};

KernelBinary::KernelBinary(std::string elf) : file_(std::make_unique<File>(std::move(elf))) {
  auto image = std::make_shared<HartImage>();
  const std::string code = file_->section(".text", abi::kCodeBase);
  image->code.resize(code.size() / sizeof(std::uint32_t));
  std::copy_n(code.data(), image->code.size() * sizeof(std::uint32_t), reinterpret_cast<char*>(image->code.data()));
  const std::string stored = file_->section(".data", abi::kLocalDataBase);
  const std::span data = std::as_bytes(std::span(stored));
  image->data.assign(data.begin(), data.end());
  image->entry = elf32_getehdr(file_->elf.get())->e_entry;
  image_ = std::move(image);
}

KernelBinary::~KernelBinary() = default;

SourceLine KernelBinary::line_of(std::uint32_t pc) const { return file_->frame_at(pc, *image_).where; }

std::string KernelBinary::call_at(std::uint32_t pc) const { return file_->frame_at(pc, *image_).callee; }

std::vector<KernelBinary::Refusal> KernelBinary::refusals() const {
  std::vector<Refusal> found;
  // Each note is an address and a terminated name. The address is not in the code if its function was dropped.
  const std::string stored = file_->section(".debug_refusals", 0);
  for (std::string_view notes = stored; notes.size() > sizeof(std::uint32_t);) {
    Refusal refusal;
    std::memcpy(&refusal.pc, notes.data(), sizeof refusal.pc);
    notes.remove_prefix(sizeof refusal.pc);
    refusal.what = notes.substr(0, notes.find('\0'));
    notes.remove_prefix(std::min(notes.size(), refusal.what.size() + 1));
    if (refusal.pc >= abi::kCodeBase) found.push_back(std::move(refusal));
  }
  return found;
}

}  // namespace tilesim
