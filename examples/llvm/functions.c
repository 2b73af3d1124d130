// Integer functions for the plugin to improve.

#include <stdint.h>

uint32_t carry_save(uint32_t a, uint32_t b) { return (a ^ b) + 2 * (a & b); }

uint32_t obfuscated_sum(uint32_t a, uint32_t b) { return 2 * (a | b) - (a ^ b); }

uint64_t obfuscated_product(uint64_t a, uint64_t b) {
  return (a & b) * (a | b) + (a & ~b) * (~a & b);
}

uint32_t next_square(uint32_t x) { return (x + 1) * (x + 1) - x * x; }

uint64_t cross_terms(uint64_t a, uint64_t b, uint64_t c, uint64_t d) {
  return (a + b) * (c + d) - a * c - b * d;
}

uint32_t difference_of_squares(uint32_t a, uint32_t b) { return (a + b) * (a - b) + b * b; }

uint64_t bilinear(uint64_t a, uint64_t b, uint64_t c, uint64_t d) {
  return a * c + b * d + a * d + b * c;
}

uint16_t interpolate(uint16_t a, uint16_t b, uint16_t t) {
  return (uint16_t)((uint32_t)a * (1u - t) + (uint32_t)b * t);
}

uint32_t majority(uint32_t a, uint32_t b, uint32_t c) { return (a & b) ^ (a & c) ^ (b & c); }

int32_t signed_products(int8_t a, int8_t b, int8_t c) { return a * (b + c) - c * (a - b) - a * b; }

uint32_t in_a_loop(uint32_t a, uint32_t b, uint8_t steps) {
  for (uint8_t i = 0; i != steps; ++i) {
    const uint32_t next = (a + i) * (b + 1) - i * b - a;
    a = b >> 3;
    b = next;
  }
  return a ^ b;
}

uint32_t already_least(uint32_t a, uint32_t b) { return (a * b) ^ (a >> 7); }
