"""Turn files that strangers wrote into checked data, each in a locked box."""

from . import errors
from ._async_client import AsyncResults, AsyncSandcastle
from ._client import Sandcastle
from ._values import Content, Handle, Place, Quote, Result, Usage
from .errors import JobError, PartlyReadWarning, SandcastleError, StartError

__all__ = [
    "AsyncResults",
    "AsyncSandcastle",
    "Content",
    "Handle",
    "JobError",
    "PartlyReadWarning",
    "Place",
    "Quote",
    "Result",
    "Sandcastle",
    "SandcastleError",
    "StartError",
    "Usage",
    "errors",
]
