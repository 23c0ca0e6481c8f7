"""An endpoint that turns an uploaded invoice into fields.

uvicorn app:app            # in a folder with a trusted sandcastle.toml
curl -F file=@invoice.pdf localhost:8000/invoices
"""

from datetime import date

from fastapi import FastAPI, HTTPException, UploadFile
from pydantic import BaseModel
from sandcastle import AsyncSandcastle, JobError
from sandcastle.errors import Interrupted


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
        except Interrupted:
            # The child died. Its request may have been billed, so asking again is our choice.
            return await castle.extract(content, Invoice)
    except JobError as error:
        detail = {"code": error.code, "message": error.message}
        raise HTTPException(503 if error.retryable else 422, detail) from error
