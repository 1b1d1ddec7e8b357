/** A PNG of one pixel, in base64. A provider takes only an image as the result of a computer call, even of one that failed. */
export const BLANK_SCREEN =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAQAAAC1HAwCAAAAC0lEQVR42mNkYAAAAAYAAjCB0C8AAAAASUVORK5CYII=";

export function blankScreenNotice(reason: string): string {
  return `A computer call of yours has a blank image as its result, which is not the screen. The reason: ${reason}`;
}
