export * from "./attachments.js";
export * from "./client.js";
export * from "./operations.js";
export * from "./request.js";
export * from "./store.js";
