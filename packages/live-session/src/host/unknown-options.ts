import { invalid } from "../errors.ts";

/** The session's and the harness's options that keep something from an agent. Misspelt, they would keep nothing. */
const GUARDS = /ap+rov|^hid|isol|readonly/;

/** One sentence for each option that is not known, with the known one that was probably meant. */
export function describeUnknownOptions(options: object, known: readonly string[], place = ""): string[] {
  return Object.entries(options).flatMap(([name, value]) => {
    if (value === undefined || known.includes(name)) return [];
    const given = plain(name);
    if (GUARDS.test(given)) throw invalid(`There is no option "${place}${name}" here, so it would guard nothing`);
    const meant =
      known.find((option) => plain(option) === given) ?? known.find((option) => isAlike(plain(option), given));
    return `openSession has no option "${place}${name}", so it is ignored${meant ? `. Did you mean "${place}${meant}"?` : ""}`;
  });
}

function plain(name: string): string {
  return name.toLowerCase().replace(/[^a-z]/g, "");
}

function isAlike(a: string, b: string): boolean {
  return Math.min(a.length, b.length) >= 4 && (a.includes(b) || b.includes(a));
}
