// OpenCode has plugins in place of hooks. This one passes its events on to `gatedeck hook`.
// `gatedeck install opencode` writes this file, and replaces it.
import { spawn, spawnSync } from "node:child_process"

const PROGRAM = "gatedeck"
const WAKE_CODE = 75
const WRITING_TOOLS = ["bash", "edit", "write", "multiedit", "patch", "apply_patch"]
const words = (event) => ["hook", event, "--agent", "opencode", `--pid=${process.pid}`]

export const Gatedeck = async ({ client, directory }) => {
  const parents = new Map()
  const sessions = new Map()

  const payload = (id, fields) => {
    const agent = sessions.get(id)?.agent
    const known = { session_id: id, cwd: directory, parent_agent_id: parents.get(id), permission_mode: agent }
    return JSON.stringify({ ...known, ...fields })
  }

  // It blocks, because `opencode run` exits without waiting for a plugin. If gatedeck is missing, the agent goes on.
  const hook = (event, id, fields) => {
    const options = { input: payload(id, fields), encoding: "utf8", timeout: 30000 }
    try {
      const reply = JSON.parse(spawnSync(PROGRAM, words(event), options).stdout)
      return { ...reply, ...reply.hookSpecificOutput }
    } catch {
      return {}
    }
  }

  const prompt = (id, text) => {
    const { agent, model } = sessions.get(id)
    return client.session.promptAsync({ path: { id }, body: { agent, model, parts: [{ type: "text", text }] } })
  }

  const waitForMessages = (id) => {
    const session = sessions.get(id)
    if (session.waiter) return
    let text = ""
    session.waiter = spawn(PROGRAM, words("wait"), { stdio: ["pipe", "ignore", "pipe"] })
    session.waiter.on("error", () => {})
    session.waiter.stdin.on("error", () => {}).end(payload(id))
    session.waiter.stderr.on("data", (chunk) => (text += chunk))
    session.waiter.on("close", (code) => {
      session.waiter = undefined
      if (code === WAKE_CODE) prompt(id, text)
    })
  }

  const onIdle = async (id) => {
    const { reason } = hook("stop", id, sessions.get(id).failure)
    if (parents.has(id) || process.argv.includes("run")) return
    if (reason) await prompt(id, reason)
    else waitForMessages(id)
  }

  return {
    "chat.message": async ({ sessionID: id }, { message, parts }) => {
      const replies = []
      if (!sessions.has(id)) replies.push(hook("start", id))
      sessions.set(id, { waiter: sessions.get(id)?.waiter, agent: message.agent, model: message.model })
      const texts = parts.filter((part) => part.type === "text")
      replies.push(hook("prompt", id, { prompt: texts.map((part) => part.text).join("\n") }))
      const context = replies.map((reply) => reply.additionalContext).filter(Boolean)
      if (context.length && texts.length) texts.at(-1).text += `\n\n${context.join("\n\n")}`
    },
    "shell.env": async ({ sessionID: id }, { env }) => {
      if (id) env.OPENCODE_SESSION_ID = parents.get(id) ?? id
    },
    "tool.execute.before": async ({ tool, sessionID: id }, { args }) => {
      if (!WRITING_TOOLS.includes(tool)) return
      const reply = hook("tool", id, { tool_name: tool, tool_input: args })
      if (reply.permissionDecision === "deny") throw new Error(reply.permissionDecisionReason)
    },
    "tool.execute.after": async ({ tool, sessionID: id }, result) => {
      if (!WRITING_TOOLS.includes(tool)) return
      const { additionalContext } = hook("tool-end", id, { tool_name: tool })
      if (additionalContext) result.output += `\n\n${additionalContext}`
    },
    event: async ({ event: { type, properties } }) => {
      if (type === "session.created" && properties.info.parentID) {
        const { id, parentID } = properties.info
        parents.set(id, parents.get(parentID) ?? parentID)
      }
      const id = properties?.sessionID
      if (!sessions.has(id)) return
      if (type === "session.error") {
        const status = properties.error?.name === "MessageAbortedError" ? "aborted" : "error"
        sessions.get(id).failure = { status, error: properties.error?.name }
      } else if (type === "session.idle") await onIdle(id)
      else if (type === "permission.asked") hook("notify", id, { tool_name: properties.permission })
      else if (type === "question.asked") hook("notify", id, { message: "it asks a question in its pane" })
      else if (/^(permission|question)\.(replied|rejected)$/.test(type)) hook("tool-end", id, { can_tell: false })
    },
    dispose: async () => {
      for (const [id, session] of sessions) {
        session.waiter?.kill()
        hook("end", id)
      }
    },
  }
}
