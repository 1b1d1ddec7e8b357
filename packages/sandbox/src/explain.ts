import type { RepositoryAccess } from "./git/access.ts";
import type { Reach } from "./network/allowlist.ts";
import type { Labels } from "./notices.ts";
import type { SandboxEvent } from "./events.ts";

const NO_ROUTE =
  /\b(EAI_AGAIN|ENETUNREACH|ENOTFOUND)\b|could(n't| not) resolve (host|proxy)|(failure|failed) in name resolution|Name or service not known|network is unreachable|unable to resolve host|dns error|lookup \S+ on \S+:53|npm (error|ERR!) code ECONNREFUSED|Could not find a version that satisfies .* \(from versions: none\)/i;
const NO_REPOSITORY = /not a git repository|\.lock': Read-only file system/;
// Node reports a recursive mkdir on a read-only mount as ENOENT.
const READ_ONLY = /Read-only file system|\bEROFS\b|ENOENT: no such file or directory, mkdir/i;
const MAX_REFUSALS = 5;

/** Tells a failure that is the sandbox's doing from one that is the command's. */
export class Explainer {
  readonly #reach: Reach;
  readonly #labels: Labels;
  #recent: { serial: number; message: string }[] = [];
  #serial = 0;

  constructor(reach: Reach, labels: Labels) {
    this.#reach = reach;
    this.#labels = labels;
  }

  /** Programs show only a status or an error's number, so the reason is added to the result here. */
  refused({ message }: SandboxEvent): void {
    const others = this.#recent.filter((earlier) => earlier.message !== message);
    this.#recent = [...others, { serial: ++this.#serial, message }].slice(-MAX_REFUSALS);
  }

  watch({ notice, caveat }: RepositoryAccess): (output: string) => string[] {
    const labels = this.#labels;
    const since = this.#serial;
    const noRoute = {
      off: `The network is off in this sandbox. The user can grant a host with ${labels.allowHosts}, or all with ${labels.network}`,
      narrow: `This sandbox reaches only the hosts of ${labels.allowHosts}, and only through the proxy in $HTTPS_PROXY`,
      open: undefined,
    }[this.#reach];
    return (output) => {
      const notes = this.#recent.filter(({ serial }) => serial > since).map(({ message }) => message);
      if (noRoute && notes.length === 0 && NO_ROUTE.test(output)) notes.push(noRoute);
      if (notice?.forModel && NO_REPOSITORY.test(output)) notes.push(notice.forModel);
      if (caveat && READ_ONLY.test(output)) notes.push(caveat);
      return notes;
    };
  }
}
