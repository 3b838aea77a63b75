// From YAML text to a tree of Fields, within the limits that keep any file harmless.
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <sstream>
#include <unordered_set>

#include "models/config/document.hpp"
#include "models/interface/files.hpp"

namespace tilesim {
namespace {

constexpr std::int64_t kMaxDocumentBytes = std::int64_t{32} << 20;
constexpr std::int64_t kMaxValues = 4'000'000;
constexpr std::size_t kMaxDepth = 64;
// Each item of a list holds a copy of the list's key.
constexpr std::size_t kMaxKeyBytes = 1024;
// What aliases may add to the values and text that the file spells out.
constexpr std::int64_t kMaxAliasedBytes = std::int64_t{128} << 20;

// Counted ahead, since yaml-cpp holds every token of a bracketed text before it reports the first.
std::int64_t values_in(std::string_view text) {
  return std::ranges::count(text, ',') + std::ranges::count(text, ':') + std::ranges::count(text, '[');
}

}  // namespace

// Takes the parser's events, since yaml-cpp's own tree needs several times the time and memory.
class DocumentBuilder : public YAML::EventHandler {
 public:
  DocumentBuilder(const std::string& origin, std::string_view text)
      : file_(std::make_shared<std::string>(origin)),
        has_lines_(text.find('\n') != std::string_view::npos || origin.find("--") != 0),
        root_(field_at(Field::Kind::Null, {})) {}

  SourceLine where(const YAML::Mark& mark) const { return {*file_, line_of(mark)}; }
  Field take_root() { return std::move(root_); }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    add(field_at(Field::Kind::Null, mark), anchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& text) override {
    Field field = field_at(Field::Kind::Scalar, mark);
    field.text_ = text;
    add(std::move(field), anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const Field place = field_at(Field::Kind::Null, mark);
    const auto named = anchors_.find(anchor);
    if (named == anchors_.end()) throw place.error("an alias inside its own anchor would nest past any limit");
    charge(named->second, open_.size(), place);
    Field copy = named->second.with_key(place.key_);
    copy.line_ = place.line_;
    add(std::move(copy), YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(field_at(Field::Kind::List, mark), anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(field_at(Field::Kind::Map, mark), anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  // A list or map whose end is yet to come.
  struct Open {
    Field field;
    YAML::anchor_t anchor;
    std::optional<Field> key;  // of the entry whose value comes next
  };

  int line_of(const YAML::Mark& mark) const { return has_lines_ ? mark.line + 1 : 0; }

  // An entry is cited by the line of its key.
  Field field_at(Field::Kind kind, const YAML::Mark& mark) {
    Field field;
    field.kind_ = kind;
    field.file_ = file_;
    field.line_ = line_of(mark);
    if (open_.empty()) return field;
    const Open& parent = open_.back();
    if (parent.key) field.line_ = parent.key->line_;
    field.key_ = parent.key ? parent.key->text_ : parent.field.key_;
    if (field.key_.size() > kMaxKeyBytes) throw field.error("a key is longer than the limit of {} bytes", kMaxKeyBytes);
    return field;
  }

  void charge(const Field& copied, std::size_t depth, const Field& place) {
    aliased_bytes_ += static_cast<std::int64_t>(sizeof(Field) + std::max(copied.key_.size(), place.key_.size()) +
                                                copied.text_.size());
    if (aliased_bytes_ > kMaxAliasedBytes)
      throw place.error("aliases expand past the limit of {}", human_bytes(kMaxAliasedBytes));
    check_depth(depth, place);
    for (const Field& child : copied.children_) charge(child, depth + 1, place);
  }

  static void check_depth(std::size_t depth, const Field& place) {
    if (depth > kMaxDepth) throw place.error("values nest deeper than the limit of {}", kMaxDepth);
  }

  void open(Field field, YAML::anchor_t anchor) {
    check_depth(open_.size(), field);
    open_.push_back({std::move(field), anchor});
  }

  void close() {
    Open closed = std::move(open_.back());
    open_.pop_back();
    if (closed.field.is_map()) settle_entries(closed.field);
    add(std::move(closed.field), closed.anchor);
  }

  void add(Field field, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) {
      charge(field, 0, field);
      anchors_[anchor] = field;
    }
    if (open_.empty()) return set_root(std::move(field));
    Open& parent = open_.back();
    if (parent.field.is_map() && !parent.key) {
      if (!field.is_scalar()) throw field.error("a key must be a plain name");
      parent.key = std::move(field);
      return;
    }
    parent.field.children_.push_back(std::move(field));
    parent.key.reset();
  }

  // A '---' with nothing after it does no harm.
  void set_root(Field field) {
    if (field.kind_ == Field::Kind::Null) return;
    if (root_.kind_ != Field::Kind::Null) throw field.error("a second document starts here; keep one in each file");
    root_ = std::move(field);
  }

  // Refuses a key that is given twice, and lets '<<' bring in those that the map lacks.
  static void settle_entries(Field& map) {
    std::unordered_set<std::string> seen;
    std::vector<Field> bases;
    for (Field& entry : map.children_) {
      if (!seen.insert(entry.key_).second) throw entry.error("'{}' is given twice; keep one", entry.key_);
      if (entry.key_ == "<<") bases = entry.is_list() ? std::move(entry.children_) : std::vector{entry};
    }
    std::erase_if(map.children_, [](const Field& entry) { return entry.key_ == "<<"; });
    for (const Field& base : bases) {
      for (const Field& entry : base.entries()) {
        if (seen.insert(entry.key_).second) map.children_.push_back(entry);
      }
    }
  }

  std::shared_ptr<const std::string> file_;
  bool has_lines_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Field> anchors_;
  std::int64_t aliased_bytes_ = 0;
  Field root_;
};

Field Field::load_file(const std::string& path) { return parse(read_text_file(path, kMaxDocumentBytes), path); }

Field Field::parse(const std::string& text, const std::string& origin) {
  if (values_in(text) > kMaxValues)
    throw bad_input("the file has more than the limit of {} values", kMaxValues).at({origin});
  DocumentBuilder builder(origin, text);
  std::istringstream stream(text);
  try {
    YAML::Parser parser(stream);
    // Not a loop: after a stray comma, yaml-cpp finds empty documents for ever.
    if (parser.HandleNextDocument(builder)) parser.HandleNextDocument(builder);
  } catch (const YAML::Exception& error) {
    throw bad_input("not valid YAML or JSON: {}; check the brackets, quotes and indentation (spaces, not tabs)",
                    error.msg)
        .at(builder.where(error.mark));
  }
  return builder.take_root();
}

}  // namespace tilesim
