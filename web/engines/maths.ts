/**
 * ln and exp from the four operations alone. `Math.log` differs in its last bit between JavaScript
 * engines, even between Node and Chromium, and at large times that bit reaches the log's sixth decimal.
 * These are within a few units in the last place, and the same everywhere.
 */

const word = new DataView(new ArrayBuffer(8));
/** This is ln 2 in two parts. The first is short, so that its products with whole numbers are exact. */
const LN2_HIGH = 2977044471 / 2 ** 32;
const LN2_LOW = 1.9082149292705877e-10;

/** Returns 2^k, for k from -1022 to 1023. */
function twoTo(k: number): number {
  word.setUint32(0, (k + 1023) << 20);
  word.setUint32(4, 0);
  return word.getFloat64(0);
}

/** Returns the natural logarithm. */
export function ln(x: number): number {
  if (!(x > 1e-300 && x < 1e300)) return x > 1 ? Infinity : x >= 0 ? -Infinity : NaN;
  word.setFloat64(0, x * Math.SQRT2);
  const k = (word.getUint32(0) >>> 20) - 1023;
  // ln(1 + f) = 2 atanh(s), and |s| < 0.172.
  const f = x * twoTo(-k) - 1;
  const s = f / (2 + f);
  let tail = 0;
  for (let n = 23; n >= 3; n -= 2) tail = (tail + 2 / n) * s * s;
  return k * LN2_HIGH + (f - (s * (f - tail) - k * LN2_LOW));
}

/** Returns e to the power of x. */
export function exp(x: number): number {
  if (!(Math.abs(x) < 700)) return x < 0 ? 0 : x * Infinity;
  const k = Math.round(x / Math.LN2);
  const rest = x - k * LN2_HIGH - k * LN2_LOW;
  let sum = 1;
  for (let n = 14; n >= 1; n--) sum = 1 + (sum * rest) / n;
  return sum * twoTo(k);
}

/** Returns a power of a base that is not negative. */
export function pow(base: number, exponent: number): number {
  return exp(exponent * ln(base));
}
