<?xml version="1.0" encoding="UTF-8"?>
<Invoice>
  <Header><Number>42</Number><Date>2026-03-31</Date></Header>
  <Body><Net>100</Net><Gross>119</Gross></Body>
</Invoice>
