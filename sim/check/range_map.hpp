// Values for ranges of bytes that do not overlap, in sorted arrays that are split as they grow.
#pragma once

#include <algorithm>
#include <iterator>
#include <optional>
#include <vector>

#include "sim/check/launch_facts.hpp"

namespace tilesim {

template <class T>
class RangeMap {
 public:
  // Calls visit(part of the range, value) for each piece that overlaps it.
  template <class Visit>
  void each(ByteRange range, const Visit& visit) const {
    for (std::size_t leaf = leaf_at(range.begin);; ++leaf) {
      const Pieces& pieces = leaves_[leaf].pieces;
      for (std::size_t at = first_past(pieces, range.begin); at < pieces.size(); ++at) {
        const Piece& piece = pieces[at];
        if (piece.range.begin >= range.end) return;
        visit(ByteRange{std::max(piece.range.begin, range.begin), std::min(piece.range.end, range.end)}, piece.value);
      }
      if (leaves_[leaf].end >= range.end) return;
    }
  }

  // A range around this one that holds no piece; nothing if this one does.
  std::optional<ByteRange> gap_around(ByteRange range) const {
    std::size_t leaf = leaf_at(range.begin), at = first_past(leaves_[leaf].pieces, range.begin);
    const std::uint64_t begin = at != 0     ? leaves_[leaf].pieces[at - 1].range.end
                                : leaf != 0 ? leaves_[leaf - 1].end
                                            : 0;
    for (; at == leaves_[leaf].pieces.size() && leaves_[leaf].end < range.end; at = 0) ++leaf;
    const Pieces& pieces = leaves_[leaf].pieces;
    const std::uint64_t end = at == pieces.size() ? leaves_[leaf].end : pieces[at].range.begin;
    return end >= range.end ? std::optional(ByteRange{begin, end}) : std::nullopt;
  }

  // As each(), having cut the pieces at the range's ends and filled its gaps with new values.
  template <class Visit>
  void edit(ByteRange range, const Visit& visit) {
    while (range.begin < range.end) {
      const std::size_t leaf = leaf_at(range.begin);
      const std::uint64_t end = std::min(range.end, leaves_[leaf].end);
      edit_in(leaves_[leaf].pieces, {range.begin, end}, visit);
      if (leaves_[leaf].pieces.size() > kMostPieces) split_leaf(leaf);
      range.begin = end;
    }
  }

  struct Piece {
    ByteRange range;
    T value{};
  };
  // The one that holds the address, if any.
  const Piece* find(std::uint64_t address) const {
    const Pieces& pieces = leaves_[leaf_at(address)].pieces;
    const std::size_t at = first_past(pieces, address);
    return at < pieces.size() && pieces[at].range.begin <= address ? &pieces[at] : nullptr;
  }

  void erase(ByteRange range) {
    if (range.size() != 0) replace(range, nullptr);
  }
  void assign(ByteRange range, T value) {
    if (range.size() != 0) replace(range, &value);
  }

 private:
  static constexpr std::size_t kMostPieces = 32;

  using Pieces = std::vector<Piece>;
  // Holds all pieces from the end of the leaf before it.
  struct Leaf {
    std::uint64_t end = ~std::uint64_t{0};
    Pieces pieces;
  };

  std::size_t leaf_at(std::uint64_t address) const {
    return leaves_.size() == 1 ? 0 : std::ranges::upper_bound(leaves_, address, {}, &Leaf::end) - leaves_.begin();
  }

  // The first piece that ends above the address.
  static std::size_t first_past(const Pieces& pieces, std::uint64_t address) {
    return std::ranges::upper_bound(pieces, address, {}, [](const Piece& piece) { return piece.range.end; }) -
           pieces.begin();
  }

  static void split(Pieces& pieces, std::size_t at, std::uint64_t address) {
    pieces.insert(pieces.begin() + at + 1, Piece{{address, pieces[at].range.end}, pieces[at].value});
    pieces[at].range.end = address;
  }

  template <class Visit>
  static void edit_in(Pieces& pieces, ByteRange range, const Visit& visit) {
    std::size_t at = first_past(pieces, range.begin);
    if (at < pieces.size() && pieces[at].range.begin < range.begin) split(pieces, at++, range.begin);
    for (std::uint64_t next = range.begin; next < range.end; next = pieces[at++].range.end) {
      if (at == pieces.size() || pieces[at].range.begin > next) {
        const std::uint64_t end = at == pieces.size() ? range.end : std::min(range.end, pieces[at].range.begin);
        pieces.insert(pieces.begin() + at, Piece{{next, end}});
      } else if (pieces[at].range.end > range.end) {
        split(pieces, at, range.end);
      }
      visit(pieces[at].range, pieces[at].value);
    }
  }

  void split_leaf(std::size_t leaf) {
    while (leaves_[leaf].pieces.size() > kMostPieces) {
      Pieces& lower = leaves_[leaf].pieces;
      const auto middle = lower.end() - kMostPieces / 2;
      Leaf upper{leaves_[leaf].end, {std::make_move_iterator(middle), std::make_move_iterator(lower.end())}};
      lower.erase(middle, lower.end());
      leaves_[leaf].end = upper.pieces.front().range.begin;
      leaves_.insert(leaves_.begin() + leaf + 1, std::move(upper));
    }
  }

  // Makes one leaf hold the whole range, dropping the leaves that lie within it.
  std::size_t join_leaves(ByteRange range) {
    const std::size_t first = leaf_at(range.begin);
    if (leaves_[first].end >= range.end) return first;
    const std::size_t last = leaf_at(range.end - 1);
    std::ranges::move(leaves_[last].pieces, std::back_inserter(leaves_[first].pieces));
    leaves_[first].end = leaves_[last].end;
    leaves_.erase(leaves_.begin() + first + 1, leaves_.begin() + last + 1);
    return first;
  }

  // With nothing, if `value` is null.
  void replace(ByteRange range, T* value) {
    const std::size_t leaf = join_leaves(range);
    Pieces& pieces = leaves_[leaf].pieces;
    std::size_t first = first_past(pieces, range.begin);
    if (first < pieces.size() && pieces[first].range.begin < range.begin) {
      if (pieces[first].range.end > range.end) split(pieces, first, range.end);
      pieces[first++].range.end = range.begin;
    }
    std::size_t last = first;
    while (last < pieces.size() && pieces[last].range.end <= range.end) ++last;
    if (last < pieces.size()) pieces[last].range.begin = std::max(pieces[last].range.begin, range.end);
    if (value && first == last) pieces.emplace(pieces.begin() + last++);
    if (value) pieces[first++] = {range, std::move(*value)};
    pieces.erase(pieces.begin() + first, pieces.begin() + last);
    split_leaf(leaf);
  }

  std::vector<Leaf> leaves_ = std::vector<Leaf>(1);
};

}  // namespace tilesim
