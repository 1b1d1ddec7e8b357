import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { CompilerState, Extractor, ExtractorConfig, ExtractorLogLevel } from "@microsoft/api-extractor";

export interface EntryPoint {
  /** What a user imports, such as `@fairlead/mcp/client`. */
  specifier: string;
  packageFolder: string;
  typesPath: string;
}

/** Each entry point's declarations in one text. Types that they use but do not export are there too, without `export`. */
export function describeEntryPoints(entries: readonly EntryPoint[]): Map<EntryPoint, string> {
  const scratch = mkdtempSync(join(tmpdir(), "fairlead-api-"));
  try {
    let compilerState: CompilerState | undefined;
    return new Map(
      entries.map((entry) => {
        const config = configFor(entry, scratch);
        compilerState ??= CompilerState.create(config, { additionalEntryPoints: entries.map((it) => it.typesPath) });
        const faults: string[] = [];
        Extractor.invoke(config, {
          compilerState,
          localBuild: true,
          messageCallback(message) {
            message.handled = true;
            if (message.logLevel === ExtractorLogLevel.Error) faults.push(message.formatMessageWithoutLocation());
          },
        });
        if (faults.length > 0) throw new Error(`cannot describe ${entry.specifier}:\n${faults.join("\n")}`);
        return [entry, declarationsIn(readFileSync(join(scratch, "entry.api.md"), "utf8"))];
      }),
    );
  } finally {
    rmSync(scratch, { recursive: true });
  }
}

function configFor({ packageFolder, typesPath }: EntryPoint, scratch: string): ExtractorConfig {
  const silent = { default: { logLevel: ExtractorLogLevel.None } };
  const compilerOptions = { module: "nodenext", lib: ["esnext"], types: ["node"], strict: true, skipLibCheck: true };
  return ExtractorConfig.prepare({
    configObjectFullPath: undefined,
    packageJsonFullPath: join(packageFolder, "package.json"),
    configObject: {
      projectFolder: packageFolder,
      mainEntryPointFilePath: typesPath,
      newlineKind: "lf",
      compiler: { overrideTsconfig: { compilerOptions, files: [typesPath] } },
      apiReport: {
        enabled: true,
        includeForgottenExports: true,
        reportFileName: "entry",
        reportFolder: scratch,
        reportTempFolder: join(scratch, "new"),
      },
      messages: {
        compilerMessageReporting: { default: { logLevel: ExtractorLogLevel.Error } },
        extractorMessageReporting: silent,
        tsdocMessageReporting: silent,
      },
    },
  });
}

/** The report's code, less the extractor's remarks on documentation, which are no part of the API. */
function declarationsIn(report: string): string {
  const code = report.slice(report.indexOf("```ts\n") + 6, report.lastIndexOf("```"));
  return code
    .replaceAll(/^ *\/\/.*\n/gm, "")
    .replaceAll(/^import type /gm, "import ")
    .trim();
}
