// Writes and reads the page's own addresses, which lie in the URL's fragment.

/** The address of a deployment, or of a part below it. @param {string} name @param {(string | number)[]} parts */
export function addressOf(name, ...parts) {
  return `#/deployments/${[name, ...parts].map(encodeURIComponent).join("/")}`;
}

/** The parts of the address that is open. */
export function currentParts() {
  try {
    return location.hash.split("/").slice(1).map(decodeURIComponent);
  } catch {
    return []; // It was cut off within an escape.
  }
}
