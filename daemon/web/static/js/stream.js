// Follows server-sent events. EventSource cannot, since it sends no header with the session's key.

import { request } from "./api.js";
import { pause } from "./timing.js";

/**
 * Passes a stream's events to receive, and the end of each connection to broke, until the signal.
 * A hidden tab lets its connection go, as a browser allows only six to one server.
 * @param {string} path
 * @param {AbortSignal} signal
 * @param {(name: string, data: any) => void} receive
 * @param {(error: unknown) => void} broke
 */
export async function follow(path, signal, receive, broke) {
  while (!signal.aborted) {
    const connection = new AbortController();
    const either = AbortSignal.any([signal, connection.signal]);
    document.addEventListener("visibilitychange", () => connection.abort(), { signal: either });
    if (!document.hidden) {
      await read(path, either, receive).catch((error) => either.aborted || broke(error));
    }
    connection.abort();
    await pause(1000);
  }
}

/**
 * Passes the events of one connection to receive.
 * @param {string} path
 * @param {AbortSignal} signal
 * @param {(name: string, data: any) => void} receive
 */
export async function read(path, signal, receive) {
  const response = await request(`api/v1/${path}`, { signal });
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  receive("open", undefined);
  let unread = "";
  for (let part = await reader?.read(); part?.value; part = await reader?.read()) {
    const messages = (unread + part.value).split("\n\n");
    unread = messages.pop() ?? "";
    for (const message of messages) {
      const [, name, data] = message.match(/^event: (\w+)\n(?:id: .*?\n)?data: (.*)$/s) ?? [];
      if (name) receive(name, JSON.parse(data));
    }
  }
}
