/** The verdict that a typed answer means: yes, no, or else the reason for a refusal. `p` takes up the `offer` too. */
export function verdictOf(typed: string, offer: { save(this: void): void } | undefined): boolean | string {
  const answer = typed.trim();
  if (!offer || !/^p(roject)?$/i.test(answer))
    return /^y(es)?$/i.test(answer) || (/^(no?)?$/i.test(answer) ? false : answer);
  offer.save();
  return true;
}
