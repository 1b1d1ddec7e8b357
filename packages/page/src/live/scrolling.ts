const NEAR_END_PIXELS = 40;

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
    if ((target as Element).closest("summary, .more")) isFollowing = false;
  });
  const observer = new ResizeObserver(() => {
    if (isFollowing) scroller.scrollTop = scroller.scrollHeight;
    else if (scroller.clientHeight > 0) isFollowing = isAtEnd();
    lastTop = scroller.scrollTop;
  });
  for (const element of [scroller, ...scroller.children]) observer.observe(element);
  signal.addEventListener("abort", () => observer.disconnect());
  scroller.scrollTop = scroller.scrollHeight;
}

/** Unfolds whatever hides the element, and scrolls to it. */
export function reveal(element: Element | null, block: ScrollLogicalPosition): void {
  for (let fold = element?.closest("details"); fold; fold = fold.parentElement?.closest("details")) fold.open = true;
  element?.scrollIntoView({ block });
}
