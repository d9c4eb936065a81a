"""An MCP result as text. JSON is left for the model to put into words."""

import json
from typing import Any

from mcp.types import CallToolResult, ContentBlock, EmbeddedResource, ResourceLink, TextContent, TextResourceContents


def text_of(result: CallToolResult) -> str:
    """Empty only if the tool gave nothing back."""
    texts = [text for part in result.content if (text := _text(part)).strip()]
    if texts:
        return "\n".join(texts)
    data = _unwrapped(result.structured_content)
    if data is None or data == {}:
        data = [_described(part) for part in result.content if not isinstance(part, TextContent)] or ""
    return data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)


def _text(part: ContentBlock) -> str:
    source = part.resource if isinstance(part, EmbeddedResource) else part
    return source.text if isinstance(source, TextContent | TextResourceContents) else ""


def _unwrapped(data: Any) -> Any:
    """Python's servers put a value that is no object, such as None, under "result"."""
    return data["result"] if isinstance(data, dict) and list(data) == ["result"] else data


def _described(part: ContentBlock) -> dict[str, str]:
    """What cannot be read aloud can still be named."""
    if isinstance(part, ResourceLink):
        about = {"link": part.title or part.name, "description": part.description}
    elif isinstance(part, EmbeddedResource):
        about = {"attachment": str(part.resource.uri), "type": part.resource.mime_type}
    else:
        about = {"attachment": part.type}
    return {key: value for key, value in about.items() if value}
