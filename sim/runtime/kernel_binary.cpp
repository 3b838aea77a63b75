#include "sim/runtime/kernel_binary.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <libelf.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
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

std::string text_of(const char* text) { return text == nullptr ? "" : text; }

// Outermost first.
void add_inlined_calls(Dwarf_Die& scope, Dwarf_Files* files, std::uint32_t pc, std::vector<Frame>& frames) {
  Dwarf_Die child;
  for (int end = dwarf_child(&scope, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
    const bool inside = dwarf_haspc(&child, pc) == 1;
    if (inside && dwarf_tag(&child) == DW_TAG_inlined_subroutine) {
      const std::string name = text_of(dwarf_diename(&child));
      frames.push_back({{text_of(dwarf_filesrc(files, number_of(child, DW_AT_call_file), nullptr, nullptr)),
                         static_cast<int>(number_of(child, DW_AT_call_line))},
                        name.substr(0, name.find('<'))});
    }
    // A lambda's body is described within its enclosing function, whose addresses do not cover it.
    if (inside || dwarf_tag(&child) != DW_TAG_inlined_subroutine) add_inlined_calls(child, files, pc, frames);
  }
}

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

  // The innermost frame that is the kernel's own.
  const Frame& frame_at(std::uint32_t pc) {
    const auto [known, added] = frames_by_pc.try_emplace(pc);
    if (!added) return known->second;
    if (!dwarf) dwarf.reset(dwarf_begin_elf(elf.get(), DWARF_C_READ, nullptr));
    Dwarf_CU* header = nullptr;
    Dwarf_Die unit;
    Dwarf_Files* files = nullptr;
    // The kernel comes first, and the runtime library has no lines.
    if (dwarf_get_units(dwarf.get(), nullptr, &header, nullptr, nullptr, &unit, nullptr) != 0 ||
        dwarf_getsrcfiles(&unit, &files, nullptr) != 0) {
      return known->second;
    }
    std::vector<Frame> frames;
    add_inlined_calls(unit, files, pc, frames);
    if (Dwarf_Line* line = dwarf_getsrc_die(&unit, pc)) {
      frames.push_back({{text_of(dwarf_linesrc(line, nullptr, nullptr))}});
      dwarf_lineno(line, &frames.back().where.line);
    }
    for (const Frame& frame : frames) {
      if (!is_library_file(frame.where.file)) known->second = frame;
    }
    known->second.where.file = std::filesystem::path(known->second.where.file).lexically_normal();
    return known->second;
  }

  std::string bytes;
  std::unique_ptr<Elf, decltype(&elf_end)> elf{nullptr, elf_end};
  std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf{nullptr, dwarf_end};  // read on first use
  std::map<std::uint32_t, Frame> frames_by_pc;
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

SourceLine KernelBinary::line_of(std::uint32_t pc) const { return file_->frame_at(pc).where; }

std::string KernelBinary::call_at(std::uint32_t pc) const { return file_->frame_at(pc).callee; }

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
