#include "sim/check/kernel_output.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>
#include <utility>

#include "sim/check/findings.hpp"

namespace tilesim {
namespace {

using abi::PrintItem;

constexpr std::size_t kMostLines = 10'000, kLongestLine = 16'384, kMostZones = 1024;
constexpr std::uint32_t kWidest = 100;

std::string integer_text(std::uint64_t magnitude, bool is_negative, std::uint32_t base) {
  std::array<char, 64> digits{};
  const char* end = std::to_chars(digits.begin(), digits.end(), magnitude,
                                  base == 2 || base == 8 || base == 16 ? static_cast<int>(base) : 10)
                        .ptr;
  return (is_negative ? "-" : "") + std::string(digits.cbegin(), end);
}

// The length of the well-formed, printable UTF-8 character that the text starts with, or zero.
std::size_t printable_length(std::string_view text) {
  constexpr std::array<std::uint32_t, 5> kSmallest{0, 0, 0xa0, 0x800, 0x10000};
  const auto lead = static_cast<unsigned char>(text[0]);
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length == 0) return lead == '\t' || (lead >= ' ' && lead != 0x7f) ? 1 : 0;
  if (length == 1 || length >= kSmallest.size() || length > text.size()) return 0;
  std::uint32_t code = lead & 0x7fU >> length;
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xc0) != 0x80) return 0;
    code = code << 6 | (next & 0x3f);
  }
  const bool is_surrogate = code >= 0xd800 && code < 0xe000;
  return code >= kSmallest[length] && code <= 0x10ffff && !is_surrogate ? length : 0;
}

// Other bytes become \xNN, so that a stray pointer cannot garble a terminal or a log.
std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const std::size_t length = printable_length(text);
    shown += length != 0 ? text.substr(0, length) : fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return shown;
}

std::int64_t line_ends_in(const HartView& hart, PrintItem item, std::uint32_t word) {
  if (item == PrintItem::Text || item == PrintItem::Format) return std::ranges::count(text_at(hart, word), '\n');
  return item == PrintItem::Character && word == '\n' ? 1 : 0;
}

}  // namespace

std::string text_at(const HartView& hart, std::uint32_t address) {
  const bool is_local = address >= abi::kLocalBase;
  const std::span<const std::byte> memory = is_local ? hart.local_ram : hart.l1;
  const std::size_t offset = std::min<std::size_t>(is_local ? address - abi::kLocalBase : address, memory.size());
  const auto* text = reinterpret_cast<const char*>(memory.data()) + offset;
  return {text, strnlen(text, std::min(memory.size() - offset, kLongestLine))};
}

void KernelOutput::trap_called(const HartView& hart, const TrapCall& call) {
  if (call.trap != abi::Trap::Print && call.trap != abi::Trap::Zone) return;
  const auto& arguments = call.arguments;
  if (call.trap == abi::Trap::Print && lines_.size() == kMostLines) {
    dropped_ += line_ends_in(hart, static_cast<PrintItem>(arguments[0]), arguments[1]);
    return;
  }
  Hart& own = harts_[facts_.hart_of(hart.site)];
  if (call.trap == abi::Trap::Print) {
    if (own.line.empty()) std::tie(own.spot, own.time) = std::pair(facts_.spot_of(hart), hart.time);
    print(own, hart, static_cast<PrintItem>(arguments[0]), std::uint64_t{arguments[2]} << 32 | arguments[1]);
  } else if (arguments[1] != 0) {
    if (own.zone_starts.size() < kMostZones) own.zone_starts.push_back(hart.time);
  } else if (!own.zone_starts.empty() && zones_.size() < kMostZones) {
    const std::string name = text_at(hart, arguments[0]);
    ZoneTime& zone = zones_.try_emplace({name, hart.site.processor}, ZoneTime{name, hart.site.processor}).first->second;
    ++zone.count;
    zone.cycles += hart.time - own.zone_starts.back();
    own.zone_starts.pop_back();
  }
}

void KernelOutput::print(Hart& own, const HartView& hart, PrintItem item, std::uint64_t value) {
  const auto word = static_cast<std::uint32_t>(value);
  if (item == PrintItem::Format) own.format = text_at(hart, word);
  if (item == PrintItem::Base) own.style.base = word;
  if (item == PrintItem::Width) own.style.width = word;
  if (item == PrintItem::Precision) own.style.precision = static_cast<int>(std::min(word, kWidest));
  if (item == PrintItem::Fixed) own.style.fixed = word != 0;
  if (item == PrintItem::FormatEnd) {
    while (own.format && !own.format->empty()) advance_format(own);
    own.format.reset();
  }
  if (item > PrintItem::Boolean) return;

  const Style style = own.format ? advance_format(own) : own.style;
  const bool is_negative = item == PrintItem::Signed && static_cast<std::int64_t>(value) < 0;
  const auto number = std::bit_cast<float>(word);
  std::string text = integer_text(is_negative ? -value : value, is_negative, style.base);
  if (item == PrintItem::Text) text = text_at(hart, word);
  if (item == PrintItem::Character) text = static_cast<char>(word);
  if (item == PrintItem::Boolean) text = word != 0 ? "true" : "false";
  if (item == PrintItem::Float) {
    text = style.precision < 0 && !style.fixed ? fmt::format("{}", number)
           : style.fixed ? fmt::format("{:.{}f}", number, style.precision < 0 ? 6 : style.precision)
                         : fmt::format("{:.{}g}", number, style.precision);
  }
  const std::size_t width = std::min(style.width, kWidest);
  write(own, style.prefix + text.insert(0, width - std::min(width, text.size() + style.prefix.size()), style.fill));
  own.style.width = 0;
}

// Of a field's options it knows #, 0, the width, the precision and the types x, o, b and f.
KernelOutput::Style KernelOutput::advance_format(Hart& own) {
  std::string_view rest = *own.format;
  for (; !rest.empty() && (rest[0] != '{' || rest.starts_with("{{")); rest.remove_prefix(1)) {
    if (rest.starts_with("{{") || rest.starts_with("}}")) rest.remove_prefix(1);
    write(own, rest.substr(0, 1));
  }
  const std::string field(rest.substr(0, rest.find('}')));
  own.format = std::string(rest.substr(std::min(rest.size(), field.size() + 1)));

  Style style;
  const std::string_view options = std::string_view(field).substr(std::min(field.size(), field.find(':')));
  const char type = options.empty() ? 'd' : options.back();
  style.base = type == 'x' || type == 'X' ? 16 : type == 'o' ? 8 : type == 'b' ? 2 : 10;
  style.fixed = type == 'f';
  if (options.find('#') != std::string_view::npos && style.base != 10)
    style.prefix = style.base == 8 ? "0" : std::string{'0', type};
  const char* end = options.data() + options.size();
  const char* at = options.data() + std::min(options.size(), options.find_first_of(".0123456789"));
  if (at != end && *at == '0') style.fill = '0';
  at = std::from_chars(at, end, style.width).ptr;
  if (at != end && *at == '.') std::from_chars(at + 1, end, style.precision);
  style.precision = std::min<int>(style.precision, kWidest);
  return style;
}

void KernelOutput::write(Hart& own, std::string_view text) {
  for (const char letter : text) {
    if (letter != '\n') own.line += letter;
    if (letter == '\n' || own.line.size() == kLongestLine) end_line(own);
  }
}

void KernelOutput::end_line(Hart& own) {
  const std::string text = std::exchange(own.line, {});
  if (lines_.size() == kMostLines) return void(++dropped_);
  lines_.push_back({place_of(facts_, own.spot), own.time, printable(text)});
}

std::vector<PrintedLine> KernelOutput::take_lines() {
  for (auto& [id, own] : harts_) {
    if (!own.line.empty()) end_line(own);
  }
  std::ranges::stable_sort(lines_, {}, &PrintedLine::cycle);
  if (dropped_ != 0)
    lines_.push_back(
        {lines_.back().place, lines_.back().cycle, fmt::format("({} not shown)", counted(dropped_, "more line"))});
  return std::move(lines_);
}

std::vector<ZoneTime> KernelOutput::zones() const {
  std::vector<ZoneTime> all;
  all.reserve(zones_.size());
  for (const auto& [key, zone] : zones_) all.push_back(zone);
  return all;
}

}  // namespace tilesim
