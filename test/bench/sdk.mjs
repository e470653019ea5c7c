// The Claude Agent SDK doing what perclst does: `query CLAUDE` or `fork SESSION_ID`.
import { forkSession, query } from "../../.tools/peers/node_modules/@anthropic-ai/claude-agent-sdk/sdk.mjs";

const [work, argument] = process.argv.slice(2);
if (work === "fork") {
  await forkSession(argument, { dir: process.cwd() });
} else {
  for await (const message of query({ prompt: "hi", options: { pathToClaudeCodeExecutable: argument } })) {
    if (message.is_error) process.exit(1);
  }
}
