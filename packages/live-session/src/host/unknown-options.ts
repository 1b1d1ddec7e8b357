/** One sentence for each option that is not known, with the known one that was probably meant. */
export function describeUnknownOptions(options: object, known: readonly string[], place = ""): string[] {
  return Object.entries(options).flatMap(([name, value]) => {
    if (value === undefined || known.includes(name)) return [];
    const given = plain(name);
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
