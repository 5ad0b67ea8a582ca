// Shows data that is fetched anew whenever a deployment has changed.

import { bind, h } from "../dom.js";
import { paced } from "../timing.js";
import { errorNotice } from "./problems.js";

/** @typedef {import("../dom.js").Child} Child */

/**
 * @template Data
 * @param {() => Promise<Data>} load
 * @param {(data: Data) => Child | Child[]} render
 * @returns {{element: HTMLElement, reload: () => Promise<void>}}
 */
export function loaded(load, render) {
  const element = h("div", { class: "stack" });
  const show = bind(element, (/** @type {{data: Data} | {error: unknown}} */ result) =>
    "data" in result ? render(result.data) : errorNotice(result.error),
  );
  const reload = paced(
    () =>
      load().then(
        (data) => show({ data }),
        (error) => show({ error }),
      ),
    500,
  );
  return { element, reload };
}

/**
 * @template Data
 * @param {import("../live.js").Live} live
 * @param {() => Promise<Data>} load
 * @param {(data: Data) => Child | Child[]} render
 */
export function keptFresh(live, load, render) {
  const { element, reload } = loaded(load, render);
  live.watch(reload);
  return element;
}
