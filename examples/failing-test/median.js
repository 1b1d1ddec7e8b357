/**
 * The middle of some tide heights, in metres.
 * @param {number[]} heights
 * @returns {number}
 */
export function median(heights) {
  const sorted = [...heights].sort();
  const middle = (sorted.length - 1) / 2;
  return (Number(sorted[Math.floor(middle)]) + Number(sorted[Math.ceil(middle)])) / 2;
}
