/** @import { Client, Payload, Sink } from "./request.js" */
import { toError } from "./request.js";

const PING_MS = 10_000;

/**
 * A client for pages that have no bundler, and so no graphql-ws. Queries and mutations go by HTTP; subscriptions
 * share one WebSocket. It never retries: when the socket drops, each subscription fails and its owner resumes it.
 * @param {{ url: string, token: string, headers?: Record<string, string> }} options `headers` go with each HTTP request.
 * @returns {Client}
 */
export function createClient({ url, token, headers }) {
  const authorization = { Authorization: `Bearer ${token}` };
  /** @type {ReturnType<typeof openSocket> | undefined} */
  let socket;
  return {
    subscribe(payload, sink) {
      if (!payload.query.trimStart().startsWith("subscription"))
        return post(url, { ...headers, ...authorization }, payload, sink);
      socket ??= openSocket(url.replace(/^http/, "ws"), authorization, () => (socket = undefined));
      return socket.subscribe(payload, sink);
    },
  };
}

/**
 * @param {string} url
 * @param {Record<string, string>} ownHeaders
 * @param {Payload} payload
 * @param {Sink} sink
 */
function post(url, ownHeaders, payload, sink) {
  const abort = new AbortController();
  const headers = { ...ownHeaders, "Content-Type": "application/json" };
  fetch(url, { method: "POST", headers, body: JSON.stringify(payload), signal: abort.signal })
    .then((response) => response.json())
    .then(
      (answer) => {
        sink.next(answer);
        sink.complete();
      },
      (cause) => abort.signal.aborted || sink.error(new Error("The server cannot be reached.", { cause })),
    );
  return () => abort.abort();
}

/**
 * Speaks graphql-transport-ws until the socket drops or its last subscription ends.
 * @param {string} url
 * @param {Record<string, string>} authorization
 * @param {() => void} onClosed
 * @returns {Client}
 */
function openSocket(url, authorization, onClosed) {
  const socket = new WebSocket(url, "graphql-transport-ws");
  /** @type {Map<string, { payload: Payload, sink: Sink }>} */
  const running = new Map();
  let lastId = 0;
  let acknowledged = false;
  let heard = true;

  const send = (/** @type {object} */ message) => socket.send(JSON.stringify(message));

  // A sleeping laptop or a lost route closes nothing, so silence counts as a disconnect.
  const pinger = setInterval(() => {
    if (!heard) return close();
    heard = false;
    if (acknowledged) send({ type: "ping" });
  }, PING_MS);

  /** @param {CloseEvent} [event] */
  function close(event) {
    clearInterval(pinger);
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
    onClosed();
    const sinks = [...running.values()].map(({ sink }) => sink);
    running.clear();
    for (const sink of sinks) sink.error(toError(event));
  }

  /** @param {string} id */
  function forget(id) {
    if (running.delete(id) && !running.size) close();
  }

  socket.onopen = () => send({ type: "connection_init", payload: authorization });
  socket.onclose = close;
  socket.onmessage = ({ data }) => {
    heard = true;
    const { type, id, payload } = JSON.parse(data);
    const sink = running.get(id)?.sink;
    switch (type) {
      case "connection_ack":
        acknowledged = true;
        return running.forEach(({ payload }, id) => send({ type: "subscribe", id, payload }));
      case "ping":
        return send({ type: "pong" });
      case "next":
        return sink?.next(payload);
      case "error":
        forget(id);
        return sink?.error(payload);
      case "complete":
        forget(id);
        return sink?.complete();
    }
  };

  return {
    subscribe(payload, sink) {
      const id = String(++lastId);
      running.set(id, { payload, sink });
      if (acknowledged) send({ type: "subscribe", id, payload });
      return () => {
        if (acknowledged && running.has(id)) send({ type: "complete", id });
        forget(id);
      };
    },
  };
}
