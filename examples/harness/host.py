"""A host of the base wire, with only the standard library: host.py TASK RUNNER_COMMAND..."""

import base64
import json
import os
import subprocess
import sys
import urllib.request
from typing import Any

Frame = dict[str, Any]

# The base wire carries Chat Completions, where the newest models take tools only with their reasoning off.
MODEL = os.environ.get("MODEL", "gpt-5.4-mini")

WORD_COUNT = {
    "name": "word_count",
    "description": "Counts the words of a text",
    "parameters": {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]},
}


def call_model(body: Frame) -> Frame:
    body = {key: value for key, value in body.items() if key not in ("stream", "stream_options")}
    request = urllib.request.Request(
        os.environ.get("OPENAI_BASE_URL", "https://api.openai.com/v1") + "/chat/completions",
        json.dumps({**body, "model": MODEL}).encode(),
        {"content-type": "application/json", "authorization": "Bearer " + os.environ["OPENAI_API_KEY"]},
    )
    try:
        with urllib.request.urlopen(request, timeout=600) as response:
            return {"completion": json.load(response)}
    except (OSError, ValueError) as error:
        return {"error": str(error)}


def main(task: str, *command: str) -> int:
    # The runner's environment holds no key.
    env = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
    runner = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env)
    frames_out, frames_in = runner.stdin, runner.stdout
    assert frames_out and frames_in

    def send(kind: str, **fields: object) -> None:
        frames_out.write(base64.b64encode(json.dumps({"type": kind, **fields}).encode()) + b"\n")
        frames_out.flush()

    with runner:
        send("session_start", system="Use your tools, then submit.", tools=[WORD_COUNT])
        send("user_message", msg_id="1", text=task)
        for line in frames_in:
            match json.loads(base64.b64decode(line)):
                case {"type": "llm_request", "req_id": req_id, "openai_body": body}:
                    send("llm_response", req_id=req_id, **call_model(body))
                case {"type": "tool_request", "req_id": req_id, "name": "submit", "arguments": {"answer": answer}}:
                    print(json.dumps(answer))
                    send("tool_response", req_id=req_id, content="submitted", is_error=False)
                case {"type": "tool_request", "req_id": req_id, "arguments": {"text": text}}:
                    send("tool_response", req_id=req_id, content=str(len(text.split())), is_error=False)
                case {"type": "state", "reason": "completed"}:
                    return 0
                case {"type": "state", "reason": _} | {"type": "episode_error"} as frame:
                    print(json.dumps(frame), file=sys.stderr)
                    break
    return 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
