import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";

const APPS = ["cli", "decide", "machine"];

/**
 * `npm install -g *.tgz` puts our packages side by side, each with dependencies of its own, so none can see the optional
 * peers that the apps bring for it. In that layout, what a package cannot find is looked for in the apps.
 */
export function lendPeers(bin: string): void {
  const app = dirname(dirname(bin));
  const scope = dirname(app);
  if (!existsSync(join(app, "node_modules/zod")) || !existsSync(join(scope, "frame-codec"))) return;
  const ours = pathToFileURL(`${scope}/`).href;

  process.getBuiltinModule("node:module").registerHooks({
    resolve(specifier, context, next) {
      const isOurs = context.parentURL?.startsWith(ours) && !context.parentURL.includes("/node_modules/", ours.length);
      if (!isOurs) return next(specifier, context);
      let missing: unknown;
      for (const parentURL of [context.parentURL, ...APPS.map((name) => `${ours}${name}/package.json`)]) {
        try {
          return next(specifier, { ...context, parentURL });
        } catch (error) {
          const isMissingPackage =
            (error as { code?: unknown }).code === "ERR_MODULE_NOT_FOUND" && /^[@a-z][^:]*$/.test(specifier);
          if (!isMissingPackage) throw error;
          missing ??= error;
        }
      }
      throw missing;
    },
  });
}
