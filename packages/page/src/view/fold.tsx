import type { ComponentChildren, VNode } from "preact";
import { useContext, useState } from "preact/hooks";
import { SiteContext } from "./site.ts";

interface FoldProps {
  summary: ComponentChildren;
  children: ComponentChildren;
  class?: string;
  id?: string;
  /** Only how it starts. */
  isOpen?: boolean;
  /** Its content is drawn even while it is closed, so that a link can lead into it. */
  isEager?: boolean;
}

export function Fold({ summary, children, isOpen: startsOpen = false, isEager, ...rest }: FoldProps): VNode {
  const { isLive } = useContext(SiteContext);
  const [isOpen, setOpen] = useState(startsOpen);
  return (
    <details {...rest} open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>{summary}</summary>
      {(isOpen || isEager || !isLive) && children}
    </details>
  );
}
