import type { FileChange, ReviewedFile } from "@fairlead/session-http/client";
import type { ComponentChildren, VNode } from "preact";
import { count } from "../format.ts";
import { Fold } from "./fold.tsx";

type Listed = FileChange & Partial<ReviewedFile>;

export function FileCard(props: { file: Listed; id?: string; isOpen?: boolean; children: ComponentChildren }): VNode {
  const { file, children, ...rest } = props;
  return (
    <Fold class="file" {...rest} summary={<FileLine file={file} />}>
      {children}
    </Fold>
  );
}

export function FileLine({ file, isBrief }: { file: Listed; isBrief?: boolean }): VNode {
  const { path, movedFrom, isLost, isUncertain } = file;
  const kind = movedFrom === undefined ? file.kind : "moved";
  const cut = path.lastIndexOf("/") + 1;
  const [folder, name] = [path.slice(0, cut), path.slice(cut)];
  return (
    <>
      <span class={`kind ${kind}`} title={kind} role="img" aria-label={kind} />
      {isBrief ? (
        <span class="grow clip" title={path}>
          {name} <span class="note">{folder.slice(0, -1)}</span>
        </span>
      ) : (
        <span class="grow path">
          <span class="faint">
            {movedFrom !== undefined && `${movedFrom} → `}
            {folder}
          </span>
          {name}
        </span>
      )}
      {isUncertain && (
        <span class="tag warn" title="Someone else may have made this change">
          uncertain
        </span>
      )}
      {isLost && (
        <span class="tag bad" title="What was there before could not be kept">
          cannot be undone
        </span>
      )}
      <Counts files={[file]} />
    </>
  );
}

export function Counts({ files }: { files: Listed[] }): VNode {
  const sum = (key: "added" | "removed"): number => files.reduce((total, file) => total + (file[key] ?? 0), 0);
  const [added, removed] = [sum("added"), sum("removed")];
  return (
    <span class="counts">
      {added > 0 && <span class="plus">+{count(added)}</span>}{" "}
      {removed > 0 && <span class="minus">−{count(removed)}</span>}
    </span>
  );
}
