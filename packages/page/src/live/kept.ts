// What the user has typed is kept in the browser until the server has it: through a reload, a closed tab or a new token.
import { Watched } from "./hooks.ts";

/** What the storage has refused lasts as long as the page. */
const overflow = new Map<string, string>();
export const kept = new Watched();
addEventListener("storage", () => kept.changed());

export function recall(key: string): string {
  return overflow.get(key) ?? localStorage.getItem(`fairlead-${key}`) ?? "";
}

export function keep(key: string, text: string): void {
  overflow.delete(key);
  try {
    if (text === "") localStorage.removeItem(`fairlead-${key}`);
    else localStorage.setItem(`fairlead-${key}`, text);
  } catch {
    overflow.set(key, text);
  }
  kept.changed();
}
