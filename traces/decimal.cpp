#include "traces/decimal.hpp"

#include <array>
#include <boost/multiprecision/cpp_int.hpp>
#include <charconv>
#include <cmath>
#include <string>

namespace fxsim::traces {

fixed::UnsignedWide floor_of_product(double number, std::uint64_t factor, int exponent,
                                     fixed::UnsignedWide most) {
  using Big = boost::multiprecision::cpp_int;
  std::array<char, 32> buffer{};
  std::to_chars(buffer.begin(), buffer.end() - 1, std::abs(number), std::chars_format::scientific);
  const std::string text = buffer.data();
  std::string digits = text.substr(0, text.find('e'));
  std::erase(digits, '.');
  const int tens = std::stoi(text.substr(text.find('e') + 1)) - static_cast<int>(digits.size() - 1);

  Big numerator = Big(std::stoull(digits)) * factor;
  Big denominator = 1;
  for (int i = 0; i < std::abs(tens); ++i) (tens > 0 ? numerator : denominator) *= 10;
  (exponent > 0 ? numerator : denominator) <<= std::abs(exponent);
  const Big product = numerator / denominator;
  return product < most ? static_cast<fixed::UnsignedWide>(product) : most;
}

}  // namespace fxsim::traces
