#pragma once

// The coefficients of TOPI's fast functions, highest power first. Those of tanh and erf are
// Eigen's, and those of exp are from Cephes.

#include <array>
#include <span>

namespace mlasim::topi {

/// x P(x^2) / Q(x^2), with x clamped to [-limit, limit].
struct OddRational {
  double limit;
  std::span<const double> numerator;
  std::span<const double> denominator;
};

inline constexpr std::array kTanhNumerator{
    -2.76076847742355e-16, 2.00018790482477e-13, -8.60467152213735e-11, 5.12229709037114e-08,
    1.48572235717979e-05,  6.37261928875436e-04, 4.89352455891786e-03};
inline constexpr std::array kTanhDenominator{1.19825839466702e-06, 1.18534705686654e-04,
                                             2.26843463243900e-03, 4.89352518554385e-03};
inline constexpr OddRational kFastTanh{9, kTanhNumerator, kTanhDenominator};

inline constexpr std::array kErfNumerator{
    -2.72614225801306e-10, 2.77068142495902e-08,  -2.10102402082508e-06, -5.69250639462346e-05,
    -7.34990630326855e-04, -2.95459980854025e-03, -1.60960333262415e-02};
inline constexpr std::array kErfDenominator{-1.45660718464996e-05, -2.13374055278905e-04,
                                            -1.68282697438203e-03, -7.37332916720468e-03,
                                            -1.42647390514189e-02};
inline constexpr OddRational kFastErf{4, kErfNumerator, kErfDenominator};

/// e^x = 2^n (P(f) f^2 + f + 1), where n = floor(x log2(e) + 1/2) and f = x - n ln(2).
inline constexpr std::array kExpPolynomial{1.9875691500e-4, 1.3981999507e-3, 8.3334519073e-3,
                                           4.1665795894e-2, 1.6666665459e-1, 5.0000001201e-1};
/// 127.5 ln(2): x is clamped so that n fits float32's exponent.
inline constexpr double kExpLimit = 88.3762626647950;

}  // namespace mlasim::topi
