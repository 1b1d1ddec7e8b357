// Makes flags and their help from the table of settings. What a flag gives has the setting's own name and unit.
import type { Setting } from "@fairlead/harness/settings";
import { type Command, InvalidArgumentError, Option } from "commander";
import { z } from "zod";
import { collect, parseSeconds, positiveInteger, positiveNumber } from "./flag-values.ts";
import { readJsonFile } from "./json-file.ts";
import { longFlag, parseHeader, REVOCABLE, ROWS, type Settings } from "./settings.ts";

type Name = keyof Settings;
type Parser = (text: string, earlier: never) => unknown;

export interface FlagChoices {
  except?: readonly Name[];
  /** For a command whose sessions remember their flags. It adds the `--no-` forms, and puts each flag under a heading. */
  headingOf?(this: void, name: Name, setting: Setting): string;
}

const PARSERS: Partial<Record<Name, Parser>> = {
  headers: (text, earlier?: object) => ({ ...earlier, ...Object.fromEntries([parseHeader(text)]) }),
  price: parsePrice,
  publish(text, earlier?: number[] | false) {
    if (!/^[1-9]\d*$/.test(text) || Number(text) > 65_535)
      throw new InvalidArgumentError("Give one port, such as 3000");
    return [...(earlier || []), Number(text)];
  },
  // The profile itself is stored, so that no command can change it for a later resume.
  agent: (text) => (/[./\\]/.test(text) ? readJsonFile(text, "--agent") : text),
  outputSchema: (path) => readJsonFile(path, "--output-schema"),
  checkRetries(text) {
    if (!/^\d{1,6}$/.test(text)) throw new InvalidArgumentError("Give a whole number of 0 or more");
    return Number(text);
  },
  // An empty command, as from a variable that is not set, would always pass.
  check(text) {
    if (text.trim() === "") throw new InvalidArgumentError('Give a command, such as "npm test"');
    return text;
  },
};
const CONFLICTS: Partial<Record<Name, Name>> = { replay: "record", transport: "runnerCommand" };

/** None has a default: a flag that is absent must leave a resumed session's own value in force. */
export function addSettings(
  command: Command,
  wanted: readonly (Name | Setting["group"])[],
  { except = [], headingOf }: FlagChoices = {},
): Command {
  for (const [name, setting] of ROWS) {
    const isWanted = (wanted.includes(name) || wanted.includes(setting.group)) && !except.includes(name);
    if (!isWanted || !setting.flag) continue;
    const option = optionFor(name, setting);
    command.addOption(headingOf ? option.helpGroup(headingOf(name, setting)) : option);
    if (headingOf && (setting.schema.safeParse(false).success || REVOCABLE.includes(name)))
      command.addOption(named(new Option(longFlag(setting).replace("--", "--no-")), name).hideHelp());
  }
  return command;
}

function optionFor(name: Name, { flag = "", help = "", schema, unit }: Setting): Option {
  const isList = schema instanceof z.ZodArray;
  const option = named(new Option(flag, isList ? `${help}; may be repeated` : help), name);
  option.conflicts(CONFLICTS[name] ?? []);
  if (PARSERS[name]) return option.argParser(PARSERS[name] as (text: string) => unknown);
  if (schema instanceof z.ZodEnum) return option.choices(schema.options.map(String));
  if (isList) return option.argParser((text, earlier?: string[] | false) => collect(text, earlier || []));
  if (!(schema instanceof z.ZodNumber)) return option;
  const parse = flag.endsWith("<seconds>") ? parseSeconds : schema.isInt ? positiveInteger : positiveNumber;
  return option.argParser((text) => (unit ? Math.ceil(parse(text) * unit) : parse(text)));
}

function named(option: Option, name: Name): Option {
  return Object.assign(option, { attributeName: () => name });
}

function parsePrice(text: string): Settings["price"] {
  const rates = text.split(",").map((part) => (part.trim() === "" ? Number.NaN : Number(part)));
  const [input, output, cacheRead, cacheWrite] = rates;
  if (
    input === undefined ||
    output === undefined ||
    rates.length > 4 ||
    !rates.every((rate) => Number.isFinite(rate) && rate >= 0)
  ) {
    throw new InvalidArgumentError("Give two to four numbers, such as 3,15,0.3,3.75");
  }
  return { input, output, cacheRead, cacheWrite };
}
