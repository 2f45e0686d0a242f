// exp, log and log1p of doubles by tables (Tang, 1989 and 1990), in two thirds or less of the arithmetic of
// NVIDIA's own. The tables stay in the first cache. A number whose low word is zero fits in an instruction,
// so those that may be short are. The others are UNIFORM_DATA, or the compiler would rebuild them at each
// use.

#define ADD_TO_HIGH_WORD(x, n) from_words(high_word(x) + (n), low_word(x))
#define EXPONENT_SHIFT 20

// Extreme arguments go to NVIDIA's functions. In line, the compiler would run them for all, under a
// predicate.
#define RARELY(condition) __builtin_expect(condition, 0)
FUNCTION_APART f64 rare_exp(f64 x) { return x < -746 ? 0 : exp(x); }
FUNCTION_APART f64 rare_log(f64 x) { return log(x); }
FUNCTION_APART f64 rare_log1p(f64 x) { return log1p(x); }

// The bits of 2^(j / 64), less j << 46.
CONSTANT_DATA i64 exp_powers[64] = {
    0x3ff0000000000000, 0x3fefec9a3e778061, 0x3fefd9b0d3158574, 0x3fefc74518759bc8, 0x3fefb5586cf9890f,
    0x3fefa3ec32d3d1a2, 0x3fef9301d0125b51, 0x3fef829aaea92de0, 0x3fef72b83c7d517b, 0x3fef635beb6fcb75,
    0x3fef54873168b9aa, 0x3fef463b88628cd6, 0x3fef387a6e756238, 0x3fef2b4565e27cdd, 0x3fef1e9df51fdee1,
    0x3fef1285a6e4030b, 0x3fef06fe0a31b715, 0x3feefc08b26416ff, 0x3feef1a7373aa9cb, 0x3feee7db34e59ff7,
    0x3feedea64c123422, 0x3feed60a21f72e2a, 0x3feece086061892d, 0x3feec6a2b5c13cd0, 0x3feebfdad5362a27,
    0x3feeb9b2769d2ca7, 0x3feeb42b569d4f82, 0x3feeaf4736b527da, 0x3feeab07dd485429, 0x3feea76f15ad2148,
    0x3feea47eb03a5585, 0x3feea23882552225, 0x3feea09e667f3bcd, 0x3fee9fb23c651a2f, 0x3fee9f75e8ec5f74,
    0x3fee9feb564267c9, 0x3feea11473eb0187, 0x3feea2f336cf4e62, 0x3feea589994cce13, 0x3feea8d99b4492ed,
    0x3feeace5422aa0db, 0x3feeb1ae99157736, 0x3feeb737b0cdc5e5, 0x3feebd829fde4e50, 0x3feec49182a3f090,
    0x3feecc667b5de565, 0x3feed503b23e255d, 0x3feede6b5579fdbf, 0x3feee89f995ad3ad, 0x3feef3a2b84f15fb,
    0x3feeff76f2fb5e47, 0x3fef0c1e904bc1d2, 0x3fef199bdd85529c, 0x3fef27f12e57d14b, 0x3fef3720dcef9069,
    0x3fef472d4a07897c, 0x3fef5818dcfba487, 0x3fef69e603db3285, 0x3fef7c97337b9b5f, 0x3fef902ee78b3ff6,
    0x3fefa4afa2a490da, 0x3fefba1bee615a27, 0x3fefd0765b6e4540, 0x3fefe7c1819e90d8};

UNIFORM_DATA f64 exp_steps_in_one = 0x1.71547p+6, exp_step_excess = 0x1.05c610ca86c39p-35;
UNIFORM_DATA f64 exp_third_term = 0x1.5555555555555p-3, exp_fifth_term = 0x1.11111p-7;

// e^x = 2^(k / 64) e^r. The polynomial's error is 2^-57.
FUNCTION f64 table_exp(f64 x) {
  const f64 rounder = 0x1.8p+52;
  f64 steps = fma(x, exp_steps_in_one, rounder), k = steps - rounder;
  u32 n = low_word(steps);
  f64 r = fma(k, exp_step_excess, fma(k, -0x1.62e43p-7, x));
  f64 series = fma(fma(fma(r, exp_fifth_term, 0x1.55557p-5), r, exp_third_term), r, 0.5);
  f64 growth = fma(r * r, series, r), entry = as_f64(exp_powers[n % 64]);
  f64 power = ADD_TO_HIGH_WORD(entry, n << (EXPONENT_SHIFT - 6)), result = fma(power, growth, power);
  // As a float, the high word is in the order of x, and is quicker to compare. This is 704.
  if (RARELY(!(fabsf(as_f32((i32)high_word(x))) < 0x1.0cp+2F))) result = rare_exp(x);
  return result;
}

// For each 64th of the binade that starts at LOG_START: c, with 46 bits, near the inverse of its middle; and
// -ln(c). Each c was sought for a logarithm within 2^-63 of a multiple of 2^-42 (Gal, 1986).
#define LOG_START 0x3fe6a000U
typedef struct __attribute__((aligned(16))) {
  f64 inverse, logarithm;
} log_entry;
CONSTANT_DATA log_entry log_entries[64] = {
    {0x1.681680ee7578p+0, -0x1.5d5bdc9bb4p-2}, {0x1.642c84e0c9a8p+0, -0x1.522ade79cep-2},
    {0x1.605815c66a3cp+0, -0x1.4718db6fc1p-2}, {0x1.5c988242898p+0, -0x1.3c252616a7p-2},
    {0x1.58ed22b8d344p+0, -0x1.314f1d31e9p-2}, {0x1.555554520418p+0, -0x1.26961e095ap-2},
    {0x1.51d07e7697d8p+0, -0x1.1bf9958d23p-2}, {0x1.4e5e09feaa08p+0, -0x1.1178e6be67p-2},
    {0x1.4afd69ddf294p+0, -0x1.0713858b7cp-2}, {0x1.47ae13fcb0c4p+0, -0x1.f991c3b68cp-3},
    {0x1.446f861bd93p+0, -0x1.e530ee8e3cp-3},  {0x1.414140f7d82cp+0, -0x1.d1037d5258p-3},
    {0x1.3e22cba5598cp+0, -0x1.bd08727c2ep-3}, {0x1.3b13b0f216d4p+0, -0x1.a93ed1ee42p-3},
    {0x1.381380f2f9e4p+0, -0x1.95a5ac09f8p-3}, {0x1.3521cf7fd9ap+0, -0x1.823c15041cp-3},
    {0x1.323e3459f1d8p+0, -0x1.6f0126d0d8p-3}, {0x1.2f684ba4aafcp+0, -0x1.5bf4054cc6p-3},
    {0x1.2c9fb4b5112p+0, -0x1.4913d744cp-3},   {0x1.29e4121201e4p+0, -0x1.365fc73d26p-3},
    {0x1.27350b58c2p+0, -0x1.23d7115c5ep-3},   {0x1.249248099964p+0, -0x1.1178e065bp-3},
    {0x1.21fb77d5925p+0, -0x1.fe8910467p-4},   {0x1.1f7047b57118p+0, -0x1.da727411dp-4},
    {0x1.1cf06aa88abcp+0, -0x1.b6ac8611ap-4},  {0x1.1a7b95c8191p+0, -0x1.9335e1abp-4},
    {0x1.181180ffef5p+0, -0x1.700d2f4db8p-4},  {0x1.15b1e5a10388p+0, -0x1.4d3110d8fcp-4},
    {0x1.135c80803dcp+0, -0x1.2aa041b808p-4},  {0x1.111110d35dap+0, -0x1.085987bc6p-4},
    {0x1.0ecf5684f9dp+0, -0x1.ccb736146p-5},   {0x1.0c9714ddc178p+0, -0x1.894a9db588p-5},
    {0x1.0a6810525564p+0, -0x1.466ae326ap-5},  {0x1.0842106154c4p+0, -0x1.0415d467b8p-5},
    {0x1.0624dcef0d1cp+0, -0x1.849242e94p-6},  {0x1.041040e50684p+0, -0x1.02055de5dp-6},
    {0x1.020407d79fe4p+0, -0x1.01013b50ep-7},  {0x1p+0, 0},
    {0x1.f81f81a4704p-1, 0x1.fc0aa04f4p-7},    {0x1.f07c1e0fcc38p-1, 0x1.f829d0de3p-6},
    {0x1.e9131a8417cp-1, 0x1.7745933eap-5},    {0x1.e1e1e0c4c33p-1, 0x1.f0a31ef02p-5},
    {0x1.dae606804098p-1, 0x1.341d814f9p-4},   {0x1.d41d41194b48p-1, 0x1.6f0d2f1104p-4},
    {0x1.cd85677fcaf8p-1, 0x1.a926dd1684p-4},  {0x1.c71c70f9a9bp-1, 0x1.e2707e1bb8p-4},
    {0x1.c0e06fa7fb6p-1, 0x1.0d77ea5e9ep-3},   {0x1.bacf9086d0b8p-1, 0x1.295533127ap-3},
    {0x1.b4e81b09836p-1, 0x1.44d2b8102p-3},    {0x1.af286b0dbe28p-1, 0x1.5ff30a8932p-3},
    {0x1.a98ef57b055p-1, 0x1.7ab892c104p-3},   {0x1.a41a40f1b5ap-1, 0x1.9525ad34fp-3},
    {0x1.9ec8e8db4a88p-1, 0x1.af3c972d4cp-3},  {0x1.999997a85588p-1, 0x1.c8ff862ffep-3},
    {0x1.948b0f847268p-1, 0x1.e27078542cp-3},  {0x1.8f9c18852958p-1, 0x1.fb91892b7p-3},
    {0x1.8acb90bf7e18p-1, 0x1.0a324eb68ap-2},  {0x1.86186124e8e8p-1, 0x1.1675cbb9d7p-2},
    {0x1.81817f56561p-1, 0x1.2294257fa3p-2},   {0x1.7d05f360b3a8p-1, 0x1.2e8e2d9a2fp-2},
    {0x1.78a4c7b44be8p-1, 0x1.3a64c66466p-2},  {0x1.745d15e03a28p-1, 0x1.4618bff926p-2},
    {0x1.702e046ec31p-1, 0x1.51aadc1ed1p-2},   {0x1.6c16c0d2a31p-1, 0x1.5d1bdda516p-2}};

// Of a positive normal x: the power of two that takes it into that binade, and its entry there.
#define LOG_EXPONENT(x) ((i32)(high_word(x) - LOG_START) >> EXPONENT_SHIFT)
#define LOG_ENTRY(x) log_entries[((high_word(x) - LOG_START) >> (EXPONENT_SHIFT - 6)) % 64]
#define IS_ORDINARY(x) (high_word(x) - 0x00100000 < 0x7e000000) // Positive, normal and below 2^994.
#define HALVED(x, times) ADD_TO_HIGH_WORD(x, -((u32)(times) << EXPONENT_SHIFT))

UNIFORM_DATA f64 log_two_excess = 0x1.05c610ca86c39p-29;
UNIFORM_DATA f64 log_terms[6] = {-0x1.000000000001cp-1, 0x1.55555555555dfp-2,  -0x1.fffffff2030e3p-3,
                                 0x1.999999849041p-3,   -0x1.555c54db48844p-3, 0x1.249a05fa67f4fp-3};

// k ln(2) + logarithm + ln(1 + r), for |r| <= 2^-7. The polynomial's error is 2^-57.
FUNCTION f64 log_from_parts(f64 k, f64 logarithm, f64 r) {
  f64 series = log_terms[5];
  for (int term = 4; term >= 0; term--) series = fma(series, r, log_terms[term]);
  return fma(k, 0x1.62e43p-1, logarithm) + fma(r * r, series, fma(k, -log_two_excess, r));
}

FUNCTION f64 table_log(f64 x) {
  i32 k = LOG_EXPONENT(x);
  log_entry entry = LOG_ENTRY(x);
  f64 result = log_from_parts(k, entry.logarithm, fma(HALVED(x, k), entry.inverse, -1.0));
  if (RARELY(!IS_ORDINARY(x))) result = rare_log(x);
  return result;
}

// With s = c / 2^k, r is x s + (s - 1), which loses nothing of x.
FUNCTION f64 table_log1p(f64 x) {
  f64 sum = 1 + x;
  i32 k = LOG_EXPONENT(sum);
  log_entry entry = LOG_ENTRY(sum);
  f64 scale = HALVED(entry.inverse, k);
  f64 result = copysign(log_from_parts(k, entry.logarithm, fma(x, scale, scale - 1)), x);
  if (RARELY(!IS_ORDINARY(sum))) result = rare_log1p(x);
  return result;
}
