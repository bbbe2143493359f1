"""One exchange as each client writes it: a file is changed, and `npm test` fails."""

import json
import sqlite3
from contextlib import closing

AT = "2026-03-01T09:00:00.000Z"
OUTPUT = "tool output that is never kept"
PATCH = "*** Begin Patch\n*** Update File: cart.js\n+x\n*** End Patch"


def _codex(kind, **payload):
    return {"timestamp": AT, "type": kind, "payload": payload}


def _codex_start(folder, source):
    injected = [{"type": "input_text", "text": "<environment_context>x</environment_context>"}]
    return [
        _codex("session_meta", id="s1", cwd=str(folder), source=source),
        _codex("response_item", type="message", role="user", content=injected),
    ]


def codex(prompt, reply, folder="/shop", *, tool="recall", source="cli"):
    def item(kind, **rest):
        item = {"type": kind, "id": f"{kind}{len(prompt)}", **rest}
        return _codex("event_msg", type="item_completed", item=item)

    typed = (
        f"# Context from my IDE setup:\n\n## Open tabs:\n- a\n\n## My request for Codex:\n{prompt}"
    )
    shell = ["/bin/bash", "-lc", "npm test"]
    return [
        *_codex_start(folder, source),
        item("UserMessage", content=[{"type": "text", "text": typed}]),
        item("AgentMessage", id="m0", content=[{"type": "Text", "text": "Let me look."}]),
        _codex("response_item", type="custom_tool_call", name="exec", input="…", call_id="c"),
        item("McpToolCall", server="keepwell", tool=tool),
        item("FileChange", status="completed", changes={f"{folder}/cart.js": {"type": "update"}}),
        item("CommandExecution", command=shell, exit_code=1, aggregated_output=OUTPUT),
        item("AgentMessage", content=[{"type": "Text", "text": reply}]),
        _codex("event_msg", type="task_complete"),
    ]


def early_codex(prompt, reply, folder="/shop", *, tool="recall"):
    def call(id, name, output, **given):
        kind = "custom_tool_call" if "input" in given else "function_call"
        yield _codex("response_item", type=kind, call_id=id, name=name, **given)
        yield _codex("response_item", type=f"{kind}_output", call_id=id, output=output)

    patched = '{"output":"Success.","metadata":{"exit_code":0}}'
    failed = f"Process exited with code 1\nOutput:\n{OUTPUT}"
    return [
        *_codex_start(folder, "cli"),
        _codex("event_msg", type="user_message", message=prompt),
        *call("a", tool, "{}", namespace="mcp__keepwell__", arguments="{}"),
        *call("b", "apply_patch", patched, input=PATCH),
        *call("c", "exec_command", failed, arguments='{"cmd": "npm test"}'),
        _codex("event_msg", type="agent_message", message=reply),
    ]


def gemini(prompt, reply, folder="/shop", *, tool="recall", kind="main"):
    def row(id, kind, content, **rest):
        return {
            "id": f"{id}{len(prompt)}",
            "timestamp": AT,
            "type": kind,
            "content": content,
        } | rest

    def growing(id, name, output="", **args):
        call = {"id": f"{id}{len(prompt)}", "name": name, "args": args, "status": "scheduled"}
        result = [{"functionResponse": {"response": {"output": output}}}]
        for calls in ([], [call], [call | {"status": "success", "result": result}]):
            yield row(id, "gemini", "Let me look.", toolCalls=calls)
        yield row(f"{id}r", "user", result)

    start = f"<session_context>\n- **Workspace Directories:**\n  - {folder}\n</session_context>"
    parts = [
        f"<hook_context>Shown</hook_context>\n\n{prompt}",
        "\n--- Content from referenced files ---",
    ]
    return [
        {"sessionId": "s1", "projectHash": "h", "kind": kind},
        row("s", "user", [{"text": start}]),
        row("p", "user", [{"text": text} for text in (*parts, OUTPUT)]),
        {"$set": {"lastUpdated": AT}},
        *growing("a", f"mcp_keepwell_{tool}"),
        *growing("b", "replace", file_path="cart.js"),
        *growing("c", "run_shell_command", f"Output: {OUTPUT}\nExit Code: 1", command="npm test"),
        row("r", "gemini", reply),
        row("z", "user", [{"text": "<state_snapshot>So far</state_snapshot>"}]),
        row("y", "gemini", [{"text": "Got it."}]),
        row("copy", "user", [{"text": prompt}]),
        {"$patch": {"removeIds": []}},
    ]


def opencode(prompt, reply, folder="/shop", *, tool="recall"):
    def message(number, role, *parts, **info):
        time = {"created": 1772355600000 + len(prompt) * 10 + number}
        info |= {"id": f"msg_{len(prompt)}_{number}", "role": role, "time": time}
        return {"info": info, "parts": list(parts)}

    def call(name, **given):
        state = {"status": "completed", "input": given, "output": OUTPUT, "metadata": {"exit": 1}}
        return {"type": "tool", "tool": name, "state": state}

    attached = {"type": "text", "text": OUTPUT, "synthetic": True}
    calls = call(f"keepwell_{tool}"), call("apply_patch", patchText=PATCH)
    return [
        {"session": {"id": "s1", "directory": str(folder), "title": "New session - 2026"}},
        message(1, "user", {"type": "text", "text": f'"{prompt}"'}, attached, summary={}),
        message(2, "assistant", {"type": "text", "text": "Let me look."}, *calls),
        message(
            3, "assistant", {"type": "reasoning", "text": "Hm"}, call("bash", command="npm test")
        ),
        message(4, "assistant", {"type": "text", "text": reply}),
        message(5, "user", {"type": "compaction"}),
        message(6, "assistant", {"type": "text", "text": "So far"}, summary=True),
    ]


def opencode_database(path, rows):
    """With a subagent's session beside it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as connection, connection:
        run = connection.execute
        run("CREATE TABLE session (id, parent_id, directory, title, time_created)")
        run("CREATE TABLE message (id, session_id, time_created, data)")
        run("CREATE TABLE part (id, message_id, data)")
        for id, parent in (("s1", None), ("s2", "s1")):
            run(
                "INSERT INTO session VALUES (?, ?, ?, '', 0)",
                (id, parent, rows[0]["session"]["directory"]),
            )
            for row in reversed(rows[1:]):
                info = dict(row["info"])
                name = info.pop("id") + (parent or "")
                run(
                    "INSERT INTO message VALUES (?, ?, ?, ?)",
                    (name, id, info["time"]["created"], json.dumps(info)),
                )
                for number, part in enumerate(row["parts"]):
                    run("INSERT INTO part VALUES (?, ?, ?)", (number, name, json.dumps(part)))
    return path


def copilot(prompt, reply, folder="/shop", *, tool="recall"):
    def row(id, kind, **data):
        return {"id": f"{id}{len(prompt)}", "timestamp": AT, "type": kind, "data": data}

    def call(id, name, **arguments):
        yield row(id, "tool.execution_start", toolCallId=id, toolName=name, arguments=arguments)
        ended = {"success": True, "result": {"content": OUTPUT}, "shellExecution": {"exitCode": 1}}
        yield row(f"{id}r", "tool.execution_complete", toolCallId=id, **ended)

    return [
        row("s", "session.start", sessionId="s1", context={"cwd": str(folder)}),
        row("p", "user.message", content=prompt, transformedContent=OUTPUT),
        *call("a", f"keepwell-{tool}"),
        *call("b", "edit", path=f"{folder}/cart.js"),
        *call("c", "bash", command="npm test"),
        row("sub", "assistant.message", content=OUTPUT, parentToolCallId="c"),
        row("r", "assistant.message", content=reply),
        row("n", "user.message", content=OUTPUT, source="skill-pdf"),
    ]


def cursor(prompt, reply, folder="/shop", *, tool="recall"):
    def row(role, text, *calls):
        blocks = [{"type": "tool_use", "name": name, "input": given} for name, given in calls]
        return {"role": role, "message": {"content": [{"type": "text", "text": text}, *blocks]}}

    return [
        row(
            "user",
            f"<attached_files>{OUTPUT}</attached_files>\n<user_query>\n{prompt}\n</user_query>",
        ),
        row(
            "assistant",
            "[REDACTED]",
            ("CallMcpTool", {"server": "user-keepwell", "toolName": tool}),
        ),
        row("assistant", "Let me look.", ("StrReplace", {"path": f"{folder}/cart.js"})),
        row("assistant", "", ("Shell", {"command": "npm test"})),
        row("assistant", f"{reply}\n\n[REDACTED]"),
        {"type": "turn_ended", "status": "success"},
    ]
