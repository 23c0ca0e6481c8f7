"""An endpoint that turns an uploaded invoice into fields.

uvicorn app:app            # in a folder with a trusted sandcastle.toml
curl -F file=@invoice.pdf localhost:8000/invoices
"""

import asyncio
from datetime import date

from fastapi import FastAPI, HTTPException, UploadFile
from pydantic import BaseModel
from sandcastle import AsyncSandcastle, JobError
from sandcastle.errors import Interrupted, ProviderError


class Invoice(BaseModel):
    vendor: str | None
    total: float | None
    due: date | None


app = FastAPI()
castle = AsyncSandcastle()


@app.post("/invoices")
async def read_invoice(file: UploadFile) -> Invoice:
    content = await file.read()
    try:
        try:
            return await castle.extract(content, Invoice)
        except (Interrupted, ProviderError) as error:
            if not error.retryable:
                raise
            # The child or its connection died. The request may have been billed, so asking again
            # is our choice. The pause lets a dying child end, so that a new one gets the job.
            await asyncio.sleep(2)
            return await castle.extract(content, Invoice)
    except JobError as error:
        detail = {"code": error.code, "message": error.message}
        raise HTTPException(503 if error.retryable else 422, detail) from error
