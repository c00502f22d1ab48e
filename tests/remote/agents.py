"""A Pydantic AI agent and a LangGraph agent behind their own AG-UI adapters. Only their models are scripted.

Each looks up two orders at once and reports them. A task that says "fail" makes its model raise, one that says
"refund" needs an approval, and one that says "hang" never ends. Prints its port once it listens.
"""

import asyncio
import json
import socket
from collections.abc import AsyncIterator
from typing import Any

import uvicorn
from ag_ui_langgraph import LangGraphAgent, add_langgraph_fastapi_endpoint
from fastapi import FastAPI, Request, Response
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessageChunk, BaseMessage
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import interrupt
from pydantic_ai import Agent, DeferredToolRequests, Tool
from pydantic_ai.messages import ModelMessage
from pydantic_ai.models.function import AgentInfo, DeltaToolCall, FunctionModel
from pydantic_ai.ui.ag_ui import AGUIAdapter

app = FastAPI()
hang_ups: list[str] = []
Piece = str | tuple[str, dict[str, str]]


async def script(tasks: list[Any], results: list[str], framework: str) -> AsyncIterator[Piece]:
    """What either model writes: words, and calls as a name with arguments."""
    task = tasks[-1]
    if not isinstance(task, str):
        yield f"I was sent {len(task)} parts."
    elif "fail" in task:
        raise RuntimeError("the model is down")
    elif "hang" in task:
        try:
            yield "Thinking"
            await asyncio.Event().wait()
        finally:
            hang_ups.append(framework)
    elif "refund" in task:
        yield ("refund", {"order": "A1"})
    elif len(tasks) > 1:
        yield f"You have asked: {' / '.join(tasks)}"
    elif results:
        for word in ["Found ", f"{len(results)} ", "orders."]:
            yield word
    else:
        for piece in ["Looking ", "up.", ("lookup", {"order": "A1"}), ("lookup", {"order": "B2"})]:
            yield piece


def lookup(order: str) -> dict[str, str]:
    """Looks an order up."""
    return {"order": order, "status": "shipped"}


def refund(order: str) -> str:
    """Refunds an order."""
    return interrupt(f"Refund {order}?")


async def pydantic_model(messages: list[ModelMessage], _: AgentInfo) -> AsyncIterator[Any]:
    def contents(kind: str) -> list[Any]:
        return [part.content for message in messages for part in message.parts if part.part_kind == kind]

    index = 0
    async for piece in script(contents("user-prompt"), contents("tool-return"), "pydantic"):
        index += 1
        yield piece if isinstance(piece, str) else {index: DeltaToolCall(piece[0], json.dumps(piece[1]))}


pydantic_agent = Agent(
    FunctionModel(stream_function=pydantic_model),
    tools=[lookup, Tool(refund, requires_approval=True)],
    output_type=[str, DeferredToolRequests],
)


@app.post("/pydantic")
async def run_pydantic(request: Request) -> Response:
    return await AGUIAdapter.dispatch_request(request, agent=pydantic_agent)


class LangChainModel(BaseChatModel):
    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, *_: Any, **__: Any) -> "LangChainModel":
        return self

    def _generate(self, *_: Any, **__: Any) -> ChatResult:
        raise NotImplementedError("it only streams")

    async def _astream(self, messages: list[BaseMessage], *_: Any, **__: Any) -> AsyncIterator[ChatGenerationChunk]:
        def contents(kind: str) -> list[Any]:
            return [message.content for message in messages if message.type == kind]

        def chunk(content: str = "", **fields: Any) -> ChatGenerationChunk:
            return ChatGenerationChunk(message=AIMessageChunk(content, **fields))

        index = 0
        async for piece in script(contents("human"), contents("tool"), "langgraph"):
            index += 1
            if isinstance(piece, str):
                yield chunk(piece)
            else:
                yield chunk(tool_call_chunks=[{"index": index, "id": f"call_{index}", "name": piece[0], "args": ""}])
                yield chunk(tool_call_chunks=[{"index": index, "id": None, "name": None, "args": json.dumps(piece[1])}])
        yield chunk(usage_metadata={"input_tokens": 10, "output_tokens": 3, "total_tokens": 13})


graph = create_agent(LangChainModel(), [lookup, refund], checkpointer=InMemorySaver())
add_langgraph_fastapi_endpoint(app, LangGraphAgent(name="orders", graph=graph), "/langgraph")


@app.get("/hang-ups")
def list_hang_ups() -> list[str]:
    return hang_ups


if __name__ == "__main__":
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="critical")).run([listener])
