// Names in any letter case, and how far apart two of them are.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace tilesim {

std::string lower_case(std::string text);
std::string upper_case(std::string text);

// Whether C++ could use it as a name.
bool is_identifier(std::string_view name);

// The letters to add, drop, change or swap with a neighbour.
std::size_t edit_distance(std::string_view from, std::string_view to);

// For places where unknown keys are otherwise legal: throws bad_input if `key` is one slip away from a known one.
void refuse_misspelt_key(std::string_view key, const std::vector<std::string>& known);

}  // namespace tilesim
