// The files of this folder run on whatever Node the machine has, and `npm start` imports them before anything is built.
// So they are JavaScript, and import only each other and Node's own modules.

/**
 * @param {string} version such as "22.19.0"
 * @returns {boolean}
 */
export function isSupported(version) {
  const [major = 0, minor = 0] = version.split(".").map(Number);
  return major >= 24 || (major === 22 && minor >= 19);
}
