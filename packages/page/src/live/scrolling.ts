export const NEAR_END_PIXELS = 40;

/** Keeps the view at the end as content grows, images included, unless the reader has scrolled up. */
export function keepAtEnd(scroller: HTMLElement, signal: AbortSignal): void {
  let [isFollowing, lastTop] = [true, 0];
  const isAtEnd = (): boolean => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_END_PIXELS;
  scroller.addEventListener("scroll", () => {
    if (isAtEnd()) isFollowing = true;
    else if (scroller.scrollTop < lastTop) isFollowing = false;
    lastTop = scroller.scrollTop;
  });
  // What the reader unfolds must not be scrolled out of sight.
  scroller.addEventListener("click", ({ target }) => {
    if ((target as Element).closest("summary, #earlier")) isFollowing = false;
  });
  const observer = new ResizeObserver(() => {
    if (isFollowing) scroller.scrollTop = scroller.scrollHeight;
    else isFollowing = isAtEnd();
    lastTop = scroller.scrollTop;
  });
  for (const element of [scroller, ...scroller.children]) observer.observe(element);
  signal.addEventListener("abort", () => observer.disconnect());
}
