"""Turn files that strangers wrote into checked data, each in a locked box."""

from . import errors
from ._async_client import AsyncResults, AsyncSandcastle
from ._client import Sandcastle
from ._values import Content, Derived, Doubt, Evidence, Handle, Place, Quote, Result, Usage
from .errors import JobError, PartlyReadWarning, ReviewWarning, SandcastleError, StartError

__all__ = [
    "AsyncResults",
    "AsyncSandcastle",
    "Content",
    "Derived",
    "Doubt",
    "Evidence",
    "Handle",
    "JobError",
    "PartlyReadWarning",
    "Place",
    "Quote",
    "Result",
    "ReviewWarning",
    "Sandcastle",
    "SandcastleError",
    "StartError",
    "Usage",
    "errors",
]
