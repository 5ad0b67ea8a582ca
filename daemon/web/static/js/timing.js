// Repeats work at a calm pace.

/** @param {number} milliseconds */
export function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/**
 * Returns a function that has work done soon. Calls that come meanwhile lead to one more round, after a rest.
 * @param {() => unknown} work
 * @param {number} rest In milliseconds.
 */
export function paced(work, rest) {
  let wanted = false;
  let busy = false;
  return async () => {
    wanted = true;
    if (busy) return;
    busy = true;
    try {
      while (wanted) {
        wanted = false;
        await work();
        await pause(rest);
      }
    } finally {
      busy = false;
    }
  };
}

/**
 * Does work now, and again after each rest while the page is seen, until the signal.
 * @param {() => unknown} work
 * @param {AbortSignal} signal
 */
export async function poll(work, signal, rest = 3000) {
  while (!signal.aborted) {
    if (!document.hidden) await work();
    await pause(document.hidden ? 500 : rest);
  }
}
