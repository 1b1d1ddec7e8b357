// Which shell commands a rule such as `npm test` covers. Whatever is not plainly a list of known commands is not covered.
import { type Command, parse, type Redirection, type SyntaxNode, type Word, type WordPart } from "unbash";

const ANY_ARGUMENTS = "*";
/** Bash and the parser could disagree about these, and a terminal would not show them. */
const UNPRINTABLE = /[^\P{C}\n\t]|\\\n/u;

/** A simple command. A word that the shell expands to names of files is kept as it was written. */
interface Step {
  text: string;
  words: { value: string; isPattern: boolean }[];
}

/** Whether `text` is one simple command with fixed words, perhaps with a `*` at its end for any further arguments. */
export function isRule(text: string): boolean {
  const [step, more] = stepsOf(text) ?? [];
  return step !== undefined && !more && step.text.replace(/\s/g, "") === text.replace(/\s/g, "");
}

export function isCovered(command: string, rules: readonly string[]): boolean {
  const known = rules.flatMap((rule) => (isRule(rule) && stepsOf(rule)) || []);
  return stepsOf(command)?.every((step) => known.some((rule) => covers(rule, step))) ?? false;
}

/** The rules that would cover this command and no other. Undefined if there can be none. */
export function rulesFor(command: string): string[] | undefined {
  const steps = stepsOf(command);
  const isExact = (step: Step): boolean => !takesMore(step) && !step.text.includes("\n");
  return steps?.every(isExact) ? [...new Set(steps.map(({ text }) => text))] : undefined;
}

function takesMore({ words }: Step): boolean {
  return words.at(-1)?.isPattern === true && words.at(-1)?.value === ANY_ARGUMENTS;
}

function covers(rule: Step, { words }: Step): boolean {
  const fixed = takesMore(rule) ? rule.words.slice(0, -1) : rule.words;
  if (!takesMore(rule) && words.length !== fixed.length) return false;
  return fixed.every(({ value, isPattern }, at) => words[at]?.value === value && words[at].isPattern === isPattern);
}

function stepsOf(source: string): Step[] | undefined {
  if (UNPRINTABLE.test(source)) return undefined;
  const script = parse(source);
  const steps = script.commands.flatMap(commandsIn).map((command) => command && stepOf(command));
  return !script.errors?.length && steps.length > 0 && steps.every((step) => step !== undefined) ? steps : undefined;
}

function commandsIn(node: SyntaxNode): (Command | undefined)[] {
  if (node.type === "Command") return [node];
  if (node.type === "Statement") return commandsIn(node.command);
  return node.type === "AndOr" || node.type === "Pipeline" ? node.commands.flatMap(commandsIn) : [undefined];
}

function stepOf({ name, prefix, args, redirects }: Command): Step | undefined {
  if (!name || prefix.length > 0 || !redirects.every(isHarmless)) return undefined;
  const words = [name, ...args].filter(
    (word): word is Word => word.type === "Word" && (word.parts ?? []).every(isFixed),
  );
  if (words.length <= args.length || isPattern(name)) return undefined;
  return {
    text: words.map(({ text }) => text).join(" "),
    words: words.map((word) => ({ value: isPattern(word) ? word.text : word.value, isPattern: isPattern(word) })),
  };
}

/** It runs nothing and reads no variable. */
function isFixed(part: WordPart): boolean {
  if (part.type === "DoubleQuoted" || part.type === "Glob") return (part.parts ?? []).every(isFixed);
  return part.type === "Literal" || part.type === "SingleQuoted";
}

function isPattern({ text, parts = [] }: Word): boolean {
  return text.startsWith("~") || parts.some(({ type }) => type === "Glob");
}

/** It joins two outputs, or discards one. */
function isHarmless(redirect: Redirection): boolean {
  if (redirect.type !== "Redirect" || redirect.descriptor?.type === "FileDescriptorVariable") return false;
  return (
    redirect.target?.text === "/dev/null" || (redirect.operator === ">&" && /^[12]$/.test(redirect.target?.text ?? ""))
  );
}
