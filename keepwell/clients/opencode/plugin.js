// Keepwell's hooks. `keepwell install opencode` writes this file anew, so make no changes here.
import { execFile } from "node:child_process"

const COMMAND = ["python", "-P", "-m", "keepwell", "hook", "--client", "opencode"]
const FILE_TOOLS = ["read", "edit", "write", "apply_patch"]

export const Keepwell = async ({ client, directory }) => {
  const conversations = new Map()
  let recording = Promise.resolve()

  // The command limits its own time, and always ends with status 0.
  const hook = (name, session_id, fields) =>
    new Promise((resolve) => {
      const done = (error, text, problem) => resolve({ text: text?.trim(), failed: error || problem })
      const { stdin } = execFile(COMMAND[0], COMMAND.slice(1), { windowsHide: true }, done)
      stdin?.on("error", () => {})
      stdin?.end(JSON.stringify({ hook_event_name: name, session_id, cwd: directory, ...fields }))
    })

  const record = async (id, conversation, until) => {
    const path = { path: { id } }
    const [session, all] = await Promise.all([client.session.get(path), client.session.messages(path)])
    const isNew = ({ info: { time } }) => conversation.since <= time.created && time.created <= until
    const messages = all.data.filter(isNew)
    // The title comes from the first prompt, which may be one that is not to be kept.
    const title = messages.length === all.data.length ? session.data.title : ""
    const { failed } = await hook("session.idle", id, { session: { title }, messages })
    if (!failed) conversation.since = until + 1
  }

  return {
    "chat.message": async ({ sessionID: id }, { message, parts }) => {
      if (!conversations.has(id)) {
        // A subagent's prompts are its parent's words.
        if ((await client.session.get({ path: { id } })).data?.parentID) return
        const briefing = (await hook("session.created", id)).text
        conversations.set(id, { briefing, recalled: new Map(), since: message.time.created })
      }
      const { text } = await hook("chat.message", id, { parts })
      if (text) conversations.get(id).recalled.set(message.id, text)
    },

    // This goes to the model with each request, and never into opencode's own database.
    "experimental.chat.messages.transform": async (_, { messages }) => {
      const prompts = messages.filter(({ info }) => info.role === "user")
      const id = prompts[0]?.info.sessionID
      const conversation = conversations.get(id)
      if (!conversation) return
      conversation.briefing ??= (await hook("session.compacted", id)).text
      for (const prompt of prompts) {
        const part = (text) => (text ? [{ type: "text", text, synthetic: true }] : [])
        const before = part(prompt === prompts[0] && conversation.briefing)
        const parts = [...before, ...prompt.parts, ...part(conversation.recalled.get(prompt.info.id))]
        messages[messages.indexOf(prompt)] = { ...prompt, parts }
      }
    },

    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      if (!FILE_TOOLS.includes(tool)) return
      const { text } = await hook("tool.execute.after", sessionID, { tool_input: args })
      if (text) result.output += `\n\n${text}`
    },

    event: async ({ event: { type, properties } }) => {
      const conversation = conversations.get(properties?.sessionID)
      if (conversation && type === "session.compacted") conversation.briefing = undefined
      if (conversation && type === "session.idle") {
        const now = Date.now()
        recording = recording.then(() => record(properties.sessionID, conversation, now)).catch(() => {})
      }
    },

    // opencode waits for this before it exits, but not for an event's handler.
    dispose: () => recording,
  }
}
