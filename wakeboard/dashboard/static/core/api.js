/** @import { Operation } from "../contract/index.js" */
import { createClient, request } from "../contract/index.js";

const STORED = "wakeboard.key";
const url = new URL("graphql", location.href).href;

/** @typedef {{ token: string, keyId?: string }} BrowserKey `keyId` is set for a key that a sign-in link issued. */

/** @type {(token: string, headers?: Record<string, string>) => ReturnType<typeof createClient>} */
export const clientFor = (token, headers) => createClient({ url, token, headers });

/** @type {BrowserKey | null} */
export const browserKey = JSON.parse(localStorage.getItem(STORED) ?? "null");
export const server = { url, token: browserKey?.token ?? "" };
export const client = clientFor(server.token);

/**
 * Starts the page afresh as another caller, so that nothing of the last one stays in memory.
 * @param {BrowserKey | null} key
 */
export function switchKey(key) {
  localStorage.setItem(STORED, JSON.stringify(key));
  location.reload();
}

addEventListener("storage", (event) => event.key === STORED && location.reload());

/**
 * @template Result, Variables
 * @param {Operation<Result, Variables>} operation
 * @param {NoInfer<Variables>} variables
 */
export const ask = (operation, variables) => request(client, operation, variables);

/**
 * @template Node
 * @typedef {{ nodes: Node[], pageInfo: { hasNextPage: boolean, endCursor: string | null } }} Page
 */

/**
 * Reads a connection to its end. Given an earlier result, it reads only what has been added since.
 * @template Node
 * @param {(after: string | null) => Promise<Page<Node> | undefined>} readPage
 * @param {NoInfer<{ nodes: Node[], after: string | null }>} [earlier]
 */
export async function readAll(readPage, earlier) {
  const nodes = [...(earlier?.nodes ?? [])];
  let after = earlier?.after ?? null;
  for (;;) {
    const page = await readPage(after);
    nodes.push(...(page?.nodes ?? []));
    after = page?.pageInfo.endCursor ?? after;
    if (!page?.pageInfo.hasNextPage) return { nodes, after };
  }
}
