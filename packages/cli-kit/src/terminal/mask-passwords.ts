/** For text that may repeat a database's URL, such as the complaint about a mistyped flag. */
export function maskPasswords(text: string): string {
  return text
    .replace(/(postgres(?:ql)?:\/+[^\s:]*:)(?!PASSWORD@)\S*@/gi, "$1***@")
    .replace(/([?&](?:ssl)?password=)[^\s&]*/gi, "$1***");
}
