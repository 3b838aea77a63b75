// Changes to a text that random bytes would seldom make. Each returns whether it found something to change.
#pragma once

#include <random>
#include <string>

namespace tilesim::fuzz {

using Random = std::minstd_rand;

// For one at which size arithmetic may go wrong.
bool swap_a_number(std::string& text, Random& random);

// Changes an op, an operand, an attribute or a type, mostly in such a way that the text still parses. It counts on the
// seeds' custom that a value's type is the alias named by its first letter: %a and %a2 are both of type !a.
bool mutate_mlir(std::string& text, Random& random);

}  // namespace tilesim::fuzz
