/** For text from outside that goes into a record whose size must stay bounded. */
export function clip(text: string, maxChars = 4000): string {
  return text.length > maxChars ? `${text.slice(0, maxChars).toWellFormed()}…` : text;
}
