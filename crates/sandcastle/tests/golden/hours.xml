<?xml version="1.0" encoding="UTF-8"?>
<Invoice>
  <ID>43</ID>
  <Attachment>
    <EmbeddedDocumentBinaryObject mimeCode="text/csv" filename="hours.csv">RGF5LEhvdXJzCk1vbmRheSw3LjUKVHVlc2RheSw2Cg==</EmbeddedDocumentBinaryObject>
  </Attachment>
</Invoice>
