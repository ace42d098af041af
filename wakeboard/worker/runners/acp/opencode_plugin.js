// A plugin for one run of OpenCode. The worker puts `settings` in front of this file.
//
// Over ACP, OpenCode reports the tokens of a turn's last reply alone, leaves out the status of a failed API call, and
// waits in silence for a usage limit to end. This tells the worker those things, as notifications of its own.

function notify(name, params) {
  process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", method: `_wakeboard/${name}`, params })}\n`);
}

function restrict(holder) {
  const rules = typeof holder.permission === "string" ? { "*": holder.permission } : { ...holder.permission };
  for (const name of settings.denied) {
    delete rules[name]; // The last rule that matches decides, so ours must come after the user's.
    rules[name] = "deny";
  }
  holder.permission = rules;
}

export const Wakeboard = async () => {
  const counted = new Set();
  return {
    async config(config) {
      config.share = "disabled";
      config.snapshot = false; // A copy of the project for each card, for an undo that nobody can ask for.
      config.experimental = { ...config.experimental, continue_loop_on_deny: true };
      config.agent = { ...config.agent, title: { disable: true } }; // A model call that is counted nowhere.
      [config, ...Object.values(config.agent)].forEach(restrict);
      if (settings.leavesFolder) config.permission = { external_directory: "allow", ...config.permission };
      for (const name of Object.keys(config.mcp ?? {})) delete config.mcp[name];
    },

    async event({ event: { type, properties } }) {
      const { part, status, error } = properties ?? {};
      if (type === "message.part.updated" && part.type === "step-finish" && !counted.has(part.id)) {
        counted.add(part.id);
        const { input, output, reasoning, cache } = part.tokens;
        notify("usage", { tokens: input + output + reasoning + cache.read + cache.write, usd: part.cost });
      } else if (type === "session.status" && status.type === "retry") {
        notify("retry", { message: status.message, at: status.next / 1000 });
      } else if (type === "session.error") {
        notify("error", { status: error?.data?.statusCode });
      }
    },
  };
};
